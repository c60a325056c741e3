#include "chainreg/packing/gradient_outer_product.hpp"

#include <algorithm>
#include <cmath>

#include "chainreg/packing/gradient_kernels.hpp"
#include "chainreg/packing/settings.hpp"
#include "chainreg/search/metric.hpp"
#include "chainreg/support/buffer.hpp"

namespace chainreg {
namespace {

/// Each tile is made once for this many gradients, and stays in the cache meanwhile.
constexpr std::size_t kGradientsAtOnce = 256;
/// The padding of the last tile, beyond the reach of any probe.
constexpr double kFarAway = 1e120;

/// Shows the samples in units of the bandwidth, about their medians, with labels about their mean.
class Tiler {
 public:
  Tiler(const Samples& samples, std::span<const double> scales, double bandwidth)
      : samples_(samples),
        dim_(samples.dim()),
        width_(Metric::padded(dim_)),
        bulks_(column_bulks(samples.x, dim_)),
        columns_(dim_ * kTileSamples),
        rows_(width_ * kTileSamples),
        labels_(kTileSamples) {
    for (const double scale : scales) factors_.push_back(1 / (scale * bandwidth));
    // Taken about the first label, the mean of constant labels is exact.
    for (const double y : samples.y) mean_ += y - samples.y.front();
    mean_ /= static_cast<double>(samples.size());
  }

  void copy_sample(std::size_t i, double* z) const {
    const double* x = &samples_.x[i * dim_];
    for (std::size_t k = 0; k < dim_; ++k) {
      z[k] = std::clamp((x[k] - bulks_[k].median) * factors_[k], -kLargestScaled, kLargestScaled);
    }
  }

  /// The tile of the samples from `first`, valid until the next call.
  Tile tile(std::size_t first) {
    const std::size_t count = std::min(kTileSamples, samples_.size() - first);
    if (count < kTileSamples) std::ranges::fill(columns_, kFarAway);
    for (std::size_t i = 0; i < count; ++i) {
      copy_sample(first + i, &rows_[i * width_]);
      for (std::size_t k = 0; k < dim_; ++k) columns_[k * kTileSamples + i] = rows_[i * width_ + k];
      labels_[i] = samples_.y[first + i] - samples_.y.front() - mean_;
    }
    return {.columns = columns_.data(), .rows = rows_.data(), .labels = labels_.data()};
  }

 private:
  Samples samples_;
  std::size_t dim_;
  std::size_t width_;
  std::vector<Bulk> bulks_;
  std::vector<double> factors_;
  double mean_ = 0;
  Buffer<double> columns_;
  Buffer<double> rows_;
  Buffer<double> labels_;
};

/// A row at which a gradient is taken, and the sums at its probes, in `kParts` padded vectors.
struct Site {
  static constexpr std::size_t kParts = 7;

  Site(double* storage, std::size_t width)
      : x(storage),
        ahead{x + width, x + 2 * width, x + 3 * width},
        behind{x + 4 * width, x + 5 * width, x + 6 * width} {}

  double* x;
  ProbeSums ahead;
  ProbeSums behind;
};

/// The kernel regression at a probe; with no sample in reach, the mean label.
double fit(const ProbeSums& sums, std::size_t k) {
  return sums.weights[k] > 0 ? sums.weighted_labels[k] / sums.weights[k] : 0;
}

/// Adds g g' for one row's gated differences g, and the number of its gates that opened.
void add_gradient(const Site& site, std::span<double> gradient, GradientEstimate& estimate) {
  const std::size_t dim = gradient.size();
  for (std::size_t k = 0; k < dim; ++k) {
    const bool open =
        std::min(site.ahead.gate_counts[k], site.behind.gate_counts[k]) >= estimate.gate_count;
    gradient[k] = open ? (fit(site.ahead, k) - fit(site.behind, k)) / (2 * estimate.step) : 0;
    estimate.gate_fraction += open ? 1 : 0;
  }
  for (std::size_t i = 0; i < dim; ++i) {
    if (gradient[i] == 0) continue;
    for (std::size_t j = 0; j < dim; ++j) estimate.matrix[i * dim + j] += gradient[i] * gradient[j];
  }
}

}  // namespace

double GradientOptions::bandwidth(const Samples& samples) const noexcept {
  const auto d = static_cast<double>(samples.dim());
  return bandwidth_scale * std::pow(static_cast<double>(samples.size()), -1 / (2 * (d + 1)));
}

void GradientOptions::validate() const {
  require_constant("bandwidth_scale", bandwidth_scale);
  require_constant("step_scale", step_scale);
  require_constant("gate_radius", gate_radius);
  if (gate_count) require_constant("gate_count", *gate_count, 0);
  if (gradient_rows == 0U) throw std::invalid_argument("gradient_rows must be at least 1");
}

GradientEstimate gradient_outer_product(const Samples& samples, std::span<const double> scales,
                                        const GradientOptions& options,
                                        const std::function<void()>& poll) {
  const std::size_t dim = samples.dim();
  const std::size_t rows = std::min(options.gradient_rows.value_or(samples.size()), samples.size());
  const auto n = static_cast<double>(samples.size());
  const auto d = static_cast<double>(dim);
  const double bandwidth = options.bandwidth(samples);
  GradientEstimate estimate{.matrix = std::vector<double>(dim * dim),
                            .bandwidth = bandwidth,
                            .step = options.step_scale * std::pow(bandwidth, 0.25),
                            .gate_count = options.gate_count.value_or(2 * d * std::log(2 * n))};
  if (n < estimate.gate_count) return estimate;

  Tiler tiler(samples, scales, bandwidth);
  const std::size_t width = Metric::padded(dim);
  const ProbeGeometry geometry{.dim = dim,
                               .padded_dim = width,
                               .step = estimate.step / bandwidth,
                               .gate_radius = options.gate_radius};
  const auto& kernels = simd::kernels<GradientKernels>();
  std::vector<double> gradient(dim);
  Buffer<double> storage;
  std::vector<Site> sites;
  for (std::size_t first = 0; first < rows; first += kGradientsAtOnce) {
    const std::size_t count = std::min(kGradientsAtOnce, rows - first);
    storage.assign(count * Site::kParts * width, 0);
    sites.clear();
    for (std::size_t i = 0; i < count; ++i) {
      const Site& site = sites.emplace_back(&storage[i * Site::kParts * width], width);
      tiler.copy_sample((first + i) * samples.size() / rows, site.x);
    }
    for (std::size_t sample = 0; sample < samples.size(); sample += kTileSamples) {
      if (poll) poll();
      const Tile tile = tiler.tile(sample);
      for (const Site& site : sites)
        kernels.add_tile(tile, site.x, geometry, site.ahead, site.behind);
    }
    for (const Site& site : sites) add_gradient(site, gradient, estimate);
  }
  for (double& entry : estimate.matrix) entry /= static_cast<double>(rows);
  estimate.gate_fraction /= static_cast<double>(rows) * d;
  return estimate;
}

}  // namespace chainreg
