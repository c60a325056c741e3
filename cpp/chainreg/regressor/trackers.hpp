#pragma once
#include <array>
#include <vector>

#include "chainreg/protocol/archive.hpp"
#include "chainreg/regressor/numbers.hpp"

namespace chainreg::regressor {

/// Linear terms on the residual that follow drift, each at its own rate: normalized least mean
/// squares, in O(inputs) a row.
class Trackers {
 public:
  static constexpr std::size_t kCount = 3;
  using Values = std::array<double, kCount>;

  explicit Trackers(std::size_t inputs = 0) : weights_((inputs + 1) * kCount) {}

  [[nodiscard]] Values values(const float* z) const noexcept {
    Values sums{weights_[0], weights_[1], weights_[2]};
    for (std::size_t i = 0; i < inputs(); ++i) {
      for (std::size_t k = 0; k < kCount; ++k) sums[k] += weights_[(i + 1) * kCount + k] * z[i];
    }
    return sums;
  }

  /// Moves each tracker's value at `z`, which was `before`, the share `rate` towards the residual.
  void update(const float* z, const Values& before, double residual, double weight) noexcept {
    constexpr Values kRates{0.03, 0.3, 1};
    constexpr Values kLevelShares{1, 1, 4};  // against 1 for all the slopes together
    const double per_input = 1 / static_cast<double>(std::max<std::size_t>(inputs(), 1));
    double norm = 0;
    for (std::size_t i = 0; i < inputs(); ++i) norm += square(z[i]);
    Values steps;
    for (std::size_t k = 0; k < kCount; ++k) {
      const double step = std::min(weight, 1.0) * kRates[k] * (residual - before[k]) /
                          (kLevelShares[k] + norm * per_input);
      weights_[k] += kLevelShares[k] * step;
      steps[k] = step * per_input;
    }
    for (std::size_t i = 0; i < inputs(); ++i) {
      for (std::size_t k = 0; k < kCount; ++k) weights_[(i + 1) * kCount + k] += steps[k] * z[i];
    }
  }

  void visit(const Archive& archive, std::size_t inputs) {
    archive.array("weights", weights_, (inputs + 1) * kCount);
  }
  [[nodiscard]] std::size_t nbytes() const noexcept { return bytes_of(weights_); }

 private:
  [[nodiscard]] std::size_t inputs() const noexcept { return weights_.size() / kCount - 1; }

  std::vector<double> weights_;  ///< The levels, then each input's slopes.
};

}  // namespace chainreg::regressor
