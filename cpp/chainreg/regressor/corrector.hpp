#pragma once
#include <array>

#include "chainreg/regressor/local_fit.hpp"
#include "chainreg/regressor/mixer.hpp"
#include "chainreg/regressor/pace.hpp"
#include "chainreg/regressor/smooth_fit.hpp"
#include "chainreg/regressor/stack.hpp"
#include "chainreg/regressor/trackers.hpp"

namespace chainreg::regressor {

/// One row on its way through a smooth fit and its corrections, in the fit's units.
struct Forecast {
  Buffer<float> z;
  Features features;
  double smooth;
  Trackers::Values tracked;
  Terms terms;
  Mixer::Forecasts experts;
  double value;
  double noise;  ///< The size of the residuals near the row, over their size everywhere.
};

/// Means over the rows of a fit: its squared residual, and the distance to the nearest center.
struct Closeness {
  double loss = 0;
  double gap = 0;
};

/// The stages that learn at each row. The local fit, the trackers and, if autoregressive, the
/// latest labels each suggest a correction to the smooth fit. Two stacks weigh them, one of which
/// forgets, and exponential weights mix the stacks with the smooth fit itself.
class Corrector {
 public:
  explicit Corrector(bool autoregressive);

  /// Moves to a new fit, replaying the rows at `places` through it. The old fit's unit is `factor`
  /// of the new; with 0, the stacks and the mixer forget their errors.
  Closeness adopt(const SmoothFit& fit, const RowWindow& window, Places places, double factor);

  void forecast(const SmoothFit& fit, std::span<const double> x, Forecast& row) const;
  void update(const Forecast& row, double target, double weight);

  /// Whether the recent residuals are half as large again as the fit left on its own rows.
  [[nodiscard]] bool has_slipped() const noexcept { return misfit_ > 1.5 * first_misfit_; }

  void visit(const Archive& archive, const SmoothFit& fit);
  [[nodiscard]] std::size_t nbytes() const noexcept;

 private:
  /// The part of an update that a replay shares.
  void follow(const float* z, const Trackers::Values& tracked, double target, double residual,
              double weight);

  bool autoregressive_;
  LocalFit local_;
  Trackers trackers_;
  Pace pace_;
  std::array<Stack, 2> stacks_;
  Mixer mixer_;
  double first_misfit_ = 0;
  double misfit_ = 0;               ///< The recent mean size of the residuals.
  std::array<double, 2> latest_{};  ///< The last two targets, newest first.
  std::array<double, 3> lags_{};    ///< The last two residuals, and a running mean of them.
};

/// The distance from a row to the nearest center of the finest level.
double nearest_gap(const SmoothFit& fit, const Features& features) noexcept;

}  // namespace chainreg::regressor
