#pragma once

#include <cstddef>
#include <cstdint>

#include "chainreg/search/shortlist.hpp"
#include "chainreg/simd/dispatch.hpp"

namespace chainreg {

struct ScanKernels {
  /// Offers ids[i] for every point i of the blocks that may be the nearest.
  void (*search)(const float* blocks, std::size_t dim, std::size_t n_blocks,
                 const std::uint32_t* ids, const Query& query);

  template <simd::Level>
  static const ScanKernels& at();
};

}  // namespace chainreg
