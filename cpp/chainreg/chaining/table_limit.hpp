#pragma once
#include <array>
#include <charconv>
#include <stdexcept>
#include <string>
#include <string_view>

namespace chainreg {

/// A size or count to three digits, for messages.
inline std::string rounded_text(double value) {
  std::array<char, 32> digits{};
  const int precision = value >= 1000 && value < 1e7 ? 7 : 3;
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value,
                                       std::chars_format::general, precision)
                             .ptr};
}

inline std::string bytes_text(double bytes) {
  if (bytes >= 1e9) return rounded_text(bytes / 1e9) + " GB";
  return bytes >= 1e6 ? rounded_text(bytes / 1e6) + " MB" : rounded_text(bytes / 1e3) + " kB";
}

/// The upper limit keeps a tree's node numbers within 32 bits.
inline void validate_max_bytes(double max_bytes) {
  if (!(max_bytes >= 1 && max_bytes <= 0x1p38)) {
    throw std::invalid_argument("max_bytes must lie between 1 and 2**38");
  }
}

[[noreturn]] inline void refuse_tables(const std::string& tables, double bytes, double max_bytes,
                                       std::string_view advice) {
  throw std::invalid_argument(tables + " would take up to " + bytes_text(bytes) +
                              ", and max_bytes allows " + bytes_text(max_bytes) + ": " +
                              std::string(advice) + ", or raise max_bytes");
}

}  // namespace chainreg
