#include "chainreg/packing/packing.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <utility>

#include "chainreg/linalg/dense.hpp"
#include "chainreg/packing/settings.hpp"

namespace chainreg {

void PackingOptions::validate() const {
  require_constant("radius_scale", radius_scale);
  require_constant("radius_power", radius_power);
}

Geometry Geometry::of(Metric metric, std::span<const double> scales) {
  const std::size_t dim = metric.dim();
  const double widest = std::ranges::max(scales);  // taken out first, against overflow
  std::vector<double> entries = metric.entries();
  std::vector<double> spectrum(dim);
  if (metric.is_diagonal()) {
    for (std::size_t i = 0; i < dim; ++i)
      spectrum[i] = entries[i] * std::pow(scales[i] / widest, 2);
    std::ranges::sort(spectrum, std::greater{});
  } else {
    for (std::size_t at = 0; at < entries.size(); ++at) {
      entries[at] *= scales[at / dim] / widest * (scales[at % dim] / widest);
    }
    std::vector<double> vectors(dim * dim);
    if (!dense().symmetric_eigen(dim, entries.data(), spectrum.data(), vectors.data())) {
      throw std::invalid_argument("the eigenvalues of the metric could not be computed");
    }
  }
  const double top = spectrum.front();
  for (double& value : spectrum) value = std::max(value / top, std::numeric_limits<double>::min());
  return {std::move(metric), std::move(spectrum), widest * std::sqrt(top)};
}

Geometry Geometry::euclidean(std::span<const double> scales) {
  std::vector<double> entries(scales.size());
  std::ranges::transform(scales, entries.begin(), [](double scale) { return 1 / (scale * scale); });
  return {Metric(entries, entries.size()), std::vector<double>(entries.size(), 1)};
}

double longest_axis(const Metric& metric) {
  return Geometry::of(metric, std::vector<double>(metric.dim(), 1)).unit;
}

Packing::Packing(Geometry geometry, const PackingOptions& options)
    : options_(options),
      index_(std::move(geometry.metric), Copies::kNotExpected),  // a copy is within any radius
      spectrum_(std::move(geometry.spectrum)),
      unit_(geometry.unit),
      schedule_(spectrum_, options.radius_rule, options.radius_power) {}

double Packing::forecast(Row x, PackingWork& work) const {
  work.nearest = index_.nearest(x, work.scratch);
  const Labels& labels = labels_[work.nearest.index];
  return work.forecast = labels.sum / labels.count;
}

bool Packing::update(Row x, double y, PackingWork& work) {
  ++rounds_;
  if (options_.follow_spread) spread_.offer(x, rounds_, index_.metric());
  if (!labels_.empty() && std::sqrt(work.nearest.squared_distance) <= radius()) {
    Labels& labels = labels_[work.nearest.index];
    labels.sum += y;
    labels.count += 1;
    return true;
  }
  labels_.push_back(options_.prior ? Labels{y + work.forecast, 2} : Labels{y, 1});
  index_.add_queried(x, work.scratch);
  return false;
}

double Packing::replay(Row x, double y, PackingWork& work) {
  work.forecast = labels_.empty() ? y : forecast(x, work);
  update(x, y, work);
  return work.forecast;
}

double Packing::radius() const noexcept {
  const auto t = static_cast<double>(std::max<std::size_t>(rounds_, 1));
  const double unit = options_.follow_spread ? spread_.value() : unit_;
  return options_.radius_scale * unit * schedule_.radius(t);
}

std::size_t Packing::effective_rank() const noexcept {
  return schedule_.effective_rank(static_cast<double>(std::max<std::size_t>(rounds_, 1)));
}

std::vector<double> Packing::counts() const {
  std::vector<double> counts(labels_.size());
  std::ranges::transform(labels_, counts.begin(), &Labels::count);
  return counts;
}

double Packing::estimation_cost() const noexcept {
  double cost = 0;
  for (const Labels& labels : labels_) cost += 1 + std::log(labels.count);
  return cost;
}

void Packing::visit(const Archive& archive) {
  std::vector<double> centers(index_.centers().begin(), index_.centers().end());
  std::vector<double> sums(labels_.size());
  std::ranges::transform(labels_, sums.begin(), &Labels::sum);
  std::vector<double> label_counts = counts();
  archive.array("sums", sums);
  archive.array("counts", label_counts, sums.size());
  archive.array("centers", centers, sums.size() * index_.dim());
  archive.value("rounds", rounds_);
  if (options_.follow_spread) spread_.visit(archive, rounds_, index_.dim());
  if (!archive.loading()) return;

  archive.require(std::ranges::all_of(centers, is_measurable), "centers");
  archive.require(rounds_ >= sums.size() && (rounds_ == 0) == sums.empty(), "rounds");
  for (std::size_t i = 0; i < sums.size(); ++i) {
    archive.require(label_counts[i] >= 1, "counts");
    archive.require(is_measurable(sums[i] / label_counts[i] / 2), "sums");
    labels_.push_back({sums[i], label_counts[i]});
  }
  index_.add(centers);
}

std::size_t Packing::nbytes() const noexcept {
  return index_.nbytes() + schedule_.nbytes() + spread_.nbytes() + bytes_of(spectrum_, labels_);
}

}  // namespace chainreg
