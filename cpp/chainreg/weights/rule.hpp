#pragma once
#include <cstdint>

namespace chainreg::weights {

/// How the exponentially weighted average turns weights into a forecast: by their mean, or by
/// Vovk's substitution, which allows four times the rate.
enum class Rule : std::uint8_t { mean, substitution };

/// The rate times B^2 at which each rule keeps its guarantee, for square loss on [-B, B].
inline constexpr double kMeanRate = 0.125;
inline constexpr double kSubstitutionRate = 0.5;

}  // namespace chainreg::weights
