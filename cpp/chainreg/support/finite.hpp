#pragma once
#include <bit>
#include <cstdint>
#include <span>

namespace chainreg {

/// Tests the exponent bits, with no branch in the loop so that it vectorizes.
inline bool all_finite(std::span<const double> x) noexcept {
  std::uint64_t carries = 0;
  for (const double value : x) {
    carries |= (std::bit_cast<std::uint64_t>(value) & 0x7ff0000000000000) + 0x0010000000000000;
  }
  return carries >> 63U == 0;
}

}  // namespace chainreg
