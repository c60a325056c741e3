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
    return has_tripled();
  }

  /// Once it has sounded: how many of the latest rows came after the change, at least. With errors
  /// capped, the recent loss needs 12 rows to triple.
  [[nodiscard]] int delay() const noexcept { return has_tripled() ? 12 : 0; }

  void visit(const Archive& archive) {
    archive.value("rows", rows_);
    archive.value("slow", slow_.value);
    archive.value("fast", fast_.value);
  }

 private:
  [[nodiscard]] bool has_tripled() const noexcept {
    return rows_ > 300 && square(slow_.ratio(fast_.value)) > 3;
  }

  std::size_t rows_ = 0;
  Magnitude slow_;
  Magnitude fast_;
};

}  // namespace chainreg::regressor
