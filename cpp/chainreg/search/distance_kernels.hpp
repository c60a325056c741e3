#pragma once

#include <cstddef>

#include "chainreg/simd/dispatch.hpp"

namespace chainreg {

/// Points are stored as float32 in blocks of this many, coordinate by coordinate, so that one
/// coordinate of a block fills a cache line. Pad the last block with +inf.
inline constexpr std::size_t kBlockPoints = 16;

/// Coordinate k of point i is at block_offset(i, dim) + k * kBlockPoints.
[[gnu::always_inline]] constexpr std::size_t block_offset(std::size_t i, std::size_t dim) {
  return i / kBlockPoints * kBlockPoints * dim + i % kBlockPoints;
}

[[gnu::always_inline]] constexpr std::size_t block_count(std::size_t points) {
  return (points + kBlockPoints - 1) / kBlockPoints;
}

/// Euclidean distances from one point to blocks of points. Other kernels fuse their own work with
/// the same loop through distance_blocks.hpp.
struct DistanceKernels {
  /// Writes n_blocks * kBlockPoints squared distances.
  void (*squared_distances)(const float* x, const float* blocks, std::size_t dim,
                            std::size_t n_blocks, float* out);
  /// Returns the first of the nearest points (0 if all are infinitely far) and writes its squared
  /// distance.
  std::size_t (*nearest)(const float* x, const float* blocks, std::size_t dim, std::size_t n_blocks,
                         float* squared);

  template <simd::Level>
  static const DistanceKernels& at();
};

}  // namespace chainreg
