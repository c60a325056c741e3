#include "chainreg/packing/metric_learning.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "chainreg/linalg/dense.hpp"
#include "chainreg/packing/settings.hpp"

namespace chainreg {
namespace {

/// No eigenvalue falls below this, so the metric is positive definite in floating point.
constexpr double kLeastEigenvalue = 1e-10;
/// A trial has at least one in this many rows, so that it resembles the phase to come.
constexpr std::size_t kTrialShare = 8;

/// The eigenvalues, at least 0, and eigenvectors of a gradient outer product.
class Axes {
 public:
  Axes(std::span<const double> matrix, std::size_t dim) : values_(dim), vectors_(dim * dim) {
    const auto zero = [](double entry) { return entry == 0; };
    if (std::ranges::all_of(matrix, zero) ||
        !dense().symmetric_eigen(dim, matrix.data(), values_.data(), vectors_.data()) ||
        !std::isnormal(values_.front())) {
      values_.assign(dim, 0);
      vectors_.assign(dim * dim, 0);
      for (std::size_t i = 0; i < dim; ++i) vectors_[i * dim + i] = 1;
    }
    for (double& value : values_) value = std::max(value, 0.0);
  }

  [[nodiscard]] double top() const noexcept { return values_.front(); }
  [[nodiscard]] std::span<const double> axis(std::size_t i) const noexcept {
    return std::span(vectors_).subspan(i * values_.size(), values_.size());
  }

  /// (mu / unit)^power + floor, over the largest.
  [[nodiscard]] std::vector<double> spectrum(double unit, double power, double floor) const {
    std::vector<double> spectrum(values_.size(), 1);
    if (top() == 0) return spectrum;
    const double share = 1 / (1 + std::pow(top() / unit, power) / floor);  // the floor's
    for (std::size_t i = 1; i < values_.size(); ++i) {
      const double value = (1 - share) * std::pow(values_[i] / top(), power) + share;
      spectrum[i] = std::clamp(value, kLeastEigenvalue, spectrum[i - 1]);
    }
    return spectrum;
  }

  /// The matrix with these axes and the given eigenvalues.
  [[nodiscard]] std::vector<double> compose(std::span<const double> spectrum) const {
    const std::size_t dim = values_.size();
    std::vector<double> matrix(dim * dim);
    for (std::size_t i = 0; i < dim; ++i) {
      for (std::size_t k = 0; k < dim; ++k) {
        const double* u = axis(k).data();
        const double weight = spectrum[k] * u[i];
        if (weight == 0) continue;
        for (std::size_t j = 0; j < dim; ++j) matrix[i * dim + j] += weight * u[j];
      }
    }
    return matrix;
  }

 private:
  std::vector<double> values_;
  std::vector<double> vectors_;
};

/// The latest rows along the axes, where every candidate metric is diagonal and so cheap.
class Trial {
 public:
  Trial(const Samples& samples, std::span<const double> scales, const Axes& axes, std::size_t rows)
      : dim_(samples.dim()), labels_(samples.y.last(std::min(rows, samples.size()))) {
    const auto latest = samples.x.last(labels_.size() * dim_);
    const std::vector<Bulk> bulks = column_bulks(latest, dim_);
    std::vector<double> z(dim_);
    points_.reserve(latest.size());
    for (std::size_t at = 0; at < latest.size(); at += dim_) {
      for (std::size_t k = 0; k < dim_; ++k) {
        z[k] = std::clamp((latest[at + k] - bulks[k].median) / scales[k], -kLargestScaled,
                          kLargestScaled);
      }
      for (std::size_t i = 0; i < dim_; ++i) {
        points_.push_back(std::transform_reduce(z.begin(), z.end(), axes.axis(i).begin(), 0.0));
      }
    }
  }

  /// Gives up once the loss is past `enough`.
  [[nodiscard]] double loss(std::vector<double> spectrum, PackingOptions options,
                            double radius_scale, double enough) const {
    options.radius_scale = radius_scale;
    Metric metric(spectrum, dim_);
    Packing packing({std::move(metric), std::move(spectrum)}, options);
    PackingWork work;
    double loss = 0;
    for (std::size_t i = 0; i < labels_.size() && loss <= enough; ++i) {
      const double error =
          packing.replay(Row(points_).subspan(i * dim_, dim_), labels_[i], work) - labels_[i];
      if (i >= labels_.size() / 2) loss += error * error;
    }
    return loss;
  }

 private:
  std::size_t dim_;
  std::span<const double> labels_;
  std::vector<double> points_;
};

/// Moves `choice` to whichever later candidate beats `least`. A lead of a rounding error is none.
template <class Loss>
void improve(std::span<const double> candidates, Loss loss_of, double& choice, double& least) {
  for (const double candidate : candidates.subspan(1)) {
    if (const double loss = loss_of(candidate); loss < least * (1 - 1e-9)) {
      choice = candidate;
      least = loss;
    }
  }
}

std::vector<double> importances_of(std::span<const double> matrix, std::span<const double> scales,
                                   std::span<const Variation> variations) {
  const std::size_t dim = scales.size();
  std::vector<double> shares(dim);
  for (std::size_t k = 0; k < dim; ++k) {
    shares[k] = std::sqrt(matrix[k * dim + k]) * (variations[k].spread / scales[k]);
  }
  const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
  for (double& share : shares) share = total > 0 ? share / total : 1 / static_cast<double>(dim);
  return shares;
}

}  // namespace

void MetricOptions::validate() const {
  gradient.validate();
  require_constant("floor_exponent", floor_exponent, 0);
  if (spectrum_powers.empty()) throw std::invalid_argument("spectrum_power is empty");
  if (radius_scales.empty()) throw std::invalid_argument("radius_scale is empty");
  for (const double power : spectrum_powers) require_constant("spectrum_power", power);
  for (const double scale : radius_scales) require_constant("radius_scale", scale);
  if (trial_rows < 2) throw std::invalid_argument("trial_rows must be at least 2");
}

LearnedMetric learn_metric(Samples samples, std::span<const double> domain_scales,
                           double label_length, const MetricOptions& options,
                           const PackingOptions& packing) {
  const auto labels = options.standardize ? tamed_labels(samples) : std::vector<double>{};
  if (options.standardize) samples.y = labels;
  const std::vector<Variation> variations = feature_variations(samples);
  const std::vector<double> scales =
      options.standardize ? standard_scales(variations, options.gradient.bandwidth(samples))
                          : std::vector(domain_scales.begin(), domain_scales.end());
  const GradientEstimate estimate = gradient_outer_product(samples, scales, options.gradient);
  const Axes axes(estimate.matrix, samples.dim());
  const double unit = options.relative_spectrum ? axes.top() : label_length * label_length;
  const double floor =
      std::max(std::pow(static_cast<double>(samples.size()), -options.floor_exponent),
               std::numeric_limits<double>::min());

  double power = options.spectrum_powers.front();
  double scale = options.radius_scales.front();
  if (options.spectrum_powers.size() > 1 || options.radius_scales.size() > 1) {
    const Trial trial(samples, scales, axes,
                      std::max(options.trial_rows, samples.size() / kTrialShare));
    double least = std::numeric_limits<double>::infinity();
    const auto loss = [&](double p, double s) {
      return trial.loss(axes.spectrum(unit, p, floor), packing, s, least);
    };
    least = loss(power, scale);
    improve(options.spectrum_powers, [&](double p) { return loss(p, scale); }, power, least);
    improve(options.radius_scales, [&](double s) { return loss(power, s); }, scale, least);
  }

  std::vector<double> spectrum = axes.spectrum(unit, power, floor);
  std::vector<double> matrix = axes.compose(spectrum);
  unscale(matrix, scales);
  return {.geometry = {Metric(matrix, samples.dim()), std::move(spectrum)},
          .radius_scale = scale,
          .importances = importances_of(estimate.matrix, scales, variations),
          .gate_fraction = estimate.gate_fraction};
}

}  // namespace chainreg
