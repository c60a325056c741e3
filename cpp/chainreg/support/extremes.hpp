#pragma once
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace chainreg {

/// Like std::clamp, but NaN becomes `low`, and `low` may exceed `high`.
constexpr double bounded(double value, double low, double high) noexcept {
  return std::min(high, std::max(low, value));
}

/// The three smallest and three largest values so far. The third of each bounds the bulk of the
/// values, whatever two outliers on each side do.
struct Extremes {
  static constexpr double kNone = std::numeric_limits<double>::infinity();

  std::array<double, 3> low{kNone, kNone, kNone};
  std::array<double, 3> high{-kNone, -kNone, -kNone};

  /// Ignores NaN.
  void add(double value) noexcept {
    if (value < low[2]) {
      low = {std::min(low[0], value), bounded(value, low[0], low[1]), std::max(low[1], value)};
    }
    if (value > high[2]) {
      high = {std::max(high[0], value), bounded(value, high[1], high[0]), std::min(high[1], value)};
    }
  }

  /// The width of the bulk; 0 if it is one point, or there are too few values.
  [[nodiscard]] double bulk() const noexcept { return std::max(high[2] - low[2], 0.0); }

  /// A value more than three widths outside the bulk becomes the bulk's nearer end.
  [[nodiscard]] double fenced(double value) const noexcept {
    const double inside = bulk() > 0 ? std::clamp(value, low[2], high[2]) : value;
    return std::abs(value - inside) / 3 > bulk() ? inside : value;
  }
};

}  // namespace chainreg
