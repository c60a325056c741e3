#pragma once
#include <array>
#include <charconv>
#include <string>

namespace chainreg {

/// The shortest text that reads back as `value`.
inline std::string to_text(double value) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr};
}

}  // namespace chainreg
