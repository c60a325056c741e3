#pragma once
#include <cmath>
#include <cstdint>
#include <stdexcept>

namespace chainreg::weights {

/// The rate of exponentiated gradient, for gradient entries in [-1, 1], and its regret bound.
struct EgSchedule {
  std::uint64_t horizon = 0;  ///< 0 for the adaptive rate.
  double rate_factor = 1;

  void validate() const {
    if (!(rate_factor >= 1e-100 && rate_factor <= 1e100)) {
      throw std::invalid_argument("rate_factor must be positive, from 1e-100 to 1e100");
    }
  }

  /// After `rounds` rounds: a sqrt(ln N / (rounds + 1)), or a sqrt(2 ln N / horizon).
  [[nodiscard]] double rate(double log_experts, std::uint64_t rounds) const noexcept {
    const double span =
        horizon == 0 ? static_cast<double>(rounds + 1) : static_cast<double>(horizon) / 2;
    return rate_factor * std::sqrt(log_experts / span);
  }

  /// ln N over the last rate used, plus half the sum of the rates.
  [[nodiscard]] double bound(double log_experts, std::uint64_t rounds) const noexcept {
    const auto done = static_cast<double>(rounds);
    const auto planned = static_cast<double>(horizon);
    if (horizon == 0) return (rate_factor + 1 / rate_factor) * std::sqrt(done * log_experts);
    return (1 / rate_factor + rate_factor * done / planned) * std::sqrt(planned * log_experts / 2);
  }
};

}  // namespace chainreg::weights
