#include "chainreg/chaining/hierarchy.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>

#include "chainreg/chaining/net_kernels.hpp"
#include "chainreg/support/finite.hpp"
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

void reject_not_finite(Row x, const double* values, const std::vector<std::size_t>& sizes) {
  for (std::size_t k = 0; k < sizes.size(); ++k) {
    for (std::size_t i = 0; i < sizes[k]; ++i, ++values) {
      if (!std::isfinite(*values))
        reject(k, i, x, "gave " + to_text(*values) + ", not a finite number");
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
  const auto& kernels = simd::kernels<NetKernels>();
  const double inverse = 1 / scale.half_width();
  // Values near the range are rounded to its size and offset, and so are their differences.
  const double rounding = 1e-13 * (1 + std::abs(scale.center()) * inverse);
  for (std::size_t row = 0; row < rows.rows; ++row) {
    double* const first = values + row * members();
    if (!all_finite({first, members()})) reject_not_finite(rows[row], first, sizes);
    // From the finest net up, so that the parents still hold their values.
    double* net = first + members();
    for (std::size_t k = sizes.size() - 1; k > 0; --k) {
      net -= sizes[k];
      const std::uint32_t* own_parents = parents.data() + (net - first - roots());
      const double largest =
          kernels.subtract_parents(net, net - sizes[k - 1], own_parents, sizes[k], inverse);
      if (largest <= increments[k - 1] * inverse * (1 + 1e-9) + rounding) continue;
      const double* worst =
          std::find_if(net, net + sizes[k], [&](double g) { return std::abs(g) == largest; });
      reject(k, static_cast<std::size_t>(worst - net), rows[row],
             "is " + to_text(largest * scale.half_width()) +
                 " from its parent, past that level's bound on increments, " +
                 to_text(increments[k - 1]));
    }
    kernels.to_unit(first, roots(), scale.center(), inverse);
  }
}

}  // namespace chainreg
