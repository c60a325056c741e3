#include "chainreg/packing/gradient_outer_product.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "chainreg/packing/gradient_kernels.hpp"
#include "chainreg/packing/settings.hpp"
#include "chainreg/support/buffer.hpp"

namespace chainreg {
namespace {

/// Each tile is read once for this many gradients, while it is in the cache.
constexpr std::size_t kGradientsAtOnce = 32;
/// The padding of the last tile, beyond the reach of any probe.
constexpr double kFarAway = 1e120;

/// The samples in units of the bandwidth, about the first row, with labels about their mean.
class Tiles {
 public:
  Tiles(const Samples& samples, std::span<const double> scales, double bandwidth)
      : dim_(samples.dim()),
        count_((samples.size() + kTileSamples - 1) / kTileSamples),
        values_(count_ * (dim_ + 1) * kTileSamples, kFarAway) {
    // Taken about the first label, the mean of constant labels is exact.
    const double first = samples.y.front();
    const auto add_offset = [first](double sum, double y) { return sum + (y - first); };
    const double mean = std::accumulate(samples.y.begin(), samples.y.end(), 0.0, add_offset) /
                        static_cast<double>(samples.size());
    for (std::size_t i = 0; i < samples.size(); ++i) {
      double* sample = &values_[offset(i)];
      sample[0] = samples.y[i] - first - mean;
      for (std::size_t k = 0; k < dim_; ++k) {
        const double z = (samples.x[i * dim_ + k] - samples.x[k]) / (scales[k] * bandwidth);
        sample[(k + 1) * kTileSamples] = z;
      }
    }
  }

  [[nodiscard]] std::size_t count() const noexcept { return count_; }
  [[nodiscard]] const double* tile(std::size_t t) const {
    return &values_[offset(t * kTileSamples)];
  }
  void copy_sample(std::size_t i, double* x) const {
    for (std::size_t k = 0; k < dim_; ++k) x[k] = values_[offset(i) + (k + 1) * kTileSamples];
  }

 private:
  [[nodiscard]] std::size_t offset(std::size_t i) const noexcept {
    return i / kTileSamples * (dim_ + 1) * kTileSamples + i % kTileSamples;
  }

  std::size_t dim_;
  std::size_t count_;
  Buffer<double> values_;
};

/// The kernel regression at a probe; with no sample in reach, the mean label.
double fit(const ProbeSums& sums) {
  return sums.weight > 0 ? sums.weighted_label / sums.weight : 0;
}

/// Adds g g' for one row's gated differences g, and the number of its gates that opened.
void add_gradient(std::span<const ProbeSums> sums, std::span<double> gradient,
                  GradientEstimate& estimate) {
  const std::size_t dim = gradient.size();
  for (std::size_t k = 0; k < dim; ++k) {
    const ProbeSums& ahead = sums[2 * k];
    const ProbeSums& behind = sums[2 * k + 1];
    const bool open = std::min(ahead.gate_count, behind.gate_count) >= estimate.gate_count;
    gradient[k] = open ? (fit(ahead) - fit(behind)) / (2 * estimate.step) : 0;
    estimate.gate_fraction += open ? 1 : 0;
  }
  for (std::size_t i = 0; i < dim; ++i) {
    if (gradient[i] == 0) continue;
    for (std::size_t j = 0; j < dim; ++j) estimate.matrix[i * dim + j] += gradient[i] * gradient[j];
  }
}

}  // namespace

void GradientOptions::validate() const {
  require_constant("bandwidth_scale", bandwidth_scale);
  require_constant("step_scale", step_scale);
  require_constant("gate_radius", gate_radius);
  if (gate_count) require_constant("gate_count", *gate_count, 0);
  if (gradient_rows == 0U) throw std::invalid_argument("gradient_rows must be at least 1");
}

std::vector<double> feature_spreads(const Samples& samples) {
  const std::size_t dim = samples.dim();
  const auto n = static_cast<double>(samples.size());
  std::vector<double> means(dim);  // about the first row
  std::vector<double> spreads(dim);
  for (std::size_t at = 0; at < samples.x.size(); at += dim) {
    for (std::size_t k = 0; k < dim; ++k) means[k] += samples.x[at + k] - samples.x[k];
  }
  for (double& mean : means) mean /= n;
  for (std::size_t at = 0; at < samples.x.size(); at += dim) {
    for (std::size_t k = 0; k < dim; ++k) {
      const double deviation = samples.x[at + k] - samples.x[k] - means[k];
      spreads[k] += deviation * deviation;
    }
  }
  for (double& spread : spreads) spread = std::sqrt(spread / n);
  return spreads;
}

std::vector<double> standard_scales(std::span<const double> spreads) {
  std::vector<double> scales;
  scales.reserve(spreads.size());
  const double root = std::sqrt(static_cast<double>(spreads.size()));
  for (const double spread : spreads) {
    scales.push_back(spread > 0 ? std::max(spread * root, kLeastScale) : kConstantScale);
  }
  return scales;
}

void unscale(std::span<double> matrix, std::span<const double> scales) {
  const std::size_t dim = scales.size();
  for (std::size_t i = 0; i < dim; ++i) {
    for (std::size_t j = 0; j < dim; ++j) matrix[i * dim + j] /= scales[i] * scales[j];
  }
}

GradientEstimate gradient_outer_product(const Samples& samples, std::span<const double> scales,
                                        const GradientOptions& options,
                                        const std::function<void()>& poll) {
  const std::size_t dim = samples.dim();
  const std::size_t rows = std::min(options.gradient_rows.value_or(samples.size()), samples.size());
  const auto n = static_cast<double>(samples.size());
  const auto d = static_cast<double>(dim);
  const double bandwidth = options.bandwidth_scale * std::pow(n, -1 / (2 * (d + 1)));
  GradientEstimate estimate{.matrix = std::vector<double>(dim * dim),
                            .bandwidth = bandwidth,
                            .step = options.step_scale * std::pow(bandwidth, 0.25),
                            .gate_count = options.gate_count.value_or(2 * d * std::log(2 * n))};
  if (n < estimate.gate_count) return estimate;

  const Tiles tiles(samples, scales, bandwidth);
  const ProbeGeometry geometry{
      .dim = dim, .step = estimate.step / bandwidth, .gate_radius = options.gate_radius};
  const auto& kernels = simd::kernels<GradientKernels>();
  std::vector<double> points(kGradientsAtOnce * dim);
  std::vector<double> gradient(dim);
  std::vector<ProbeSums> sums;
  for (std::size_t first = 0; first < rows; first += kGradientsAtOnce) {
    const std::size_t count = std::min(kGradientsAtOnce, rows - first);
    sums.assign(count * 2 * dim, ProbeSums{});
    for (std::size_t i = 0; i < count; ++i) {
      tiles.copy_sample((first + i) * samples.size() / rows, &points[i * dim]);
    }
    for (std::size_t t = 0; t < tiles.count(); ++t) {
      if (poll) poll();
      for (std::size_t i = 0; i < count; ++i) {
        kernels.add_tile(tiles.tile(t), &points[i * dim], geometry, &sums[i * 2 * dim]);
      }
    }
    for (std::size_t i = 0; i < count; ++i) {
      add_gradient(std::span(sums).subspan(i * 2 * dim, 2 * dim), gradient, estimate);
    }
  }
  for (double& entry : estimate.matrix) entry /= static_cast<double>(rows);
  estimate.gate_fraction /= static_cast<double>(rows) * d;
  return estimate;
}

}  // namespace chainreg
