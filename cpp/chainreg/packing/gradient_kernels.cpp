#include "chainreg/packing/gradient_kernels.hpp"

#include "chainreg/search/shortlist_lanes.hpp"

namespace chainreg {
namespace {

using simd::Doubles;
using simd::kDoubles;

constexpr std::size_t kGroup = 4;
constexpr std::size_t kMaskSamples = 64;

/// With v = sample - x, the weight at the probe x +- step b_k is the positive part of
/// base +- 2 step v_k, where base = 1 - step^2 - |v|^2.
struct Reached {
  double bases[kTileSamples];
  /// The samples that some probe reaches.
  std::size_t samples[kTileSamples];
};

/// Stores the bases of `kGroup` vectors of samples from `first`. Returns a bit for each sample with
/// base + 2 step max|v_k| >= least.
std::uint64_t find_reached(const double* columns, std::size_t first, const double* x,
                           const ProbeGeometry& geometry, double least, double* bases) {
  Doubles sums[kGroup] = {};
  Doubles peaks[kGroup] = {};
  for (std::size_t k = 0; k < geometry.dim; ++k) {
#pragma GCC unroll 4
    for (std::size_t g = 0; g < kGroup; ++g) {
      const Doubles v = x[k] - simd::load(columns + k * kTileSamples + first + g * kDoubles);
      sums[g] += v * v;
      peaks[g] = simd::max(peaks[g], v * v);
    }
  }
  const double squared_step = geometry.step * geometry.step;
  std::uint64_t bits = 0;
#pragma GCC unroll 4
  for (std::size_t g = 0; g < kGroup; ++g) {
    const Doubles base = (1 - squared_step) - sums[g];
    const Doubles lack = simd::max(least - base, Doubles{});
    simd::store(bases + first + g * kDoubles, base);
    bits |= simd::lanes_within(lack * lack - 4 * squared_step * peaks[g], 0.0) << (g * kDoubles);
  }
  return bits;
}

/// The sums on one side, for one vector of axes.
struct SideSums {
  Doubles weights{};
  Doubles weighted_labels{};
  Doubles gate_counts{};

  void add(Doubles closeness, Doubles label, double gate_closeness) {
    const Doubles weight = simd::max(closeness, Doubles{});
    weights += weight;
    weighted_labels += weight * label;
    gate_counts = closeness >= gate_closeness ? gate_counts + 1 : gate_counts;
  }

  void add_to(const ProbeSums& sums, std::size_t k) const {
    simd::store(sums.weights + k, simd::load(sums.weights + k) + weights);
    simd::store(sums.weighted_labels + k, simd::load(sums.weighted_labels + k) + weighted_labels);
    simd::store(sums.gate_counts + k, simd::load(sums.gate_counts + k) + gate_counts);
  }
};

/// The first pass runs across samples and the second, over the few in reach, across axes. Neither
/// fuses or reorders a sum, so every level gives the same bits.
void add_tile(const Tile& tile, const double* x, const ProbeGeometry& geometry,
              const ProbeSums& ahead, const ProbeSums& behind) {
  const double gate_closeness = 1 - geometry.gate_radius * geometry.gate_radius;
  Reached reached;
  std::size_t count = 0;
  for (std::size_t first = 0; first < kTileSamples; first += kMaskSamples) {
    std::uint64_t bits = 0;
    for (std::size_t bit = 0; bit < kMaskSamples; bit += kGroup * kDoubles) {
      bits |= find_reached(tile.columns, first + bit, x, geometry, simd::min(gate_closeness, 0.0),
                           reached.bases)
              << bit;
    }
    for (; bits != 0; bits &= bits - 1) reached.samples[count++] = first + simd::first_lane(bits);
  }
  for (std::size_t k = 0; k < geometry.dim; k += kDoubles) {
    const Doubles center = simd::load(x + k);
    SideSums forward;
    SideSums backward;
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t sample = reached.samples[i];
      const Doubles v = simd::load(tile.rows + sample * geometry.padded_dim + k) - center;
      const Doubles shift = 2 * geometry.step * v;
      const Doubles label = simd::splat(tile.labels[sample]);
      forward.add(reached.bases[sample] + shift, label, gate_closeness);
      backward.add(reached.bases[sample] - shift, label, gate_closeness);
    }
    forward.add_to(ahead, k);
    backward.add_to(behind, k);
  }
}

}  // namespace

template <>
const GradientKernels& GradientKernels::at<simd::kLevel>() {
  static constexpr GradientKernels kTable{chainreg::add_tile};
  return kTable;
}

}  // namespace chainreg
