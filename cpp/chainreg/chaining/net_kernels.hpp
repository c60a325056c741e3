#pragma once
#include <cstddef>
#include <cstdint>

#include "chainreg/simd/dispatch.hpp"

namespace chainreg {

/// Work across the roots of a hierarchy. Root j's `count` weights or gradient entries start at
/// j * count, and belong to the same `count` increments.
struct NetKernels {
  /// values = (values - center) * scale.
  void (*to_unit)(double* values, std::size_t count, double center, double scale);
  /// net[i] = (net[i] - above[parents[i]]) * scale. Returns the largest in size.
  double (*subtract_parents)(double* net, const double* above, const std::uint32_t* parents,
                             std::size_t count, double scale);
  /// forecasts[j] = clip(values[j] + weights[j] . increments), to [-1, 1].
  void (*forecast)(const double* values, std::size_t roots, const double* weights,
                   const double* increments, std::size_t count, double* forecasts);
  /// gradient[j] = -2 (y - forecasts[j]) increments.
  void (*gradient)(const double* forecasts, double y, std::size_t roots, const double* increments,
                   std::size_t count, double* gradient);

  template <simd::Level>
  static const NetKernels& at();
};

}  // namespace chainreg
