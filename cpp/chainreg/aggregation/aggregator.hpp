#pragma once
#include <cstddef>
#include <cstdint>
#include <variant>
#include <vector>

#include "chainreg/aggregation/options.hpp"
#include "chainreg/aggregation/roster.hpp"
#include "chainreg/aggregation/unit.hpp"
#include "chainreg/aggregation/weightings.hpp"
#include "chainreg/protocol/learner.hpp"

namespace chainreg::aggregation {

/// A row's arrays, and the forecast made from them.
struct Round {
  Buffer<double> storage;
  Advice advice;
  double forecast = 0;
  bool admits = false;  ///< Whether an expert wakes for the first time.
};

/// Combines the forecasts of experts, one a column, in O(experts) time a row and memory.
///
/// This class owns what all the methods share: sleeping and late experts, the unit, and the regrets
/// of a round. A sleeping expert (NaN) has no weight and no regret in that round.
class Aggregator final : public TwoStepLearner<Round> {
 public:
  static constexpr std::size_t kMaxExperts = 1'000'000;

  explicit Aggregator(const Options& options);

  [[nodiscard]] Traits traits() const override;
  [[nodiscard]] std::size_t width() const override { return width_; }
  void check_label(double y) const override;
  void visit(Archive& archive) override;
  [[nodiscard]] std::size_t nbytes() const override;

  /// One a column, for a row in which every expert that has joined is awake.
  [[nodiscard]] std::vector<double> weights() const;

  /// Bounds the regret against any expert over the rows where it was awake and, with the gradient
  /// trick, against any fixed mix of experts that never slept. Throws if the settings have none.
  [[nodiscard]] double regret_bound() const;

 protected:
  double forecast(Row x, Round& round) const override;
  void update(Row x, double y, double w, Round& round) override;

 private:
  using Weighting = std::variant<ScheduledHedge, AdaHedge, FixedShare, Boa, MlPoly>;

  /// All that a new expert changes. A forecast, which must change nothing, admits it to a copy.
  struct Panel {
    Roster roster;
    Weighting weighting;
    /// A new expert raises the rate, and the proofs need it never to rise. So each arrival starts
    /// the proof anew, and the bound up to then is added here.
    double earlier_bounds = 0;

    [[nodiscard]] bool has_newcomer(Row x) const;
    void admit(Row x);
  };

  static Unit first_unit(const Options& options);
  static Weighting make_weighting(const Options& options, const Unit& unit);

  void read(const Panel& panel, Row x, Round& round) const;
  [[nodiscard]] double forecast_with(const Panel& panel, Row x, Round& round) const;
  [[nodiscard]] Outcome outcome_at(double forecast, double y) const;
  void grow_unit(Advice& advice, double y);
  [[nodiscard]] int loss_exponent() const { return options_.loss.degree() * unit_.exponent(); }

  Options options_;
  Range limits_;  ///< Forecasts are clipped to it.
  Unit unit_;
  Panel panel_;
  std::size_t width_ = 0;
  std::uint64_t labels_ = 0;
  double mean_label_ = 0;
};

}  // namespace chainreg::aggregation
