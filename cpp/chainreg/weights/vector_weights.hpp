#pragma once
// Exponential weights, inline for `*_kernels.cpp` files. Other code calls them through
// exponential_weights.hpp. Arrays need neither padding nor alignment, and n is at least 1.
#include <cstddef>

#include "chainreg/simd/vector.hpp"
#include "chainreg/weights/rule.hpp"

namespace chainreg::weights {
inline namespace CHAINREG_LEVEL {

using simd::Doubles;
using simd::kDoubles;
using simd::load_first;
using simd::store_first;

constexpr double kInfinity = __builtin_inf();

/// The mean rule, a vector of experts at a time. The weights need not sum to 1.
class WeightedMean {
 public:
  void add(Doubles weights, Doubles forecasts) noexcept {
    total_ += weights;
    weighted_ = simd::fma(weights, forecasts, weighted_);
  }
  [[nodiscard]] double total() const noexcept { return simd::sum(total_); }
  [[nodiscard]] double value() const noexcept { return simd::sum(weighted_) / total(); }

 private:
  Doubles total_{};
  Doubles weighted_{};
};

/// The substitution rule for forecasts z in [-1, 1], a vector of experts at a time:
///   (1/2) ln( sum w exp(-(1 - z)^2 / 2) / sum w exp(-(1 + z)^2 / 2) ).
class Substitution {
 public:
  /// The largest of all the `log_weights` should be 0.
  void add(Doubles log_weights, Doubles z) noexcept {
    const Doubles common = simd::fma(-kSubstitutionRate * z, z, log_weights);
    at_top_ += simd::exp(common + z);
    at_bottom_ += simd::exp(common - z);
  }
  [[nodiscard]] double value() const noexcept {
    return __builtin_log(simd::sum(at_top_) / simd::sum(at_bottom_)) / 2;
  }

 private:
  Doubles at_top_{};
  Doubles at_bottom_{};
};

/// The largest of sign * values.
inline double largest_of(const double* values, std::size_t n, double sign) noexcept {
  Doubles top = simd::splat(-kInfinity);
  for (std::size_t i = 0; i < n; i += kDoubles) {
    top = simd::max(top, sign * load_first(values + i, n - i, -sign * kInfinity));
  }
  return simd::largest(top);
}

/// values = factor * values + offset.
inline void rescale(double* values, std::size_t n, double factor, double offset) noexcept {
  for (std::size_t i = 0; i < n; i += kDoubles) {
    store_first(values + i, n - i, factor * load_first(values + i, n - i, 0) + offset);
  }
}

/// out ~ exp(scale * scores), summing to 1. `out` may be `scores`.
inline void softmax(const double* scores, std::size_t n, double scale, double* out) noexcept {
  const double sign = scale < 0 ? -1 : 1;
  const double top = largest_of(scores, n, sign);
  Doubles total{};
  for (std::size_t i = 0; i < n; i += kDoubles) {
    const Doubles lag = sign * load_first(scores + i, n - i, -sign * kInfinity) - top;
    const Doubles weights = lag > -kInfinity ? simd::exp(sign * scale * lag) : Doubles{};
    total += weights;
    store_first(out + i, n - i, weights);
  }
  rescale(out, n, 1 / simd::sum(total), 0);
}

/// EWA's forecast in [-bound, bound], from cumulative square losses and forecasts in that range.
/// An expert whose loss is infinite has no weight.
inline double combine(Rule rule, const double* losses, const double* forecasts, std::size_t n,
                      double bound) noexcept {
  const double inverse = 1 / bound;
  const double rate = (rule == Rule::mean ? kMeanRate : kSubstitutionRate) * inverse * inverse;
  const double least = -largest_of(losses, n, -1);
  const auto each_vector = [&](auto add) {
    for (std::size_t i = 0; i < n; i += kDoubles) {
      add(rate * (least - load_first(losses + i, n - i, kInfinity)),
          load_first(forecasts + i, n - i, 0));
    }
  };
  double forecast = 0;
  if (rule == Rule::mean) {
    WeightedMean mean;
    each_vector([&](Doubles log_weights, Doubles p) { mean.add(simd::exp(log_weights), p); });
    forecast = mean.value();
  } else {
    Substitution substitution;
    each_vector(
        [&](Doubles log_weights, Doubles p) { substitution.add(log_weights, inverse * p); });
    forecast = bound * substitution.value();
  }
  return simd::min(simd::max(forecast, -bound), bound);
}

/// losses += (y - forecasts)^2.
inline void add_square_losses(double* losses, const double* forecasts, std::size_t n,
                              double y) noexcept {
  for (std::size_t i = 0; i < n; i += kDoubles) {
    const Doubles error = y - load_first(forecasts + i, n - i, 0);
    store_first(losses + i, n - i, simd::fma(error, error, load_first(losses + i, n - i, 0)));
  }
}

/// Multiplies the weights, of which one at least is positive, by exp(scale * scores) and a common
/// factor that keeps them from overflowing or all vanishing. Returns their sum.
inline double tilt(double* weights, const double* scores, std::size_t n, double scale) noexcept {
  const double sign = scale < 0 ? -1 : 1;
  Doubles tops = simd::splat(-kInfinity);
  for (std::size_t i = 0; i < n; i += kDoubles) {
    const Doubles higher = simd::max(tops, sign * load_first(scores + i, n - i, 0));
    tops = load_first(weights + i, n - i, 0) > 0 ? higher : tops;
  }
  const double top = simd::largest(tops);
  Doubles total{};
  for (std::size_t i = 0; i < n; i += kDoubles) {
    const Doubles lag = simd::min(sign * load_first(scores + i, n - i, 0) - top, Doubles{});
    const Doubles tilted = load_first(weights + i, n - i, 0) * simd::exp(sign * scale * lag);
    total += tilted;
    store_first(weights + i, n - i, tilted);
  }
  return simd::sum(total);
}

/// Herbster and Warmuth's step: w *= exp(-rate * losses), normalize, and spread `share` evenly.
inline void fixed_share(double* weights, const double* losses, std::size_t n, double rate,
                        double share) noexcept {
  const double total = tilt(weights, losses, n, -rate);
  rescale(weights, n, (1 - share) / total, share / static_cast<double>(n));
}

}  // namespace CHAINREG_LEVEL
}  // namespace chainreg::weights
