#include "chainreg/aggregation/weightings.hpp"

#include <algorithm>
#include <cmath>
#include <string_view>

#include "chainreg/weights/exponential_weights.hpp"

namespace chainreg::aggregation {
namespace {

/// Stands for an infinite rate, which puts all the weight on the leaders, without making NaN.
constexpr double kHighestRate = 1e300;

void shrink(Buffer<double>& values, int shift) {
  for (double& value : values) value = std::ldexp(value, -shift);
}

double rate_in_unit(double rate, int loss_exponent) {
  return std::min(std::ldexp(rate, loss_exponent), kHighestRate);
}

double tuned_rate(const Roster& roster, double gap) {
  const double rate = roster.log_count / gap;
  return rate < kHighestRate ? rate : kHighestRate;
}

enum class Sign : std::uint8_t { any, nonnegative };

/// No run comes near the limit, and below it no sum overflows.
bool plausible(double value, Sign sign) {
  return std::abs(value) < 0x1p900 && (sign == Sign::any || value >= 0);
}

void visit_sum(const Archive& archive, std::string_view name, double& sum) {
  archive.value(name, sum);
  archive.require(plausible(sum, Sign::nonnegative), name);
}

void visit_sums(const Archive& archive, std::string_view name, Buffer<double>& sums,
                const Roster& roster, Sign sign) {
  archive.array(name, sums, roster.joined.size());
  for (std::size_t k = 0; archive.loading() && k < sums.size(); ++k) {
    archive.require(roster.joined[k] != 0 ? plausible(sums[k], sign) : sums[k] == 0, name);
  }
}

}  // namespace

ScheduledHedge::ScheduledHedge(const Options& options, const Unit& unit)
    : schedule_{options.horizon.value_or(0), options.rate_factor}, given_rate_(options.rate) {
  if (options.y_range) {
    const double radius = unit.difference(options.y_range->high, options.y_range->low) / 2;
    const Loss& loss = options.loss;
    gradient_bound_ = loss.square ? (options.gradient_trick ? 4 : 2) * radius * radius
                                  : std::max(loss.over, loss.under) * radius;
    if (options.mixable()) {
      mixable_rate_ = weights::mixable_rate(options.rule, radius);
      constant_rate_ = mixable_rate_;
    }
  }
  set_exponent(options.loss.degree() * unit.exponent());
}

void ScheduledHedge::set_exponent(int loss_exponent) {
  loss_exponent_ = loss_exponent;
  if (given_rate_) constant_rate_ = rate_in_unit(*given_rate_, loss_exponent);
}

double ScheduledHedge::weigh(const Roster& roster, Advice& advice) const {
  const double rate = constant_rate_ ? *constant_rate_
                                     : schedule_.rate(roster.log_count, rounds_) / gradient_bound_;
  return kernels().weigh_exponential(regrets_.data(), rate, advice);
}

double ScheduledHedge::substitute(const Range& y_range, const Advice& advice) const {
  const double radius = (y_range.high - y_range.low) / 2;
  return kernels().substitute(regrets_.data(), mixable_rate_, y_range.low + radius, radius, advice);
}

void ScheduledHedge::learn(const Roster& /*roster*/, const Advice& advice, bool informative) {
  kernels().add(regrets_.data(), advice);
  rounds_ += static_cast<std::uint64_t>(informative);
}

void ScheduledHedge::admit(const Roster& roster) { regrets_.resize(roster.joined.size()); }

void ScheduledHedge::rescale(int shift) {
  shrink(regrets_, shift);
  set_exponent(loss_exponent_ + shift);
}

void ScheduledHedge::visit(const Archive& archive, const Roster& roster, int loss_exponent) {
  visit_sums(archive, "regrets", regrets_, roster, Sign::any);
  archive.value("rounds", rounds_);
  set_exponent(loss_exponent);
}

double ScheduledHedge::bound(const Roster& roster) const {
  if (roster.count < 2) return 0;
  if (!constant_rate_) return gradient_bound_ * schedule_.bound(roster.log_count, rounds_);
  const double rate = *constant_rate_;
  // Past the mixable rate, Hoeffding's lemma charges rate G^2 / 2 a round.
  const double charge = rate <= mixable_rate_ ? 0 : rate * gradient_bound_ * gradient_bound_ / 2;
  return roster.log_count / rate + charge * static_cast<double>(rounds_);
}

double AdaHedge::weigh(const Roster& roster, Advice& advice) const {
  return kernels().weigh_exponential(regrets_.data(), tuned_rate(roster, gap_), advice);
}

void AdaHedge::learn(const Roster& roster, const Advice& advice, bool /*informative*/) {
  gap_ += kernels().mixability_gap(regrets_.data(), tuned_rate(roster, gap_), advice);
  kernels().add(regrets_.data(), advice);
}

void AdaHedge::admit(const Roster& roster) { regrets_.resize(roster.joined.size()); }

void AdaHedge::rescale(int shift) {
  shrink(regrets_, shift);
  gap_ = std::ldexp(gap_, -shift);
}

void AdaHedge::visit(const Archive& archive, const Roster& roster, int /*loss_exponent*/) {
  visit_sums(archive, "regrets", regrets_, roster, Sign::any);
  visit_sum(archive, "gap", gap_);
}

FixedShare::FixedShare(const Options& options, const Unit& unit)
    : given_rate_(options.rate),
      given_share_(options.share),
      loss_exponent_(options.loss.degree() * unit.exponent()) {}

double FixedShare::weigh(const Roster& /*roster*/, Advice& advice) const {
  return kernels().weigh_stored(shares_.data(), advice);
}

void FixedShare::learn(const Roster& roster, const Advice& advice, bool /*informative*/) {
  double rate = given_rate_ ? rate_in_unit(*given_rate_, loss_exponent_) : tuned_rate(roster, gap_);
  if (!given_rate_) {
    gap_ += kernels().mixability_gap(nullptr, rate, advice);
    rate = tuned_rate(roster, gap_);
  }
  ++rounds_;
  const double share = given_share_.value_or(1 / static_cast<double>(rounds_ + 1));
  kernels().share(shares_.data(), roster.joined.data(), rate, 1 - share,
                  share / static_cast<double>(roster.count), advice);
}

void FixedShare::admit(const Roster& roster) {
  const auto held = std::ranges::count_if(shares_, [](double share) { return share > 0; });
  const double mean = held > 0 ? 1 / static_cast<double>(held) : 1;
  shares_.resize(roster.joined.size());
  for (std::size_t k = 0; k < shares_.size(); ++k) {
    if (shares_[k] == 0) shares_[k] = mean * roster.joined[k];
  }
}

void FixedShare::rescale(int shift) {
  gap_ = std::ldexp(gap_, -shift);
  loss_exponent_ += shift;
}

void FixedShare::visit(const Archive& archive, const Roster& roster, int loss_exponent) {
  visit_sums(archive, "shares", shares_, roster, Sign::nonnegative);
  for (std::size_t k = 0; k < shares_.size(); ++k) {
    archive.require(roster.joined[k] == 0 || (shares_[k] > 1e-200 && shares_[k] < 2), "shares");
  }
  visit_sum(archive, "gap", gap_);
  archive.value("rounds", rounds_);
  loss_exponent_ = loss_exponent;
}

double Boa::weigh(const Roster& /*roster*/, Advice& advice) const {
  return kernels().weigh_bernstein(regrets_.data(), rates_.data(), first_rate_, advice);
}

void Boa::learn(const Roster& roster, const Advice& advice, bool /*informative*/) {
  first_rate_ = kernels().add_bernstein(regrets_.data(), variances_.data(), peaks_.data(),
                                        rates_.data(), roster.log_count, advice);
}

void Boa::admit(const Roster& roster) {
  const std::size_t size = roster.joined.size();
  for (Buffer<double>* sums : {&regrets_, &variances_, &peaks_, &rates_}) sums->resize(size);
  // A round with no regrets changes no sum, and derives the rates.
  Buffer<double> zeros(size);
  learn(roster, {.size = size, .regrets = zeros.data()}, false);
}

void Boa::rescale(int shift) {
  shrink(regrets_, shift);
  shrink(variances_, 2 * shift);
  shrink(peaks_, shift);
  // The inverse of a peak this small would overflow, so its expert starts afresh.
  std::ranges::replace_if(peaks_, [](double peak) { return peak < 0x1p-900; }, 0.0);
}

void Boa::visit(const Archive& archive, const Roster& roster, int /*loss_exponent*/) {
  visit_sums(archive, "regrets", regrets_, roster, Sign::any);
  visit_sums(archive, "variances", variances_, roster, Sign::nonnegative);
  visit_sums(archive, "peaks", peaks_, roster, Sign::nonnegative);
  if (archive.loading()) admit(roster);
}

double MlPoly::weigh(const Roster& /*roster*/, Advice& advice) const {
  // The tiny term only turns the 0/0 of the first rounds into 0.
  return kernels().weigh_polynomial(regrets_.data(), variances_.data(), squared_peak_ + 1e-300,
                                    advice);
}

void MlPoly::learn(const Roster& /*roster*/, const Advice& advice, bool /*informative*/) {
  const double largest = kernels().add_with_squares(regrets_.data(), variances_.data(), advice);
  squared_peak_ = std::max(squared_peak_, largest);
}

void MlPoly::admit(const Roster& roster) {
  regrets_.resize(roster.joined.size());
  variances_.resize(roster.joined.size());
}

void MlPoly::rescale(int shift) {
  shrink(regrets_, shift);
  shrink(variances_, 2 * shift);
  squared_peak_ = std::ldexp(squared_peak_, -2 * shift);
}

void MlPoly::visit(const Archive& archive, const Roster& roster, int /*loss_exponent*/) {
  visit_sums(archive, "regrets", regrets_, roster, Sign::any);
  visit_sums(archive, "variances", variances_, roster, Sign::nonnegative);
  visit_sum(archive, "squared_peak", squared_peak_);
}

}  // namespace chainreg::aggregation
