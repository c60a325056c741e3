#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <vector>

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

/// Labeled rows, at least one; `x` is by rows.
struct Samples {
  std::span<const double> x;
  std::span<const double> y;

  [[nodiscard]] std::size_t size() const noexcept { return y.size(); }
  [[nodiscard]] std::size_t dim() const noexcept { return x.size() / y.size(); }
  [[nodiscard]] std::span<const double> row(std::size_t i) const noexcept {
    return x.subspan(i * dim(), dim());
  }
};

/// Each feature's standard deviation, exactly 0 for a constant one.
std::vector<double> feature_spreads(const Samples& samples);

/// With these limits a metric in the user's units stays within what `Metric` takes.
inline constexpr double kLeastScale = 1e-49;
inline constexpr double kConstantScale = 1e100;

/// The scales that give the rows a spread of 1: each feature's own, times sqrt(d). A constant
/// feature gets a huge one, so that in whatever units it later moves, it hardly counts.
std::vector<double> standard_scales(std::span<const double> spreads);

/// Turns a matrix of products of gradients, or a metric, from the coordinates x / scales to x.
void unscale(std::span<double> matrix, std::span<const double> scales);

/// Estimates E[grad f grad f'] in the coordinates x / scales, from gated central differences of a
/// kernel regression (Kuzborskij and Cesa-Bianchi, 2017). O(m n d) for m gradient rows.
/// `poll` is called often, and may throw to stop the work.
GradientEstimate gradient_outer_product(const Samples& samples, std::span<const double> scales,
                                        const GradientOptions& options,
                                        const std::function<void()>& poll = {});

}  // namespace chainreg
