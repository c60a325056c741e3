#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "chainreg/packing/gradient_outer_product.hpp"
#include "chainreg/packing/packing.hpp"

namespace chainreg {

/// How a phase's metric follows from the eigenvalues mu of the gradient outer product on n rows:
/// they become mu^power + n^-floor_exponent, over the largest of those.
struct MetricOptions {
  GradientOptions gradient;
  /// Whether the coordinates are the rows' own standard ones, and not the domain's, and wild
  /// labels are pulled in.
  bool standardize = false;
  /// Whether mu is first divided by its largest value.
  bool relative_spectrum = false;
  double floor_exponent = 0.5;
  /// The candidates for the power and for the packing's radius scale. The power with the least
  /// loss at the first scale is taken, and then the best scale for it. Ties go to the earlier.
  std::vector<double> spectrum_powers{1};
  std::vector<double> radius_scales{1};
  /// A candidate is tried on this many of the latest rows, or on an eighth of all if that is
  /// more, and scored on their second half.
  std::size_t trial_rows = 1024;

  /// Throws std::invalid_argument, naming the option.
  void validate() const;
};

struct LearnedMetric {
  Geometry geometry;
  double radius_scale;
  /// Each feature's root mean square gradient times its spread, over their sum; equal if all are 0.
  std::vector<double> importances;
  double gate_fraction;
};

/// Learns the metric of the next phase. The domain's coordinates are x / domain_scales, and its
/// labels y / label_length.
LearnedMetric learn_metric(Samples samples, std::span<const double> domain_scales,
                           double label_length, const MetricOptions& options,
                           const PackingOptions& packing);

}  // namespace chainreg
