#include "chainreg/regressor/label_scale.hpp"

namespace chainreg::regressor {

LabelScale::LabelScale(const RowWindow& window, Places places)
    : lowest_(kInfinity), highest_(-kInfinity) {
  double heaviest = 0;
  for (const std::uint32_t place : places) {
    extremes_.add(window.label(place));
    heaviest = std::max(heaviest, window.weight(place));
  }
  std::vector<double> labels;
  labels.reserve(places.size());
  for (const std::uint32_t place : places) {
    labels.push_back(extremes_.fenced(window.label(place)));
    lowest_ = std::min(lowest_, labels.back());
    highest_ = std::max(highest_, labels.back());
  }
  // Moments are taken on [0, 1], where no square overflows or vanishes.
  const double range = highest_ - lowest_ > kTinySpread ? highest_ - lowest_ : 0;
  const double gain = range > 0 ? 1 / range : 0;
  double mass = 0;
  double sum = 0;
  double squares = 0;
  for (std::size_t i = 0; i < places.size(); ++i) {
    const double weight = window.weight(places[i]) / heaviest;
    const double value = (labels[i] - lowest_) * gain;
    mass += weight;
    sum += weight * value;
    squares += weight * value * value;
  }
  mean_ = lowest_ + range * (sum / mass);
  unit_ = range * std::sqrt(std::max(squares / mass - square(sum / mass), 1e-12));
  mean_weight_ = std::max(heaviest * (mass / static_cast<double>(places.size())),
                          std::numeric_limits<double>::denorm_min());
}

double LabelScale::admit(double label) noexcept {
  extremes_.add(label);
  label = extremes_.fenced(label);
  lowest_ = std::min(lowest_, label);
  highest_ = std::max(highest_, label);
  return label;
}

double LabelScale::label(double target) const noexcept {
  return bounded(mean_ + unit_ * target, -kLargestLabel, kLargestLabel);
}

void LabelScale::clip(std::span<double> targets) const noexcept {
  const double low = target(lowest_);
  const double high = target(highest_);
  const double margin = 0.1 * (high - low);
  for (double& value : targets) value = bounded(value, low - margin, high + margin);
}

Targets LabelScale::targets(const RowWindow& window, Places places) const {
  Targets result{std::vector<double>(places.size()), std::vector<double>(places.size())};
  for (std::size_t i = 0; i < places.size(); ++i) {
    result.values[i] = target(extremes_.fenced(window.label(places[i])));
    result.weights[i] = weight(window.weight(places[i]));
  }
  return result;
}

void LabelScale::visit(const Archive& archive) {
  archive.array("smallest", std::span(extremes_.low));
  archive.array("largest", std::span(extremes_.high));
  archive.value("lowest", lowest_);
  archive.value("highest", highest_);
  archive.value("mean", mean_);
  archive.value("unit", unit_);
  archive.value("mean_weight", mean_weight_);
  archive.require(unit_ >= 0 && mean_weight_ > 0, "unit");
}

}  // namespace chainreg::regressor
