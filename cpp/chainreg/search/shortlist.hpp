#pragma once
// What the scan and the tree share: they see points as float32 offsets from some origin, and only
// shortlist them.
#include <cstddef>
#include <cstdint>

namespace chainreg {

/// Offsets are clamped to this size, so that their float32 squares never overflow. Clamping only
/// shortens distances, so they remain lower bounds.
inline constexpr double kMaxOffset = 1e16;

/// What float64 rounding can do: a center that beats one at a whitened squared distance s has a
/// whitened squared distance of at most slope * s + offset.
struct Margin {
  double slope;
  double offset;
};

struct Query {
  /// The whitened coordinates, and room for their float32 offsets, both padded to whole vectors.
  const double* z;
  float* offsets;
  Margin margin;
  /// Receives the shortlist, which is seldom more than one center.
  void (*offer)(void* context, std::uint32_t id);
  void* context;
  /// The centers that `offer` will read, by rows, for prefetching.
  const double* centers;
};

}  // namespace chainreg
