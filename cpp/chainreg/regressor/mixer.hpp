#pragma once
#include <array>
#include <span>

#include "chainreg/protocol/archive.hpp"
#include "chainreg/regressor/numbers.hpp"
#include "chainreg/weights/exponential_weights.hpp"

namespace chainreg::regressor {

/// Fixed-share exponential weights (Herbster and Warmuth, 1998) over a few forecasts, at a rate set
/// by the recent loss, with 1 / t of the mass shared out.
class Mixer {
 public:
  using Forecasts = std::array<double, 4>;

  explicit Mixer(std::size_t size) : size_(size) {
    std::fill_n(weights_.begin(), size, 1 / static_cast<double>(size));
  }

  [[nodiscard]] double weight(std::size_t i) const noexcept { return weights_[i]; }

  /// Exact where the forecasts agree.
  [[nodiscard]] double value(const Forecasts& forecasts) const noexcept {
    double shift = 0;
    for (std::size_t i = 1; i < size_; ++i) shift += weights_[i] * (forecasts[i] - forecasts[0]);
    return forecasts[0] + shift;
  }

  void update(const Forecasts& forecasts, double label, double weight) {
    const double error = value(forecasts) - label;
    const auto rows = static_cast<double>(++rows_);
    error_.add(error, std::max(0.005, 1 / rows) * std::min(weight, 1.0));
    const double own = square(error_.ratio(error));
    Forecasts losses;
    for (std::size_t i = 0; i < size_; ++i) {
      losses[i] = bounded(weight * (square(error_.ratio(forecasts[i] - label)) - own), -8, 8);
    }
    weights::fixed_share({weights_.data(), size_}, {losses.data(), size_}, 0.25, 1 / (rows + 1));
  }

  /// Follows a change of units in which every forecast is multiplied by `factor`.
  void rescale(double factor) noexcept { error_.value = std::min(error_.value * factor, 1e18); }

  void visit(const Archive& archive) {
    archive.value("rows", rows_);
    archive.value("error", error_.value);
    const auto weights = std::span(weights_).first(size_);
    archive.array("weights", weights);
    archive.require(std::ranges::all_of(weights, [](double w) { return w > 0 && w <= 1; }),
                    "weights");
  }

 private:
  std::size_t size_;
  std::size_t rows_ = 0;
  Magnitude error_;
  Forecasts weights_{};
};

}  // namespace chainreg::regressor
