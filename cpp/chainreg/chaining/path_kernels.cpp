#include "chainreg/chaining/path_kernels.hpp"

#include "chainreg/simd/vector.hpp"

namespace chainreg {
namespace {

using simd::Doubles;
using simd::kDoubles;
using simd::splat;

/// tanh(u) = 1 - 2 / (e^(2u) + 1), which is 1 to the last bit from 2u = 40 on.
Doubles tanh_of_half(Doubles twice) noexcept {
  return 1.0 - 2.0 / (simd::exp(simd::min(twice, splat(40.0))) + 1.0);
}

void forecast(const double* roots, const double* powers, std::size_t degrees, const PathTerm* terms,
              std::size_t count, std::size_t experts, std::size_t stride, double* forecasts) {
  for (std::size_t j = 0; j < experts; j += kDoubles) {
    Doubles sum = simd::load(roots + j);
    for (std::size_t k = 1; k < degrees; ++k) {
      sum = simd::fma(simd::load(roots + k * stride + j), splat(powers[k]), sum);
    }
    for (std::size_t i = 0; i < count; ++i) {
      const Doubles twice = simd::load(terms[i].sums + j) * (2 * terms[i].rate);
      sum = simd::fma(tanh_of_half(twice), splat(terms[i].amplitude), sum);
    }
    simd::store(forecasts + j, simd::max(simd::min(sum, splat(1.0)), splat(-1.0)));
  }
}

void update(const double* forecasts, double y, std::size_t experts, double* losses,
            double* const* sums, const double* powers, std::size_t count) {
  static constexpr double kLaneIndex[] = {0, 1, 2, 3, 4, 5, 6, 7};
  const Doubles lane = simd::load(kLaneIndex);
  for (std::size_t j = 0; j < experts; j += kDoubles) {
    const Doubles error =
        lane < static_cast<double>(experts - j) ? y - simd::load(forecasts + j) : Doubles{};
    simd::store(losses + j, simd::fma(error, error, simd::load(losses + j)));
    const Doubles twice = error + error;
    for (std::size_t i = 0; i < count; ++i) {
      simd::store(sums[i] + j, simd::fma(twice, splat(powers[i]), simd::load(sums[i] + j)));
    }
  }
}

}  // namespace

template <>
const PathKernels& PathKernels::at<simd::kLevel>() {
  static constexpr PathKernels kTable{chainreg::forecast, chainreg::update};
  return kTable;
}

}  // namespace chainreg
