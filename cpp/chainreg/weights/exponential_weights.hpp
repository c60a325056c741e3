#pragma once
// The exponential weights of every learner. Spans have one value an expert, and at least one.
// Each call is O(experts) and allocates nothing. Kernel files include vector_weights.hpp instead.
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "chainreg/weights/rule.hpp"
#include "chainreg/weights/weights_kernels.hpp"

namespace chainreg::weights {

inline Rule parse_rule(std::string_view name) {
  if (name == "mean") return Rule::mean;
  if (name == "substitution") return Rule::substitution;
  throw std::invalid_argument("rule must be 'mean' or 'substitution', not '" + std::string(name) +
                              "'");
}

/// The rate at which `rule` has regret ln(experts) / rate, for square loss on [-bound, bound].
constexpr double mixable_rate(Rule rule, double bound) noexcept {
  return (rule == Rule::mean ? kMeanRate : kSubstitutionRate) / (bound * bound);
}

/// out ~ exp(scale * scores), summing to 1. `out` may be `scores`.
inline void softmax(std::span<const double> scores, double scale, std::span<double> out) {
  simd::kernels<WeightsKernels>().softmax(scores.data(), scores.size(), scale, out.data());
}

/// EWA's forecast, from cumulative square losses and forecasts in [-bound, bound].
inline double combine(Rule rule, std::span<const double> losses, std::span<const double> forecasts,
                      double bound) {
  return simd::kernels<WeightsKernels>().combine(rule, losses.data(), forecasts.data(),
                                                 losses.size(), bound);
}

/// losses += (y - forecasts)^2.
inline void add_square_losses(std::span<double> losses, std::span<const double> forecasts,
                              double y) {
  simd::kernels<WeightsKernels>().add_square_losses(losses.data(), forecasts.data(), losses.size(),
                                                    y);
}

/// w *= exp(-rate * losses), normalize, and spread `share` of the mass evenly. The losses are
/// finite, and one weight at least is positive.
inline void fixed_share(std::span<double> weights, std::span<const double> losses, double rate,
                        double share) {
  simd::kernels<WeightsKernels>().fixed_share(weights.data(), losses.data(), weights.size(), rate,
                                              share);
}

}  // namespace chainreg::weights
