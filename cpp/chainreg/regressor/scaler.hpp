#pragma once
#include <cstdint>
#include <span>
#include <vector>

#include "chainreg/protocol/archive.hpp"
#include "chainreg/regressor/kernels.hpp"
#include "chainreg/regressor/label_scale.hpp"
#include "chainreg/support/buffer.hpp"

namespace chainreg::regressor {

/// One standardized column: z = (squash((x - center) gain) - shift) stretch, and 0 where x is
/// missing. An indicator reads x as 1 where the slot is missing and 0 elsewhere.
struct Input {
  std::uint32_t id;  ///< Twice the slot, plus 1 for an indicator: the same in every phase.
  double center;
  double gain;
  float shift;
  float stretch;

  [[nodiscard]] std::size_t slot() const noexcept { return id / 2; }
  [[nodiscard]] bool is_indicator() const noexcept { return id % 2 == 1; }
};

/// Turns raw rows into inputs: the columns that vary, standardized, with outliers squashed.
/// Inputs are ordered by promise, so that later stages can take as many as they can afford.
class Scaler {
 public:
  static constexpr std::size_t kMaxInputs = 1024;

  Scaler() = default;
  /// An input's promise is its share of the binned effects on the targets plus `slopes[id]`, its
  /// share of the last fit's squared gradients. O(rows) for each slot that is not constant.
  Scaler(const RowWindow& window, Places places, const Targets& targets,
         std::span<const double> slopes);

  [[nodiscard]] std::span<const Input> inputs() const noexcept { return inputs_; }
  [[nodiscard]] std::size_t size() const noexcept { return inputs_.size(); }
  /// The floats in a row of inputs, padding included.
  [[nodiscard]] std::size_t stride() const noexcept { return padded(size()); }

  void apply(std::span<const double> x, float* z) const noexcept;
  /// The inputs of the rows at `places`, row after row.
  [[nodiscard]] Buffer<float> apply(const RowWindow& window, Places places) const;
  /// dz/dx of input `i` at the raw row `x`; 0 for an indicator.
  [[nodiscard]] double slope(std::size_t i, std::span<const double> x) const noexcept;

  void visit(const Archive& archive, std::size_t slots);
  [[nodiscard]] std::size_t nbytes() const noexcept { return bytes_of(inputs_); }

 private:
  std::vector<Input> inputs_;
};

}  // namespace chainreg::regressor
