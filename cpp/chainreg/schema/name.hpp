#pragma once
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

#include "chainreg/schema/table.hpp"

namespace chainreg {

/// A column's name, or its position in a positional model. Integers sort before text.
using Name = std::variant<std::int64_t, std::string>;

inline std::string_view text_of(NameView name) noexcept {
  return {name.text, static_cast<std::size_t>(name.number)};
}

inline Name to_name(NameView name) {
  return name.text == nullptr ? Name(name.number) : Name(std::string(text_of(name)));
}

inline NameView view_of(const Name& name) noexcept {
  if (const auto* text = std::get_if<std::string>(&name)) {
    return {text->data(), static_cast<std::int64_t>(text->size())};
  }
  return {nullptr, *std::get_if<std::int64_t>(&name)};
}

inline bool operator==(NameView a, NameView b) noexcept {
  if (a.number != b.number || (a.text == nullptr) != (b.text == nullptr)) return false;
  return a.text == nullptr || text_of(a) == text_of(b);
}

inline bool operator<(NameView a, NameView b) noexcept {
  if (a.text != nullptr && b.text != nullptr) return text_of(a) < text_of(b);
  return a.text == nullptr && (b.text != nullptr || a.number < b.number);
}

inline std::string describe(NameView name) {
  if (name.text == nullptr) return std::to_string(name.number);
  return '\'' + std::string(text_of(name)) + '\'';
}

}  // namespace chainreg
