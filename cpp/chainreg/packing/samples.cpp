#include "chainreg/packing/samples.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace chainreg {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
/// A prime, so that the evenly spaced rows seldom fall in step with a periodic stream.
constexpr std::size_t kJudgedRows = 251;
/// The reach, in upper quartiles of the deviations from the median: 9 sigma for a Gaussian.
constexpr double kReachQuartiles = 8;

std::vector<double> judged_values(std::span<const double> values, std::size_t dim, std::size_t k) {
  const std::size_t rows = values.size() / dim;
  std::vector<double> column(std::min(rows, kJudgedRows));
  for (std::size_t i = 0; i < column.size(); ++i) {
    column[i] = values[i * rows / column.size() * dim + k];
  }
  return column;
}

/// The widest gap between neighbors in the middle half of the values.
double widest_inner_gap(std::vector<double> values) {
  std::ranges::sort(values);
  double gap = 0;
  for (std::size_t i = (values.size() - 1) / 4; i < (values.size() - 1) * 3 / 4; ++i) {
    gap = std::max(gap, values[i + 1] - values[i]);
  }
  return gap;
}

double quantile(std::vector<double>& values, std::size_t quarters) {
  const auto at = values.begin() + static_cast<std::ptrdiff_t>((values.size() - 1) * quarters / 4);
  std::ranges::nth_element(values, at);
  return *at;
}

}  // namespace

std::vector<Bulk> column_bulks(std::span<const double> values, std::size_t dim) {
  std::vector<Bulk> bulks(dim);
  for (std::size_t k = 0; k < dim; ++k) {
    std::vector<double> column = judged_values(values, dim, k);
    const double median = quantile(column, 2);
    for (double& value : column) value = std::abs(value - median);
    std::erase(column, 0.0);  // or every nonzero value of a sparse feature would be wild
    bulks[k] = {.median = median,
                .reach = column.empty() ? kInfinity : kReachQuartiles * quantile(column, 3)};
  }
  return bulks;
}

std::vector<Variation> feature_variations(const Samples& samples) {
  const std::size_t dim = samples.dim();
  const std::vector<Bulk> bulks = column_bulks(samples.x, dim);
  // Moments about the median, which is too near the mean for their difference to cancel.
  std::vector<double> counts(dim);
  std::vector<double> sums(dim);
  std::vector<double> squares(dim);
  std::vector<double> spacings(dim, kInfinity);
  for (std::size_t at = 0; at < samples.x.size(); at += dim) {
    for (std::size_t k = 0; k < dim; ++k) {
      const double deviation = samples.x[at + k] - bulks[k].median;
      if (std::abs(deviation) > bulks[k].reach) continue;
      counts[k] += 1;
      sums[k] += deviation;
      squares[k] += deviation * deviation;
      spacings[k] = std::min(spacings[k], deviation == 0 ? kInfinity : std::abs(deviation));
    }
  }
  std::vector<Variation> variations(dim);
  for (std::size_t k = 0; k < dim; ++k) {
    const double mean = sums[k] / counts[k];
    const double variance = squares[k] / counts[k] - mean * mean;
    if (variance <= 0) continue;
    variations[k] = {
        .spread = std::sqrt(variance),
        .spacing = std::max(spacings[k], widest_inner_gap(judged_values(samples.x, dim, k)))};
  }
  return variations;
}

std::vector<double> tamed_labels(const Samples& samples) {
  const auto [median, reach] = column_bulks(samples.y, 1).front();
  std::vector<double> labels(samples.y.begin(), samples.y.end());
  for (double& y : labels) y = std::clamp(y, median - reach, median + reach);
  return labels;
}

std::vector<double> standard_scales(std::span<const Variation> variations, double bandwidth) {
  std::vector<double> scales;
  scales.reserve(variations.size());
  const double root = std::sqrt(static_cast<double>(variations.size()));
  for (const auto& [spread, spacing] : variations) {
    scales.push_back(spread > 0 ? std::max({spread * root, spacing / bandwidth, kLeastScale})
                                : kConstantScale);
  }
  return scales;
}

void unscale(std::span<double> matrix, std::span<const double> scales) {
  const std::size_t dim = scales.size();
  for (std::size_t i = 0; i < dim; ++i) {
    for (std::size_t j = 0; j < dim; ++j) matrix[i * dim + j] /= scales[i] * scales[j];
  }
}

}  // namespace chainreg
