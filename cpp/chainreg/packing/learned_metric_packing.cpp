#include "chainreg/packing/learned_metric_packing.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <utility>

#include "chainreg/packing/settings.hpp"

namespace chainreg {
namespace {

/// The first of 2, 6, 14, 30, ... above `rows`.
std::size_t next_phase_end(std::size_t rows) { return std::bit_ceil(rows + 3) - 2; }

double euclidean_distance(Row a, Row b) {
  double squared = 0;
  for (std::size_t k = 0; k < a.size(); ++k) squared += (a[k] - b[k]) * (a[k] - b[k]);
  return std::sqrt(squared);
}

void keep_last(std::vector<double>& values, std::size_t count) {
  values.erase(values.begin(), values.end() - static_cast<std::ptrdiff_t>(count));
}

}  // namespace

LearnedMetricPacking::LearnedMetricPacking(Domain domain, PhaseOptions options)
    : PackingLearner(std::move(domain), 0), options_(std::move(options)) {
  options_.packing.validate();
  options_.metric.validate();
  if (options_.max_rows < 2) throw std::invalid_argument("max_rows must be at least 2");
}

Packing& LearnedMetricPacking::start(Geometry geometry, double radius_scale) {
  PackingOptions options = options_.packing;
  options.radius_scale = radius_scale;
  return start_packing(std::move(geometry), options);
}

std::size_t LearnedMetricPacking::rows_wanted() const noexcept {
  const std::size_t to_come = next_phase_end(rows()) - rows();
  return std::min(rows(), options_.max_rows - std::min(options_.max_rows, to_come));
}

void LearnedMetricPacking::update(Row x, double y, double /*w*/, PackingWork& work) {
  if (rows() == 0) {
    start(Geometry::euclidean(domain().scales(x.size())), options_.metric.radius_scales.front());
    importances_.assign(x.size(), 1 / static_cast<double>(x.size()));
  }
  const std::size_t phase_end = next_phase_end(rows());
  if (phase_end - rows() <= options_.max_rows) {
    kept_x_.insert(kept_x_.end(), x.begin(), x.end());
    kept_y_.push_back(y);
  }
  if (pack(x, y, work) && !options_.replay) {
    const Row center =
        packing()->index().centers().subspan(work.nearest.index * x.size(), x.size());
    add_travel(euclidean_distance(x, center));
  }
  if (rows() == phase_end) end_phase(work);
}

void LearnedMetricPacking::end_phase(PackingWork& work) {
  const std::size_t dim = width();
  const Samples samples{.x = kept_x_, .y = kept_y_};
  LearnedMetric learned =
      learn_metric(samples, domain().scales(dim), label_range().high - label_range().low,
                   options_.metric, options_.packing);
  importances_ = std::move(learned.importances);
  gate_fraction_ = learned.gate_fraction;
  Packing& packing = start(std::move(learned.geometry), learned.radius_scale);
  if (options_.replay) {
    for (std::size_t i = 0; i < samples.size(); ++i)
      packing.replay(samples.row(i), kept_y_[i], work);
  }
  keep_last(kept_x_, rows_wanted() * dim);
  keep_last(kept_y_, rows_wanted());
}

double LearnedMetricPacking::regret_bound(double lipschitz) const {
  if (options_.replay) {
    throw std::invalid_argument(
        "replay=True voids the regret bound; use replay=False or preset=\"paper\"");
  }
  check_lipschitz(lipschitz);
  return bound(lipschitz);
}

void LearnedMetricPacking::visit(Archive& archive) {
  const std::size_t dim = visit_counters(archive);
  archive.array("labels", kept_y_, rows_wanted());
  archive.array("kept_rows", kept_x_, kept_y_.size() * dim);
  archive.array("importances", importances_, dim);
  archive.value("gate_fraction", gate_fraction_);
  archive.require(std::ranges::all_of(kept_y_, is_measurable), "labels");
  archive.require(std::ranges::all_of(kept_x_, is_measurable), "kept_rows");
  if (dim == 0) return;
  visit_geometry(archive, dim);
  visit_packing(archive);
}

void LearnedMetricPacking::visit_geometry(const Archive& archive, std::size_t dim) {
  std::vector<double> entries;
  std::vector<double> spectrum;
  double radius_scale = 0;
  if (!archive.loading()) {
    entries = packing()->index().metric().entries();
    spectrum.assign(packing()->spectrum().begin(), packing()->spectrum().end());
    radius_scale = packing()->options().radius_scale;
  }
  archive.array("metric", entries);
  archive.array("spectrum", spectrum, dim);
  archive.value("radius_scale", radius_scale);
  if (!archive.loading()) return;

  const bool descends = std::ranges::is_sorted(spectrum, std::greater{});
  archive.require(descends && spectrum.front() == 1 && spectrum.back() > 0, "spectrum");
  archive.require(radius_scale >= kLeastConstant && radius_scale <= kLargestConstant,
                  "radius_scale");
  try {
    start({Metric(entries, dim), std::move(spectrum)}, radius_scale);
  } catch (const std::invalid_argument&) {
    archive.require(false, "metric");
  }
}

std::size_t LearnedMetricPacking::nbytes() const {
  return sizeof(*this) + shared_nbytes() + bytes_of(kept_x_, kept_y_, importances_);
}

}  // namespace chainreg
