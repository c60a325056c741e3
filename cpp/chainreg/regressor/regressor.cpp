#include "chainreg/regressor/regressor.hpp"

#include <stdexcept>

namespace chainreg {

using regressor::kHeadroom;
using regressor::kLargestLabel;
using regressor::Options;
using regressor::Work;

Regressor::Regressor(const Options& options) : options_(options), window_(options.max_rows) {
  if (options.max_rows < Options::kFewestRows || options.max_rows > Options::kMostRows) {
    throw std::invalid_argument("max_rows is out of range");
  }
  if (options.centers < Options::kFewestCenters || options.centers > Options::kMostCenters) {
    throw std::invalid_argument("centers is out of range");
  }
  generations_.emplace_back(options_, window_);
}

Traits Regressor::traits() const {
  return {.max_features = kMaxFeatures, .missing = true, .categories = true, .weights = true};
}

double Regressor::forecast(Row x, Work& work) const {
  work.value = work.forecasts[0] = generations_[0].forecast(x, work.rows[0]);
  work.noise = work.rows[0].noise;
  if (generations_.size() == 2) {
    work.forecasts[1] = generations_[1].forecast(x, work.rows[1]);
    work.value = bounded(mixer_.value(work.forecasts), -kLargestLabel, kLargestLabel);
    work.noise += mixer_.weight(1) * (work.rows[1].noise - work.noise);
  }
  return work.value / kHeadroom;
}

void Regressor::update(Row x, double y, double w, Work& work) {
  const double label = y * kHeadroom;
  const double weight = generations_[leader()].fit().labels().weight(w);
  const bool was_stuck = generations_[leader()].is_stuck();
  window_.append(x, label, w);
  auto fenced = generations_[0].update(window_, x, label, w, work.rows[0]);
  if (generations_.size() == 2) {
    const auto by_young = generations_[1].update(window_, x, label, w, work.rows[1]);
    // The younger would win on the ordinary rows, and forget what the older knows of the rare ones.
    if (fenced && !by_young &&
        std::abs(label - work.forecasts[0]) < 0.9 * std::abs(label - work.forecasts[1])) {
      young_share_ = 0;
    }
    if (leader() == 1) fenced = by_young;
    if (fenced && !was_stuck) mixer_.update(work.forecasts, *fenced, weight);
    young_share_ += 0.005 * (mixer_.weight(1) - young_share_);
    // Once the younger has a full window, the two would learn from the same rows.
    if (std::min(young_share_, 1 - young_share_) < 0.03 ||
        generations_[1].start() < window_.begin()) {
      retire_loser();
    }
  }
  // Repeating a label says nothing of the fit, though an interval may miss by it.
  if (was_stuck && !fenced) return;
  const auto error = fenced && !was_stuck ? std::optional(*fenced - work.value) : std::nullopt;
  calibration_.observe(label - work.value, error, work.noise);
  if (error && alarm_.observe(std::sqrt(std::min(weight, 1.0)) * *error)) restart();
}

std::size_t Regressor::leader() const noexcept {
  return generations_.size() == 2 && mixer_.weight(1) > 0.5 && generations_[1].fit().is_fitted()
             ? 1
             : 0;
}

void Regressor::retire_loser() {
  generations_.erase(generations_.begin() + (young_share_ > 0.5 ? 0 : 1));
}

void Regressor::restart() {
  if (generations_.size() == 2) retire_loser();
  generations_.emplace_back(options_, window_, alarm_.delay());
  mixer_ = regressor::Mixer(2);
  young_share_ = 0.5;
  alarm_ = {};
}

double Regressor::interval_radius(double coverage) {
  if (!(coverage > 0 && coverage < 1))
    throw std::invalid_argument("coverage must be between 0 and 1");
  return calibration_.radius(coverage) / kHeadroom;
}

void Regressor::intervals(Block x, double radius, double* lower, double* upper) const {
  Work work{};
  for (std::size_t i = 0; i < x.rows; ++i) {
    forecast(x[i], work);
    const auto bounds = work.bounds(radius);
    lower[i] = bounds[0];
    upper[i] = bounds[1];
  }
}

std::array<double, 2> Regressor::interval(Row x, double coverage) {
  const double radius = interval_radius(coverage);
  predict(x);
  return cached_work().bounds(radius);
}

std::vector<double> Regressor::gradient(Row x) const {
  std::vector<double> result(x.size());
  regressor::gradient(generations_[leader()].fit(), x, result);
  return result;
}

std::vector<double> Regressor::squared_importances(std::span<const std::size_t> owners) const {
  const regressor::Generation& generation = generations_[leader()];
  return regressor::squared_importances(generation.fit(), window_, generation.places(window_),
                                        owners);
}

regressor::SlotMetric Regressor::metric() const {
  return regressor::metric(generations_[leader()].fit());
}

void Regressor::visit(Archive& archive) {
  std::size_t count = window_.end() == 0 ? 0 : generations_.size();
  archive.value("generations", count);
  archive.require(count <= 2, "generations");
  if (archive.loading()) *this = Regressor(options_);
  if (count == 0) return;
  window_.visit(archive.scope("window"));
  archive.require(window_.end() > 0, "window/end");
  generations_.resize(count, regressor::Generation(options_, window_));
  for (std::size_t i = 0; i < count; ++i)
    generations_[i].visit(archive.scope("generation", i), window_);
  if (count == 2) {
    mixer_.visit(archive.scope("mixer"));
    archive.value("young_share", young_share_);
  }
  alarm_.visit(archive.scope("alarm"));
  calibration_.visit(archive.scope("calibration"));
}

std::size_t Regressor::nbytes() const {
  std::size_t bytes =
      sizeof(*this) + window_.nbytes() + bytes_of(generations_) + calibration_.nbytes();
  for (const regressor::Generation& generation : generations_) bytes += generation.nbytes();
  for (const regressor::Forecast& row : cached_work().rows) {
    bytes += bytes_of(row.z, row.features.dense, row.features.squared);
  }
  return bytes;
}

}  // namespace chainreg
