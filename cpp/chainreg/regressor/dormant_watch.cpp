#include "chainreg/regressor/dormant_watch.hpp"

#include "chainreg/regressor/saved_fields.hpp"

namespace chainreg::regressor {

DormantWatch::DormantWatch(const RowWindow& window, Places places, const Scaler& scaler)
    : width_(window.width()) {
  std::vector<bool> in_use(width_);
  for (const Input& input : scaler.inputs()) {
    if (!input.is_indicator()) in_use[input.slot()] = true;
  }
  std::vector<double> raw;
  for (std::uint32_t slot = 0; slot < width_; ++slot) {
    if (in_use[slot]) continue;
    raw.resize(window.is_constant(slot) ? 1 : places.size());
    window.read(slot, places.first(raw.size()), raw.data());
    const bool was_missing = std::erase_if(raw, [](double value) { return std::isnan(value); }) > 0;
    if (std::ranges::adjacent_find(raw, std::not_equal_to{}) != raw.end()) continue;
    sleepers_.push_back({slot, 0, was_missing, raw.empty() ? kMissing : raw.front()});
  }
}

void DormantWatch::observe(std::span<const double> x) {
  if (woken_) return;
  for (; width_ < x.size(); ++width_) {
    sleepers_.push_back({static_cast<std::uint32_t>(width_), 0, 1, kMissing});
  }
  for (Sleeper& sleeper : sleepers_) {
    const double value = sleeper.slot < x.size() ? x[sleeper.slot] : kMissing;
    if (std::isnan(value) ? sleeper.was_missing != 0 : value == sleeper.value) continue;
    if (++sleeper.changes >= kChanges) woken_ = true;
  }
}

void DormantWatch::visit(const Archive& archive, std::size_t slots) {
  std::size_t count = sleepers_.size();
  archive.value("width", width_);
  archive.value("count", count);
  archive.require(count <= width_ && width_ <= slots, "count");
  archive.value("woken", woken_);
  sleepers_.resize(count);
  visit_field(archive, "slots", sleepers_, &Sleeper::slot);
  visit_field(archive, "changes", sleepers_, &Sleeper::changes);
  visit_field(archive, "was_missing", sleepers_, &Sleeper::was_missing);
  visit_field(archive, "values", sleepers_, &Sleeper::value, Archive::Floats::any);
}

}  // namespace chainreg::regressor
