#include "chainreg/search/scan_kernels.hpp"

#include "chainreg/search/shortlist_lanes.hpp"

namespace chainreg {
namespace {

using simd::Floats;

/// One pass finds the nearest point and the runner-up's distance. Only a near tie takes a second.
void search(const float* blocks, std::size_t dim, std::size_t n_blocks, const std::uint32_t* ids,
            const Query& query) {
  simd::Doubles squares{};
  for (std::size_t k = 0; k < dim; k += simd::kDoubles) {
    const simd::Doubles offsets = simd::store_offsets(query.offsets + k, simd::load(query.z + k));
    squares = simd::fma(offsets, offsets, squares);
  }
  const double reach = simd::sum(squares);

  simd::NearestLanes nearest;
  Floats seconds = nearest.least;
  simd::for_each_squared_distance(query.offsets, blocks, dim, n_blocks,
                                  [&](std::size_t first, Floats squared) {
                                    seconds = simd::min(seconds, simd::max(nearest.least, squared));
                                    nearest.add(first, squared);
                                  });
  const std::size_t winner = nearest.point();
  const float limit = simd::narrow_limit(
      simd::limit_to_beat(simd::smallest(nearest.least), reach, query.margin), reach);
  const std::uint64_t others = ~(std::uint64_t{1} << (winner % simd::kFloats));
  if (((simd::lanes_within(nearest.least, limit) & others) | simd::lanes_within(seconds, limit)) ==
      0) {
    query.offer(query.context, ids[winner]);
    return;
  }
  simd::for_each_squared_distance(
      query.offsets, blocks, dim, n_blocks, [&](std::size_t first, Floats squared) {
        for (auto lanes = simd::lanes_within(squared, limit); lanes != 0; lanes &= lanes - 1) {
          query.offer(query.context, ids[first + simd::first_lane(lanes)]);
        }
      });
}

}  // namespace

template <>
const ScanKernels& ScanKernels::at<simd::kLevel>() {
  static constexpr ScanKernels kTable{chainreg::search};
  return kTable;
}

}  // namespace chainreg
