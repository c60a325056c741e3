#pragma once
#include <span>
#include <vector>

#include "chainreg/protocol/archive.hpp"
#include "chainreg/regressor/kernels.hpp"
#include "chainreg/regressor/numbers.hpp"
#include "chainreg/regressor/spectrum.hpp"
#include "chainreg/support/buffer.hpp"

namespace chainreg::regressor {

/// Rows of inputs in random order, from which a phase's features are designed.
struct Sample {
  Buffer<float> z;
  std::size_t stride;
  std::vector<double> misfit;  ///< The size of the last fit's residual on each row.

  [[nodiscard]] std::size_t size() const noexcept { return misfit.size(); }
  [[nodiscard]] const float* row(std::size_t i) const noexcept { return z.data() + i * stride; }
};

/// One packing in its own metric, with a Matern-3/2 kernel at each center.
class Level {
 public:
  /// Kernels see this many of the most promising inputs.
  static constexpr std::size_t kMaxDim = 128;

  struct Design {
    double share;    ///< Of the centers.
    double power;    ///< Of the gradient outer product in the metric.
    double width;    ///< The bandwidth, in units of the spread of the rows...
    bool by_radius;  ///< ...or of the packing's radius.
  };

  Level() = default;
  /// Draws up to `count` centers from the sample, each with probability (distance to those already
  /// drawn) x (misfit), in O(count^2 dim).
  Level(const Design& design, std::size_t count, const Spectrum& metric, const Sample& sample,
        Random& random);

  [[nodiscard]] std::size_t size() const noexcept { return count_; }
  [[nodiscard]] std::size_t dim() const noexcept { return dim_; }

  /// Maps inputs to the `point` where the metric is Euclidean and the bandwidth 1, and gives its
  /// squared distances to the centers. Both are padded, the distances with infinity.
  void locate(const float* z, float* point, float* squared) const noexcept;
  /// Adds the gradient in z of the sum of weights[j] kernel(z, center j); `weights` is padded.
  void add_gradient(const float* point, const float* squared, const float* weights,
                    double* gradient) const noexcept;
  /// The kernel matrix of the centers: the penalty under which the fit has the least RKHS norm.
  [[nodiscard]] std::vector<double> penalty() const;
  /// Entry (i, j) of the metric on the inputs.
  [[nodiscard]] double metric(std::size_t i, std::size_t j) const noexcept;

  void visit(const Archive& archive, std::size_t dim);
  [[nodiscard]] std::size_t nbytes() const noexcept { return bytes_of(map_, centers_); }

 private:
  [[nodiscard]] Columns map() const noexcept { return {map_.data(), dim_, padded(dim_)}; }
  [[nodiscard]] Columns centers() const noexcept { return {centers_.data(), dim_, padded(count_)}; }

  std::size_t dim_ = 0;
  std::size_t count_ = 0;
  Buffer<float> map_;
  Buffer<float> centers_;
};

}  // namespace chainreg::regressor
