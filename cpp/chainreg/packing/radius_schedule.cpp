#include "chainreg/packing/radius_schedule.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "chainreg/support/buffer.hpp"

namespace chainreg {

RadiusSchedule::RadiusSchedule(std::span<const double> spectrum, RadiusRule rule, double power) {
  double log_volume = 0;
  for (std::size_t m = 1; m <= spectrum.size(); ++m) {
    const auto axes = static_cast<double>(m);
    const double log_next_axis =
        m < spectrum.size() ? std::log(spectrum[m]) / 2 : -std::numeric_limits<double>::infinity();
    // A piece ends when its radius has shrunk to the next half-axis, sqrt(lambda_(m+1)).
    rank_ends_.push_back(-(axes + 1) * log_next_axis);
    pieces_.push_back(rule == RadiusRule::kPaper
                          ? Piece{.end = rank_ends_.back(), .log_volume = 0, .exponent = axes + 1}
                          : Piece{.end = log_volume - (axes + power) * log_next_axis,
                                  .log_volume = log_volume,
                                  .exponent = axes + power});
    log_volume += log_next_axis;
  }
}

double RadiusSchedule::radius(double t) const noexcept {
  const double log_t = std::log(t);
  const Piece& piece = *std::ranges::upper_bound(pieces_, log_t, {}, &Piece::end);
  return std::exp((piece.log_volume - log_t) / piece.exponent);
}

std::size_t RadiusSchedule::effective_rank(double t) const noexcept {
  const auto end = std::ranges::upper_bound(rank_ends_, std::log(t));
  return static_cast<std::size_t>(end - rank_ends_.begin()) + 1;
}

std::size_t RadiusSchedule::nbytes() const noexcept { return bytes_of(pieces_, rank_ends_); }

}  // namespace chainreg
