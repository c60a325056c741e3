#include "chainreg/regressor/wild_labels.hpp"

namespace chainreg::regressor {

LabelRange tame_range(const RowWindow& window, Places places) {
  std::vector<double> labels;
  labels.reserve(places.size());
  for (const std::uint32_t place : places) labels.push_back(window.label(place));
  labels.erase(std::ranges::unique(labels).begin(), labels.end());
  const auto ranked = [&](std::size_t rank) {
    std::ranges::nth_element(labels, labels.begin() + static_cast<std::ptrdiff_t>(rank));
    return labels[rank];
  };
  const std::size_t tail = labels.size() / 8;
  LabelRange range{ranked(tail), ranked(labels.size() - 1 - tail)};
  // Every two passes but the last widen it tenfold, so there are few.
  for (LabelRange before; range.low != before.low || range.high != before.high;) {
    before = range;
    for (const double label : labels) {
      if (!before.is_wild(label)) range.widen_to(label);
    }
  }
  return range;
}

std::vector<std::size_t> wild_runs(const LabelRange& range, const RowWindow& window,
                                   Places places) {
  std::vector<std::size_t> starts;
  bool was_wild = false;
  for (std::size_t i = 0; i < places.size(); ++i) {
    const bool is_wild = range.is_wild(window.label(places[i]));
    if (is_wild && !was_wild) starts.push_back(i);
    was_wild = is_wild;
  }
  return starts;
}

void WildWatch::visit(const Archive& archive) {
  archive.value("run", run_);
  archive.value("earlier_runs", earlier_runs_);
  archive.value("later_runs", later_runs_);
}

}  // namespace chainreg::regressor
