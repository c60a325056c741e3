#pragma once
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "chainreg/protocol/archive.hpp"
#include "chainreg/support/buffer.hpp"
#include "chainreg/weights/eg_schedule.hpp"

namespace chainreg::weights {

/// Exponentiated gradient on a product of simplices (Gaillard and Gerchinovitz, 2015).
///
/// Block k plays softmax(-rate_k S_k), where S_k sums its part of the gradients. For a jointly
/// convex loss, regret is at most the sum of the blocks' bounds. A round is linear in the weights.
class MultiVariableEG {
 public:
  /// Two doubles are held for each.
  static constexpr std::size_t kMaxWeights = std::size_t{1} << 27U;

  struct Options {
    std::vector<std::size_t> sizes;
    std::vector<double> gradient_bounds;  ///< One a block. A block with 0 stays uniform.
    std::uint64_t horizon = 0;            ///< 0 for adaptive rates.
    double rate_factor = 1;
  };

  explicit MultiVariableEG(const Options& options);

  /// The current point: all the blocks, end to end.
  [[nodiscard]] std::span<const double> weights() const noexcept { return weights_; }

  /// Throws unless `gradient` fits `weights()` and, up to rounding, the bounds.
  void check(std::span<const double> gradient) const;

  /// Takes in factor * gradient, the gradient at `weights()`, unchecked. A block whose part is all
  /// 0 does not count the round.
  void update(std::span<const double> gradient, double factor = 1);

  /// Against the best fixed point, for the rounds so far.
  [[nodiscard]] double regret_bound() const noexcept;

  void visit(const Archive& archive);
  /// The heap memory held.
  [[nodiscard]] std::size_t nbytes() const noexcept;

 private:
  struct Simplex {
    std::size_t start;
    std::size_t size;
    double log_size;
    double gradient_bound;
  };

  void reweigh(std::size_t block);

  EgSchedule schedule_;
  std::vector<Simplex> blocks_;
  std::vector<std::uint64_t> rounds_;
  Buffer<double> sums_;  ///< In units of the block's gradient bound.
  Buffer<double> weights_;
};

}  // namespace chainreg::weights

namespace chainreg {
using weights::MultiVariableEG;
}  // namespace chainreg
