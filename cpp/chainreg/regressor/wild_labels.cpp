#include "chainreg/regressor/wild_labels.hpp"

namespace chainreg::regressor {

LabelRange tame_range(const RowWindow& window, Places places) {
  std::vector<double> labels;
  labels.reserve(places.size());
  for (const std::uint32_t place : places) labels.push_back(window.label(place));
  labels.erase(std::ranges::unique(labels).begin(), labels.end());
  std::vector<double> ordered = labels;
  const auto ranked = [&](std::size_t rank) {
    std::ranges::nth_element(ordered, ordered.begin() + static_cast<std::ptrdiff_t>(rank));
    return ordered[rank];
  };
  const std::size_t tail = labels.size() / 8;
  LabelRange range{ranked(tail), ranked(labels.size() - 1 - tail)};
  // Every two passes but the last widen it tenfold, so there are few.
  for (LabelRange before; range.low != before.low || range.high != before.high;) {
    before = range;
    const auto distance = [&](double label) { return std::abs(label - before.low); };
    std::size_t run = 0;
    for (std::size_t i = 0; i < labels.size(); ++i) {
      run = before.is_wild(labels[i]) ? run + 1 : 0;
      if (run == 0) range.widen_to(labels[i]);
      if (run >= 3) range.widen_to(std::ranges::min(std::span(&labels[i - 2], 3), {}, distance));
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

WildWatch::WildWatch(const LabelRange& range, const RowWindow& window, Places places) {
  for (const std::uint32_t place : places) {
    observe(window.label(place), range.is_wild(window.label(place)));
  }
  first_runs_ = runs_;
  changes_ = 0;
}

void WildWatch::visit(const Archive& archive) {
  archive.value("latest", latest_);
  archive.require(std::abs(latest_) <= kLargestLabel, "latest");
  archive.value("run", run_);
  archive.value("changes", changes_);
  archive.value("runs", runs_);
  archive.value("long_runs", long_runs_);
  archive.value("first_runs", first_runs_);
}

}  // namespace chainreg::regressor
