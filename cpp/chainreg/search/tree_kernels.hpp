#pragma once

#include <cstddef>
#include <cstdint>

#include "chainreg/simd/dispatch.hpp"

namespace chainreg {

inline constexpr std::size_t kLeafPoints = 64;
inline constexpr std::size_t kNodeChildren = 16;
/// Offsets within a leaf are clamped to this size, so that float32 squares never overflow.
/// Clamping only shortens distances, so they remain lower bounds.
inline constexpr double kMaxLeafOffset = 1e16;

struct TreeLeaf {
  std::uint32_t size;
  std::uint32_t ids[kLeafPoints];
};

struct TreeNode {
  std::uint32_t size;
  std::uint32_t children[kNodeChildren];
};

/// What the kernels see of a `BoxTree`.
struct TreeView {
  std::size_t dim;
  std::size_t padded_dim;
  /// The number of levels of nodes. At 0 there are none, and every leaf is scanned.
  std::size_t height;
  std::size_t root;
  const TreeNode* nodes;
  /// For each node and axis, the low ends of its children's boxes and then their high ends.
  const double* boxes;
  std::size_t n_leaves;
  const TreeLeaf* leaves;
  /// For each leaf, `padded_dim` coordinates.
  const double* leaf_origins;
  /// For each leaf, its points less its origin, in the blocks of distance_kernels.hpp.
  const float* leaf_blocks;
};

/// Receives the points that may be nearest. `offer` returns the squared distance beyond which
/// no further point is wanted.
struct Shortlist {
  double (*offer)(void* context, std::uint32_t id);
  void* context;
};

struct TreeKernels {
  /// Offers every point that may lie within the shortlist's limit of z, near ones first, and
  /// returns the number of leaves scanned. z and `scratch` have `padded_dim` values.
  std::size_t (*search)(const TreeView& tree, const double* z, float* scratch, Shortlist shortlist);
  /// The first of the `size` children whose box is nearest to z.
  std::size_t (*nearest_child)(const double* boxes, std::size_t size, const double* z,
                               std::size_t dim);

  template <simd::Level>
  static const TreeKernels& at();
};

}  // namespace chainreg
