#pragma once
#include "chainreg/regressor/corrector.hpp"

namespace chainreg::regressor {

/// Once the window is full a fit is kept, since its sums hold more rows than a new one's could.
/// This says when to try a challenger: at the end of a period of half a window, if the loss or the
/// distance to the centers has moved in this period or the two before.
class DriftWatch {
 public:
  /// `usual` is what the fit showed on its own rows.
  DriftWatch(std::size_t window_rows, Closeness usual, bool suspicious)
      : period_(window_rows / 2), suspicion_(suspicious ? kPeriods : 0), usual_(usual) {}

  /// The last rows of a period, on which a challenger is judged.
  [[nodiscard]] std::size_t trial_rows() const noexcept { return period_ / 4; }
  /// The live fit's summed loss on them.
  [[nodiscard]] double trial_loss() const noexcept { return trial_loss_; }

  /// Returns whether a challenger is due.
  bool observe(double loss, double gap) noexcept {
    if (rows_ == 0) trial_loss_ = 0;
    sum_ = {sum_.loss + loss, sum_.gap + gap};
    squares_ = {squares_.loss + square(loss), squares_.gap + square(gap)};
    if (++rows_ + trial_rows() > period_) trial_loss_ += loss;
    if (rows_ < period_) return false;
    const auto n = static_cast<double>(period_);
    const auto has_moved = [n](double sum, double squares, double usual) {
      const double error = std::sqrt(std::max(squares / n - square(sum / n), 0.0) / n);
      return std::abs(sum / n - usual) > std::max(0.1 * usual, 4 * error);
    };
    if (has_moved(sum_.loss, squares_.loss, usual_.loss) ||
        has_moved(sum_.gap, squares_.gap, usual_.gap)) {
      usual_ = {sum_.loss / n, sum_.gap / n};
      suspicion_ = kPeriods;
    }
    rows_ = 0;
    sum_ = squares_ = {};
    if (suspicion_ == 0) return false;
    --suspicion_;
    return true;
  }

  void visit(const Archive& archive) {
    archive.value("rows", rows_);
    archive.value("suspicion", suspicion_);
    archive.value("trial_loss", trial_loss_);
    for (const auto& [name, part] :
         {std::pair{"usual", &usual_}, {"sum", &sum_}, {"squares", &squares_}}) {
      archive.scope(name).value("loss", part->loss);
      archive.scope(name).value("gap", part->gap);
    }
  }

 private:
  /// After this many periods, no row from before a change is left in the window.
  static constexpr std::size_t kPeriods = 3;

  std::size_t period_;
  std::size_t suspicion_;
  std::size_t rows_ = 0;
  double trial_loss_ = 0;
  Closeness usual_;
  Closeness sum_;
  Closeness squares_;
};

}  // namespace chainreg::regressor
