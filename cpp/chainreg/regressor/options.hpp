#pragma once
#include <cstddef>
#include <cstdint>

namespace chainreg::regressor {

struct Options {
  static constexpr std::size_t kFewestRows = 64;
  static constexpr std::size_t kMostRows = std::size_t{1} << 24U;
  static constexpr std::size_t kFewestCenters = 8;
  static constexpr std::size_t kMostCenters = 2048;

  bool autoregressive = false;
  std::size_t max_rows = 16384;
  std::size_t centers = 160;
  std::uint64_t seed = 0;
};

}  // namespace chainreg::regressor
