#pragma once
#include <cstddef>

#include "chainreg/simd/dispatch.hpp"

namespace chainreg {

/// Dense algebra at the active level's full width. Matrices are column-major and packed.
struct DenseKernels {
  /// Decomposes the symmetric n x n matrix in the lower triangle of `a`, in O(n^3). `values`
  /// descend, and column i of `vectors` belongs to values[i]. False if it fails to converge.
  bool (*symmetric_eigen)(std::size_t n, const double* a, double* values, double* vectors);

  /// Overwrites the lower triangle of `a` with L, where a = L L'. False unless positive definite.
  bool (*cholesky)(std::size_t n, double* a);

  template <simd::Level>
  static const DenseKernels& at();
};

inline const DenseKernels& dense() { return simd::kernels<DenseKernels>(); }

}  // namespace chainreg
