#pragma once
#include <optional>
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

  /// `fenced_error` is the error against the fenced label, if it is to count as a recent one.
  void observe(double error, std::optional<double> fenced_error, double noise);

  /// The half-width at a relative noise of 1; infinite before any score. The first call sorts the
  /// scores, and they are kept sorted for as long as calls keep coming.
  [[nodiscard]] double radius(double coverage);

  void visit(const Archive& archive);
  [[nodiscard]] std::size_t nbytes() const noexcept { return bytes_of(scores_, sorted_); }

 private:
  /// Keeping the scores sorted for this many rows costs about as much as sorting them anew.
  static constexpr std::size_t kIdleRows = 256;

  /// Takes score number `rows_ - 1`.
  void add(float score);

  std::size_t rows_ = 0;
  Magnitude recent_;
  std::vector<float> scores_;
  std::vector<float> sorted_;   ///< An unsaved cache of the scores in use, or empty.
  std::size_t last_asked_ = 0;  ///< `rows_` at the latest `radius`.
};

}  // namespace chainreg::regressor
