#pragma once
#include <algorithm>
#include <cstddef>
#include <vector>

#include "chainreg/protocol/traits.hpp"
#include "chainreg/schema/layout.hpp"
#include "chainreg/schema/table.hpp"

namespace chainreg {

/// Matches a table's columns to a layout's, and grows the layout as the table's rows require.
/// Its errors are `InputError`s.
class Binding {
 public:
  /// Checks the table's form against the layout, and finds each of its columns there.
  void bind(const Table& table, const Layout& layout, const Traits& traits);

  /// Whether the last `bind` was of these very names. It holds until the layout changes.
  [[nodiscard]] bool is_bound_to(const Table& table) const noexcept {
    return table.names_id != 0 && table.names_id == names_id_;
  }

  /// The layout's index of a column of the table, or `Layout::kAbsent`.
  std::size_t operator[](std::size_t column) const noexcept { return targets_[column]; }

  /// Whether the table has exactly the layout's columns, all of them settled.
  [[nodiscard]] bool is_complete(const Layout& layout) const noexcept {
    return !open_ && targets_.size() == layout.columns().size();
  }
  /// Whether, moreover, they are numbers and in the layout's order.
  [[nodiscard]] bool is_identity(const Layout& layout) const noexcept {
    return is_complete(layout) && layout.plain() && std::ranges::is_sorted(targets_);
  }

  /// Throws if the table lacks one of the layout's columns.
  void require_all(const Table& table, const Layout& layout) const;

  /// Whether the layout must grow to take this row.
  [[nodiscard]] bool needs_growth(const Table& table, std::size_t row,
                                  const Layout& layout) const noexcept {
    return open_ && brings_news(table, row, layout);
  }

  /// Adds and settles the columns that first have a value in this row. New ones go in order of
  /// name, so the order of keys never matters. After an error, `layout` is to be discarded.
  void grow(const Table& table, std::size_t row, Layout& layout, const Traits& traits);

 private:
  [[nodiscard]] bool brings_news(const Table& table, std::size_t row,
                                 const Layout& layout) const noexcept;

  std::vector<std::size_t> targets_;
  std::uint64_t names_id_ = 0;
  bool open_ = false;  ///< The mode is undecided, or some column is absent or unsettled.
};

}  // namespace chainreg
