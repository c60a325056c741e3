#pragma once
#include "chainreg/protocol/archive.hpp"
#include "chainreg/regressor/numbers.hpp"

namespace chainreg::regressor {

/// Sounds when the recent loss has tripled. An error counts as at most three times the usual one,
/// so a few outliers do not set it off, unless it is so large that nothing before compares.
class LossAlarm {
 public:
  bool observe(double error) noexcept {
    const auto rows = static_cast<double>(++rows_);
    if (rows_ <= 50) {
      slow_.add(error, 1 / rows);
      fast_ = slow_;
      return false;
    }
    if (slow_.ratio(error) >= Magnitude::kMaxRatio) return true;
    error = std::min(std::abs(error), 3 * slow_.value);
    fast_.add(error, 1.0 / 40);
    slow_.add(error, std::max(1e-3, 1 / rows));
    return rows_ > 300 && square(slow_.ratio(fast_.value)) > 3;
  }

  void visit(const Archive& archive) {
    archive.value("rows", rows_);
    archive.value("slow", slow_.value);
    archive.value("fast", fast_.value);
  }

 private:
  std::size_t rows_ = 0;
  Magnitude slow_;
  Magnitude fast_;
};

}  // namespace chainreg::regressor
