#pragma once
#include <span>
#include <vector>

#include "chainreg/regressor/basis.hpp"
#include "chainreg/regressor/label_scale.hpp"

namespace chainreg::regressor {

/// The normal equations of a ridge regression on a Basis, as the lower triangle of the Gram matrix
/// of (features, target), to which the penalties are added. Sums are in float64: in float32 the
/// matrix stops being positive definite. An object lives for one solve; `packed` outlives it.
class Ridge {
 public:
  /// Starts from an earlier `packed()`, or from no rows if that is empty.
  explicit Ridge(std::size_t features, std::span<const double> packed = {});
  Ridge(const Ridge&) = delete;
  Ridge& operator=(const Ridge&) = delete;
  ~Ridge();

  /// Adds the rows whose inputs lie `stride` apart in `z`, in O(dense features x (dense features +
  /// axes)) each.
  void add_rows(const Basis& basis, const float* z, std::size_t stride, const Targets& targets);
  /// Adds `factor` x strength x P on the group's block.
  void add_penalty(const Group& group, double factor = 1);

  struct Evidence {
    std::vector<double> weights;  ///< Under the strengths before the step.
    double noise;                 ///< The estimate of the noise's variance.
  };
  /// One damped step of MacKay's evidence iteration on the strength of each group but the last.
  /// The penalties must have been added, and are replaced.
  Evidence tune(std::span<Group> groups, std::size_t rows);

  void pack(std::vector<double>& packed) const;
  /// The weights. Overwrites the matrix with its Cholesky factor, in O(features^3 / 6).
  std::vector<double> solve(std::span<const double> packed);

 private:
  /// Handed from one Ridge to the next on a thread, as fresh pages would cost more than a solve.
  struct Scratch {
    Buffer<double> matrix;
    Buffer<double> block;
    Buffer<double> cross;
    std::vector<double> packed;
  };
  static Scratch& spare() noexcept;

  double& at(std::size_t row, std::size_t column) noexcept {
    return scratch_.matrix[column * stride_ + row];
  }
  void unpack(std::span<const double> packed);
  void add_hat_pairs(const Axes& axes, const Hat* hats, double weight) noexcept;
  /// The effective number of parameters of each group, from the factor.
  std::vector<double> freedom(std::span<const Group> groups);

  std::size_t size_;
  std::size_t stride_;
  Scratch scratch_;
};

}  // namespace chainreg::regressor
