#include "chainreg/chaining/tree_shape.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <stdexcept>
#include <string>

namespace chainreg {
namespace {

/// Rounds up, but not past a whole number that rounding errors have just exceeded.
double round_up(double value, double least) { return std::max(least, std::ceil(value - 1e-9)); }

double factorial(std::size_t n) {
  double product = 1;
  for (std::size_t factor = 2; factor <= n; ++factor) product *= static_cast<double>(factor);
  return product;
}

void require_positive(double value, const std::string& name) {
  if (!std::isfinite(value) || value <= 0) {
    throw std::invalid_argument(name + " must be positive and finite");
  }
}

void validate(const HolderClass& functions, const TreeTuning& tuning, std::size_t features) {
  if (!(functions.smoothness > 0.5 && functions.smoothness <= TreeShape::kMaxTerms)) {
    throw std::invalid_argument("smoothness must be above 1/2 and at most 8");
  }
  if (static_cast<double>(functions.terms()) != std::ceil(functions.smoothness)) {
    throw std::invalid_argument("derivative_bounds must hold ceil(smoothness) - 1 numbers");
  }
  require_positive(functions.constant, "the constant, scaled by the ranges,");
  for (const double bound : functions.derivative_bounds) {
    require_positive(bound, "each of derivative_bounds, scaled by the ranges,");
  }
  require_positive(tuning.cell_scale, "cell_scale");
  if (tuning.cells == 0U) throw std::invalid_argument("cells must be at least 1");
  if (tuning.depth > TreeShape::kMaxDepth) throw std::invalid_argument("depth must be at most 52");
  if (features == 0) throw std::invalid_argument("a row needs at least one feature");
  if (features > 1 && functions.smoothness != 1) {
    throw std::invalid_argument("a smoothness other than 1 takes one feature, got " +
                                std::to_string(features));
  }
}

}  // namespace

TreeShape::TreeShape(const HolderClass& functions, const TreeTuning& tuning, std::size_t features,
                     double horizon)
    : features_(features), horizon_(horizon) {
  validate(functions, tuning, features);
  require_positive(horizon, "horizon");
  const double beta = functions.smoothness;
  const double constant = functions.constant;
  const auto d = static_cast<double>(features);

  const double balanced = std::pow(constant * constant * horizon, 1 / (2 * beta + d));
  cells_ =
      tuning.cells ? static_cast<double>(*tuning.cells) : round_up(tuning.cell_scale * balanced, 1);
  const double halvings = features == 1 ? std::log2(horizon / cells_) / (2 * beta)
                                        : std::log2(horizon) / d - std::log2(cells_);
  depth_ =
      tuning.depth.value_or(std::min(kMaxDepth, static_cast<std::size_t>(round_up(halvings, 0))));

  const std::size_t q = functions.terms() - 1;
  const auto half_width = [&](std::size_t m) {
    return std::ldexp(0.5 / cells_, -static_cast<int>(m));
  };
  const auto amplitude = [&](std::size_t m, std::size_t k) {
    return constant * std::pow(half_width(m), beta) / (factorial(k) * factorial(q - k));
  };
  for (std::size_t k = 0; k <= q; ++k) {
    const double bound = k == 0 ? 1 : functions.derivative_bounds[k - 1];
    const double extent = bound * std::pow(half_width(0), static_cast<double>(k)) / factorial(k);
    grid_sizes_.push_back(round_up(extent / amplitude(0, k), 1));
    amplitudes_.push_back(extent / grid_sizes_.back());
    experts_ *= grid_sizes_.back();
  }
  for (std::size_t m = 1; m <= depth_; ++m) {
    for (std::size_t k = 0; k <= q; ++k) amplitudes_.push_back(amplitude(m, k));
  }
  residual_ = amplitude(depth_, 0);
}

bool TreeShape::resolvable() const noexcept {
  return std::ldexp(cells_, static_cast<int>(depth_)) <= std::ldexp(1.0, kMaxDepth);
}

double TreeShape::nodes(std::size_t depth) const noexcept {
  return std::pow(std::ldexp(cells_, static_cast<int>(depth)), static_cast<double>(features_));
}

double TreeShape::stride() const noexcept { return std::ceil(experts_ / kLanes) * kLanes; }

std::size_t TreeShape::features_per_word() const noexcept {
  if (!resolvable()) return 1;
  const std::uint64_t last = (static_cast<std::uint64_t>(cells_) << depth_) - 1;
  return 64 / static_cast<std::size_t>(std::bit_width(last | 1U));
}

std::size_t TreeShape::key_words() const noexcept {
  return (features_ - 1) / features_per_word() + 1;
}

double TreeShape::root_bytes() const noexcept {
  return sizeof(double) * stride() * static_cast<double>(terms());
}

double TreeShape::node_bytes(std::size_t depth) const noexcept {
  const auto rows = static_cast<double>(terms() + (depth == 0 ? 1 : 0));
  const double count_and_slots = 4;
  return sizeof(double) * (rows * stride() + static_cast<double>(key_words()) + count_and_slots);
}

double TreeShape::max_bytes() const noexcept {
  double bytes = root_bytes();
  for (std::size_t m = 0; m <= depth_; ++m) bytes += std::min(horizon_, nodes(m)) * node_bytes(m);
  return bytes;
}

}  // namespace chainreg
