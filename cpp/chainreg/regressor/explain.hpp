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

/// For each feature, its mean squared gradient times its variance, on a sample of the rows at
/// `places`. Slot i belongs to feature owners[i]. A feature of several inputs, such as a category,
/// gets the mean of g' C g, with C their covariance, so that slopes which cancel count for nothing.
std::vector<double> squared_importances(const SmoothFit& fit, const RowWindow& window,
                                        Places places, std::span<const std::size_t> owners);

/// Linearized at the mean row, since the scaler squashes values far from it.
SlotMetric metric(const SmoothFit& fit);

}  // namespace chainreg::regressor
