#pragma once
#include <cstddef>

#include "chainreg/simd/dispatch.hpp"

namespace chainreg::aggregation {

/// Arrays of experts are padded to a multiple of this, with experts that never wake.
inline constexpr std::size_t kPadding = 8;

/// One row's experts, and what weighing them leaves for the update.
struct Advice {
  std::size_t size = 0;         ///< With the padding.
  double* forecasts = nullptr;  ///< NaN where asleep.
  double* weights = nullptr;    ///< 0 where asleep. They sum to `total`.
  double* regrets = nullptr;    ///< Of this round, once the label is known; 0 where asleep.
  double lowest = 0;            ///< Of the forecasts; above `highest` if all are asleep.
  double highest = 0;
  double total = 0;
  double top = 0;  ///< The score that exponential weights were taken relative to.
};

/// What an expert's regret in a round is measured by.
struct Outcome {
  double forecast = 0;
  double scale = 0;  ///< Differences are (a/2 - b/2) * scale, which cannot overflow.
  double error = 0;  ///< The difference of the forecast and the label.
  /// The loss of an error e is e^2, or else max(over * e, -under * e).
  bool square = true;
  double over = 0;
  double under = 0;
};

/// The aggregators' loops over experts. Each `weigh_*` fills the weights and returns their mean
/// forecast.
struct AggregationKernels {
  /// Copies the first n forecasts, clipped to [low, high], and puts the others to sleep.
  void (*read)(const double* x, std::size_t n, double low, double high, Advice& advice);

  /// w ~ exp(rate * regrets).
  double (*weigh_exponential)(const double* regrets, double rate, Advice& advice);
  /// w ~ shares.
  double (*weigh_stored)(const double* shares, Advice& advice);
  /// w ~ max(regrets, 0) / (floor + variances).
  double (*weigh_polynomial)(const double* regrets, const double* variances, double floor,
                             Advice& advice);
  /// w ~ rates * exp(rates * regrets), with `first_rate` for a rate of 0.
  double (*weigh_bernstein)(const double* regrets, const double* rates, double first_rate,
                            Advice& advice);
  /// The substitution rule for w ~ exp(rate * regrets) and labels in center +- radius.
  double (*substitute)(const double* regrets, double rate, double center, double radius,
                       const Advice& advice);

  /// r = slope * (forecast - p), with the difference scaled as in `Outcome`.
  void (*linear_regrets)(double forecast, double scale, double slope, Advice& advice);
  /// r = loss(forecast) - loss(p); less its weighted mean if `centered`.
  void (*loss_regrets)(const Outcome& outcome, bool centered, Advice& advice);

  /// regrets += r.
  void (*add)(double* regrets, const Advice& advice);
  /// ln(sum w exp(rate r)) / rate, for normalized w. `earlier` is null, or the regrets that
  /// `weigh_exponential` made the weights from.
  double (*mixability_gap)(const double* earlier, double rate, const Advice& advice);
  /// shares *= exp(rate * r), normalize, and add `each` to every share that is `joined`.
  void (*share)(double* shares, const double* joined, double rate, double kept, double each,
                const Advice& advice);
  /// regrets += r and variances += r^2. Returns the largest r^2.
  double (*add_with_squares)(double* regrets, double* variances, const Advice& advice);
  /// BOA's update. Returns the least positive rate, or 1 if there is none.
  double (*add_bernstein)(double* regrets, double* variances, double* peaks, double* rates,
                          double log_experts, const Advice& advice);

  template <simd::Level>
  static const AggregationKernels& at();
};

}  // namespace chainreg::aggregation
