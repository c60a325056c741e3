#pragma once
// The ways of turning regrets into weights. Each has the same members, which `Aggregator` calls:
//   weigh     fills the weights of a row and returns their mean forecast
//   learn     takes in the row's regrets r; `informative` is false if the loss had slope 0
//   admit     makes room for the roster's new experts
//   rescale   divides all losses by 2^shift, as their unit has grown
// With R, V and E the sum of an expert's r, the sum of its r^2 and its largest |r|, all start at 0.
#include <cstddef>
#include <cstdint>
#include <optional>

#include "chainreg/aggregation/options.hpp"
#include "chainreg/aggregation/roster.hpp"
#include "chainreg/aggregation/unit.hpp"
#include "chainreg/protocol/archive.hpp"
#include "chainreg/weights/eg_schedule.hpp"

namespace chainreg::aggregation {

/// The textbook EWA and EG: w ~ exp(rate R), at a rate that is given or follows from the range.
class ScheduledHedge {
 public:
  ScheduledHedge(const Options& options, const Unit& unit);

  double weigh(const Roster& roster, Advice& advice) const;
  /// The substitution rule's forecast, in place of `weigh`.
  [[nodiscard]] double substitute(const Range& y_range, const Advice& advice) const;
  void learn(const Roster& roster, const Advice& advice, bool informative);
  void admit(const Roster& roster);
  void rescale(int shift);
  void visit(const Archive& archive, const Roster& roster, int loss_exponent);
  [[nodiscard]] std::size_t nbytes() const { return bytes_of(regrets_); }

  /// Needs a range. It holds while the rate never rises.
  [[nodiscard]] double bound(const Roster& roster) const;
  [[nodiscard]] bool rate_rises_with_experts() const { return !constant_rate_; }

 private:
  void set_exponent(int loss_exponent);

  weights::EgSchedule schedule_;
  std::optional<double> given_rate_;
  std::optional<double> constant_rate_;  ///< In the losses' unit, as are the next two.
  double mixable_rate_ = 0;
  double gradient_bound_ = 0;  ///< Half the widest that a round's regrets can spread.
  int loss_exponent_ = 0;

  Buffer<double> regrets_;
  std::uint64_t rounds_ = 0;
};

/// AdaHedge (de Rooij, van Erven, Grunwald and Koolen, 2014): w ~ exp(rate R) with
/// rate = ln K / gap, where each round adds ln(sum w exp(rate r)) / rate to the gap.
class AdaHedge {
 public:
  double weigh(const Roster& roster, Advice& advice) const;
  void learn(const Roster& roster, const Advice& advice, bool informative);
  void admit(const Roster& roster);
  void rescale(int shift);
  void visit(const Archive& archive, const Roster& roster, int loss_exponent);
  [[nodiscard]] std::size_t nbytes() const { return bytes_of(regrets_); }

  [[nodiscard]] double bound(const Roster& /*roster*/) const { return 2 * gap_; }
  [[nodiscard]] static bool rate_rises_with_experts() { return true; }

 private:
  Buffer<double> regrets_;
  double gap_ = 0;
};

/// Fixed share (Herbster and Warmuth, 1998): w <- w exp(rate r), normalized, and then a share of
/// the mass is spread evenly. By default the rate is AdaHedge's and the share 1/(t + 1).
class FixedShare {
 public:
  FixedShare(const Options& options, const Unit& unit);

  double weigh(const Roster& roster, Advice& advice) const;
  void learn(const Roster& roster, const Advice& advice, bool informative);
  /// A new expert starts with the mean weight of the others.
  void admit(const Roster& roster);
  void rescale(int shift);
  void visit(const Archive& archive, const Roster& roster, int loss_exponent);
  [[nodiscard]] std::size_t nbytes() const { return bytes_of(shares_); }

 private:
  std::optional<double> given_rate_;
  std::optional<double> given_share_;
  int loss_exponent_;

  Buffer<double> shares_;  ///< Positive for those that have joined.
  double gap_ = 0;
  std::uint64_t rounds_ = 0;
};

/// Bernstein online aggregation (Wintenberger, 2017): rate = min(1 / 2E, sqrt(ln K / V)) for each
/// expert, R += r - rate r^2 and w ~ rate exp(rate R).
class Boa {
 public:
  double weigh(const Roster& roster, Advice& advice) const;
  void learn(const Roster& roster, const Advice& advice, bool informative);
  void admit(const Roster& roster);
  void rescale(int shift);
  void visit(const Archive& archive, const Roster& roster, int loss_exponent);
  [[nodiscard]] std::size_t nbytes() const {
    return bytes_of(regrets_, variances_, peaks_, rates_);
  }

 private:
  Buffer<double> regrets_;
  Buffer<double> variances_;
  Buffer<double> peaks_;
  Buffer<double> rates_;  ///< Not saved. 0 until an expert's first regret.
  /// For those with no rate yet, the least of the others': the formula's infinite rate would hand
  /// a newcomer all the weight.
  double first_rate_ = 1;
};

/// ML-Poly (Gaillard, Stoltz and van Erven, 2014): w ~ max(R, 0) / (max_j E_j^2 + V).
class MlPoly {
 public:
  double weigh(const Roster& roster, Advice& advice) const;
  void learn(const Roster& roster, const Advice& advice, bool informative);
  void admit(const Roster& roster);
  void rescale(int shift);
  void visit(const Archive& archive, const Roster& roster, int loss_exponent);
  [[nodiscard]] std::size_t nbytes() const { return bytes_of(regrets_, variances_); }

 private:
  Buffer<double> regrets_;
  Buffer<double> variances_;
  double squared_peak_ = 0;
};

}  // namespace chainreg::aggregation
