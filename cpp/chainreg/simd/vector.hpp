#pragma once
// Vectors of the native width, for `*_kernels.cpp` files. Each level has a namespace of its own, so
// the linker never hands one level's code to another.
#include <cstddef>
#include <cstdint>
#include <initializer_list>

#include "chainreg/simd/dispatch.hpp"

#ifdef __SSE2__
#include <immintrin.h>
#endif

#ifndef CHAINREG_LEVEL
#define CHAINREG_LEVEL baseline
#endif

namespace chainreg::simd {
inline namespace CHAINREG_LEVEL {

constexpr Level kLevel = Level::CHAINREG_LEVEL;
constexpr std::size_t kBytes = std::size_t{16} << static_cast<int>(kLevel);
constexpr std::size_t kDoubles = kBytes / sizeof(double);
constexpr std::size_t kFloats = kBytes / sizeof(float);

using Doubles = double __attribute__((vector_size(kBytes)));
using Floats = float __attribute__((vector_size(kBytes)));
using Longs = std::int64_t __attribute__((vector_size(kBytes)));
using Ints = std::int32_t __attribute__((vector_size(kBytes)));

// x - 0 is x for every x, -0 included.
inline Doubles splat(double x) noexcept { return x - Doubles{}; }
inline Floats splat(float x) noexcept { return x - Floats{}; }

/// Loads and stores need no alignment.
template <class T>
auto load(const T* from) noexcept {
  decltype(splat(T{})) v;
  __builtin_memcpy(&v, from, kBytes);
  return v;
}
template <class T, class V>
void store(T* to, V v) noexcept {
  __builtin_memcpy(to, &v, sizeof(V));
}

#ifdef __AVX2__
/// All ones in the first `count` lanes, which are fewer than a vector's.
inline auto first_lanes(std::size_t count) noexcept {
#ifdef __AVX512F__
  return static_cast<__mmask8>((1U << count) - 1);
#else
  return __builtin_bit_cast(__m256i, Longs{0, 1, 2, 3} < static_cast<std::int64_t>(count));
#endif
}
#endif

/// The vector at `from`, with `fill` from lane `count` on. It reads at most `count` values.
inline Doubles load_first(const double* from, std::size_t count, double fill) noexcept {
  if (count >= kDoubles) return load(from);
#if defined(__AVX512F__)
  return _mm512_mask_loadu_pd(splat(fill), first_lanes(count), from);
#elif defined(__AVX2__)
  const __m256i lanes = first_lanes(count);
  return _mm256_blendv_pd(splat(fill), _mm256_maskload_pd(from, lanes), _mm256_castsi256_pd(lanes));
#else
  return Doubles{count > 0 ? *from : fill, fill};
#endif
}

/// Writes at most `count` lanes, and at least one.
inline void store_first(double* to, std::size_t count, Doubles values) noexcept {
  if (count >= kDoubles) return store(to, values);
#if defined(__AVX512F__)
  _mm512_mask_storeu_pd(to, first_lanes(count), values);
#elif defined(__AVX2__)
  _mm256_maskstore_pd(to, first_lanes(count), values);
#else
  *to = values[0];
#endif
}

/// Whether a comparison of vectors holds in any lane.
inline bool any_lane(Longs holds) noexcept {
#if defined(__AVX512F__)
  return _mm512_movepi64_mask(__builtin_bit_cast(__m512i, holds)) != 0;
#elif defined(__AVX2__)
  return _mm256_movemask_pd(__builtin_bit_cast(__m256d, holds)) != 0;
#else
  return holds[0] != 0 || holds[1] != 0;
#endif
}

template <class V>
V min(V a, V b) noexcept {
  return a < b ? a : b;
}
template <class V>
V max(V a, V b) noexcept {
  return a > b ? a : b;
}

// fma(a, b, c) is a * b + c, fused where the level can.
#if defined(__AVX512F__)
inline Doubles fma(Doubles a, Doubles b, Doubles c) noexcept { return _mm512_fmadd_pd(a, b, c); }
inline Floats fma(Floats a, Floats b, Floats c) noexcept { return _mm512_fmadd_ps(a, b, c); }
#elif defined(__AVX2__)
inline Doubles fma(Doubles a, Doubles b, Doubles c) noexcept { return _mm256_fmadd_pd(a, b, c); }
inline Floats fma(Floats a, Floats b, Floats c) noexcept { return _mm256_fmadd_ps(a, b, c); }
#else
inline Doubles fma(Doubles a, Doubles b, Doubles c) noexcept { return a * b + c; }
inline Floats fma(Floats a, Floats b, Floats c) noexcept { return a * b + c; }
#endif

/// One instruction, since the build sets -fno-math-errno.
template <class V>
V sqrt(V v) noexcept {
  V root;
#pragma omp simd
  for (std::size_t i = 0; i < sizeof(V) / sizeof(v[0]); ++i) {
    if constexpr (sizeof(v[0]) == sizeof(float)) {
      root[i] = __builtin_sqrtf(v[i]);
    } else {
      root[i] = __builtin_sqrt(v[i]);
    }
  }
  return root;
}

/// Folds the lanes by halves with `combine`, which takes vectors of any width.
template <class V, class Combine>
auto reduce(V v, Combine combine) noexcept {
  using Lane = decltype(+v[0]);
  if constexpr (sizeof(V) == 2 * sizeof(Lane)) {
    return static_cast<Lane>(combine(v, V{v[1], v[0]})[0]);  // a scalar min would branch
  } else {
    typedef Lane Half __attribute__((vector_size(sizeof(V) / 2)));  // NOLINT(modernize-use-using)
    Half halves[2];
    __builtin_memcpy(halves, &v, sizeof(V));
    return reduce(combine(halves[0], halves[1]), combine);
  }
}
template <class V>
auto sum(V v) noexcept {
  return reduce(v, [](auto a, auto b) { return a + b; });
}
template <class V>
auto smallest(V v) noexcept {
  return reduce(v, [](auto a, auto b) { return min(a, b); });
}
template <class V>
auto largest(V v) noexcept {
  return reduce(v, [](auto a, auto b) { return max(a, b); });
}

/// e^x within 2 ulps for x <= 709; 0 below -708. With x = k ln 2 + r, it is 2^k times the Taylor
/// series of e^r. Adding `round` leaves k in the low bits.
inline Doubles exp(Doubles x) noexcept {
  const Doubles round = splat(0x1.8p52);
  const Doubles bounded = max(x, splat(-708.0));
  const Doubles shifted = fma(bounded, splat(1.4426950408889634), round);
  const Doubles k = shifted - round;
  const Doubles r =
      fma(k, splat(-1.9082149292705877e-10), fma(k, splat(-0.6931471803691238), bounded));
  const Doubles r2 = r * r;
  const Doubles r4 = r2 * r2;
  const auto pair = [r](double a, double b) { return fma(r, splat(1 / b), splat(1 / a)); };
  const Doubles low = fma(r2, pair(24, 120), pair(2, 6));
  const Doubles middle = fma(r2, pair(40320, 362880), pair(720, 5040));
  const Doubles high = fma(r2, pair(479001600, 6227020800), pair(3628800, 39916800));
  const Doubles series = 1.0 + fma(r2, fma(r4, fma(r4, high, middle), low), r);
  const Doubles power =
      __builtin_bit_cast(Doubles, (__builtin_bit_cast(Longs, shifted) + 1023) << 52);
  return x < -708.0 ? Doubles{} : series * power;
}

/// e^x within 3 ulps for x <= 88; 0 below -87.
inline Floats exp(Floats x) noexcept {
  const Floats round = splat(0x1.8p23F);
  const Floats bounded = max(x, splat(-87.0F));
  const Floats shifted = fma(bounded, splat(1.44269504F), round);
  const Floats k = shifted - round;
  const Floats r = fma(k, splat(2.12194440e-4F), fma(k, splat(-0.693359375F), bounded));
  Floats series = splat(1.0F / 720);
  for (const float coefficient : {1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1.0F, 1.0F}) {
    series = fma(series, r, splat(coefficient));
  }
  const Floats power = __builtin_bit_cast(Floats, (__builtin_bit_cast(Ints, shifted) + 127) << 23);
  return x < -87.0F ? Floats{} : series * power;
}

}  // namespace CHAINREG_LEVEL
}  // namespace chainreg::simd
