#pragma once
#include <cmath>
#include <numbers>

#include "chainreg/schema/layout.hpp"

namespace chainreg {

/// Writes the `kCalendarSlots` terms of a local time, in seconds since 1970: the hour of the day,
/// its sine and cosine, which join 23:59 to 00:00, and the day of the week from Monday = 0.
inline void write_calendar(double local_seconds, double* slots) noexcept {
  constexpr double kSecondsADay = 86400;
  const double days = std::floor(local_seconds / kSecondsADay);
  const double share = (local_seconds - days * kSecondsADay) / kSecondsADay;
  slots[0] = 24 * share;
  slots[1] = std::sin(2 * std::numbers::pi * share);
  slots[2] = std::cos(2 * std::numbers::pi * share);
  slots[3] = days + 3 - 7 * std::floor((days + 3) / 7);  // 1 January 1970 was a Thursday
}

}  // namespace chainreg
