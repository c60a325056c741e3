#pragma once

#include <cmath>
#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "chainreg/search/metric_kernels.hpp"
#include "chainreg/support/buffer.hpp"

namespace chainreg {

/// The norm sqrt(v' M v) of a symmetric positive definite M, and a map W with W'W = M under which
/// the norm is Euclidean. A diagonal M costs O(d) in time and memory, any other O(d^2).
class Metric {
 public:
  /// Within these limits on d, on M's entries and on coordinates, v' M v cannot overflow.
  static constexpr std::size_t kMaxDim = 2048;
  static constexpr double kMaxMagnitude = 1e100;

  /// `entries` is M's diagonal (d values) or M by rows (d * d). Throws std::invalid_argument
  /// unless M is symmetric positive definite. O(d^3) for a full matrix.
  Metric(std::span<const double> entries, std::size_t dim);

  /// Rounds up to whole vectors of doubles, at any SIMD level.
  static constexpr std::size_t padded(std::size_t dim) noexcept { return (dim + 7) / 8 * 8; }

  [[nodiscard]] std::size_t dim() const noexcept { return dim_; }
  /// The length of scratch and whitened vectors.
  [[nodiscard]] std::size_t padded_dim() const noexcept { return padded_dim_; }
  [[nodiscard]] bool is_diagonal() const noexcept { return diagonal_; }
  /// M in the constructor's form, as the diagonal alone where that is all there is.
  [[nodiscard]] std::vector<double> entries() const;
  /// M by rows.
  [[nodiscard]] std::vector<double> matrix() const;

  /// (a - b)' M (a - b), summed in one order at every SIMD level.
  [[nodiscard]] double squared_distance(const double* a, const double* b,
                                        double* scratch) const noexcept {
    return kernels_->squared_distance(view(matrix_), a, b, scratch);
  }

  /// out = scale W (x - origin), padded with zeros.
  void whiten(const double* x, const double* origin, double scale, double* out) const noexcept {
    kernels_->whiten(view(factor_), x, origin, scale, out);
  }

  /// Bounds the relative gap between |W v| and the root of `squared_distance`. It is infinite
  /// where M is so near to singular that whitened distances say nothing.
  [[nodiscard]] double distance_error() const noexcept { return distance_error_; }
  /// Bounds the length of the rounding error of `whiten`, relative to the result's length.
  [[nodiscard]] double whitening_error() const noexcept { return whitening_error_; }

  [[nodiscard]] std::size_t nbytes() const noexcept { return bytes_of(matrix_, factor_); }

 private:
  [[nodiscard]] MatrixView view(const Buffer<double>& rows) const noexcept {
    return {.rows = rows.data(), .dim = dim_, .padded_dim = padded_dim_, .diagonal = diagonal_};
  }
  /// Returns the least eigenvalue of M scaled to a unit diagonal.
  double factorize(std::span<const double> entries, std::span<const double> roots);

  std::size_t dim_;
  std::size_t padded_dim_;
  bool diagonal_ = true;
  Buffer<double> matrix_;  // padded rows of M, or its diagonal
  Buffer<double> factor_;  // padded rows of the lower triangle W', or its diagonal
  double distance_error_ = 0;
  double whitening_error_ = 0;
  const MetricKernels* kernels_;
};

/// Whether a coordinate is finite and within the limit.
inline bool is_measurable(double value) noexcept {
  return std::abs(value) <= Metric::kMaxMagnitude;
}
/// Why a value that is not `is_measurable` is refused.
std::string describe_unmeasurable(double value);

}  // namespace chainreg
