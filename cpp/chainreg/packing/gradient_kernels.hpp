#pragma once

#include <cstddef>

#include "chainreg/simd/dispatch.hpp"

namespace chainreg {

/// Samples are stored in tiles of this many: their labels, then each of their coordinates.
inline constexpr std::size_t kTileSamples = 256;

/// The kernel sums at one probe point, with weights K = max(0, 1 - distance^2 / h^2).
struct ProbeSums {
  double weight;
  double weighted_label;
  double gate_count;
};

/// Lengths in units of the bandwidth h, as the coordinates are.
struct ProbeGeometry {
  std::size_t dim;
  double step;
  double gate_radius;
};

struct GradientKernels {
  /// Adds one tile to the sums of the probes x + step b_k, at 2k, and x - step b_k, at 2k + 1.
  void (*add_tile)(const double* tile, const double* x, const ProbeGeometry& geometry,
                   ProbeSums* sums);

  template <simd::Level>
  static const GradientKernels& at();
};

}  // namespace chainreg
