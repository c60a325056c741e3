#pragma once
#include <cstdint>
#include <vector>

#include "chainreg/protocol/archive.hpp"
#include "chainreg/regressor/level.hpp"

namespace chainreg::regressor {

/// A piecewise-linear term in each of the most promising inputs, with knots at its quantiles.
/// Its features are hat functions, of which a row has two that are not zero on each axis.
class Axes {
 public:
  static constexpr std::size_t kMaxAxes = 10;

  /// In mean squared slopes, a shorter piece counts as this long, or it would swamp the rest.
  static constexpr double kShortestPiece = 0.1;

  Axes() = default;
  Axes(const Sample& sample, std::size_t inputs, std::size_t rows);

  [[nodiscard]] std::size_t size() const noexcept { return inputs_.size(); }
  [[nodiscard]] std::size_t input(std::size_t axis) const noexcept { return inputs_[axis]; }
  /// Features are numbered axis after axis. `first(size())` is their count.
  [[nodiscard]] std::size_t first(std::size_t axis) const noexcept { return starts_[axis]; }
  [[nodiscard]] std::size_t knots(std::size_t axis) const noexcept {
    return first(axis + 1) - first(axis);
  }

  /// One Hat an axis.
  void locate(const float* z, Hat* hats) const noexcept;
  [[nodiscard]] double value(const Hat* hats, const double* weights) const noexcept;
  /// Adds each term's slope, with pieces counted as at least `min_length` long.
  void add_gradient(const float* z, const Hat* hats, const double* weights, double min_length,
                    double* gradient) const noexcept;
  /// Penalizes the steps between knots, and a little the values at them.
  [[nodiscard]] std::vector<double> penalty(std::size_t axis, double scale) const;

  void visit(const Archive& archive, std::size_t inputs);
  [[nodiscard]] std::size_t nbytes() const noexcept { return bytes_of(inputs_, starts_, knots_); }

 private:
  std::vector<std::uint32_t> inputs_;
  std::vector<std::uint32_t> starts_{0};
  std::vector<float> knots_;  ///< kMaxKnots an axis, padded with the largest float.
};

}  // namespace chainreg::regressor
