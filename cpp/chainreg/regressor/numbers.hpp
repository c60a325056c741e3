#pragma once
#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>

#include "chainreg/support/buffer.hpp"
#include "chainreg/support/extremes.hpp"

namespace chainreg::regressor {

inline constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();
inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
/// Raw features and labels are multiplied by this first, so that no difference overflows.
inline constexpr double kHeadroom = 0.25;
inline constexpr double kLargestLabel = kHeadroom * std::numeric_limits<double>::max();
/// A spread below this has no finite reciprocal to scale by, and counts as none.
inline constexpr double kTinySpread = 1e-305;

constexpr double square(double value) noexcept { return value * value; }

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

  /// Uniform on 0, ..., n - 1.
  std::size_t below(std::size_t n) noexcept {
    return static_cast<std::size_t>(uniform() * static_cast<double>(n));
  }

 private:
  std::uint64_t state_;
};

struct Moments {
  double mean;
  double deviation;  ///< At least 1e-6.
};

/// Of values of about unit size, NaN left out. Four running sums let the loop vectorize.
template <class Value>
Moments moments(std::span<const Value> values) noexcept {
  constexpr std::size_t kLanes = 4;
  std::array<double, kLanes> counts{};
  std::array<double, kLanes> sums{};
  std::array<double, kLanes> squares{};
  const auto add = [&](std::size_t lane, double value) {
    const bool present = !std::isnan(value);
    value = present ? value : 0;
    counts[lane] += present ? 1 : 0;
    sums[lane] += value;
    squares[lane] += value * value;
  };
  std::size_t i = 0;
  for (; i + kLanes <= values.size(); i += kLanes) {
    for (std::size_t lane = 0; lane < kLanes; ++lane) add(lane, values[i + lane]);
  }
  for (; i < values.size(); ++i) add(0, values[i]);
  const auto total = [](const auto& lanes) {
    return (lanes[0] + lanes[1]) + (lanes[2] + lanes[3]);
  };
  const double mean = total(sums) / total(counts);
  return {mean, std::sqrt(std::max(total(squares) / total(counts) - square(mean), 1e-12))};
}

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
