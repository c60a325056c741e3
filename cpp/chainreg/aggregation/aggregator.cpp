#include "chainreg/aggregation/aggregator.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

namespace chainreg::aggregation {
namespace {

constexpr double kLargest = std::numeric_limits<double>::max();

std::size_t padded(std::size_t size) { return (size + kPadding - 1) / kPadding * kPadding; }

Options validated(const Options& options) {
  options.validate();
  return options;
}

template <class Weighting>
concept HasBound =
    requires(const Weighting& weighting, const Roster& roster) { weighting.bound(roster); };

}  // namespace

bool Aggregator::Panel::has_newcomer(Row x) const {
  if (roster.count == roster.joined.size() && x.size() <= roster.count) return false;
  for (std::size_t k = 0; k < x.size(); ++k) {
    if ((k >= roster.joined.size() || roster.joined[k] == 0) && !std::isnan(x[k])) return true;
  }
  return false;
}

void Aggregator::Panel::admit(Row x) {
  std::visit(
      [&]<class Method>(Method& method) {
        if constexpr (HasBound<Method>) {
          if (method.rate_rises_with_experts()) earlier_bounds += method.bound(roster);
        }
        for (std::size_t k = 0; k < x.size(); ++k) {
          if (std::isnan(x[k])) continue;
          if (k >= roster.joined.size()) roster.joined.resize(padded(k + 1));
          roster.joined[k] = 1;
        }
        roster.recount();
        method.admit(roster);
      },
      weighting);
}

Unit Aggregator::first_unit(const Options& options) {
  Unit unit;
  if (options.y_range) unit.cover(options.y_range->high, options.y_range->low);
  return unit;
}

Aggregator::Weighting Aggregator::make_weighting(const Options& options, const Unit& unit) {
  if (options.method == Method::fixed_share) return FixedShare(options, unit);
  if (options.method == Method::boa) return Boa();
  if (options.method == Method::ml_poly) return MlPoly();
  if (options.y_range || options.rate) return ScheduledHedge(options, unit);
  return AdaHedge();
}

Aggregator::Aggregator(const Options& options)
    : options_(validated(options)),
      limits_(options.y_range.value_or(Range{-kLargest, kLargest})),
      unit_(first_unit(options)),
      panel_{.roster = {}, .weighting = make_weighting(options, unit_)},
      mean_label_(limits_.low / 2 + limits_.high / 2) {}

Traits Aggregator::traits() const { return {.max_features = kMaxExperts, .missing = true}; }

void Aggregator::check_label(double y) const {
  if (!limits_.contains(y)) throw std::invalid_argument(limits_.outside(y, options_.range_name));
}

void Aggregator::read(const Panel& panel, Row x, Round& round) const {
  const std::size_t size = panel.roster.joined.size();
  Advice& advice = round.advice;
  if (advice.size != size) {
    round.storage.resize(3 * size);
    double* const start = round.storage.data();
    advice = {
        .size = size, .forecasts = start, .weights = start + size, .regrets = start + 2 * size};
  }
  kernels().read(x.data(), x.size(), limits_.low, limits_.high, advice);
}

double Aggregator::forecast_with(const Panel& panel, Row x, Round& round) const {
  read(panel, x, round);
  Advice& advice = round.advice;
  if (advice.lowest > advice.highest) return mean_label_;
  const double forecast =
      options_.rule == weights::Rule::substitution
          ? std::get<ScheduledHedge>(panel.weighting).substitute(limits_, advice)
          : std::visit([&](const auto& method) { return method.weigh(panel.roster, advice); },
                       panel.weighting);
  // Rounding must not take it outside the experts' span.
  if (forecast >= advice.lowest && forecast <= advice.highest) [[likely]] {
    return forecast;
  }
  return forecast > advice.highest ? advice.highest : advice.lowest;
}

double Aggregator::forecast(Row x, Round& round) const {
  round.admits = panel_.has_newcomer(x);
  if (round.admits) [[unlikely]] {
    Panel wider = panel_;
    wider.admit(x);
    round.forecast = forecast_with(wider, x, round);
  } else {
    round.forecast = forecast_with(panel_, x, round);
  }
  return round.forecast;
}

void Aggregator::grow_unit(Advice& advice, double y) {
  const int growth = unit_.cover(std::max(advice.highest, y), std::min(advice.lowest, y));
  if (growth == 0) return;
  const int shift = options_.loss.degree() * growth;
  advice.top = std::ldexp(advice.top, -shift);
  panel_.earlier_bounds = std::ldexp(panel_.earlier_bounds, -shift);
  std::visit([&](auto& method) { method.rescale(shift); }, panel_.weighting);
}

Outcome Aggregator::outcome_at(double forecast, double y) const {
  return {.forecast = forecast,
          .scale = unit_.scale(),
          .error = unit_.difference(forecast, y),
          .square = options_.loss.square,
          .over = options_.loss.over,
          .under = options_.loss.under};
}

void Aggregator::update(Row x, double y, double /*w*/, Round& round) {
  if (round.admits) panel_.admit(x);
  width_ = std::max(width_, x.size());
  const double step = 1 / static_cast<double>(++labels_);
  mean_label_ = std::clamp((1 - step) * mean_label_ + step * y, std::min(mean_label_, y),
                           std::max(mean_label_, y));

  Advice& advice = round.advice;
  if (advice.lowest > advice.highest) return;
  grow_unit(advice, y);

  const Loss& loss = options_.loss;
  bool informative = true;
  if (options_.gradient_trick) {
    const double error = unit_.difference(round.forecast, y);
    kernels().linear_regrets(round.forecast, unit_.scale(), loss.slope(error), advice);
    informative = error != 0;
  } else if (std::holds_alternative<ScheduledHedge>(panel_.weighting)) {
    // The textbook charges a sleeping expert the loss of the forecast.
    kernels().loss_regrets(outcome_at(round.forecast, y), false, advice);
  } else {
    // The others charge it the mean loss. Any point then serves to measure from, and this one is
    // known before the weights are.
    const double nearest = std::clamp(y, advice.lowest, advice.highest);
    kernels().loss_regrets(outcome_at(nearest, y), true, advice);
  }
  std::visit([&](auto& method) { method.learn(panel_.roster, advice, informative); },
             panel_.weighting);
}

std::vector<double> Aggregator::weights() const {
  std::vector<double> result(width_);
  if (panel_.roster.count == 0) {
    std::ranges::fill(result, 1 / static_cast<double>(std::max<std::size_t>(width_, 1)));
    return result;
  }
  std::vector<double> all_awake;
  all_awake.reserve(panel_.roster.joined.size());
  for (const double joined : panel_.roster.joined) {
    all_awake.push_back(joined != 0 ? 0 : std::numeric_limits<double>::quiet_NaN());
  }
  Round round;
  read(panel_, all_awake, round);
  Advice& advice = round.advice;
  std::visit([&](const auto& method) { method.weigh(panel_.roster, advice); }, panel_.weighting);
  for (std::size_t k = 0; k < std::min(width_, advice.size); ++k) {
    result[k] = advice.weights[k] / advice.total;
  }
  return result;
}

double Aggregator::regret_bound() const {
  if (options_.rate && !options_.y_range) {
    throw std::invalid_argument(
        "a given rate has a regret bound only for a known range: set bound or y_range as well");
  }
  const double latest = std::visit(
      [&]<class Method>(const Method& method) -> double {
        if constexpr (HasBound<Method>) return method.bound(panel_.roster);
        throw std::invalid_argument("only EWA and EG have a regret bound");
      },
      panel_.weighting);
  return std::ldexp(panel_.earlier_bounds + latest, loss_exponent());
}

void Aggregator::visit(Archive& archive) {
  archive.value("width", width_);
  archive.require(width_ <= kMaxExperts, "width");
  archive.value("labels", labels_);
  archive.value("mean_label", mean_label_);
  archive.require(limits_.contains(mean_label_), "mean_label");
  unit_.visit(archive);
  archive.require(!options_.y_range || unit_.exponent() == first_unit(options_).exponent(), "unit");
  archive.value("earlier_bounds", panel_.earlier_bounds);
  archive.require(panel_.earlier_bounds >= 0, "earlier_bounds");

  Roster& roster = panel_.roster;
  archive.array("joined", roster.joined);
  const std::size_t size = roster.joined.size();
  archive.require(size == padded(size) && size <= padded(width_), "joined");
  for (std::size_t k = 0; k < size; ++k) {
    archive.require(roster.joined[k] == 0 || (roster.joined[k] == 1 && k < width_), "joined");
  }
  roster.recount();
  std::visit([&](auto& method) { method.visit(archive, roster, loss_exponent()); },
             panel_.weighting);
}

std::size_t Aggregator::nbytes() const {
  return sizeof(*this) + bytes_of(panel_.roster.joined, cached_work().storage) +
         std::visit([](const auto& method) { return method.nbytes(); }, panel_.weighting);
}

}  // namespace chainreg::aggregation
