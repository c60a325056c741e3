#include "chainreg/chaining/path_kernels.hpp"

#include "chainreg/simd/vector.hpp"

namespace chainreg {
namespace {

using simd::Doubles;
using simd::kDoubles;
using simd::splat;

constexpr std::size_t kCacheLine = 8;
constexpr double kLn2 = 0.6931471805599453;

/// v = k + rest, for the nearest whole k. `scale` multiplies by 2^k, or by a power that is as good
/// as infinite or 0 beside 1.
#ifdef __AVX512F__
struct Split {
  explicit Split(Doubles v) noexcept
      : rest(_mm512_reduce_pd(v, _MM_FROUND_NO_EXC)), whole(v - rest) {}
  [[nodiscard]] Doubles scale(Doubles x) const noexcept {
    // The floor keeps the product from turning subnormal, which is slow.
    return _mm512_scalef_pd(x, simd::max(whole, splat(-60.0)));
  }
  Doubles rest;
  Doubles whole;
};
#else
struct Split {
  using Words = std::uint64_t __attribute__((vector_size(simd::kBytes)));
  static constexpr double kRound = 0x1.8p52;  // adding it leaves k in the low bits

  explicit Split(Doubles v) noexcept
      : rest(simd::max(simd::min(v, splat(60.0)), splat(-60.0))), shifted(rest + kRound) {
    rest -= shifted - kRound;
  }
  [[nodiscard]] Doubles scale(Doubles x) const noexcept {
    const Words exponent = __builtin_bit_cast(Words, shifted) << 52;
    return __builtin_bit_cast(Doubles, __builtin_bit_cast(Words, x) + exponent);
  }
  Doubles rest;
  Doubles shifted;
};
#endif

/// 1 / (2^v + 1), within 3e-16. With v = k + r, 2^r is its [5/5] Padé approximant
/// (even + odd) / (even - odd), whose division is then the only one.

Doubles logistic(Doubles v) noexcept {
  constexpr double kSquare = kLn2 * kLn2;
  const Split split(v);
  const Doubles r = split.rest;
  const Doubles r2 = r * r;
  const Doubles even = simd::fma(simd::fma(r2, splat(30 / kLn2), splat(3360 / (kSquare * kLn2))),
                                 r2, splat(30240 / (kSquare * kSquare * kLn2)));
  const Doubles odd_over_r = simd::fma(r2 + 420 / kSquare, r2, splat(15120 / (kSquare * kSquare)));
  const Doubles above = simd::fma(r, odd_over_r, even);
  const Doubles below = simd::fma(-r, odd_over_r, even);
  return below / (split.scale(above) + below);
}

/// `kCount` vectors of experts from j on. Their chains are independent, and run side by side.
template <std::size_t kCount>
void forecast_vectors(const double* roots, const double* powers, std::size_t degrees,
                      const PathTerm* terms, std::size_t count, std::size_t j, std::size_t stride,
                      double* forecasts) {
  Doubles sums[kCount] = {};
  for (std::size_t k = 0; k < degrees; ++k) {
    for (std::size_t v = 0; v < kCount; ++v) {
      sums[v] =
          simd::fma(simd::load(roots + k * stride + j + v * kDoubles), splat(powers[k]), sums[v]);
    }
  }
  double offset = 0;
  for (std::size_t i = 0; i < count; ++i) {
    // tanh(u) = 1 - 2 / (e^(2u) + 1)
    const Doubles rate = splat(terms[i].rate * (2 / kLn2));
    const Doubles factor = splat(-2 * terms[i].amplitude);
    offset += terms[i].amplitude;
    for (std::size_t lane = 0; lane < kCount * kDoubles; lane += kCacheLine) {
      __builtin_prefetch(terms[i].upcoming + j + lane);
    }
    for (std::size_t v = 0; v < kCount; ++v) {
      sums[v] =
          simd::fma(logistic(simd::load(terms[i].sums + j + v * kDoubles) * rate), factor, sums[v]);
    }
  }
  for (std::size_t v = 0; v < kCount; ++v) {
    simd::store(forecasts + j + v * kDoubles,
                simd::max(simd::min(sums[v] + offset, splat(1.0)), splat(-1.0)));
  }
}

void forecast(const double* roots, const double* powers, std::size_t degrees, const PathTerm* terms,
              std::size_t count, std::size_t experts, std::size_t stride, double* forecasts) {
  std::size_t j = 0;
  for (; j + kDoubles < experts; j += 2 * kDoubles) {
    forecast_vectors<2>(roots, powers, degrees, terms, count, j, stride, forecasts);
  }
  if (j < experts) forecast_vectors<1>(roots, powers, degrees, terms, count, j, stride, forecasts);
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
