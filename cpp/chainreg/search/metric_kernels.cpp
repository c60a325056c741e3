#include "chainreg/search/metric_kernels.hpp"

#include "chainreg/simd/vector.hpp"

namespace chainreg {
namespace {

using simd::Doubles;
using simd::kDoubles;

[[gnu::always_inline]] inline void subtract(const MatrixView& shape, const double* a,
                                            const double* b, double* out) {
  for (std::size_t j = 0; j < shape.padded_dim; j += kDoubles) {
    const std::size_t left = shape.dim - j;
    simd::store(out + j, j < shape.dim
                             ? simd::load_first(a + j, left, 0) - simd::load_first(b + j, left, 0)
                             : Doubles{});
  }
}

/// Calls use(j, the vector at j of v' A) for N vectors from `column`, skipping rows before `row`.
template <std::size_t N, class Use>
[[gnu::always_inline]] inline void multiply_columns(const MatrixView& a, const double* v,
                                                    std::size_t column, std::size_t row, Use& use) {
  Doubles sums[N] = {};
  for (; row < a.dim; ++row) {
    const double* entries = a.rows + row * a.padded_dim + column;
#pragma GCC unroll 4
    for (std::size_t n = 0; n < N; ++n) sums[n] += v[row] * simd::load(entries + n * kDoubles);
  }
#pragma GCC unroll 4
  for (std::size_t n = 0; n < N; ++n) use(column + n * kDoubles, sums[n]);
}

/// Calls use(j, the vector at j of v' A) for ascending j. For a lower triangle, v before j is not
/// read again, so `use` may overwrite it.
template <bool kLower, class Use>
[[gnu::always_inline]] inline void multiply(const MatrixView& a, const double* v, Use use) {
  std::size_t j = 0;
  if (a.diagonal) {
    for (; j < a.dim; j += kDoubles) use(j, simd::load(v + j) * simd::load(a.rows + j));
  }
  for (; j + 3 * kDoubles < a.dim; j += 4 * kDoubles) {
    multiply_columns<4>(a, v, j, kLower ? j : 0, use);
  }
  for (; j < a.dim; j += kDoubles) multiply_columns<1>(a, v, j, kLower ? j : 0, use);
}

double squared_distance(const MatrixView& metric, const double* a, const double* b,
                        double* scratch) {
  subtract(metric, a, b, scratch);
  double total = 0;
  multiply<false>(metric, scratch, [&](std::size_t j, Doubles product) {
    const Doubles terms = product * simd::load(scratch + j);
#pragma GCC unroll 8
    for (std::size_t lane = 0; lane < kDoubles; ++lane) total += terms[lane];
  });
  return total;
}

void whiten(const MatrixView& lower, const double* x, const double* origin, double scale,
            double* out) {
  subtract(lower, x, origin, out);
  multiply<true>(lower, out,
                 [=](std::size_t j, Doubles product) { simd::store(out + j, product * scale); });
}

}  // namespace

template <>
const MetricKernels& MetricKernels::at<simd::kLevel>() {
  static constexpr MetricKernels kTable{chainreg::squared_distance, chainreg::whiten};
  return kTable;
}

}  // namespace chainreg
