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
    work.value = generations_[0].wild().is_lost()
                     ? work.forecasts[1]
                     : bounded(mixer_.value(work.forecasts), -kLargestLabel, kLargestLabel);
    work.noise += young_weight() * (work.rows[1].noise - work.noise);
  }
  return work.value / kHeadroom;
}

void Regressor::update(Row x, double y, double w, Work& work) {
  const double label = y * kHeadroom;
  const double weight = generations_[leader()].fit().labels().weight(w);
  window_.append(x, label, w);
  const std::optional<double> fenced =
      generations_.size() == 2 ? compete(x, label, w, weight, work)
                               : generations_[0].update(window_, x, label, w, work.rows[0]);
  const auto error = fenced ? std::optional(*fenced - work.value) : std::nullopt;
  calibration_.observe(label - work.value, error, work.noise);

  const bool old_is_lost = generations_.front().wild().is_lost();
  if (old_is_lost && generations_.back().wild().is_lost()) {
    restart(static_cast<std::int64_t>(generations_.back().wild().run()));
  } else if (error && !old_is_lost && alarm_.observe(std::sqrt(std::min(weight, 1.0)) * *error)) {
    restart(alarm_.delay());
    alarm_ = {};
  }
}

std::optional<double> Regressor::compete(Row x, double label, double w, double weight,
                                         const Work& work) {
  const bool old_was_lost = generations_[0].wild().is_lost();
  const std::array fenced{generations_[0].update(window_, x, label, w, work.rows[0]),
                          generations_[1].update(window_, x, label, w, work.rows[1])};
  const bool is_back = old_was_lost && fenced[0] &&
                       std::abs(work.forecasts[0] - label) < std::abs(work.forecasts[1] - label);
  if (is_back || (fenced[0] && generations_[1].wild().is_lost())) {
    generations_.pop_back();
    return std::nullopt;
  }
  const std::optional<double> judged = fenced[leader()];
  if (judged && !old_was_lost) mixer_.update(work.forecasts, *judged, weight);
  young_share_ += 0.005 * (young_weight() - young_share_);
  // Once the younger has a full window, the two would learn from the same rows.
  if (std::min(young_share_, 1 - young_share_) < 0.03 ||
      generations_[1].start() < window_.begin()) {
    if (old_was_lost) alarm_ = {};  // it knows only the older one's errors
    retire_loser();
  }
  return judged;
}

double Regressor::young_weight() const noexcept {
  return generations_[0].wild().is_lost() ? 1 : mixer_.weight(1);
}

std::size_t Regressor::leader() const noexcept {
  return generations_.size() == 2 && young_weight() > 0.5 && generations_[1].fit().is_fitted() ? 1
                                                                                               : 0;
}

void Regressor::retire_loser() {
  generations_.erase(generations_.begin() + (young_share_ > 0.5 ? 0 : 1));
}

void Regressor::restart(std::int64_t rows) {
  if (generations_.size() == 2) retire_loser();
  generations_.emplace_back(options_, window_, std::min(rows, window_.end() - window_.begin()));
  mixer_ = regressor::Mixer(2);
  young_share_ = 0.5;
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
