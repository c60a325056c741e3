#pragma once
// The one loop that measures float32 distances, for `*_kernels.cpp` files to fuse with their work.
#include <cstddef>
#include <cstdint>

#include "chainreg/search/distance_kernels.hpp"
#include "chainreg/simd/vector.hpp"

namespace chainreg::simd {
inline namespace CHAINREG_LEVEL {

/// Squared distances from x to N vectors of points. Coordinate k of vector v is at
/// columns + offset(v) + k * stride.
template <std::size_t N, class Offset>
[[gnu::always_inline]] inline void squared_distances(const float* columns, std::size_t stride,
                                                     const float* x, std::size_t dim,
                                                     Floats (&sums)[N], Offset offset) noexcept {
  for (Floats& sum : sums) sum = Floats{};
  for (std::size_t k = 0; k < dim; ++k, columns += stride) {
    const Floats coordinate = splat(x[k]);
#pragma GCC unroll 16
    for (std::size_t v = 0; v < N; ++v) {
      const Floats gap = coordinate - load(columns + offset(v));
      sums[v] = fma(gap, gap, sums[v]);
    }
  }
}

/// The same for N consecutive vectors.
template <std::size_t N>
[[gnu::always_inline]] inline void squared_distances(const float* columns, std::size_t stride,
                                                     const float* x, std::size_t dim,
                                                     Floats (&sums)[N]) noexcept {
  squared_distances(columns, stride, x, dim, sums, [](std::size_t v) { return v * kFloats; });
}

/// Calls visit(first point, squared distances) for each vector of points in `kBlocks` blocks from
/// block `first`, which are measured together to hide the latency of the sums.
template <std::size_t kBlocks, class Visit>
[[gnu::always_inline]] inline void visit_blocks(const float* x, const float* blocks,
                                                std::size_t dim, std::size_t first, Visit& visit) {
  constexpr std::size_t kVectors = kBlocks * kBlockPoints / kFloats;
  Floats sums[kVectors];
  squared_distances(blocks + first * kBlockPoints * dim, kBlockPoints, x, dim, sums,
                    [dim](std::size_t v) { return block_offset(v * kFloats, dim); });
#pragma GCC unroll 16
  for (std::size_t v = 0; v < kVectors; ++v) visit(first * kBlockPoints + v * kFloats, sums[v]);
}

/// Calls visit(first point, squared distances) for each vector of points in the blocks, in order.
template <class Visit>
[[gnu::always_inline]] inline void for_each_squared_distance(const float* x, const float* blocks,
                                                             std::size_t dim, std::size_t n_blocks,
                                                             Visit visit) {
  constexpr std::size_t kGroup = kFloats < 8 ? 2 : 4;  // at most 8 sums in registers
  std::size_t block = 0;
  for (; block + kGroup <= n_blocks; block += kGroup) {
    visit_blocks<kGroup>(x, blocks, dim, block, visit);
  }
  const std::size_t rest = n_blocks - block;
  if (rest == 1) visit_blocks<1>(x, blocks, dim, block, visit);
  if constexpr (kGroup == 4) {
    if (rest == 2) visit_blocks<2>(x, blocks, dim, block, visit);
    if (rest == 3) visit_blocks<3>(x, blocks, dim, block, visit);
  }
}

/// 0, 1, 2, ... in the lanes of an integer vector.
template <class V>
V lane_numbers() noexcept {
  V lanes{};
  for (int i = 0; i < static_cast<int>(sizeof(V) / sizeof(lanes[0])); ++i) lanes[i] = i;
  return lanes;
}

/// The least squared distance that each lane has seen, and where.
struct NearestLanes {
  Floats least = splat(__builtin_inff());
  Ints firsts{};

  void add(std::size_t first, Floats squared) noexcept {
    firsts = squared < least ? Ints{} + static_cast<std::int32_t>(first) : firsts;
    least = min(least, squared);  // in this order it does not wait for the comparison above
  }

  /// The first of the nearest points.
  [[nodiscard]] std::size_t point() const noexcept {
    const Ints points = firsts + lane_numbers<Ints>();
    return static_cast<std::size_t>(
        smallest(least == smallest(least) ? points : Ints{} + INT32_MAX));
  }
};

}  // namespace CHAINREG_LEVEL
}  // namespace chainreg::simd
