#pragma once
#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>

#include "chainreg/support/buffer.hpp"

namespace chainreg::regressor {

inline constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();
inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
/// Raw features and labels are multiplied by this first, so that no difference overflows.
inline constexpr double kHeadroom = 0.25;
inline constexpr double kLargestLabel = kHeadroom * std::numeric_limits<double>::max();
/// A spread below this has no finite reciprocal to scale by, and counts as none.
inline constexpr double kTinySpread = 1e-305;

constexpr double square(double value) noexcept { return value * value; }

/// Like std::clamp, but NaN becomes `low`, and `low` may exceed `high`.
constexpr double bounded(double value, double low, double high) noexcept {
  return std::min(high, std::max(low, value));
}

/// Equality under which a missing value equals another.
inline bool same(double a, double b) noexcept { return a == b || (std::isnan(a) && std::isnan(b)); }

/// SplitMix64 (Steele, Lea and Flood, 2014): the same draws on every platform.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  /// Uniform on [0, 1).
  double uniform() noexcept {
    std::uint64_t bits = state_ += 0x9E3779B97F4A7C15U;
    bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EBU;
    return static_cast<double>((bits ^ (bits >> 31U)) >> 11U) * 0x1p-53;
  }

 private:
  std::uint64_t state_;
};

/// The three smallest and three largest values so far. The third of each bounds the bulk of the
/// values, whatever two outliers on each side do.
struct Extremes {
  std::array<double, 3> low{kInfinity, kInfinity, kInfinity};
  std::array<double, 3> high{-kInfinity, -kInfinity, -kInfinity};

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

/// The mean and standard deviation, which is at least 1e-6, of values of about unit size but NaN.
struct Moments {
  double count = 0;
  double sum = 0;
  double squares = 0;

  void add(double value) {
    if (std::isnan(value)) return;
    count += 1;
    sum += value;
    squares += value * value;
  }
  [[nodiscard]] double mean() const { return sum / count; }
  [[nodiscard]] double deviation() const {
    return std::sqrt(std::max(squares / count - square(mean()), 1e-12));
  }
};

/// The root of a discounted mean of squares, kept without squaring a raw value.
struct Magnitude {
  /// A value this many times the magnitude starts it afresh.
  static constexpr double kMaxRatio = 1e6;

  double value = 0;

  [[nodiscard]] double ratio(double size) const noexcept {
    size = std::abs(size);
    return size < kMaxRatio * value ? size / value : (size > 0 ? kMaxRatio : 0);
  }

  /// Any other value counts as at most `cap` times the magnitude.
  void add(double size, double rate, double cap = kMaxRatio) noexcept {
    const double relative = ratio(size);
    value = relative < kMaxRatio && value > 0
                ? value * std::sqrt(1 + rate * (square(std::min(relative, cap)) - 1))
                : std::abs(size) * std::sqrt(rate);
  }
};

}  // namespace chainreg::regressor
