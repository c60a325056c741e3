#include "chainreg/search/distance_kernels.hpp"

#include "chainreg/search/distance_blocks.hpp"

namespace chainreg {
namespace {

using simd::Floats;

void squared_distances(const float* x, const float* blocks, std::size_t dim, std::size_t n_blocks,
                       float* out) {
  simd::for_each_squared_distance(x, blocks, dim, n_blocks, [out](std::size_t first, Floats sums) {
    simd::store(out + first, sums);
  });
}

std::size_t nearest(const float* x, const float* blocks, std::size_t dim, std::size_t n_blocks,
                    float* squared) {
  simd::NearestLanes lanes;
  simd::for_each_squared_distance(x, blocks, dim, n_blocks,
                                  [&](std::size_t first, Floats sums) { lanes.add(first, sums); });
  *squared = simd::smallest(lanes.least);
  return lanes.point();
}

}  // namespace

template <>
const DistanceKernels& DistanceKernels::at<simd::kLevel>() {
  static constexpr DistanceKernels kTable{chainreg::squared_distances, chainreg::nearest};
  return kTable;
}

}  // namespace chainreg
