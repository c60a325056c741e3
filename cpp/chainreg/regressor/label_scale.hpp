#pragma once
#include <optional>
#include <vector>

#include "chainreg/protocol/archive.hpp"
#include "chainreg/regressor/numbers.hpp"
#include "chainreg/regressor/row_window.hpp"
#include "chainreg/regressor/wild_labels.hpp"

namespace chainreg::regressor {

/// Standardized labels, which every later stage works in, and their weights, of mean 1. A wild
/// label has the weight 0 besides.
struct Targets {
  std::vector<double> values;
  std::vector<double> weights;
};

/// The units of labels and weights in one phase, and the fence against outlying labels.
class LabelScale {
 public:
  static constexpr double kMaxTarget = 1e9;
  static constexpr double kMaxWeight = 1e6;

  LabelScale() = default;
  /// Takes the weighted mean and standard deviation of the fenced labels at `places`, less those
  /// that are wild beside `tame`.
  LabelScale(const RowWindow& window, Places places, const LabelRange& tame = {});

  /// Lets a new label move the fence, and returns it fenced; nothing if it is wild.
  std::optional<double> admit(double label) noexcept;

  /// Of the fenced labels.
  [[nodiscard]] const LabelRange& range() const noexcept { return range_; }
  /// The standard deviation; 0 if the labels were all equal.
  [[nodiscard]] double unit() const noexcept { return unit_; }
  [[nodiscard]] double target(double label) const noexcept {
    return unit_ > 0 ? std::clamp((label - mean_) / unit_, -kMaxTarget, kMaxTarget) : 0;
  }
  [[nodiscard]] double label(double target) const noexcept;
  [[nodiscard]] double weight(double w) const noexcept {
    return std::min(w / mean_weight_, kMaxWeight);
  }
  /// Whether the label is within a thousand standard deviations of the mean.
  [[nodiscard]] bool suits(double label) const noexcept {
    return std::abs(label - mean_) <= 1e3 * unit_ + kTinySpread;
  }
  /// Keeps targets within a tenth of their range of the labels seen.
  void clip(std::span<double> targets) const noexcept;
  [[nodiscard]] Targets targets(const RowWindow& window, Places places) const;

  void visit(const Archive& archive);

 private:
  Extremes extremes_;
  LabelRange range_{0, 0};
  double mean_ = 0;
  double unit_ = 0;
  double mean_weight_ = 1;
};

}  // namespace chainreg::regressor
