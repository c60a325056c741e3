#include "chainreg/aggregation/aggregation_kernels.hpp"

#include <cstdint>

#include "chainreg/weights/vector_weights.hpp"

namespace chainreg::aggregation {
namespace {

using simd::Doubles;
using simd::kDoubles;
using simd::load;
using simd::splat;
using simd::store;
using weights::kInfinity;

/// Multiplying by e to this power neither overflows a weight nor revives one that underflowed.
constexpr double kSafeExponent = 30;

Doubles magnitude(Doubles v) { return simd::max(v, -v); }

/// `values` where the experts from i on are awake, and `otherwise` elsewhere.
Doubles if_awake(const Advice& advice, std::size_t i, Doubles values, double otherwise) {
  const Doubles p = load(advice.forecasts + i);
  return p == p ? values : splat(otherwise);  // NOLINT(misc-redundant-expression): the NaN test
}

template <class Score>
double largest_awake(const Advice& advice, Score score) {
  Doubles top = splat(-kInfinity);
  for (std::size_t i = 0; i < advice.size; i += kDoubles) {
    top = simd::max(top, if_awake(advice, i, score(i), -kInfinity));
  }
  return simd::largest(top);
}

/// Whether `test(i)` holds in any lane. A branch on it is predicted, so later work need not wait
/// for it, as it would for a maximum.
template <class Test>
bool any(const Advice& advice, Test test) {
  bool found = false;
  for (std::size_t i = 0; i < advice.size; i += kDoubles) found |= simd::any_lane(test(i));
  return found;
}

/// A power of two within a factor of 4 of x, if x is normal. Its inverse is normal too.
double binade(double x) {
  const auto bits = __builtin_bit_cast(std::uint64_t, simd::min(simd::max(x, 0x1p-1022), 0x1p1022));
  return __builtin_bit_cast(double, bits >> 52U << 52U);
}

/// Stores the weights and returns their mean forecast. The forecasts are summed in units of their
/// own size, so that no product with a weight overflows or underflows.
template <class Weight>
double weigh(Advice& advice, Weight weight) {
  const double unit = binade(simd::max(advice.highest, -advice.lowest));
  const double inverse = 1 / unit;
  const Advice row = advice;  // a copy, which the stores below cannot alias
  weights::WeightedMean mean;
  for (std::size_t i = 0; i < row.size; i += kDoubles) {
    const Doubles w = if_awake(row, i, weight(i), 0);
    mean.add(w, if_awake(row, i, inverse * load(row.forecasts + i), 0));
    store(row.weights + i, w);
  }
  const double value = unit * mean.value();
  advice.total = mean.total();
  return value;
}

/// `weigh`, with uniform weights where the formula gives no positive one.
template <class Weight>
double weigh_or_uniform(Advice& advice, Weight weight) {
  const double mean = weigh(advice, weight);
  if (advice.total > 0 && advice.total < kInfinity) return mean;
  return weigh(advice, [](std::size_t) { return splat(1.0); });
}

void read(const double* x, std::size_t n, double low, double high, Advice& advice) {
  constexpr double kAsleep = __builtin_nan("");
  const Advice row = advice;
  Doubles lowest = splat(kInfinity);
  Doubles highest = splat(-kInfinity);
  for (std::size_t i = 0; i < row.size; i += kDoubles) {
    const Doubles raw = i < n ? simd::load_first(x + i, n - i, kAsleep) : splat(kAsleep);
    // Given a NaN, min and max return their second argument.
    const Doubles p = simd::min(splat(high), simd::max(splat(low), raw));
    lowest = simd::min(p, lowest);
    highest = simd::max(p, highest);
    store(row.forecasts + i, p);
  }
  advice.lowest = simd::smallest(lowest);
  advice.highest = simd::largest(highest);
}

double weigh_exponential(const double* regrets, double rate, Advice& advice) {
  const double top = largest_awake(advice, [=](std::size_t i) { return load(regrets + i); });
  advice.top = top;
  return weigh(advice, [=](std::size_t i) { return simd::exp(rate * (load(regrets + i) - top)); });
}

double weigh_stored(const double* shares, Advice& advice) {
  return weigh_or_uniform(advice, [=](std::size_t i) { return load(shares + i); });
}

double weigh_polynomial(const double* regrets, const double* variances, double floor,
                        Advice& advice) {
  return weigh_or_uniform(advice, [=](std::size_t i) {
    return simd::max(load(regrets + i), Doubles{}) / (floor + load(variances + i));
  });
}

double weigh_bernstein(const double* regrets, const double* rates, double first_rate,
                       Advice& advice) {
  const auto exponent = [=](std::size_t i) { return load(rates + i) * load(regrets + i); };
  const auto weigh_below = [&](auto shift) {
    return weigh_or_uniform(advice, [=](std::size_t i) {
      return simd::max(load(rates + i), splat(first_rate)) * simd::exp(exponent(i) - shift);
    });
  };
  // The top exponent is mostly small, and then needs no subtracting.
  const auto any_above = [&](double limit) {
    return any(advice,
               [&](auto i) { return if_awake(advice, i, exponent(i), -kInfinity) > limit; });
  };
  if (any_above(-kSafeExponent) && !any_above(kSafeExponent)) return weigh_below(0);
  return weigh_below(largest_awake(advice, exponent));
}

double substitute(const double* regrets, double rate, double center, double radius,
                  const Advice& advice) {
  const double top = largest_awake(advice, [=](std::size_t i) { return load(regrets + i); });
  weights::Substitution substitution;
  for (std::size_t i = 0; i < advice.size; i += kDoubles) {
    substitution.add(if_awake(advice, i, rate * (load(regrets + i) - top), -kInfinity),
                     if_awake(advice, i, (load(advice.forecasts + i) - center) / radius, 0));
  }
  return center + radius * substitution.value();
}

/// The forecast less those of the experts from i on; 0 where asleep.
Doubles differences(double forecast, double scale, const Advice& advice, std::size_t i) {
  const Doubles halves = simd::fma(splat(forecast), splat(0.5), -0.5 * load(advice.forecasts + i));
  return if_awake(advice, i, halves * scale, 0);
}

void linear_regrets(double forecast, double scale, double slope, Advice& advice) {
  const Advice row = advice;
  for (std::size_t i = 0; i < row.size; i += kDoubles) {
    store(row.regrets + i, slope * differences(forecast, scale, row, i));
  }
}

void loss_regrets(const Outcome& outcome, bool centered, Advice& advice) {
  const Advice row = advice;
  const Outcome at = outcome;
  const auto kinked = [&](Doubles e) { return simd::max(at.over * e, -at.under * e); };
  // Weights of an ordinary size cannot overflow a product, so the loop need not wait for their sum.
  double normalizer = 1;
  if (!(row.total > 0x1p-60 && row.total < 0x1p60)) [[unlikely]] {
    normalizer = 1 / row.total;
  }
  Doubles weighted{};
  for (std::size_t i = 0; i < row.size; i += kDoubles) {
    const Doubles d = differences(at.forecast, at.scale, row, i);
    const Doubles r =
        at.square ? d * (2 * at.error - d) : kinked(splat(at.error)) - kinked(at.error - d);
    weighted = simd::fma(normalizer * load(row.weights + i), r, weighted);
    store(row.regrets + i, r);
  }
  if (!centered) return;
  const double mean = simd::sum(weighted) * (1 / (normalizer * row.total));
  for (std::size_t i = 0; i < row.size; i += kDoubles) {
    store(row.regrets + i, if_awake(row, i, load(row.regrets + i) - mean, 0));
  }
}

void add(double* regrets, const Advice& advice) {
  const Advice row = advice;
  for (std::size_t i = 0; i < row.size; i += kDoubles) {
    store(regrets + i, load(regrets + i) + load(row.regrets + i));
  }
}

/// factor * ln(1 + s) for s >= 0, and 0 for a rounding error below it. Most rounds have a tiny s,
/// whose series takes a third of the time.
double scaled_log_one_plus(double s, double factor) {
  if (!(s > 0 && s < 0x1p-9)) return s > 0 ? factor * __builtin_log1p(s) : 0;
  const double first = factor * s;
  const double s2 = s * s;
  return (first * (1 - 0.5 * s) + (first * s2) * (1.0 / 3 - 0.25 * s)) +
         (first * (0.2 - s * (1.0 / 6))) * (s2 * s2);
}

/// e^x - 1 for |x| <= 1/16, in half the time of the general exponential.
Doubles small_expm1(Doubles x) {
  const Doubles x2 = x * x;
  const auto pair = [x](double a, double b) { return simd::fma(x, splat(1 / b), splat(1 / a)); };
  const Doubles low = simd::fma(x2, pair(2, 6), x);
  const Doubles high = simd::fma(x2, pair(720, 5040), pair(24, 120));
  return simd::fma(x2 * x2, simd::fma(x2 * x2, pair(40320, 362880), high), low);
}

bool all_small(double rate, const Advice& advice) {
  return !any(advice,
              [&](auto i) { return magnitude(rate * load(advice.regrets + i)) > 1.0 / 16; });
}

double mixability_gap(const double* earlier, double rate, const Advice& advice) {
  const double inverse_total = 1 / advice.total;
  const double inverse_rate = 1 / rate;
  const auto exponent = [&](std::size_t i) { return rate * load(advice.regrets + i); };
  const auto gap_by = [&](auto expm1) {
    Doubles growth{};
    for (std::size_t i = 0; i < advice.size; i += kDoubles) {
      growth = simd::fma(inverse_total * load(advice.weights + i), expm1(exponent(i)), growth);
    }
    // Since sum w r = 0, only rounding could make this negative.
    return scaled_log_one_plus(simd::sum(growth), inverse_rate);
  };
  if (all_small(rate, advice)) return gap_by([](Doubles x) { return small_expm1(x); });
  if (!any(advice, [&](auto i) { return exponent(i) > kSafeExponent; })) {
    return gap_by([](Doubles x) { return simd::exp(x) - 1; });
  }

  // With the earlier regrets in the exponents, an expert whose weight underflowed still counts.
  const auto score = [&](std::size_t i) {
    return load(advice.regrets + i) + (earlier == nullptr ? Doubles{} : load(earlier + i));
  };
  const double top = largest_awake(advice, score);
  Doubles sum{};
  for (std::size_t i = 0; i < advice.size; i += kDoubles) {
    const Doubles term = if_awake(advice, i, simd::exp(rate * (score(i) - top)), 0);
    sum += earlier == nullptr ? term * load(advice.weights + i) : term;
  }
  const double rise = earlier == nullptr ? top : top - advice.top;
  return simd::max(rise + __builtin_log(simd::sum(sum) * inverse_total) * inverse_rate, 0.0);
}

void share(double* shares, const double* joined, double rate, double kept, double each,
           const Advice& advice) {
  const std::size_t size = advice.size;
  double total = 0;
  if (all_small(rate, advice)) {
    Doubles sum{};
    for (std::size_t i = 0; i < size; i += kDoubles) {
      const Doubles before = load(shares + i);
      const Doubles after = simd::fma(before, small_expm1(rate * load(advice.regrets + i)), before);
      sum += after;
      store(shares + i, after);
    }
    total = simd::sum(sum);
  } else {
    total = weights::tilt(shares, advice.regrets, size, rate);
  }
  const double factor = kept / total;
  for (std::size_t i = 0; i < size; i += kDoubles) {
    store(shares + i, simd::fma(splat(factor), load(shares + i), each * load(joined + i)));
  }
}

double add_with_squares(double* regrets, double* variances, const Advice& advice) {
  const Advice row = advice;
  Doubles largest{};
  for (std::size_t i = 0; i < row.size; i += kDoubles) {
    const Doubles r = load(row.regrets + i);
    largest = simd::max(largest, r * r);
    store(regrets + i, load(regrets + i) + r);
    store(variances + i, load(variances + i) + r * r);
  }
  return simd::largest(largest);
}

double add_bernstein(double* regrets, double* variances, double* peaks, double* rates,
                     double log_experts, const Advice& advice) {
  const Advice row = advice;
  // An expert's first regret sets its rate, so one that is only rounding error must not count.
  const auto size_of = [&](std::size_t i) { return magnitude(load(row.regrets + i)); };
  double negligible = 0;
  if (any(row, [&](auto i) { return (load(peaks + i) == 0) & (size_of(i) > 0); })) [[unlikely]] {
    negligible = simd::max(0x1p-30 * largest_awake(row, size_of), 0x1p-900);
  }

  Doubles least = splat(kInfinity);
  for (std::size_t i = 0; i < row.size; i += kDoubles) {
    const Doubles r = load(row.regrets + i);
    const Doubles peak = simd::max(load(peaks + i), magnitude(r));
    const Doubles variance = simd::fma(r, r, load(variances + i));
    const Doubles rate = simd::min(simd::sqrt(log_experts / variance), 0.5 / peak);
    const auto rated = (load(peaks + i) > 0) | (peak > negligible);
    store(regrets + i, rated ? simd::fma(-rate, r * r, load(regrets + i) + r) : Doubles{});
    store(variances + i, rated ? variance : Doubles{});
    store(peaks + i, rated ? peak : Doubles{});
    store(rates + i, rated ? rate : Doubles{});
    least = rated ? simd::min(rate, least) : least;
  }
  const double first_rate = simd::smallest(least);
  return first_rate < kInfinity ? first_rate : 1;
}

}  // namespace

template <>
const AggregationKernels& AggregationKernels::at<simd::kLevel>() {
  static constexpr AggregationKernels kTable{aggregation::read,
                                             aggregation::weigh_exponential,
                                             aggregation::weigh_stored,
                                             aggregation::weigh_polynomial,
                                             aggregation::weigh_bernstein,
                                             aggregation::substitute,
                                             aggregation::linear_regrets,
                                             aggregation::loss_regrets,
                                             aggregation::add,
                                             aggregation::mixability_gap,
                                             aggregation::share,
                                             aggregation::add_with_squares,
                                             aggregation::add_bernstein};
  return kTable;
}

}  // namespace chainreg::aggregation
