#pragma once
// The steps that the kernels of the scan and of the tree share.
#include <cstddef>
#include <cstdint>

#include "chainreg/search/distance_blocks.hpp"
#include "chainreg/search/shortlist.hpp"

namespace chainreg::simd {
inline namespace CHAINREG_LEVEL {

/// Stores the float32 form of a vector of offsets, and returns them as clamped.
inline Doubles store_offsets(float* to, Doubles offsets) noexcept {
  using Narrow = float __attribute__((vector_size(sizeof(Doubles) / 2)));
  const Doubles clamped = min(max(offsets, splat(-kMaxOffset)), splat(kMaxOffset));
  store(to, __builtin_convertvector(clamped, Narrow));
  return clamped;
}

/// Bounds a squared distance by its float32 value, and that value by it. `reach` is the squared
/// offset of the query or of the point. With u = 2^-24, rounding the offsets moves a distance r by
/// at most u (2 sqrt(reach) + r), which (a + b)^2 <= (1 + 1e-4) a^2 + (1 + 1e4) b^2 turns into
/// squares, and the sum errs by (d + 3) u <= 1.3e-4 of itself.
inline double widen(double squared, double reach) noexcept {
  return squared * (1 + 3e-4) + (reach * 2e-10 + 1e-30);
}

/// The float32 limit for a limit on squared distances. It is finite, and so excludes padding.
inline float narrow_limit(double limit, double reach) noexcept {
  return static_cast<float>(min(widen(limit, reach), 1e38));
}

/// The limit on the squared distance of whatever beats a point with this float32 value.
inline double limit_to_beat(float squared, double reach, Margin margin) noexcept {
  if (squared + reach > kMaxOffset * kMaxOffset / 4) return __builtin_inf();  // perhaps clamped
  return margin.slope * widen(squared, reach) + margin.offset;
}

/// Bit i is set where lane i is at most `limit`.
template <class V, class Real>
std::uint64_t lanes_within(V values, Real limit) noexcept {
  constexpr bool kSingle = sizeof(Real) == sizeof(float);
#if defined(__AVX512F__)
  if constexpr (kSingle) {
    return _mm512_cmp_ps_mask(values, splat(limit), _CMP_LE_OQ);
  } else {
    return _mm512_cmp_pd_mask(values, splat(limit), _CMP_LE_OQ);
  }
#elif defined(__AVX2__)
  const V within = __builtin_bit_cast(V, values <= limit);
  if constexpr (kSingle) {
    return static_cast<std::uint64_t>(_mm256_movemask_ps(within));
  } else {
    return static_cast<std::uint64_t>(_mm256_movemask_pd(within));
  }
#elif defined(__SSE2__)
  const V within = __builtin_bit_cast(V, values <= limit);
  if constexpr (kSingle) {
    return static_cast<std::uint64_t>(_mm_movemask_ps(within));
  } else {
    return static_cast<std::uint64_t>(_mm_movemask_pd(within));
  }
#else
  std::uint64_t bits = 0;
  for (std::size_t i = 0; i < (kSingle ? kFloats : kDoubles); ++i) {
    bits |= std::uint64_t{values[i] <= limit} << i;
  }
  return bits;
#endif
}

inline std::size_t first_lane(std::uint64_t bits) noexcept {
  return static_cast<std::size_t>(__builtin_ctzll(bits));
}

}  // namespace CHAINREG_LEVEL
}  // namespace chainreg::simd
