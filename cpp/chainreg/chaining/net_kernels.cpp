#include "chainreg/chaining/net_kernels.hpp"

#include "chainreg/simd/vector.hpp"
#include "chainreg/weights/vector_weights.hpp"

namespace chainreg {
namespace {

using simd::Doubles;
using simd::kDoubles;
using simd::load_first;

void to_unit(double* values, std::size_t count, double center, double scale) {
  for (std::size_t i = 0; i < count; ++i) values[i] = (values[i] - center) * scale;
}

double subtract_parents(double* net, const double* above, const std::uint32_t* parents,
                        std::size_t count, double scale) {
#pragma omp simd
  for (std::size_t i = 0; i < count; ++i) net[i] = (net[i] - above[parents[i]]) * scale;
  return simd::max(weights::largest_of(net, count, 1), weights::largest_of(net, count, -1));
}

double dot(const double* a, const double* b, std::size_t n) noexcept {
  Doubles even{};
  Doubles odd{};
  std::size_t i = 0;
  for (; i + 2 * kDoubles <= n; i += 2 * kDoubles) {
    even = simd::fma(simd::load(a + i), simd::load(b + i), even);
    odd = simd::fma(simd::load(a + i + kDoubles), simd::load(b + i + kDoubles), odd);
  }
  for (; i < n; i += kDoubles) {
    even = simd::fma(load_first(a + i, n - i, 0), load_first(b + i, n - i, 0), even);
  }
  return simd::sum(even + odd);
}

void forecast(const double* values, std::size_t roots, const double* weights,
              const double* increments, std::size_t count, double* forecasts) {
  const double* sums = values;
  if (count > 0) {
    for (std::size_t j = 0; j < roots; ++j) {
      forecasts[j] = values[j] + dot(weights + j * count, increments, count);
    }
    sums = forecasts;
  }
  for (std::size_t j = 0; j < roots; j += kDoubles) {
    const Doubles below = simd::min(load_first(sums + j, roots - j, 0), simd::splat(1.0));
    simd::store_first(forecasts + j, roots - j, simd::max(below, simd::splat(-1.0)));
  }
}

void gradient(const double* forecasts, double y, std::size_t roots, const double* increments,
              std::size_t count, double* gradient) {
  for (std::size_t j = 0; j < roots; ++j) {
    const double slope = -2 * (y - forecasts[j]);
    for (std::size_t i = 0; i < count; ++i) gradient[j * count + i] = slope * increments[i];
  }
}

}  // namespace

template <>
const NetKernels& NetKernels::at<simd::kLevel>() {
  static constexpr NetKernels kTable{chainreg::to_unit, chainreg::subtract_parents,
                                     chainreg::forecast, chainreg::gradient};
  return kTable;
}

}  // namespace chainreg
