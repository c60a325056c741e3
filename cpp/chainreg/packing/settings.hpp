#pragma once

#include <stdexcept>
#include <string>

#include "chainreg/support/text.hpp"

namespace chainreg {

/// The constants of the packing learners are of order 1; within these limits none overflows.
inline constexpr double kLeastConstant = 1e-12;
inline constexpr double kLargestConstant = 1e12;

inline void require_constant(const char* name, double value, double least = kLeastConstant) {
  if (value >= least && value <= kLargestConstant) return;
  throw std::invalid_argument(std::string(name) + " must be between " + to_text(least) + " and " +
                              to_text(kLargestConstant) + ", not " + to_text(value));
}

}  // namespace chainreg
