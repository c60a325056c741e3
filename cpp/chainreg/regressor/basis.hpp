#pragma once
#include <array>
#include <vector>

#include "chainreg/regressor/axes.hpp"
#include "chainreg/regressor/level.hpp"
#include "chainreg/regressor/spectrum.hpp"

namespace chainreg::regressor {

/// A run of features with one penalty, strength x w' P w.
struct Group {
  std::size_t first;
  std::size_t size;
  std::vector<double> penalty;  ///< P; a single entry stands for that multiple of the identity.
  double strength;
  double freedom = 0;  ///< Its effective number of parameters, once tuned.
};

/// One row in a Basis.
struct Features {
  std::array<Hat, Axes::kMaxAxes> hats;
  Buffer<float> dense;
  /// The row in each level's coordinates, and its squared distances to their centers, end to end.
  alignas(64) std::array<std::array<float, Level::kMaxDim>, 3> points;
  Buffer<float> squared;
  std::size_t finest_start;

  [[nodiscard]] const float* finest_point() const noexcept { return points.back().data(); }
  [[nodiscard]] const float* finest_squared() const noexcept { return &squared[finest_start]; }
};

/// The features of one phase: first the hats on the axes, then the dense ones, which are each
/// level's kernels, the inputs, their contrasts and a constant. A contrast is a direction in which
/// the inputs hardly vary, scaled up: the signal may lie in the difference of near-equal columns.
class Basis {
 public:
  static constexpr std::size_t kLevels = 3;
  static constexpr double kMaxContrast = 8;
  /// The groups that follow the axes'.
  static constexpr std::size_t kDenseGroups = kLevels + 3;
  /// The effective parameters that the last fit spent on each level, which needs only a few
  /// kernels for each: a simple function gets a small, fast basis.
  using Demand = std::array<double, kLevels>;

  Basis() = default;
  Basis(const Sample& sample, const Spectrum& metric, std::size_t inputs, const Demand& demand,
        std::size_t rows, std::size_t centers, Random& random);

  [[nodiscard]] const Axes& axes() const noexcept { return axes_; }
  [[nodiscard]] const Level& finest() const noexcept { return levels_.back(); }
  [[nodiscard]] std::size_t hat_count() const noexcept { return axes_.first(axes_.size()); }
  [[nodiscard]] std::size_t dense_count() const noexcept { return dense_count_; }
  [[nodiscard]] std::size_t size() const noexcept { return hat_count() + dense_count(); }
  [[nodiscard]] std::size_t contrast_count() const noexcept;
  /// A contrast's coefficients on the kernel inputs, and its number among the dense features.
  [[nodiscard]] std::span<const double> contrast(std::size_t j) const noexcept;
  [[nodiscard]] std::size_t contrast_feature(std::size_t j) const noexcept {
    return dense_count() - 1 - contrast_count() + j;
  }
  /// Their strengths are left at the values that a first phase starts from.
  [[nodiscard]] std::vector<Group> groups() const;

  /// Entry (i, j) of the finest level's metric on the inputs.
  [[nodiscard]] double metric(std::size_t i, std::size_t j) const noexcept;

  void evaluate(const float* z, Features& features) const;
  [[nodiscard]] double value(const Features& features, const double* weights) const noexcept;
  /// The value at `z`. Writes the gradient of the kernels' part to `curved`, one entry a kernel
  /// input, and that of the whole to `whole`, one an input. The contrasts are left out, as the
  /// least weight on one is a steep slope. Axis pieces count as at least `min_length` long.
  double differentiate(const float* z, const double* weights, double min_length, Features& features,
                       double* curved, double* whole) const;

  void visit(const Archive& archive, std::size_t inputs);
  [[nodiscard]] std::size_t nbytes() const noexcept;

 private:
  [[nodiscard]] static Columns square_map(const Buffer<float>& entries, std::size_t dim) noexcept {
    return {entries.data(), dim, padded(dim)};
  }
  void count_features() noexcept;
  void find_contrasts(const Sample& sample);

  std::size_t inputs_ = 0;
  std::size_t dense_count_ = 0;
  Axes axes_;
  Buffer<float> rotation_;  ///< From the kernel inputs to the metric's eigenvectors.
  std::array<Level, kLevels> levels_;
  std::vector<double> contrasts_;  ///< Directions over the kernel inputs, one after another.
};

}  // namespace chainreg::regressor
