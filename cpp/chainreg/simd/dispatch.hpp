#pragma once
#include <cstdint>

namespace chainreg::simd {

enum class Level : std::uint8_t { baseline, avx2, avx512 };

const char* level_name(Level level) noexcept;

/// The widest level that this build and processor can run.
Level best_level() noexcept;

/// The level in CHAINREG_SIMD, else the best. Throws if that names none that can run here.
Level active_level();

/// The active level's table of kernels.
///
/// `Table` is a struct of function pointers with `template <Level> static const Table& at()`. Its
/// `*_kernels.cpp` is compiled once a level and specializes `at<simd::kLevel>()`; all else in that
/// file has internal linkage.
template <class Table>
const Table& kernels() {
  static const Table& table = []() -> const Table& {
#ifdef CHAINREG_X86
    if (active_level() == Level::avx512) return Table::template at<Level::avx512>();
    if (active_level() == Level::avx2) return Table::template at<Level::avx2>();
#endif
    return Table::template at<Level::baseline>();
  }();
  return table;
}

}  // namespace chainreg::simd
