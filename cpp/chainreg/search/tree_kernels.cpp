#include "chainreg/search/tree_kernels.hpp"

#include "chainreg/search/distance_blocks.hpp"

namespace chainreg {
namespace {

using simd::Doubles;
using simd::Floats;
using simd::kDoubles;

/// `kCount` squared distances that can be drawn in ascending order without leaving the registers.
/// Each carries its position in its last bits, so one minimum finds both and no two are equal.
template <class Real, class Integers, std::size_t kCount>
class Ranking {
 public:
  using Vector = decltype(simd::splat(Real{}));
  static constexpr std::size_t kLanes = sizeof(Vector) / sizeof(Real);
  static constexpr bool kSingle = sizeof(Real) == sizeof(float);
  /// Distances are clamped, so that no key is denormal or NaN. `kNone` is above every key.
  static constexpr auto kSmallest = static_cast<Real>(kSingle ? 1e-35 : 1e-300);
  static constexpr auto kLargest = static_cast<Real>(kSingle ? 1e38 : 1e300);
  static constexpr Real kNone = 2 * kLargest;

  Ranking() {
    for (Vector& keys : keys_) keys = simd::splat(kNone);
  }

  void set(std::size_t first, Vector squared) {
    const Vector clamped =
        simd::max(simd::min(squared, simd::splat(kLargest)), simd::splat(kSmallest));
    const Integers positions = simd::lane_numbers<Integers>() + static_cast<Integer>(first);
    const Integers bits = (__builtin_bit_cast(Integers, clamped) & ~kMask) | positions;
    keys_[first / kLanes] = __builtin_bit_cast(Vector, bits);
  }

  /// Forgets the positions from `size` on.
  void truncate(std::size_t size) {
    Integers positions = simd::lane_numbers<Integers>();
    for (Vector& keys : keys_) {
      keys = positions < static_cast<Integer>(size) ? keys : simd::splat(kNone);
      positions += static_cast<Integer>(kLanes);
    }
  }

  /// The least key above `previous`, or `kNone`.
  [[nodiscard]] Real after(Real previous) const {
    Vector least = simd::splat(kNone);
    for (const Vector& keys : keys_) least = keys > previous ? simd::min(keys, least) : least;
    return simd::smallest(least);
  }

  static std::size_t position(Real key) {
    return static_cast<std::size_t>(__builtin_bit_cast(Integer, key) & kMask);
  }

 private:
  using Integer = decltype(+Integers{}[0]);
  static constexpr auto kMask = static_cast<Integer>(kCount - 1);

  Vector keys_[kCount / kLanes];
};

using BoxRanking = Ranking<double, simd::Longs, kNodeChildren>;
using PointRanking = Ranking<float, simd::Ints, kLeafPoints>;

[[gnu::always_inline]] inline BoxRanking rank_boxes(const double* boxes, std::size_t size,
                                                    const double* z, std::size_t dim) {
  constexpr std::size_t kVectors = kNodeChildren / kDoubles;
  Doubles sums[kVectors] = {};
  for (std::size_t k = 0; k < dim; ++k, boxes += 2 * kNodeChildren) {
    const Doubles coordinate = simd::splat(z[k]);
#pragma GCC unroll 8
    for (std::size_t v = 0; v < kVectors; ++v) {
      const Doubles low = simd::load(boxes + v * kDoubles);
      const Doubles high = simd::load(boxes + kNodeChildren + v * kDoubles);
      const Doubles gap = coordinate - simd::min(simd::max(coordinate, low), high);
      sums[v] = simd::fma(gap, gap, sums[v]);
    }
  }
  BoxRanking ranking;
#pragma GCC unroll 8
  for (std::size_t v = 0; v < kVectors; ++v) ranking.set(v * kDoubles, sums[v]);
  ranking.truncate(size);
  return ranking;
}

/// One depth-first search, nearest box first.
class Walk {
 public:
  Walk(const TreeView& tree, const double* z, float* scratch, Shortlist shortlist)
      : tree_(tree), z_(z), offsets_(scratch), shortlist_(shortlist) {}

  std::size_t run() {
    if (tree_.height > 0) {
      visit_node(tree_.root, tree_.height);
    } else {
      for (std::size_t leaf = 0; leaf < tree_.n_leaves; ++leaf) scan_leaf(leaf);
    }
    return scanned_;
  }

 private:
  static constexpr double kNoLimit = 1.5 * BoxRanking::kLargest;

  void visit_node(std::size_t index, std::size_t level) {
    const TreeNode& node = tree_.nodes[index];
    const BoxRanking boxes =
        rank_boxes(tree_.boxes + index * tree_.dim * 2 * kNodeChildren, node.size, z_, tree_.dim);
    for (double key = boxes.after(0); key <= limit_; key = boxes.after(key)) {
      const std::size_t child = node.children[BoxRanking::position(key)];
      level > 1 ? visit_node(child, level - 1) : scan_leaf(child);
    }
  }

  [[gnu::always_inline]] void scan_leaf(std::size_t index) {
    ++scanned_;
    const TreeLeaf& leaf = tree_.leaves[index];
    const double reach = move_to(tree_.leaf_origins + index * tree_.padded_dim);
    PointRanking points;
    simd::for_each_squared_distance(
        offsets_, tree_.leaf_blocks + index * kLeafPoints * tree_.dim, tree_.dim,
        block_count(leaf.size < kLeafPoints ? leaf.size : kLeafPoints),
        [&](std::size_t first, Floats squared) { points.set(first, squared); });
    for (float key = points.after(0); key <= leaf_limit(reach); key = points.after(key)) {
      const double limit =
          shortlist_.offer(shortlist_.context, leaf.ids[PointRanking::position(key)]);
      limit_ = simd::min(limit + 2 * BoxRanking::kSmallest, kNoLimit);
    }
  }

  /// Stores the query's float32 offsets from a leaf's origin, and returns their squared length.
  double move_to(const double* origin) {
    using Narrow = float __attribute__((vector_size(sizeof(Doubles) / 2)));
    Doubles reach{};
    for (std::size_t k = 0; k < tree_.dim; k += kDoubles) {
      const Doubles offset = simd::min(
          simd::max(simd::load(z_ + k) - simd::load(origin + k), simd::splat(-kMaxLeafOffset)),
          simd::splat(kMaxLeafOffset));
      simd::store(offsets_ + k, __builtin_convertvector(offset, Narrow));
      reach = simd::fma(offset, offset, reach);
    }
    return simd::sum(reach);
  }

  /// The limit for float32 keys. With u = 2^-24, rounding the offsets adds at most
  /// u (2 sqrt(reach) + r) to a distance r, which (a + b)^2 <= (1 + 1e-4) a^2 + (1 + 1e4) b^2 turns
  /// into squares. The sum adds (d + 3) u <= 1.3e-4 of itself, and the position 2^-17.
  /// The limit stays above every point and below the padding.
  [[nodiscard]] double leaf_limit(double reach) const {
    return simd::min(limit_ * (1 + 3e-4) + reach * 2e-10 + 1e-30, PointRanking::kLargest / 2.0);
  }

  const TreeView tree_;
  const double* z_;
  float* offsets_;
  Shortlist shortlist_;
  double limit_ = kNoLimit;
  std::size_t scanned_ = 0;
};

std::size_t search(const TreeView& tree, const double* z, float* scratch, Shortlist shortlist) {
  return Walk(tree, z, scratch, shortlist).run();
}

std::size_t nearest_child(const double* boxes, std::size_t size, const double* z, std::size_t dim) {
  return BoxRanking::position(rank_boxes(boxes, size, z, dim).after(0));
}

}  // namespace

template <>
const TreeKernels& TreeKernels::at<simd::kLevel>() {
  static constexpr TreeKernels kTable{chainreg::search, chainreg::nearest_child};
  return kTable;
}

}  // namespace chainreg
