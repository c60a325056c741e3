#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace chainreg {

enum class RadiusRule : std::uint8_t {
  /// t^(-1 / (1 + rho_t)), where rho_t is the effective rank. It jumps up when rho_t does.
  kPaper,
  /// max over m of (sqrt(lambda_1 ... lambda_m) / t)^(1 / (m + power)). It only falls.
  kBalanced,
};

/// The radius of round t for a metric of a given spectrum. Under both rules its logarithm is
/// piecewise linear in ln t, with one piece for each number of axes that count. O(log d) a call.
class RadiusSchedule {
 public:
  /// `spectrum` descends from 1 and is positive.
  RadiusSchedule(std::span<const double> spectrum, RadiusRule rule, double power);

  /// t is at least 1.
  [[nodiscard]] double radius(double t) const noexcept;
  /// The first r with r = d or lambda_(r+1) < t^(-2 / (1 + r)).
  [[nodiscard]] std::size_t effective_rank(double t) const noexcept;

  [[nodiscard]] std::size_t nbytes() const noexcept;

 private:
  /// Up to ln t = end, the radius is exp((log_volume - ln t) / exponent).
  struct Piece {
    double end;
    double log_volume;
    double exponent;
  };

  std::vector<Piece> pieces_;
  std::vector<double> rank_ends_;  // the ln t at which the effective rank passes 1, 2, ...
};

}  // namespace chainreg
