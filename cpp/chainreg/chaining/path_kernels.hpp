#pragma once
#include <cstddef>

#include "chainreg/simd/dispatch.hpp"

namespace chainreg {

/// One Taylor coefficient of one node on a row's path. It adds amplitude * tanh(rate * sums[j]) to
/// expert j: adaptive EG on the two increments +-amplitude.
struct PathTerm {
  const double* sums;
  const double* upcoming;  ///< The next row's sums, fetched into the cache meanwhile.
  double rate;
  double amplitude;
};

/// Work across the experts of a cell. Every array is padded to `TreeShape::kLanes`.
struct PathKernels {
  /// forecasts[j] = clip(sum_k powers[k] roots[k * stride + j] + the terms), for k < `degrees`.
  void (*forecast)(const double* roots, const double* powers, std::size_t degrees,
                   const PathTerm* terms, std::size_t count, std::size_t experts,
                   std::size_t stride, double* forecasts);
  /// With e[j] = y - forecasts[j]: losses[j] += e[j]^2, and sums[i][j] += 2 e[j] powers[i] for
  /// i < `count`. The padding is left as it is.
  void (*update)(const double* forecasts, double y, std::size_t experts, double* losses,
                 double* const* sums, const double* powers, std::size_t count);

  template <simd::Level>
  static const PathKernels& at();
};

}  // namespace chainreg
