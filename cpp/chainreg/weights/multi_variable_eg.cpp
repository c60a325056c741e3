#include "chainreg/weights/multi_variable_eg.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <string>

#include "chainreg/support/text.hpp"
#include "chainreg/weights/exponential_weights.hpp"

namespace chainreg::weights {

MultiVariableEG::MultiVariableEG(const Options& options)
    : schedule_{options.horizon, options.rate_factor} {
  schedule_.validate();
  if (options.sizes.size() != options.gradient_bounds.size()) {
    throw std::invalid_argument("gradient_bounds must have one value for each of the " +
                                std::to_string(options.sizes.size()) + " sizes");
  }
  std::size_t total = 0;
  blocks_.reserve(options.sizes.size());
  for (std::size_t k = 0; k < options.sizes.size(); ++k) {
    const std::size_t size = options.sizes[k];
    const double bound = options.gradient_bounds[k];
    if (size == 0 || size > kMaxWeights - total) {
      throw std::invalid_argument("sizes must be positive and sum to at most " +
                                  std::to_string(kMaxWeights));
    }
    if (!(bound >= 0) || std::isinf(bound)) {
      throw std::invalid_argument("gradient_bounds must be finite and at least 0, not " +
                                  to_text(bound));
    }
    blocks_.push_back({total, size, std::log(static_cast<double>(size)), bound});
    total += size;
  }
  rounds_.resize(blocks_.size());
  sums_.resize(total);
  weights_.resize(total);
  for (std::size_t k = 0; k < blocks_.size(); ++k) reweigh(k);
}

void MultiVariableEG::check(std::span<const double> gradient) const {
  if (gradient.size() != weights_.size()) {
    throw std::invalid_argument("the gradient has " + std::to_string(gradient.size()) +
                                " entries, but there are " + std::to_string(weights_.size()) +
                                " weights");
  }
  for (const Simplex& block : blocks_) {
    for (std::size_t i = block.start; i < block.start + block.size; ++i) {
      if (std::abs(gradient[i]) * (1 - 1e-9) <= block.gradient_bound) continue;
      throw std::invalid_argument("gradient entry " + std::to_string(i) + " is " +
                                  to_text(gradient[i]) + ", outside its gradient bound of " +
                                  to_text(block.gradient_bound));
    }
  }
}

void MultiVariableEG::update(std::span<const double> gradient, double factor) {
  const auto& kernels = simd::kernels<WeightsKernels>();
  for (std::size_t k = 0; k < blocks_.size(); ++k) {
    const Simplex& block = blocks_[k];
    if (block.size == 1 || block.gradient_bound < std::numeric_limits<double>::min()) continue;
    if (kernels.accumulate(&sums_[block.start], &gradient[block.start], block.size,
                           factor / block.gradient_bound)) {
      ++rounds_[k];
      reweigh(k);
    }
  }
}

void MultiVariableEG::reweigh(std::size_t block) {
  const Simplex& simplex = blocks_[block];
  softmax({&sums_[simplex.start], simplex.size}, -schedule_.rate(simplex.log_size, rounds_[block]),
          {&weights_[simplex.start], simplex.size});
}

double MultiVariableEG::regret_bound() const noexcept {
  double total = 0;
  for (std::size_t k = 0; k < blocks_.size(); ++k) {
    total += blocks_[k].gradient_bound * schedule_.bound(blocks_[k].log_size, rounds_[k]);
  }
  return total;
}

void MultiVariableEG::visit(const Archive& archive) {
  archive.array("sums", std::span(sums_));
  archive.array("rounds", std::span(rounds_));
  if (!archive.loading()) return;
  archive.require(std::ranges::all_of(rounds_, [](std::uint64_t n) { return n >> 53U == 0; }),
                  "rounds");
  for (std::size_t k = 0; k < blocks_.size(); ++k) reweigh(k);
}

std::size_t MultiVariableEG::nbytes() const noexcept {
  return bytes_of(blocks_, rounds_, sums_, weights_);
}

}  // namespace chainreg::weights
