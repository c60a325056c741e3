#pragma once

#include <cstddef>
#include <cstdint>

#include "chainreg/search/shortlist.hpp"
#include "chainreg/simd/dispatch.hpp"

namespace chainreg {

inline constexpr std::size_t kLeafPoints = 64;
inline constexpr std::size_t kNodeChildren = 16;

struct TreeLeaf {
  /// The largest squared offset of its points.
  double reach;
  std::uint32_t size;
  std::uint32_t ids[kLeafPoints];
};

struct TreeNode {
  std::uint32_t size;
  std::uint32_t children[kNodeChildren];
};

/// The lane taken at each level, from 1 up, on the way from the root to the nearest leaf.
struct TreePath {
  std::uint8_t lanes[16];  // a tree of 2^31 points has fewer levels
};

/// What the kernels see of a `BoxTree`.
struct TreeView {
  std::size_t dim;
  std::size_t padded_dim;
  /// The number of levels of nodes.
  std::size_t height;
  std::size_t root;
  const TreeNode* nodes;
  /// For each node and axis, the low ends of its children's boxes and then their high ends.
  const double* boxes;
  const TreeLeaf* leaves;
  /// For each leaf, `padded_dim` coordinates.
  const double* leaf_origins;
  /// For each leaf, its points less its origin, in the blocks of distance_kernels.hpp.
  const float* leaf_blocks;
};

struct TreeKernels {
  /// Offers every point that may be the nearest, and returns the number of nodes and leaves
  /// visited.
  std::size_t (*search)(const TreeView& tree, const Query& query, TreePath& path);
  /// The first of the children whose box is nearest to z.
  std::size_t (*nearest_child)(const double* boxes, const double* z, std::size_t dim);

  template <simd::Level>
  static const TreeKernels& at();
};

}  // namespace chainreg
