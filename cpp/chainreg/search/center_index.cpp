#include "chainreg/search/center_index.hpp"

#include <algorithm>
#include <cassert>
#include <cstdint>
#include <limits>
#include <stdexcept>
#include <utility>

namespace chainreg {
namespace {

constexpr std::size_t kMaxCenters = std::numeric_limits<std::int32_t>::max();
/// Below this many centers a scan is as fast as any tree.
constexpr std::size_t kMinTreeCenters = 256;
constexpr std::size_t kProbes = 8;
/// A tree that scans more than this share of its leaves is slower than a scan of full ones.
constexpr double kMaxScannedShare = 0.6;

}  // namespace

/// One query: judges the shortlisted centers by their exact distances.
struct CenterIndex::Search {
  const CenterIndex& index;
  const double* x;
  std::size_t ignored = kMaxCenters;
  Neighbor best{.index = kMaxCenters, .squared_distance = std::numeric_limits<double>::infinity()};
  Margin margin{};
  double* offsets = nullptr;

  /// Returns the number of leaves scanned.
  std::size_t run(Scratch& scratch) {
    const std::size_t width = index.metric().padded_dim();
    scratch.doubles.resize(2 * width);
    scratch.floats.resize(width);
    double* z = scratch.doubles.data();
    offsets = z + width;
    index.store_.whiten(x, z);
    margin = index.store_.margin(z);
    return index.tree_.search(z, scratch.floats.data(), {.offer = offer, .context = this});
  }

  static double offer(void* context, std::uint32_t id) {
    auto& self = *static_cast<Search*>(context);
    const CenterStore& store = self.index.store_;
    Neighbor& best = self.best;
    if (id != self.ignored) {
      const double q = store.metric().squared_distance(store.point(id), self.x, self.offsets);
      if (q < best.squared_distance || (q == best.squared_distance && id < best.index)) {
        best = {.index = id, .squared_distance = q};
      }
    }
    return self.margin.slope * std::max(best.squared_distance, 0.0) + self.margin.offset;
  }
};

CenterIndex::CenterIndex(Metric metric)
    : store_(std::move(metric)), tree_(store_.metric()), whitened_(store_.metric().padded_dim()) {}

void CenterIndex::add(std::span<const double> rows) {
  assert(rows.size() % dim() == 0);
  if (rows.size() > (kMaxCenters - size()) * dim()) {
    throw std::length_error("an index holds at most 2,147,483,647 centers");
  }
  const std::size_t indexed = store_.distinct().size();
  for (std::size_t at = 0; at < rows.size(); at += dim()) store_.append(&rows[at]);
  if (store_.distinct().size() >= next_rebuild_) {
    rebuild();
    return;
  }
  for (const std::uint32_t id : store_.distinct().subspan(indexed)) {
    store_.whiten(store_.point(id), whitened_.data());
    tree_.insert(store_, id, whitened_.data());
  }
}

Neighbor CenterIndex::nearest(std::span<const double> x, Scratch& scratch) const {
  assert(size() > 0 && x.size() == dim());
  Search search{.index = *this, .x = x.data()};
  search.run(scratch);
  // A nearly singular M can round the form below 0.
  search.best.squared_distance = std::max(search.best.squared_distance, 0.0);
  return search.best;
}

void CenterIndex::rebuild() {
  store_.fit_frame();
  PointBatch batch = PointBatch::whitened(store_, store_.distinct());
  const bool many = batch.size() >= kMinTreeCenters;
  if (many) tree_.build(batch);
  if (!many || !tree_prunes()) tree_.build_flat(batch);
  next_rebuild_ = many ? 2 * batch.size() : std::min(16 * batch.size(), kMinTreeCenters);
}

/// Looks for the nearest neighbors of a few centers, among the others.
bool CenterIndex::tree_prunes() const {
  const auto ids = store_.distinct();
  Scratch scratch;
  std::size_t scanned = 0;
  for (std::size_t probe = 1; probe <= kProbes; ++probe) {
    const std::uint32_t id = ids[probe * ids.size() / kProbes - 1];
    scanned += Search{.index = *this, .x = store_.point(id), .ignored = id}.run(scratch);
  }
  return static_cast<double>(scanned) <=
         kMaxScannedShare * static_cast<double>(kProbes * tree_.n_leaves());
}

std::size_t CenterIndex::nbytes() const noexcept {
  return store_.nbytes() + tree_.nbytes() + bytes_of(whitened_);
}

}  // namespace chainreg
