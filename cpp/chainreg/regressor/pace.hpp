#pragma once
#include <vector>

#include "chainreg/regressor/numbers.hpp"
#include "chainreg/regressor/saved_fields.hpp"

namespace chainreg::regressor {

/// How far each input moves from one row to the next, when it moves. On sorted rows or a time
/// series, the corrections learn to lean on the latest rows, which say nothing of a row far away.
class Pace {
 public:
  explicit Pace(std::size_t inputs = 0) : inputs_(inputs) {}

  /// Near 1 for a row that could come next, 1/2 at 30 usual steps in any input, and then near 0.
  [[nodiscard]] double nearness(const float* z) const noexcept {
    double farthest = 0;
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      farthest = std::max(farthest, square(z[i] - inputs_[i].latest) * inputs_[i].gain);
    }
    return 1 / (1 + square(farthest / 900));
  }

  void start_at(const float* z) noexcept {
    for (std::size_t i = 0; i < inputs_.size(); ++i) inputs_[i].latest = z[i];
  }

  void observe(const float* z) noexcept {
    constexpr double kKeep = 0.998;
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      Input& input = inputs_[i];
      if (z[i] == input.latest) continue;
      input.moves = kKeep * input.moves + 1;
      input.squares = kKeep * input.squares + square(z[i] - input.latest);
      input.gain = input.moves / (input.squares + 1e-18);
      input.latest = z[i];
    }
  }

  void visit(const Archive& archive, std::size_t inputs) {
    inputs_.resize(inputs);
    visit_field(archive, "latest", inputs_, &Input::latest);
    visit_field(archive, "moves", inputs_, &Input::moves);
    visit_field(archive, "squares", inputs_, &Input::squares);
    visit_field(archive, "gains", inputs_, &Input::gain);
  }
  [[nodiscard]] std::size_t nbytes() const noexcept { return bytes_of(inputs_); }

 private:
  struct Input {
    double latest;
    double moves;  ///< A discounted count, as `squares` is a discounted sum.
    double squares;
    double gain;  ///< One over the mean squared move; 0 before any.
  };

  std::vector<Input> inputs_;
};

}  // namespace chainreg::regressor
