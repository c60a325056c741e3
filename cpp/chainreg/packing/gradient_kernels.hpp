#pragma once

#include <cstddef>

#include "chainreg/simd/dispatch.hpp"

namespace chainreg {

inline constexpr std::size_t kTileSamples = 256;

/// Some samples, in units of the bandwidth, twice: as `kTileSamples` values for each axis, and as
/// rows of `padded_dim` values.
struct Tile {
  const double* columns;
  const double* rows;
  const double* labels;
};

/// Lengths are in units of the bandwidth.
struct ProbeGeometry {
  std::size_t dim;
  std::size_t padded_dim;
  double step;
  double gate_radius;
};

/// The sums at the probes on one side of a point, each with `padded_dim` values, one an axis.
/// A sample's weight is max(0, 1 - distance^2).
struct ProbeSums {
  double* weights;
  double* weighted_labels;
  double* gate_counts;
};

struct GradientKernels {
  /// Adds one tile to the sums at x + step b_k and at x - step b_k, for every axis b_k.
  void (*add_tile)(const Tile& tile, const double* x, const ProbeGeometry& geometry,
                   const ProbeSums& ahead, const ProbeSums& behind);

  template <simd::Level>
  static const GradientKernels& at();
};

}  // namespace chainreg
