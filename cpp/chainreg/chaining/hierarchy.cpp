#include "chainreg/chaining/hierarchy.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>

#include "chainreg/support/text.hpp"

namespace chainreg {
namespace {

[[noreturn]] void reject(std::size_t level, std::size_t index, Row x, const std::string& cause) {
  constexpr std::size_t kShown = 8;
  std::string row;
  for (const double value : x.first(std::min(kShown, x.size()))) {
    row += (row.empty() ? "" : ", ") + to_text(value);
  }
  throw std::invalid_argument("at x = [" + row + (x.size() > kShown ? ", ..." : "") +
                              "], function " + std::to_string(index) + " of net " +
                              std::to_string(level) + " " + cause);
}

void require_finite(Row x, const double* values, std::size_t size, std::size_t level) {
  for (std::size_t i = 0; i < size; ++i) {
    if (!std::isfinite(values[i])) {
      reject(level, i, x, "gave " + to_text(values[i]) + ", not a finite number");
    }
  }
}

}  // namespace

void Hierarchy::validate() const {
  if (sizes.empty() || std::ranges::count(sizes, 0U) > 0 || increments.size() != sizes.size() - 1) {
    throw std::invalid_argument(
        "a hierarchy needs nets that are not empty, and an increment a level");
  }
  auto parent = parents.begin();
  for (std::size_t k = 1; k < sizes.size(); ++k) {
    for (std::size_t i = 0; i < sizes[k]; ++i, ++parent) {
      if (parent == parents.end() || *parent >= sizes[k - 1]) {
        throw std::invalid_argument("a member of net " + std::to_string(k) + " has no parent");
      }
    }
  }
  if (parent != parents.end()) throw std::invalid_argument("there are more parents than members");
}

void Hierarchy::links(Block rows, const LabelScale& scale, double* values) const {
  evaluate(rows, values);
  const double inverse = 1 / scale.half_width();
  for (std::size_t row = 0; row < rows.rows; ++row) {
    double* const first = values + row * members();
    double* net = first;
    for (std::size_t k = 0; k < sizes.size(); net += sizes[k++]) {
      require_finite(rows[row], net, sizes[k], k);
    }
    // From the finest net up, so that the parents still hold their values.
    for (std::size_t k = sizes.size() - 1; k > 0; --k) {
      net -= sizes[k];
      const double* above = net - sizes[k - 1];
      const std::uint32_t* parent = parents.data() + (net - first) - roots();
      const double bound = increments[k - 1];
      for (std::size_t i = 0; i < sizes[k]; ++i) {
        const double increment = net[i] - above[parent[i]];
        const double rounding = 1e-9 * bound + 1e-14 * (std::abs(net[i]) + scale.half_width());
        if (std::abs(increment) > bound + rounding) {
          reject(k, i, rows[row],
                 "is " + to_text(std::abs(increment)) + " from its parent, past that level's " +
                     "bound on increments, " + to_text(bound));
        }
        net[i] = increment * inverse;
      }
    }
    for (std::size_t j = 0; j < roots(); ++j) first[j] = scale.to_unit(first[j]);
  }
}

}  // namespace chainreg
