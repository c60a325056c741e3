#pragma once
#include <array>
#include <vector>

#include "chainreg/regressor/axes.hpp"
#include "chainreg/regressor/level.hpp"

namespace chainreg::regressor {

/// A run of features with one penalty, strength x w' P w.
struct Group {
  std::size_t first;
  std::size_t size;
  std::vector<double> penalty;  ///< P; a single entry stands for that multiple of the identity.
  double strength;
};

/// One row in a Basis.
struct Features {
  std::array<Hat, Axes::kMaxAxes> hats;
  Buffer<float> dense;
  /// Of the level located last, which after `Basis::evaluate` is the finest.
  std::array<float, Level::kMaxDim> point;
  Buffer<float> squared;
};

/// The features of one phase: first the hats on the axes, then the dense ones, which are each
/// level's kernels, the inputs, their contrasts and a constant. A contrast is a direction in which
/// the inputs hardly vary, scaled up: the signal may lie in the difference of near-equal columns.
class Basis {
 public:
  static constexpr std::size_t kLevels = 3;
  /// The groups that follow the axes'.
  static constexpr std::size_t kDenseGroups = kLevels + 3;

  Basis() = default;
  Basis(const Sample& sample, const Spectrum& metric, std::size_t inputs, std::size_t rows,
        std::size_t centers, Random& random);

  [[nodiscard]] const Axes& axes() const noexcept { return axes_; }
  [[nodiscard]] const Level& finest() const noexcept { return levels_.back(); }
  [[nodiscard]] std::size_t hat_count() const noexcept { return axes_.first(axes_.size()); }
  [[nodiscard]] std::size_t dense_count() const noexcept;
  [[nodiscard]] std::size_t size() const noexcept { return hat_count() + dense_count(); }
  /// Their strengths are left at the values that a first phase starts from.
  [[nodiscard]] std::vector<Group> groups() const;

  void evaluate(const float* z, Features& features) const;
  [[nodiscard]] double value(const Features& features, const double* weights) const noexcept;
  /// The value at `z`. Writes the gradient of the kernels' part to `curved`, one entry a kernel
  /// input, and that of the whole to `whole`, one an input. `min_length` is as in Axes.
  double differentiate(const float* z, const double* weights, double min_length, Features& features,
                       double* curved, double* whole) const;

  void visit(const Archive& archive, std::size_t inputs);
  [[nodiscard]] std::size_t nbytes() const noexcept;

 private:
  [[nodiscard]] std::size_t contrast_count() const noexcept;
  void find_contrasts(const Sample& sample);
  template <class OnLevel>
  void evaluate(const float* z, Features& features, OnLevel on_level) const;

  std::size_t inputs_ = 0;
  Axes axes_;
  std::array<Level, kLevels> levels_;
  std::vector<double> contrasts_;  ///< Directions over the kernel inputs, one after another.
};

}  // namespace chainreg::regressor
