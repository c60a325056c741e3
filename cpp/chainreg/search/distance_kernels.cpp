#include "chainreg/search/distance_kernels.hpp"

#include <cstdint>

#include "chainreg/search/distance_blocks.hpp"

namespace chainreg {
namespace {

using simd::Floats;
using simd::Ints;

void squared_distances(const float* x, const float* blocks, std::size_t dim, std::size_t n_blocks,
                       float* out) {
  simd::for_each_squared_distance(x, blocks, dim, n_blocks, [out](std::size_t first, Floats sums) {
    simd::store(out + first, sums);
  });
}

std::size_t nearest(const float* x, const float* blocks, std::size_t dim, std::size_t n_blocks,
                    float* squared) {
  Floats least = simd::splat(__builtin_inff());
  Ints firsts{};
  simd::for_each_squared_distance(x, blocks, dim, n_blocks, [&](std::size_t first, Floats sums) {
    firsts = sums < least ? Ints{} + static_cast<std::int32_t>(first) : firsts;
    least = simd::min(sums, least);
  });
  *squared = simd::smallest(least);
  const Ints points = firsts + simd::lane_numbers<Ints>();
  return static_cast<std::size_t>(simd::smallest(least == *squared ? points : Ints{} + INT32_MAX));
}

}  // namespace

template <>
const DistanceKernels& DistanceKernels::at<simd::kLevel>() {
  static constexpr DistanceKernels kTable{chainreg::squared_distances, chainreg::nearest};
  return kTable;
}

}  // namespace chainreg
