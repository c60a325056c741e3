#pragma once
// Raw input, as every front end hands it to the core. Header-only: the Cython module includes it.
#include <array>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace chainreg {

/// A column's name: `number` bytes of UTF-8 at `text` or, where that is null, the integer `number`.
struct NameView {
  const char* text;
  std::int64_t number;
};

enum class Kind : std::uint8_t { number, time, category, unsettled };

/// A cell is a double and a tag. NaN is a missing value whatever the tag. The tag's low two bits
/// are the cell's `Kind`, and the rest is a time's offset from UTC or a category's hash.
using Tag = std::uint64_t;

constexpr Kind kind_of(Tag tag) noexcept { return static_cast<Kind>(tag & 3U); }

/// Goes with seconds since 1970 in UTC.
constexpr Tag time_tag(std::int64_t utc_offset_seconds) noexcept {
  return static_cast<Tag>(utc_offset_seconds) << 2U | static_cast<Tag>(Kind::time);
}
constexpr std::int64_t utc_offset(Tag tag) noexcept { return static_cast<std::int64_t>(tag) >> 2; }

/// FNV-1a, which saved models depend on.
constexpr Tag category_tag(const char* text, std::size_t size) noexcept {
  Tag hash = 0xcbf29ce484222325;
  for (const char c : std::string_view(text, size)) {
    hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  }
  return (hash ^ hash >> 32U) << 2U | static_cast<Tag>(Kind::category);
}

/// A number used as a category is its plain decimal text, so 7, 7.0 and "7" are one category, as
/// are 0 and -0.
inline Tag number_category_tag(double value) noexcept {
  std::array<char, 400> text;  // NOLINT(*-member-init): the longest double, written out
  const char* end =
      std::to_chars(text.data(), text.data() + text.size(), value + 0.0, std::chars_format::fixed)
          .ptr;
  return category_tag(text.data(), static_cast<std::size_t>(end - text.data()));
}

/// A view of rows of cells. Strides count cells, and hold for `values` and `tags` alike.
struct Table {
  const double* values = nullptr;
  const Tag* tags = nullptr;  ///< Null if all cells are numbers.
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::ptrdiff_t row_stride = 0;
  std::ptrdiff_t column_stride = 1;
  bool named = false;
  const NameView* names = nullptr;
  std::uint64_t names_id = 0;  ///< Unless 0, tables with one id have the same names in one order.

  /// Whether it is numbers alone, row after row with no gaps.
  [[nodiscard]] bool is_packed() const noexcept {
    return tags == nullptr && (column_stride == 1 || columns == 1) &&
           row_stride == static_cast<std::ptrdiff_t>(columns);
  }
  [[nodiscard]] std::ptrdiff_t at(std::size_t row, std::size_t column) const noexcept {
    return static_cast<std::ptrdiff_t>(row) * row_stride +
           static_cast<std::ptrdiff_t>(column) * column_stride;
  }
  [[nodiscard]] double value(std::size_t row, std::size_t column) const noexcept {
    return values[at(row, column)];
  }
  [[nodiscard]] Tag tag(std::size_t row, std::size_t column) const noexcept {
    return tags == nullptr ? 0 : tags[at(row, column)];
  }
  [[nodiscard]] NameView name(std::size_t column) const noexcept {
    return named ? names[column] : NameView{nullptr, static_cast<std::int64_t>(column)};
  }
};

}  // namespace chainreg
