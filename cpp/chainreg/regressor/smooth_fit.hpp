#pragma once
#include <cstdint>
#include <vector>

#include "chainreg/regressor/basis.hpp"
#include "chainreg/regressor/label_scale.hpp"
#include "chainreg/regressor/scaler.hpp"

namespace chainreg::regressor {

/// What a fit's gradients and residuals on a sample of rows tell the next fit.
struct Survey {
  /// G over the kernel inputs: 0.4 of the mean outer product of the gradients and 0.6 of the
  /// covariance of the kernels' gradients, each scaled to trace 1.
  std::vector<double> outer_product;
  std::vector<double> slopes;  ///< Each input's share of the squared gradients, by id.
  std::vector<double> misfit;
};

/// One phase's regression: its units, its features and their weights.
class SmoothFit {
 public:
  SmoothFit() = default;
  /// Designs features from the rows [first, last) in the metric that `previous` suggests, if it is
  /// fitted, then fits them. The penalties are tuned for the solves that follow.
  SmoothFit(const RowWindow& window, std::int64_t first, std::int64_t last,
            const LabelScale& labels, const SmoothFit& previous, std::size_t centers,
            Random& random);

  /// Adds the rows from `end()` to `last`, which the window must still hold, and solves again.
  void extend(const RowWindow& window, std::int64_t last);

  [[nodiscard]] bool is_fitted() const noexcept { return !weights_.empty(); }
  /// The number of the first row that the weights do not yet reflect.
  [[nodiscard]] std::int64_t end() const noexcept { return end_; }
  /// The standard deviation of the labels about the fit, as estimated when it was designed.
  [[nodiscard]] double noise() const noexcept { return noise_; }
  [[nodiscard]] LabelScale& labels() noexcept { return labels_; }
  [[nodiscard]] const LabelScale& labels() const noexcept { return labels_; }
  [[nodiscard]] const Scaler& scaler() const noexcept { return scaler_; }
  [[nodiscard]] const Basis& basis() const noexcept { return basis_; }
  [[nodiscard]] const std::vector<double>& weights() const noexcept { return weights_; }

  /// The fitted target at the inputs `z`.
  double evaluate(const float* z, Features& features) const {
    basis_.evaluate(z, features);
    return basis_.value(features, weights_.data());
  }
  /// The weighted squared error on the rows at `places`, in the units of `judge`, of forecasts that
  /// go the share `trust` of the way from its mean to this fit's.
  [[nodiscard]] double loss(const RowWindow& window, Places places, const LabelScale& judge,
                            double trust = 1) const;
  [[nodiscard]] Survey survey(const RowWindow& window, Places places) const;

  void visit(const Archive& archive, const RowWindow& window);
  [[nodiscard]] std::size_t nbytes() const noexcept;

 private:
  /// G of `previous`, moved to this fit's inputs.
  [[nodiscard]] std::vector<double> inherit_metric(const SmoothFit& previous,
                                                   const Survey& survey) const;

  void inherit_strengths(const SmoothFit& previous, std::span<Group> groups) const;

  std::int64_t end_ = 0;
  double noise_ = 0;
  LabelScale labels_;
  Scaler scaler_;
  Basis basis_;
  std::vector<double> strengths_;
  Basis::Demand demand_{kMaxRanked, kMaxRanked, kMaxRanked};
  std::vector<double> equations_;  ///< A packed Ridge.
  std::vector<double> weights_;
};

}  // namespace chainreg::regressor
