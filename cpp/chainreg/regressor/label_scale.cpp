#include "chainreg/regressor/label_scale.hpp"

namespace chainreg::regressor {

LabelScale::LabelScale(const RowWindow& window, Places places, const LabelRange& tame)
    : range_{kInfinity, -kInfinity} {
  std::vector<std::uint32_t> kept(places.begin(), places.end());
  std::erase_if(kept, [&](std::uint32_t place) { return tame.is_wild(window.label(place)); });
  double heaviest = 0;
  for (const std::uint32_t place : kept) {
    extremes_.add(window.label(place));
    heaviest = std::max(heaviest, window.weight(place));
  }
  std::vector<double> labels;
  labels.reserve(kept.size());
  for (const std::uint32_t place : kept) {
    labels.push_back(extremes_.fenced(window.label(place)));
    range_.widen_to(labels.back());
  }
  // Moments are taken on [0, 1], where no square overflows or vanishes.
  const double range = range_.high - range_.low > kTinySpread ? range_.high - range_.low : 0;
  const double gain = range > 0 ? 1 / range : 0;
  double mass = 0;
  double sum = 0;
  double squares = 0;
  for (std::size_t i = 0; i < kept.size(); ++i) {
    const double weight = window.weight(kept[i]) / heaviest;
    const double value = (labels[i] - range_.low) * gain;
    mass += weight;
    sum += weight * value;
    squares += weight * value * value;
  }
  mean_ = range_.low + range * (sum / mass);
  unit_ = range * std::sqrt(std::max(squares / mass - square(sum / mass), 1e-12));
  mean_weight_ = std::max(heaviest * (mass / static_cast<double>(kept.size())),
                          std::numeric_limits<double>::denorm_min());
}

std::optional<double> LabelScale::admit(double label) noexcept {
  if (range_.is_wild(label)) return std::nullopt;
  extremes_.add(label);
  label = extremes_.fenced(label);
  range_.widen_to(label);
  return label;
}

double LabelScale::label(double target) const noexcept {
  return bounded(mean_ + unit_ * target, -kLargestLabel, kLargestLabel);
}

void LabelScale::clip(std::span<double> targets) const noexcept {
  const double low = target(range_.low);
  const double high = target(range_.high);
  const double margin = 0.1 * (high - low);
  for (double& value : targets) value = bounded(value, low - margin, high + margin);
}

Targets LabelScale::targets(const RowWindow& window, Places places) const {
  Targets result{std::vector<double>(places.size()), std::vector<double>(places.size())};
  for (std::size_t i = 0; i < places.size(); ++i) {
    const double label = window.label(places[i]);
    if (range_.is_wild(label)) continue;
    result.values[i] = target(extremes_.fenced(label));
    result.weights[i] = weight(window.weight(places[i]));
  }
  return result;
}

void LabelScale::visit(const Archive& archive) {
  archive.array("smallest", std::span(extremes_.low));
  archive.array("largest", std::span(extremes_.high));
  archive.value("lowest", range_.low);
  archive.value("highest", range_.high);
  archive.value("mean", mean_);
  archive.value("unit", unit_);
  archive.value("mean_weight", mean_weight_);
  archive.require(unit_ >= 0 && mean_weight_ > 0, "unit");
}

}  // namespace chainreg::regressor
