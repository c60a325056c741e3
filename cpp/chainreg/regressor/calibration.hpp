#pragma once
#include <vector>

#include "chainreg/protocol/archive.hpp"
#include "chainreg/regressor/numbers.hpp"

namespace chainreg::regressor {

/// Conformal intervals on a sliding window. Each error is divided by the size expected of it, which
/// is the row's relative noise times the recent size of the errors, and an interval's half-width is
/// a quantile of those scores times the same product.
class Calibration {
 public:
  static constexpr std::size_t kScores = 1024;

  /// `fenced_error` is the error against the fenced label.
  void observe(double error, double fenced_error, double noise);

  /// The half-width at a relative noise of 1; infinite before any score. O(kScores).
  [[nodiscard]] double radius(double coverage) const;

  void visit(const Archive& archive);
  [[nodiscard]] std::size_t nbytes() const noexcept { return bytes_of(scores_); }

 private:
  std::size_t rows_ = 0;
  Magnitude recent_;
  std::vector<float> scores_;
};

}  // namespace chainreg::regressor
