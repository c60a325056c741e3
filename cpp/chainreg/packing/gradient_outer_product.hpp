#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "chainreg/packing/samples.hpp"

namespace chainreg {

struct GradientOptions {
  /// The bandwidth h is this times n^(-1 / (2 (d + 1))).
  double bandwidth_scale = 1;
  /// The step of the finite differences is this times h^(1/4).
  double step_scale = 1;
  /// A difference counts if both of its probes have `gate_count` samples within `gate_radius` h.
  double gate_radius = 0.5;
  /// By default 2 d ln(2 n).
  std::optional<double> gate_count;
  /// The number of evenly spaced rows at which gradients are taken; by default all.
  std::optional<std::size_t> gradient_rows;

  [[nodiscard]] double bandwidth(const Samples& samples) const noexcept;
  /// Throws std::invalid_argument, naming the option.
  void validate() const;
};

struct GradientEstimate {
  /// d by d, in the scaled coordinates.
  std::vector<double> matrix;
  double gate_fraction = 0;
  double bandwidth = 0;
  double step = 0;
  double gate_count = 0;
};

/// Estimates E[grad f grad f'] in the coordinates x / scales, from gated central differences of a
/// kernel regression (Kuzborskij and Cesa-Bianchi, 2017). O(m n d) for m gradient rows.
/// `poll` is called often, and may throw to stop the work.
GradientEstimate gradient_outer_product(const Samples& samples, std::span<const double> scales,
                                        const GradientOptions& options,
                                        const std::function<void()>& poll = {});

}  // namespace chainreg
