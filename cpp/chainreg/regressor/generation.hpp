#pragma once
#include <cstdint>

#include "chainreg/regressor/corrector.hpp"
#include "chainreg/regressor/dormant_watch.hpp"
#include "chainreg/regressor/drift_watch.hpp"
#include "chainreg/regressor/options.hpp"

namespace chainreg::regressor {

/// A learner of the rows from one restart on. It decides when the smooth fit is solved again and
/// when a new one is designed. Labels here are multiplied by kHeadroom.
class Generation {
 public:
  /// Starts with the window's latest `rows`, which are none or enough for a first fit.
  Generation(const Options& options, const RowWindow& window, std::int64_t rows = 0);

  [[nodiscard]] std::int64_t start() const noexcept { return start_; }
  [[nodiscard]] const SmoothFit& fit() const noexcept { return fit_; }
  /// Whether it forecasts the latest label again, as in an outage.
  [[nodiscard]] bool is_stuck() const noexcept { return wild_.is_stuck(); }
  /// Its rows that the window still holds.
  [[nodiscard]] std::vector<std::uint32_t> places(const RowWindow& window) const;

  double forecast(std::span<const double> x, Forecast& row) const;
  /// Learns the window's newest row, `x`, which `row` forecast. Returns its label, fenced, or
  /// nothing if that is wild.
  std::optional<double> update(const RowWindow& window, std::span<const double> x, double label,
                               double weight, const Forecast& row);

  void visit(const Archive& archive, const RowWindow& window);
  [[nodiscard]] std::size_t nbytes() const noexcept;

 private:
  [[nodiscard]] std::int64_t first_held(const RowWindow& window) const noexcept;
  /// A new fit of its rows before `last`.
  [[nodiscard]] SmoothFit design(const RowWindow& window, std::int64_t last) const;
  void adopt(const RowWindow& window, SmoothFit fit, bool suspicious);
  void start_phase(const RowWindow& window);
  /// Fits a challenger to all but the newest rows, and adopts it if it does better on those.
  void challenge(const RowWindow& window);
  void solve_if_due(const RowWindow& window);

  Options options_;
  std::int64_t start_;
  std::int64_t next_phase_;          ///< The row that ends this phase; kNever with a full window.
  std::int64_t next_unplanned_ = 0;  ///< No fit is made ahead of its time before this row.
  bool outgrown_ = false;  ///< The labels or the inputs have left the range that the fit suits.
  double strays_ = 0;      ///< The recent share of rows that lie far from every center.
  double mean_ = 0;        ///< The forecast before the first fit.
  SmoothFit fit_;
  Corrector corrector_;
  DormantWatch dormant_;
  DriftWatch drift_;
  WildWatch wild_;
};

}  // namespace chainreg::regressor
