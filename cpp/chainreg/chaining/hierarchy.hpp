#pragma once
#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "chainreg/chaining/label_scale.hpp"
#include "chainreg/protocol/learner.hpp"

namespace chainreg {

/// Nets F_0, ..., F_K of the user's functions. Each member below the roots has a parent in the net
/// above, and its increment, member - parent, is bounded.
struct Hierarchy {
  /// Writes, row after row, the values of all members, net after net. It may throw.
  std::function<void(Block rows, double* values)> evaluate;
  std::vector<std::size_t> sizes;
  std::vector<std::uint32_t> parents;  ///< For each member below the roots: an index in its net.
  std::vector<double> increments;      ///< For each net below the roots.

  [[nodiscard]] std::size_t roots() const noexcept { return sizes.front(); }
  [[nodiscard]] std::size_t members() const noexcept { return roots() + parents.size(); }

  /// Throws std::invalid_argument unless the parts fit each other.
  void validate() const;

  /// For each row, the roots' values and then all increments, with the labels' range mapped onto
  /// [-1, 1]. Throws if a value is not finite or an increment exceeds its bound.
  void links(Block rows, const LabelScale& scale, double* values) const;
};

}  // namespace chainreg
