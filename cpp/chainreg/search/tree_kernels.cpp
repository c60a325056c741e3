#include "chainreg/search/tree_kernels.hpp"

#include "chainreg/search/shortlist_lanes.hpp"

namespace chainreg {
namespace {

using simd::Doubles;
using simd::Floats;
using simd::kDoubles;

/// The squared distances to the children of a node or to the points of a leaf.
template <class Real, std::size_t kCount>
struct Distances {
  using Vector = decltype(simd::splat(Real{}));
  static constexpr std::size_t kLanes = sizeof(Vector) / sizeof(Real);
  static constexpr std::size_t kVectors = kCount / kLanes;

  Vector vectors[kVectors];

  [[nodiscard]] Vector least_lanes() const {
    Vector least = vectors[0];
#pragma GCC unroll 16
    for (std::size_t v = 1; v < kVectors; ++v) least = simd::min(least, vectors[v]);
    return least;
  }

  [[nodiscard]] bool any_within(Real limit) const {
    return simd::lanes_within(least_lanes(), limit) != 0;
  }
  [[nodiscard]] Real least() const { return simd::smallest(least_lanes()); }

  /// Bit i is set where distance i is at most `limit`.
  [[nodiscard]] std::uint64_t within(Real limit) const {
    std::uint64_t bits = 0;
#pragma GCC unroll 16
    for (std::size_t v = 0; v < kVectors; ++v) {
      bits |= simd::lanes_within(vectors[v], limit) << (v * kLanes);
    }
    return bits;
  }

  [[nodiscard]] std::size_t nearest() const { return simd::first_lane(within(least())); }
};

using BoxDistances = Distances<double, kNodeChildren>;
using PointDistances = Distances<float, kLeafPoints>;

/// An unused lane holds an empty box, which is infinitely far.
[[gnu::always_inline]] inline BoxDistances measure_boxes(const double* boxes, const double* z,
                                                         std::size_t dim) {
  BoxDistances sums{};
  for (std::size_t k = 0; k < dim; ++k, boxes += 2 * kNodeChildren) {
    const Doubles coordinate = simd::splat(z[k]);
#pragma GCC unroll 8
    for (std::size_t v = 0; v < BoxDistances::kVectors; ++v) {
      const Doubles low = simd::load(boxes + v * kDoubles);
      const Doubles high = simd::load(boxes + kNodeChildren + v * kDoubles);
      const Doubles gap = coordinate - simd::min(simd::max(coordinate, low), high);
      sums.vectors[v] = simd::fma(gap, gap, sums.vectors[v]);
    }
  }
  return sums;
}

/// One search. It holds its leader back, and drops it unseen if another clearly wins.
class Walk {
 public:
  Walk(const TreeView& tree, const Query& query, TreePath& path)
      : tree_(tree), query_(query), path_(path) {}

  std::size_t run() {
    visit_node(tree_.root, tree_.height);
    offer(leader_.id);
    return visited_;
  }

 private:
  [[gnu::always_inline]] BoxDistances measure_node(std::size_t index) {
    ++visited_;
    return measure_boxes(tree_.boxes + index * tree_.dim * 2 * kNodeChildren, query_.z, tree_.dim);
  }

  /// The children of a node that are within the limit. An infinite one must not admit empty lanes.
  [[nodiscard]] std::uint64_t open_lanes(const TreeNode& node, const BoxDistances& boxes) const {
    return boxes.within(limit_) & ((std::uint64_t{1} << node.size) - 1);
  }

  /// The nearest child goes first in high nodes and on the way to the first leaf, since it tightens
  /// the limit most. Any further sorting costs more than it prunes.
  void visit_node(std::size_t index, std::size_t level) {
    const TreeNode& node = tree_.nodes[index];
    const BoxDistances boxes = measure_node(index);
    std::uint64_t done = 0;
    if (const bool first = leader_.squared == __builtin_inff(); first || level > 2) {
      if (!boxes.any_within(limit_)) return;
      const std::size_t lane = boxes.nearest();
      if (first) path_.lanes[level] = static_cast<std::uint8_t>(lane);
      level > 1 ? visit_node(node.children[lane], level - 1) : scan_leaf(node.children[lane]);
      done = std::uint64_t{1} << lane;
    }
    std::uint64_t lanes = open_lanes(node, boxes) & ~done;
    if (level == 2) {
      sweep(node, lanes);
      return;
    }
    while (lanes != 0) {
      const std::size_t child = node.children[simd::first_lane(lanes)];
      level > 1 ? visit_node(child, level - 1) : scan_leaf(child);
      lanes &= (lanes - 1) & boxes.within(limit_);
    }
  }

  /// Lists the open leaves under some children of `parent`, and then scans them all. This prunes a
  /// little less than going depth first, but it has far fewer branches to mispredict.
  void sweep(const TreeNode& parent, std::uint64_t lanes) {
    std::uint32_t leaves[kNodeChildren * kNodeChildren + 1];
    std::size_t count = 0;
    for (; lanes != 0; lanes &= lanes - 1) {
      const std::size_t index = parent.children[simd::first_lane(lanes)];
      const TreeNode& node = tree_.nodes[index];
      const std::uint64_t open = open_lanes(node, measure_node(index));
#pragma GCC unroll 16
      for (std::size_t lane = 0; lane < kNodeChildren; ++lane) {
        leaves[count] = node.children[lane];
        count += (open >> lane) & 1;
      }
    }
    for (std::size_t i = 0; i < count; ++i) scan_leaf(leaves[i]);
  }

  [[gnu::always_inline]] void scan_leaf(std::size_t index) {
    ++visited_;
    const TreeLeaf& leaf = tree_.leaves[index];
    const double* origin = tree_.leaf_origins + index * tree_.padded_dim;
    for (std::size_t k = 0; k < tree_.dim; k += kDoubles) {
      simd::store_offsets(query_.offsets + k, simd::load(query_.z + k) - simd::load(origin + k));
    }
    // Empty blocks are measured too, which is cheaper than a branch on the leaf's size.
    PointDistances points;
    simd::for_each_squared_distance(
        query_.offsets, tree_.leaf_blocks + index * kLeafPoints * tree_.dim, tree_.dim,
        kLeafPoints / kBlockPoints, [&](std::size_t first, Floats squared) {
          points.vectors[first / simd::kFloats] = squared;
        });
    if (!points.any_within(simd::narrow_limit(limit_, leaf.reach))) return;

    const Leader former = leader_;
    const std::size_t nearest = points.nearest();
    leader_ = {.squared = points.least(), .id = leaf.ids[nearest], .reach = leaf.reach};
    __builtin_prefetch(query_.centers + leader_.id * tree_.dim);
    __builtin_prefetch(query_.centers + (leader_.id + std::size_t{1}) * tree_.dim - 1);
    limit_ = simd::min(limit_, simd::limit_to_beat(leader_.squared, leaf.reach, query_.margin));
    if (former.squared <= simd::narrow_limit(limit_, former.reach)) offer(former.id);
    const std::uint64_t close = points.within(simd::narrow_limit(limit_, leaf.reach));
    for (auto rivals = close & ~(std::uint64_t{1} << nearest); rivals != 0; rivals &= rivals - 1) {
      offer(leaf.ids[simd::first_lane(rivals)]);
    }
  }

  void offer(std::uint32_t id) const { query_.offer(query_.context, id); }

  struct Leader {
    float squared = __builtin_inff();
    std::uint32_t id = 0;
    double reach = 0;
  };

  const TreeView tree_;
  const Query query_;
  TreePath& path_;
  Leader leader_;
  double limit_ = __builtin_inf();
  std::size_t visited_ = 0;
};

std::size_t search(const TreeView& tree, const Query& query, TreePath& path) {
  return Walk(tree, query, path).run();
}

std::size_t nearest_child(const double* boxes, const double* z, std::size_t dim) {
  return measure_boxes(boxes, z, dim).nearest();
}

}  // namespace

template <>
const TreeKernels& TreeKernels::at<simd::kLevel>() {
  static constexpr TreeKernels kTable{chainreg::search, chainreg::nearest_child};
  return kTable;
}

}  // namespace chainreg
