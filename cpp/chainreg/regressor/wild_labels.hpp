#pragma once
// A wild label lies ten ranges outside the others. It may be a glitch, a code such as -9999, a rare
// event that the features foretell, an outage, or the start of a new level.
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

/// The range of the middle three quarters of the labels, widened until no more can be added: to
/// each label that is not wild beside it, and to the nearest of any three wild ones in a row. A
/// label that repeats the last, as in an outage, is not counted.
LabelRange tame_range(const RowWindow& window, Places places);

/// Where among `places` each run of labels that are wild beside `range` starts.
std::vector<std::size_t> wild_runs(const LabelRange& range, const RowWindow& window, Places places);

/// Follows the runs of wild labels that a fit passes over.
class WildWatch {
 public:
  WildWatch() = default;
  /// Starts from the rows of a new fit, whose labels have this range.
  WildWatch(const LabelRange& range, const RowWindow& window, Places places);

  void observe(double label, bool is_wild) noexcept {
    changes_ = is_wild ? changes_ + (run_ == 0 || label != latest_ ? 1 : 0) : 0;
    run_ = is_wild ? run_ + 1 : 0;
    runs_ += run_ == 1 ? 1 : 0;
    long_runs_ += run_ == 2 ? 1 : 0;
    latest_ = label;
  }

  /// Whether the latest label is wild and likely to come again: at once where most runs are long,
  /// and else when this one is too long for chance.
  [[nodiscard]] bool is_stuck() const noexcept {
    return run_ > 0 && (2 * long_runs_ >= runs_ || run_ >= (runs_ <= kFew ? kFew : 8));
  }
  [[nodiscard]] double latest() const noexcept { return latest_; }
  /// Whether a new fit might judge otherwise: the run varies, or the runs have doubled.
  [[nodiscard]] bool has_news() const noexcept {
    return changes_ >= kFew || runs_ >= 2 * first_runs_ + kFew;
  }

  void visit(const Archive& archive);

 private:
  static constexpr std::size_t kFew = 3;

  double latest_ = 0;
  std::size_t run_ = 0;      ///< How many of the latest labels were wild.
  std::size_t changes_ = 0;  ///< How many of those, since the fit, differed from the one before.
  std::size_t runs_ = 0;
  std::size_t long_runs_ = 0;   ///< Those of more than one row.
  std::size_t first_runs_ = 0;  ///< The runs among the fit's own rows.
};

}  // namespace chainreg::regressor
