#pragma once
#include <cstddef>
#include <vector>

#include "chainreg/protocol/learner.hpp"

namespace chainreg {

/// A declared `y_range`, or one side of a `Box`.
struct Range {
  double low = 0;
  double high = 1;

  [[nodiscard]] bool contains(double value) const noexcept { return value >= low && value <= high; }
  /// Throws unless low < high, with a finite length. `setting` names it in the message.
  void validate(const char* setting) const;
  /// Throws if the label `y` is outside.
  void check_label(double y) const {
    if (!contains(y)) throw std::invalid_argument(outside(y, "y_range"));
  }
  [[nodiscard]] std::string outside(double value, const char* setting) const;
};

/// A declared `x_range`: one range for all features, or one each.
struct Box {
  std::vector<Range> sides{Range{}};

  /// The number of features that it fixes, or 0.
  [[nodiscard]] std::size_t width() const noexcept { return sides.size() > 1 ? sides.size() : 0; }
  const Range& operator[](std::size_t feature) const noexcept {
    return sides[sides.size() > 1 ? feature : 0];
  }
  void validate() const;
  void check(Row x) const {
    for (std::size_t j = 0; j < x.size(); ++j) {
      if (!(*this)[j].contains(x[j])) throw BadFeature(j, (*this)[j].outside(x[j], "x_range"));
    }
  }
};

}  // namespace chainreg
