#pragma once
#include <algorithm>
#include <cmath>

#include "chainreg/protocol/archive.hpp"

namespace chainreg::aggregation {

/// The power of two in which differences of forecasts and labels are measured.
///
/// Sums of squared regrets hold fourth powers of the data, which leave a double's range for data
/// beyond 1e77 or below 1e-77. The unit grows so as to keep the largest difference seen between
/// 2^128 and 2^192, which leaves room for others 1e100 times smaller. Being a power of two, it
/// changes no rounding.
class Unit {
 public:
  /// a - b in this unit.
  [[nodiscard]] double difference(double a, double b) const noexcept {
    return (a / 2 - b / 2) * scale_;
  }
  [[nodiscard]] double scale() const noexcept { return scale_; }
  [[nodiscard]] int exponent() const noexcept { return exponent_; }

  /// Grows if a - b >= 0 needs it, and returns by how many powers of two.
  int cover(double a, double b) noexcept {
    if (difference(a, b) <= 0x1p192) return 0;
    const int before = exponent_;
    set(std::ilogb(a / 2 - b / 2) - 127);
    return exponent_ - before;
  }

  void visit(const Archive& archive) {
    archive.value("unit", exponent_);
    archive.require(exponent_ >= kLeast && exponent_ <= -kLeast, "unit");
    if (archive.loading()) set(exponent_);
  }

 private:
  static constexpr int kLeast = -1000;

  void set(int exponent) noexcept {
    exponent_ = exponent;
    scale_ = std::ldexp(2.0, -exponent);
  }

  int exponent_ = kLeast;
  double scale_ = 0x1p1001;
};

}  // namespace chainreg::aggregation
