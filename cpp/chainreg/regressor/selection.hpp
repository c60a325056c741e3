#pragma once
// Finds the smallest few of many floats. For regressor_kernels.cpp, which is built once a level.
#include "chainreg/regressor/kernels.hpp"
#include "chainreg/search/distance_blocks.hpp"
#include "chainreg/simd/vector.hpp"

namespace chainreg::regressor {
inline namespace CHAINREG_LEVEL {

using simd::Floats;
using simd::Ints;
using simd::kFloats;
using simd::load;
using simd::splat;
using simd::store;
using std::size_t;

/// The vectors in kPad floats.
constexpr size_t kVectors = kPad / kFloats;

/// A value that at least k of the values, and few more, do not exceed: the k-th smallest among the
/// two smallest at each position modulo kPad.
inline float threshold(const float* values, size_t padded_count, size_t k) {
  Floats lows[2 * kVectors];
  for (Floats& low : lows) low = splat(__builtin_inff());
  for (size_t j = 0; j < padded_count; j += kPad) {
    for (size_t v = 0; v < kVectors; ++v) {
      const Floats next = load(values + j + v * kFloats);
      lows[kVectors + v] = simd::min(simd::max(next, lows[v]), lows[kVectors + v]);
      lows[v] = simd::min(next, lows[v]);
    }
  }
  float flat[2 * kPad];
  __builtin_memcpy(flat, lows, sizeof(flat));
  Floats bound{};
  for (const Floats low : lows) {
    Ints below{};
    for (const float other : flat) below += other < low ? 1 : 0;
    bound = simd::max(below < static_cast<int>(k) ? low : Floats{}, bound);
  }
  return simd::largest(bound);
}

/// Copies the values up to `bound`, as bits, and their positions. Returns how many there are.
inline size_t keep_up_to(const float* values, size_t padded_count, float bound, std::int32_t* keys,
                         std::uint32_t* positions) {
  size_t kept = 0;
#ifdef __AVX512F__
  auto lanes = simd::lane_numbers<Ints>();
  for (size_t j = 0; j < padded_count; j += kFloats, lanes += static_cast<int>(kFloats)) {
    const Floats next = load(values + j);
    const __mmask16 mask = _mm512_cmp_ps_mask(next, splat(bound), _CMP_LE_OQ);
    store(keys + kept, _mm512_maskz_compress_ps(mask, next));
    store(positions + kept, _mm512_maskz_compress_epi32(mask, __builtin_bit_cast(__m512i, lanes)));
    kept += __builtin_popcount(mask);
  }
#else
  for (size_t j = 0; j < padded_count; ++j) {
    keys[kept] = __builtin_bit_cast(std::int32_t, values[j]);
    positions[kept] = j;
    kept += values[j] <= bound ? 1 : 0;
  }
#endif
  return kept;
}

// Each value kept is ranked by counting those before it, with no branch to mispredict. Floats that
// are not negative are ordered as their bits are, and lowering a key by 1 breaks a tie.
inline void smallest(const float* values, size_t padded_count, size_t k, std::uint32_t* out) {
  std::int32_t keys[kMaxRanked + kPad];
  std::uint32_t positions[kMaxRanked + kPad];
  const size_t kept =
      keep_up_to(values, padded_count, threshold(values, padded_count, k), keys, positions);
  store(keys + kept, Ints{});
  std::uint32_t sorted[kNeighbors + 1]{};
  for (size_t i = 0; i < kept; i += kFloats) {
    Ints own;
    __builtin_memcpy(&own, keys + i, sizeof(own));
    const Ints places = simd::lane_numbers<Ints>() + static_cast<int>(i);
    Ints ranks{};
    for (size_t j = 0; j < kept; ++j) {
      ranks += (places > static_cast<int>(j) ? own + 1 : own) > keys[j] ? 1 : 0;
    }
    ranks = simd::min(ranks, Ints{} + static_cast<int>(kNeighbors));
    for (size_t lane = 0; lane < kFloats && i + lane < kept; ++lane)
      sorted[ranks[lane]] = positions[i + lane];
  }
  __builtin_memcpy(out, sorted, kNeighbors * sizeof(*out));
}

inline std::uint32_t nearest(const float* values, size_t padded_count) {
  simd::NearestLanes lanes;
  for (size_t j = 0; j < padded_count; j += kFloats) lanes.add(j, load(values + j));
  const size_t found = lanes.point();
  return found < padded_count ? found : 0;  // among NaNs there is none
}

}  // namespace CHAINREG_LEVEL
}  // namespace chainreg::regressor
