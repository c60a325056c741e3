#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "chainreg/search/center_store.hpp"
#include "chainreg/search/point_batch.hpp"
#include "chainreg/search/point_blocks.hpp"
#include "chainreg/search/tree_kernels.hpp"
#include "chainreg/support/buffer.hpp"

namespace chainreg {

/// A balanced tree of bounding boxes over whitened points, sized for SIMD: a node tests its 16
/// children at once and a leaf its 64 points.
///
/// Boxes are float64. A leaf holds float32 offsets from an origin of its own, so its precision
/// follows the local spacing of the points and not their whole range. Like a B-tree it grows by
/// splitting full nodes on the way down, and stays balanced in any order of insertion.
class BoxTree {
 public:
  /// A tree of median cuts over at least one point, with room to grow. O(n log n + n d).
  BoxTree(const Metric& metric, PointBatch batch);

  /// Adds center `id` of `store`, whose whitened coordinates are z. O(d log n) amortized.
  /// `path` is null, or from a search for z since the last change.
  void insert(const CenterStore& store, std::uint32_t id, const double* z, const TreePath* path);

  /// See `TreeKernels::search`.
  [[nodiscard]] std::size_t search(const Query& query, TreePath& path) const;

  [[nodiscard]] std::size_t nbytes() const noexcept;

 private:
  /// One child's place in a node.
  struct Slot {
    std::size_t node;
    std::size_t lane;
  };

  std::size_t new_leaf();
  void append_to_leaf(std::size_t index, std::uint32_t id, const double* z);

  std::size_t new_node();
  Slot attach(std::size_t node, std::size_t child);
  void empty_box(Slot slot);
  void widen_box(Slot slot, const double* z);
  void fit_box_to_node(Slot slot);
  void fill_leaf(Slot slot, const PointBatch& batch, std::size_t begin, std::size_t end);

  void build_node(std::size_t node, std::size_t span, PointBatch& batch, std::size_t begin,
                  std::size_t end);
  void split_leaf(Slot slot, const CenterStore& store);
  void split_node(Slot slot);

  [[nodiscard]] std::size_t child(Slot slot) const { return nodes_[slot.node].children[slot.lane]; }
  double& low(Slot slot, std::size_t axis) {
    return boxes_[(slot.node * dim_ + axis) * 2 * kNodeChildren + slot.lane];
  }
  double& high(Slot slot, std::size_t axis) { return (&low(slot, axis))[kNodeChildren]; }

  std::size_t dim_;
  std::size_t padded_dim_;
  std::size_t height_ = 1;
  std::size_t root_ = 0;
  std::vector<TreeNode> nodes_;
  Buffer<double> boxes_;
  std::vector<TreeLeaf> leaves_;
  Buffer<double> leaf_origins_;
  PointBlocks leaf_blocks_;
  const TreeKernels* kernels_;
};

}  // namespace chainreg
