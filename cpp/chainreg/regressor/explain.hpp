#pragma once
// What a smooth fit says about the features, slot by slot and in raw units.
#include <span>
#include <vector>

#include "chainreg/regressor/smooth_fit.hpp"

namespace chainreg::regressor {

/// The metric of the finest level on the slots that it sees, in which its bandwidth is 1.
struct SlotMetric {
  std::vector<std::size_t> slots;
  std::vector<double> matrix;
};

/// The derivative of the label in each slot of `x`; 0 where that is missing or unused.
void gradient(const SmoothFit& fit, std::span<const double> x, std::span<double> out);

/// For each slot, its mean squared gradient times its variance, up to a common factor, on at most
/// 1,024 of the rows at `places`. A slot's indicator counts with it.
std::vector<double> squared_importances(const SmoothFit& fit, const RowWindow& window,
                                        Places places);

/// Linearized at the mean row, since the scaler squashes values far from it.
SlotMetric metric(const SmoothFit& fit);

}  // namespace chainreg::regressor
