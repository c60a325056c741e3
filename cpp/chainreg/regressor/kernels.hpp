#pragma once
#include <cstddef>
#include <cstdint>

#include "chainreg/simd/dispatch.hpp"

namespace chainreg::regressor {

/// Float arrays that kernels read are padded to a multiple of this many entries.
inline constexpr std::size_t kPad = 16;
/// The most values that `smallest` ranks in one call, and the most that it returns.
inline constexpr std::size_t kMaxRanked = 2048;
inline constexpr std::size_t kNeighbors = 16;
/// The most rows that `add_hat_products` takes in one call, and the most knots on an axis.
inline constexpr std::size_t kBlockRows = 128;
inline constexpr std::size_t kMaxKnots = 17;

/// Points stored coordinate by coordinate: coordinate k of point j is at data[k * stride + j].
struct Columns {
  const float* data;
  std::size_t dim;
  std::size_t stride;  ///< A multiple of kPad.
};

/// A row's place on one axis: the knot to its left, and the weight of the knot to its right.
struct Hat {
  std::uint32_t knot;
  float fraction;
};

/// The inner loops of the Regressor, compiled once per SIMD level.
struct Kernels {
  /// v = v / (1 + v^2 / 12)^(1/4), in place: near v up to 2, and like a square root far out.
  void (*squash)(float* values, std::size_t padded_count);
  /// out[j] = sum over k of z[k] map[k][j].
  void (*project)(Columns map, const float* z, float* out);
  /// out[j] = squared distance from `point` to point j.
  void (*distances)(Columns points, const float* point, float* out);
  /// The same over `count` blocks of kPad points each, one after the other.
  void (*block_distances)(const float* pool, const std::uint32_t* blocks, std::size_t count,
                          std::size_t dim, const float* point, float* out);
  /// point = rotated x stretches, and out = its squared distances to the centers.
  void (*locate)(Columns centers, const float* rotated, const float* stretches, float* point,
                 float* out);
  /// out = (1 + r) exp(-r) with r = sqrt(squared).
  void (*matern)(const float* squared, std::size_t padded_count, float* out);
  /// The gradient at `point` of the sum of weights[j] matern(point, center j), for j < count.
  void (*matern_gradient)(Columns centers, const float* point, const float* squared,
                          const double* weights, std::size_t count, float* out);
  /// gap = min(gap, sqrt(squared)); mass[b] = sum of gap x weight over the b-th kPad entries.
  void (*shrink_gaps)(const float* squared, const float* weights, std::size_t padded_count,
                      float* gaps, float* mass);
  /// The positions of the k smallest values, smallest first, ties to the lowest position.
  /// No value is negative, at least k are finite, and `out` has room for kNeighbors.
  void (*smallest)(const float* values, std::size_t padded_count, std::size_t k,
                   std::uint32_t* out);
  /// The position of the smallest value, ties to the lowest.
  std::uint32_t (*nearest)(const float* values, std::size_t padded_count);
  double (*dot)(const float* features, const double* weights, std::size_t count);
  /// out = scale x values.
  void (*widen)(const float* values, std::size_t count, double scale, double* out);
  /// Adds, for one axis, hat value x scales[i] x rows[i] to the row of `sums` of each of the two
  /// knots around row i. Rows are `width` doubles, a multiple of kPad apart.
  void (*add_hat_products)(const Hat* hats, std::size_t hat_stride, const double* scales,
                           const double* rows, std::size_t count, std::size_t width,
                           std::size_t knots, double* sums);
  /// matrix = keep x matrix + weight v v', for `count` rows of a multiple of 8 columns.
  void (*discounted_outer)(double* matrix, const double* v, std::size_t count, std::size_t stride,
                           double keep, double weight);
  /// Kriging weights: solves (K + diag(noise)) weights = k, where K and k hold exp(-sqrt(gain x
  /// squared distance)) among kNeighbors points, and from them to a query at `squared`.
  void (*krige)(Columns points, const float* squared, const float* noise, float gain,
                float* weights);

  template <simd::Level>
  static const Kernels& at();
};

inline const Kernels& kernels() { return simd::kernels<Kernels>(); }

[[gnu::always_inline]] constexpr std::size_t padded(std::size_t count) {
  return (count + kPad - 1) / kPad * kPad;
}

}  // namespace chainreg::regressor
