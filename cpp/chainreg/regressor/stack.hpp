#pragma once
#include <array>
#include <cstdint>
#include <vector>

#include "chainreg/protocol/archive.hpp"
#include "chainreg/regressor/numbers.hpp"

namespace chainreg::regressor {

/// Corrections to the smooth fit, in its units; entries past those in use are 0.
using Terms = std::array<double, 16>;

/// A discounted ridge regression of the smooth fit's residual on the corrections.
class Stack {
 public:
  /// Each row discounts those before it by the share `forgetting`, and by more while there are few.
  Stack(std::size_t terms, double forgetting);

  [[nodiscard]] double value(const Terms& terms) const noexcept;
  void update(const Terms& terms, double residual, double weight);
  /// Follows a change of units in which every term is multiplied by `factor`.
  void rescale(double factor) noexcept;

  void visit(const Archive& archive);
  [[nodiscard]] std::size_t nbytes() const noexcept { return bytes_of(gram_); }

 private:
  void solve();

  std::size_t size_ = 0;
  double forgetting_ = 0;
  std::size_t rows_ = 0;
  double variance_ = 0;
  Buffer<double> gram_;  ///< The lower triangle for (terms, residual), by rows.
  Terms weights_{};
};

}  // namespace chainreg::regressor
