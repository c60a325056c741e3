#pragma once
#include <cstddef>

#include "chainreg/simd/dispatch.hpp"

namespace chainreg {

/// Part of a column-major matrix, whose columns start `stride` apart.
struct Submatrix {
  double* data;
  std::size_t rows;
  std::size_t columns;
  std::size_t stride;
};

/// Dense algebra at the active level's full width. Matrices are column-major.
struct DenseKernels {
  /// Decomposes the symmetric n x n matrix in the lower triangle of `a`, in O(n^3). `values`
  /// descend, and column i of `vectors` belongs to values[i]. False if it fails to converge.
  bool (*symmetric_eigen)(std::size_t n, const double* a, double* values, double* vectors);

  /// Overwrites the lower triangle of `a` with L, where a = L L'. False unless positive definite.
  bool (*factor)(Submatrix a);

  /// Overwrites `b` with the solution of L L' x = b.
  void (*solve)(Submatrix l, double* b);

  /// Overwrites `b` with the solution of L X = B.
  void (*solve_lower)(Submatrix l, Submatrix b);

  /// Adds V V' to the lower triangle of `sum`.
  void (*add_gram)(Submatrix sum, Submatrix v);

  /// `factor` for a packed n x n matrix.
  bool cholesky(std::size_t n, double* a) const { return factor({a, n, n, n}); }

  template <simd::Level>
  static const DenseKernels& at();
};

inline const DenseKernels& dense() { return simd::kernels<DenseKernels>(); }

}  // namespace chainreg
