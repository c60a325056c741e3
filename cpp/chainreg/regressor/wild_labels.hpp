#pragma once
// A wild label lies ten ranges outside the others. It may be a glitch, a code such as -9999, a rare
// event that the features foretell, or the start of a new level.
#include "chainreg/protocol/archive.hpp"
#include "chainreg/regressor/numbers.hpp"
#include "chainreg/regressor/row_window.hpp"

namespace chainreg::regressor {

struct LabelRange {
  double low = -kInfinity;
  double high = kInfinity;

  void widen_to(double label) noexcept { *this = {std::min(low, label), std::max(high, label)}; }
  /// Nothing is wild beside labels that are all equal.
  [[nodiscard]] bool is_wild(double label) const noexcept {
    return std::abs(label - bounded(label, low, high)) > 10 * (high - low) &&
           high - low > kTinySpread;
  }
};

/// The range of the middle three quarters of the labels, widened to every label that is not wild
/// beside it, until no more are. A label that repeats the last, as in an outage, is not counted.
LabelRange tame_range(const RowWindow& window, Places places);

/// Where among `places` each run of labels that are wild beside `range` starts.
std::vector<std::size_t> wild_runs(const LabelRange& range, const RowWindow& window, Places places);

/// Follows the runs of wild labels that a fit passes over.
class WildWatch {
 public:
  /// Moves to a new fit, whose rows hold this many runs.
  void adopt(std::size_t runs) noexcept {
    earlier_runs_ = runs;
    later_runs_ = 0;
  }

  void observe(bool is_wild) noexcept {
    run_ = is_wild ? run_ + 1 : 0;
    later_runs_ += run_ == 1 ? 1 : 0;
  }

  /// How many of the latest labels were wild.
  [[nodiscard]] std::size_t run() const noexcept { return run_; }
  /// Whether that is too many for chance. Where wild labels are common, it takes more.
  [[nodiscard]] bool is_lost() const noexcept { return run_ >= (earlier_runs_ < kFew ? 3 : 8); }
  /// Whether the runs have doubled since the fit, so that a new one may find their cause.
  [[nodiscard]] bool has_news() const noexcept { return later_runs_ >= earlier_runs_ + kFew; }

  void visit(const Archive& archive);

 private:
  static constexpr std::size_t kFew = 3;

  std::size_t run_ = 0;
  std::size_t earlier_runs_ = 0;
  std::size_t later_runs_ = 0;
};

}  // namespace chainreg::regressor
