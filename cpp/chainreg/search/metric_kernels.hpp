#pragma once

#include <cstddef>

#include "chainreg/simd/dispatch.hpp"

namespace chainreg {

/// A square matrix as rows of `padded_dim` values, padded with zeros, or as one row if diagonal.
struct MatrixView {
  const double* rows;
  std::size_t dim;
  std::size_t padded_dim;
  bool diagonal;
};

/// Neither kernel fuses or reorders its sums, so every level gives the same bits.
struct MetricKernels {
  /// With v = a - b: the sum over j of (the sum over i of v_i M_ij) v_j.
  double (*squared_distance)(const MatrixView& metric, const double* a, const double* b,
                             double* scratch);
  /// out = scale L' (x - origin), for a lower triangular L.
  void (*whiten)(const MatrixView& lower, const double* x, const double* origin, double scale,
                 double* out);

  template <simd::Level>
  static const MetricKernels& at();
};

}  // namespace chainreg
