#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace chainreg {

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

/// Where most values of one column lie, judged from a few hundred of them.
struct Bulk {
  double median;
  /// A value farther than this from the median is wild. Infinite if those judged are all equal.
  double reach;
};

/// The bulk of each of the `dim` columns of `values`, which is by rows.
std::vector<Bulk> column_bulks(std::span<const double> values, std::size_t dim);

/// How one feature varies, without its wild values. Both are exactly 0 for a constant feature.
struct Variation {
  /// The standard deviation.
  double spread = 0;
  /// From the median to the nearest other value, or the widest gap between the quartiles if that is
  /// more: 1 for a flag, next to 0 for a feature without clusters.
  double spacing = 0;
};

std::vector<Variation> feature_variations(const Samples& samples);

/// The labels, with the wild ones pulled in to the edge of the bulk.
std::vector<double> tamed_labels(const Samples& samples);

/// With these limits a metric in the user's units stays within what `Metric` takes.
inline constexpr double kLeastScale = 1e-49;
inline constexpr double kConstantScale = 1e100;
/// Scaled coordinates are clamped to this size, which only wild values reach.
inline constexpr double kLargestScaled = 1e90;

/// The scales that give the rows a spread of 1: each feature's own, times sqrt(d). A constant
/// feature gets a huge one, so that in whatever units it later moves, it hardly counts. A
/// discrete one is shrunk until its values are within `bandwidth` of each other, since a kernel
/// sees no slope across a wider gap.
std::vector<double> standard_scales(std::span<const Variation> variations, double bandwidth);

/// Turns a matrix of products of gradients, or a metric, from the coordinates x / scales to x.
void unscale(std::span<double> matrix, std::span<const double> scales);

}  // namespace chainreg
