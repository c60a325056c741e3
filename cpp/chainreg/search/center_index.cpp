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
/// Below this many centers a scan is about as fast as any tree.
constexpr std::size_t kMinTreeCenters = 1024;
/// The growth between rebuilds. Past 1.5 a tree's nodes split into boxes that overlap, which slows
/// a search several times over, but costs less than rebuilding if searches are quick.
constexpr double kQuickTreeGrowth = 4;
constexpr double kSlowTreeGrowth = 1.5;
constexpr double kScanGrowth = 2;
constexpr double kQuickSearchTime = 1500;
constexpr std::size_t kProbes = 16;

/// Rough times, in nanoseconds with AVX-512. Only their ratios matter.
double scan_time(double points, double dim) { return points * (dim + 2) / 36; }
double visit_time(double dim) { return 10 + 1.8 * dim; }
double offer_time(double dim) { return 15 + dim; }

}  // namespace

/// One query: judges the shortlisted centers by their exact distances.
struct CenterIndex::Search {
  const CenterIndex& index;
  const double* x;
  Neighbor best{.index = kMaxCenters, .squared_distance = std::numeric_limits<double>::infinity()};
  double* offsets = nullptr;
  std::size_t offers = 0;

  /// Returns the number of nodes and leaves visited.
  std::size_t run(Scratch& scratch) {
    const std::size_t width = index.metric().padded_dim();
    scratch.doubles.resize(2 * width);
    scratch.floats.resize(width);
    double* z = scratch.doubles.data();
    offsets = z + width;
    index.store_.whiten(x, z);
    const Query query{z,    scratch.floats.data(), index.store_.margin(z), offer,
                      this, index.centers().data()};
    if (index.tree_) return index.tree_->search(query, scratch.path);
    index.kernels_->search(index.scan_.data(), index.dim(), block_count(index.indexed_),
                           index.store_.distinct().data(), query);
    return 0;
  }

  static void offer(void* context, std::uint32_t id) {
    auto& self = *static_cast<Search*>(context);
    const CenterStore& store = self.index.store_;
    const double q = store.metric().squared_distance(store.point(id), self.x, self.offsets);
    const Neighbor& best = self.best;
    if (q < best.squared_distance || (q == best.squared_distance && id < best.index)) {
      self.best = {.index = id, .squared_distance = q};
    }
    ++self.offers;
  }
};

CenterIndex::CenterIndex(Metric metric, Copies copies)
    : store_(std::move(metric), copies),
      scan_(dim()),
      whitened_(store_.metric().padded_dim()),
      kernels_(&simd::kernels<ScanKernels>()) {}

void CenterIndex::append(std::span<const double> rows) {
  assert(rows.size() % dim() == 0);
  if (rows.size() > (kMaxCenters - size()) * dim()) {
    throw std::length_error("an index holds at most 2,147,483,647 centers");
  }
  for (std::size_t at = 0; at < rows.size(); at += dim()) store_.append(&rows[at]);
}

void CenterIndex::add(std::span<const double> rows) {
  append(rows);
  if (store_.distinct().size() >= next_rebuild_) rebuild();
  index_up_to(store_.distinct().size());
}

void CenterIndex::add_queried(std::span<const double> x, const Scratch& scratch) {
  if (size() == 0 || indexed_ + 1 >= next_rebuild_) {
    add(x);
    return;
  }
  append(x);
  if (indexed_ < store_.distinct().size()) index_next(scratch.doubles.data(), &scratch.path);
}

void CenterIndex::index_next(const double* z, const TreePath* path) {
  if (tree_) {
    tree_->insert(store_, store_.distinct()[indexed_], z, path);
  } else {
    scan_.resize(indexed_ + 1);
    scan_.set(indexed_, z);
  }
  ++indexed_;
}

void CenterIndex::index_up_to(std::size_t count) {
  while (indexed_ < count) {
    store_.whiten(store_.point(store_.distinct()[indexed_]), whitened_.data());
    index_next(whitened_.data(), nullptr);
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
  const auto ids = store_.distinct();
  store_.fit_frame();
  tree_.reset();
  indexed_ = 0;
  scan_.reserve(ids.size());
  if (ids.size() < kMinTreeCenters) {
    next_rebuild_ = std::min(32 * ids.size(), kMinTreeCenters);
    return;
  }
  // The newest centers are held out, to stand for the queries to come.
  index_up_to(ids.size() - kProbes);
  const double time_of_scan = query_time(ids.last(kProbes));
  tree_.emplace(metric(), PointBatch::whitened(store_, ids.first(indexed_)));
  double growth = kScanGrowth;
  if (const double time_of_tree = query_time(ids.last(kProbes)); time_of_tree < time_of_scan) {
    scan_ = PointBlocks(dim());
    growth = time_of_tree < kProbes * kQuickSearchTime ? kQuickTreeGrowth : kSlowTreeGrowth;
  } else {
    tree_.reset();
  }
  next_rebuild_ = static_cast<std::size_t>(growth * static_cast<double>(ids.size()));
}

double CenterIndex::query_time(std::span<const std::uint32_t> probes) const {
  const auto d = static_cast<double>(dim());
  Scratch scratch;
  double time = 0;
  for (const std::uint32_t id : probes) {
    Search search{.index = *this, .x = store_.point(id)};
    time += static_cast<double>(search.run(scratch)) * visit_time(d);
    time += static_cast<double>(search.offers) * offer_time(d);
    if (!tree_) time += scan_time(static_cast<double>(indexed_), d);
  }
  return time;
}

std::size_t CenterIndex::nbytes() const noexcept {
  return store_.nbytes() + scan_.nbytes() + (tree_ ? tree_->nbytes() : 0) + bytes_of(whitened_);
}

}  // namespace chainreg
