#pragma once
#include <span>
#include <vector>

#include "chainreg/protocol/archive.hpp"
#include "chainreg/regressor/kernels.hpp"
#include "chainreg/regressor/numbers.hpp"

namespace chainreg::regressor {

/// Rows in random order, from which a phase's features are designed.
struct Sample {
  Buffer<float> z;
  std::size_t stride;
  std::vector<double> misfit;  ///< The size of the last fit's residual on each row.

  [[nodiscard]] std::size_t size() const noexcept { return misfit.size(); }
  [[nodiscard]] const float* row(std::size_t i) const noexcept { return z.data() + i * stride; }
};

/// One packing in its own metric, with a Matern-3/2 kernel at each center. The levels' metrics are
/// powers of one matrix, so each takes rows already rotated to its eigenvectors and stretches them.
class Level {
 public:
  /// Kernels see this many of the most promising inputs.
  static constexpr std::size_t kMaxDim = 128;

  struct Design {
    double share;    ///< Of the centers.
    double power;    ///< Of the eigenvalues in the metric.
    double width;    ///< The bandwidth, in units of the spread of the rows...
    bool by_radius;  ///< ...or of the packing's radius.
  };

  Level() = default;
  /// Draws up to `count` centers from the sample, each with probability (distance to those already
  /// drawn) x (misfit), in O(count^2 dim). The first `used` get kernels.
  Level(const Design& design, std::size_t count, std::size_t used,
        std::span<const double> eigenvalues, const Sample& rotated, Random& random);

  [[nodiscard]] std::size_t size() const noexcept { return used_; }
  /// Every center has a cell, but only the first `size()` have kernels.
  [[nodiscard]] std::size_t cells() const noexcept { return count_; }
  [[nodiscard]] std::size_t dim() const noexcept { return dim_; }
  /// The factor on each rotated coordinate, after which the metric is Euclidean and the
  /// bandwidth 1.
  [[nodiscard]] const float* stretches() const noexcept { return stretches_.data(); }

  /// Gives the stretched `point` and its squared distances to the centers, both padded.
  void locate(const float* rotated, float* point, float* squared) const noexcept {
    kernels().locate(centers(), rotated, stretches_.data(), point, squared);
  }
  /// Adds the gradient, in rotated coordinates, of the sum of weights[j] kernel(point, center j).
  void add_gradient(const float* point, const float* squared, const double* weights,
                    float* gradient) const noexcept;
  /// The kernel matrix of the centers: the penalty under which the fit has the least RKHS norm.
  [[nodiscard]] std::vector<double> penalty() const;

  void visit(const Archive& archive, std::size_t dim);
  [[nodiscard]] std::size_t nbytes() const noexcept { return bytes_of(stretches_, centers_); }

 private:
  [[nodiscard]] Columns centers() const noexcept { return {centers_.data(), dim_, padded(count_)}; }

  std::size_t dim_ = 0;
  std::size_t count_ = 0;
  std::size_t used_ = 0;
  Buffer<float> stretches_;
  Buffer<float> centers_;  ///< Padded with points too far away to be anything's nearest.
};

}  // namespace chainreg::regressor
