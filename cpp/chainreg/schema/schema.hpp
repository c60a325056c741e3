#pragma once
#include <cstddef>
#include <map>
#include <vector>

#include "chainreg/protocol/archive.hpp"
#include "chainreg/protocol/traits.hpp"
#include "chainreg/schema/binding.hpp"
#include "chainreg/schema/categories.hpp"
#include "chainreg/schema/layout.hpp"

namespace chainreg {

/// Turns raw cells into a learner's numbers, from what earlier rows showed.
struct Schema {
  Layout layout;
  std::map<std::size_t, Categories> categories;  ///< By column.

  /// Fixes the features and their order. Only before any row.
  void declare(const std::vector<Name>& features, const Traits& traits);

  /// Writes a row's `grown.width()` numbers, or throws an `InputError` about a cell. `grown` is
  /// `layout` or an extension of it, and `binding` is bound to it.
  void encode(const Table& table, std::size_t row, const Binding& binding, const Layout& grown,
              const Traits& traits, double* slots) const;

  /// Updates the categories of a row that has just been learned.
  void observe(const Table& table, std::size_t row, const Binding& binding, double y, double w,
               double forecast);

  void visit(Archive& archive);
  [[nodiscard]] std::size_t nbytes() const noexcept;
};

}  // namespace chainreg
