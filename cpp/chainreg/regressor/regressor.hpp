#pragma once
#include <array>
#include <vector>

#include "chainreg/protocol/learner.hpp"
#include "chainreg/regressor/calibration.hpp"
#include "chainreg/regressor/explain.hpp"
#include "chainreg/regressor/generation.hpp"
#include "chainreg/regressor/loss_alarm.hpp"

namespace chainreg {
namespace regressor {

struct Work {
  std::array<Forecast, 2> rows;
  Mixer::Forecasts forecasts;
  double value;  ///< The forecast, times kHeadroom.
  double noise;

  [[nodiscard]] std::array<double, 2> bounds(double radius) const noexcept {
    return {value / kHeadroom - radius * noise, value / kHeadroom + radius * noise};
  }
};

}  // namespace regressor

/// The default learner (docs/regressor.md). One generation learns at a time, until the loss
/// triples. Then a fresh one starts, exponential weights mix the two, and the loser is retired.
class Regressor final : public TwoStepLearner<regressor::Work> {
 public:
  static constexpr std::size_t kMaxFeatures = 2000;

  explicit Regressor(const regressor::Options& options = {});

  [[nodiscard]] Traits traits() const override;
  [[nodiscard]] std::size_t width() const override { return window_.width(); }

  /// Writes each row's lower and upper bound. `radius` is `interval_radius` at the coverage wanted.
  void intervals(Block x, double radius, double* lower, double* upper) const;
  [[nodiscard]] double interval_radius(double coverage);
  /// One row's bounds. As after `predict`, learning the row next reuses its forecast.
  [[nodiscard]] std::array<double, 2> interval(Row x, double coverage);

  // These describe the smooth fit of the generation that has the most weight: see explain.hpp.
  [[nodiscard]] std::vector<double> gradient(Row x) const;
  [[nodiscard]] std::vector<double> squared_importances(std::span<const std::size_t> owners) const;
  [[nodiscard]] regressor::SlotMetric metric() const;

  void visit(Archive& archive) override;
  [[nodiscard]] std::size_t nbytes() const override;

 private:
  double forecast(Row x, regressor::Work& work) const override;
  void update(Row x, double y, double w, regressor::Work& work) override;

  [[nodiscard]] std::size_t leader() const noexcept;
  void retire_loser();
  void restart();

  regressor::Options options_;
  regressor::RowWindow window_;
  std::vector<regressor::Generation> generations_;  ///< Oldest first.
  regressor::Mixer mixer_{2};
  double young_share_ = 0;  ///< A running mean of the younger generation's weight.
  regressor::LossAlarm alarm_;
  regressor::Calibration calibration_;
};

}  // namespace chainreg
