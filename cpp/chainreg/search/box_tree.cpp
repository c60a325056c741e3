#include "chainreg/search/box_tree.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>
#include <utility>

#include "chainreg/simd/dispatch.hpp"

namespace chainreg {
namespace {

/// A build leaves room to double the points with one split of each leaf and none of a node.
constexpr std::size_t kBuiltLeafPoints = kLeafPoints * 3 / 4;
constexpr std::size_t kBuiltChildren = kNodeChildren / 2;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

}  // namespace

BoxTree::BoxTree(const Metric& metric, PointBatch batch)
    : dim_(metric.dim()),
      padded_dim_(metric.padded_dim()),
      leaf_blocks_(dim_),
      kernels_(&simd::kernels<TreeKernels>()) {
  leaf_blocks_.reserve((batch.size() / kBuiltLeafPoints + 1) * kLeafPoints);
  std::size_t span = kBuiltLeafPoints;
  for (; span * (kNodeChildren - 1) < batch.size(); ++height_) span *= kBuiltChildren;
  root_ = new_node();
  build_node(root_, span, batch, 0, batch.size());
}

/// Gives `node` one child for each `span` points of [begin, end).
void BoxTree::build_node(std::size_t node, std::size_t span, PointBatch& batch, std::size_t begin,
                         std::size_t end) {
  if (const std::size_t children = (end - begin + span - 1) / span; children > 1) {
    const std::size_t middle = begin + children / 2 * span;
    batch.partition(begin, middle, end);
    build_node(node, span, batch, begin, middle);
    build_node(node, span, batch, middle, end);
  } else if (span == kBuiltLeafPoints) {
    fill_leaf(attach(node, new_leaf()), batch, begin, end);
  } else {
    const Slot slot = attach(node, new_node());
    build_node(child(slot), span / kBuiltChildren, batch, begin, end);
    fit_box_to_node(slot);
  }
}

void BoxTree::insert(const CenterStore& store, std::uint32_t id, const double* z,
                     const TreePath* path) {
  if (nodes_[root_].size == kNodeChildren) {
    const std::size_t old_root = std::exchange(root_, new_node());
    split_node(attach(root_, old_root));
    ++height_;
    path = nullptr;
  }
  const auto choose = [&](std::size_t node) {
    return Slot{node, kernels_->nearest_child(&low({node, 0}, 0), z, dim_)};
  };
  std::size_t at = root_;  // never full, so it has room for one half of a split child
  for (std::size_t level = height_; level > 0; --level) {
    Slot slot = path != nullptr ? Slot{at, path->lanes[level]} : choose(at);
    if (level == 1 ? leaves_[child(slot)].size == kLeafPoints
                   : nodes_[child(slot)].size == kNodeChildren) {
      level == 1 ? split_leaf(slot, store) : split_node(slot);
      path = nullptr;
      // Only the two halves are sure to have room.
      if (const Slot again = choose(at); again.lane + 1 == nodes_[at].size) slot = again;
    }
    widen_box(slot, z);
    at = child(slot);
  }
  append_to_leaf(at, id, z);
}

void BoxTree::split_leaf(Slot slot, const CenterStore& store) {
  PointBatch batch = PointBatch::whitened(store, leaves_[child(slot)].ids);
  batch.partition(0, kLeafPoints / 2, kLeafPoints);
  leaves_[child(slot)] = {};
  leaf_blocks_.unset(child(slot) * kLeafPoints, kLeafPoints);
  fill_leaf(slot, batch, 0, kLeafPoints / 2);
  fill_leaf(attach(slot.node, new_leaf()), batch, kLeafPoints / 2, kLeafPoints);
}

void BoxTree::split_node(Slot slot) {
  const std::size_t full = child(slot);
  std::array<std::uint32_t, kNodeChildren> lanes{};
  std::iota(lanes.begin(), lanes.end(), 0);
  std::vector<double> middles;
  middles.reserve(kNodeChildren * dim_);
  for (const std::size_t lane : lanes) {
    for (std::size_t k = 0; k < dim_; ++k) {
      middles.push_back(std::midpoint(low({full, lane}, k), high({full, lane}, k)));
    }
  }
  PointBatch batch(lanes, std::move(middles), dim_);
  batch.partition(0, kNodeChildren / 2, kNodeChildren);

  // Each half is moved in the order of its lanes, so the half that stays overwrites nothing unread.
  for (std::size_t i = 0; i < kNodeChildren; ++i) lanes[i] = batch.id(i);
  const auto move_half = [&](std::span<std::uint32_t> half, Slot target) {
    std::ranges::sort(half);
    nodes_[child(target)].size = 0;
    for (const std::size_t lane : half) {
      const Slot from{full, lane};
      const Slot to = attach(child(target), child(from));
      for (std::size_t k = 0; k < dim_; ++k) {
        low(to, k) = low(from, k);
        high(to, k) = high(from, k);
      }
    }
    fit_box_to_node(target);
  };
  move_half(std::span(lanes).last(kNodeChildren / 2), attach(slot.node, new_node()));
  move_half(std::span(lanes).first(kNodeChildren / 2), slot);
  for (std::size_t lane = kNodeChildren / 2; lane < kNodeChildren; ++lane) empty_box({full, lane});
}

std::size_t BoxTree::search(const Query& query, TreePath& path) const {
  const TreeView view{.dim = dim_,
                      .padded_dim = padded_dim_,
                      .height = height_,
                      .root = root_,
                      .nodes = nodes_.data(),
                      .boxes = boxes_.data(),
                      .leaves = leaves_.data(),
                      .leaf_origins = leaf_origins_.data(),
                      .leaf_blocks = leaf_blocks_.data()};
  return kernels_->search(view, query, path);
}

std::size_t BoxTree::new_leaf() {
  const std::size_t leaf = leaves_.size();
  leaf_origins_.resize((leaf + 1) * padded_dim_);
  leaf_blocks_.resize((leaf + 1) * kLeafPoints);
  leaves_.emplace_back();
  return leaf;
}

void BoxTree::append_to_leaf(std::size_t index, std::uint32_t id, const double* z) {
  TreeLeaf& leaf = leaves_[index];
  double* origin = &leaf_origins_[index * padded_dim_];
  if (leaf.size == 0) std::copy_n(z, dim_, origin);
  leaf.reach = std::max(leaf.reach, leaf_blocks_.set(index * kLeafPoints + leaf.size, z, origin));
  leaf.ids[leaf.size++] = id;
}

void BoxTree::fill_leaf(Slot slot, const PointBatch& batch, std::size_t begin, std::size_t end) {
  for (std::size_t i = begin; i < end; ++i)
    append_to_leaf(child(slot), batch.id(i), batch.point(i));
  for (std::size_t k = 0; k < dim_; ++k) {
    double least = kInfinity;
    double largest = -kInfinity;
    for (std::size_t i = begin; i < end; ++i) {
      least = std::min(least, batch.point(i)[k]);
      largest = std::max(largest, batch.point(i)[k]);
    }
    low(slot, k) = least;
    high(slot, k) = largest;
  }
}

std::size_t BoxTree::new_node() {
  boxes_.resize((nodes_.size() + 1) * dim_ * 2 * kNodeChildren);
  const std::size_t node = nodes_.size();
  nodes_.emplace_back();
  for (std::size_t lane = 0; lane < kNodeChildren; ++lane) empty_box({node, lane});
  return node;
}

BoxTree::Slot BoxTree::attach(std::size_t node, std::size_t child) {
  const std::size_t lane = nodes_[node].size++;
  nodes_[node].children[lane] = static_cast<std::uint32_t>(child);
  return {node, lane};
}

void BoxTree::empty_box(Slot slot) {
  for (std::size_t k = 0; k < dim_; ++k) {
    low(slot, k) = kInfinity;
    high(slot, k) = -kInfinity;
  }
}

void BoxTree::widen_box(Slot slot, const double* z) {
  for (std::size_t k = 0; k < dim_; ++k) {
    low(slot, k) = std::min(low(slot, k), z[k]);
    high(slot, k) = std::max(high(slot, k), z[k]);
  }
}

void BoxTree::fit_box_to_node(Slot slot) {
  const Slot first{child(slot), 0};
  const std::size_t size = nodes_[first.node].size;
  for (std::size_t k = 0; k < dim_; ++k) {
    low(slot, k) = std::ranges::min(std::span(&low(first, k), size));
    high(slot, k) = std::ranges::max(std::span(&high(first, k), size));
  }
}

std::size_t BoxTree::nbytes() const noexcept {
  return bytes_of(nodes_, boxes_, leaves_, leaf_origins_) + leaf_blocks_.nbytes();
}

}  // namespace chainreg
