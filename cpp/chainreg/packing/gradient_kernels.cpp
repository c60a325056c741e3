#include "chainreg/packing/gradient_kernels.hpp"

#include "chainreg/simd/vector.hpp"

namespace chainreg {
namespace {

using simd::Doubles;
using simd::kDoubles;

constexpr std::size_t kTileVectors = kTileSamples / kDoubles;
constexpr std::size_t kGroup = 4;

/// With v = sample - x, the weight at the probe x +- step b_k is the positive part of
/// base +- 2 step v_k, where base = 1 - step^2 - |v|^2. These are the vectors of samples that some
/// probe reaches, with their bases.
struct Reached {
  std::size_t count = 0;
  std::size_t firsts[kTileVectors];
  Doubles bases[kTileVectors];
};

void find_reached(const double* columns, const double* x, const ProbeGeometry& geometry,
                  double least_weight, Reached& reached) {
  for (std::size_t first = 0; first < kTileSamples; first += kGroup * kDoubles) {
    Doubles sums[kGroup] = {};
    Doubles peaks[kGroup] = {};
    for (std::size_t k = 0; k < geometry.dim; ++k) {
#pragma GCC unroll 4
      for (std::size_t g = 0; g < kGroup; ++g) {
        const Doubles v = simd::load(columns + k * kTileSamples + first + g * kDoubles) - x[k];
        sums[g] += v * v;
        peaks[g] = simd::max(peaks[g], v * v);
      }
    }
#pragma GCC unroll 4
    for (std::size_t g = 0; g < kGroup; ++g) {
      const Doubles base = (1 - geometry.step * geometry.step) - sums[g];
      // base + 2 step max|v_k| >= least_weight, without the root.
      const Doubles lack = simd::max(least_weight - base, Doubles{});
      const Doubles spare = (4 * geometry.step * geometry.step) * peaks[g] - lack * lack;
      reached.firsts[reached.count] = first + g * kDoubles;
      reached.bases[reached.count] = base;
      reached.count += simd::largest(spare) >= 0 ? 1 : 0;
    }
  }
}

struct VectorSums {
  Doubles weight{};
  Doubles weighted_label{};
  Doubles gate_count{};

  void add(Doubles closeness, Doubles labels, double gate_closeness) {
    const Doubles kernel = simd::max(closeness, Doubles{});
    weight += kernel;
    weighted_label = simd::fma(kernel, labels, weighted_label);
    gate_count = closeness >= gate_closeness ? gate_count + 1 : gate_count;
  }

  void add_to(ProbeSums& sums) const {
    sums.weight += simd::sum(weight);
    sums.weighted_label += simd::sum(weighted_label);
    sums.gate_count += simd::sum(gate_count);
  }
};

void add_tile(const double* tile, const double* x, const ProbeGeometry& geometry, ProbeSums* sums) {
  const double* columns = tile + kTileSamples;
  const double gate_closeness = 1 - geometry.gate_radius * geometry.gate_radius;
  Reached reached;
  find_reached(columns, x, geometry, simd::min(gate_closeness, 0.0), reached);
  if (reached.count == 0) return;
  const Doubles slope = simd::splat(2 * geometry.step);
  for (std::size_t k = 0; k < geometry.dim; ++k) {
    VectorSums ahead;
    VectorSums behind;
    for (std::size_t i = 0; i < reached.count; ++i) {
      const Doubles v = simd::load(columns + k * kTileSamples + reached.firsts[i]) - x[k];
      const Doubles labels = simd::load(tile + reached.firsts[i]);
      ahead.add(simd::fma(slope, v, reached.bases[i]), labels, gate_closeness);
      behind.add(simd::fma(-slope, v, reached.bases[i]), labels, gate_closeness);
    }
    ahead.add_to(sums[2 * k]);
    behind.add_to(sums[2 * k + 1]);
  }
}

}  // namespace

template <>
const GradientKernels& GradientKernels::at<simd::kLevel>() {
  static constexpr GradientKernels kTable{chainreg::add_tile};
  return kTable;
}

}  // namespace chainreg
