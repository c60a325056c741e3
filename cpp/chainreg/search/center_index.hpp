#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "chainreg/search/box_tree.hpp"
#include "chainreg/search/center_store.hpp"
#include "chainreg/search/metric.hpp"
#include "chainreg/search/point_blocks.hpp"
#include "chainreg/search/scan_kernels.hpp"
#include "chainreg/support/buffer.hpp"

namespace chainreg {

struct Neighbor {
  std::size_t index = 0;
  double squared_distance = 0;
};

/// The exact nearest center in the M-norm, with inserts between queries.
///
/// Whitened float32 distances only shortlist, with a margin for their rounding. The float64
/// (c - x)' M (c - x) of the raw points decides, and ties go to the oldest center, so no answer
/// depends on the tree's shape or on the SIMD level. As the centers multiply, the index
/// counts the work of a few queries in a tree and in a scan, and keeps the cheaper.
///
/// Points must have `dim()` coordinates and be `is_measurable`. Queries may run
/// concurrently, each with a `Scratch` of its own; `add` may not.
class CenterIndex {
 public:
  /// Memory that queries reuse.
  struct Scratch {
    Buffer<double> doubles;
    Buffer<float> floats;
    TreePath path{};
  };

  explicit CenterIndex(Metric metric, Copies copies = Copies::kExpected);

  [[nodiscard]] const Metric& metric() const noexcept { return store_.metric(); }
  [[nodiscard]] std::size_t dim() const noexcept { return metric().dim(); }
  [[nodiscard]] std::size_t size() const noexcept { return store_.size(); }
  /// All centers by rows, oldest first.
  [[nodiscard]] std::span<const double> centers() const noexcept { return store_.points(); }
  [[nodiscard]] bool uses_tree() const noexcept { return tree_.has_value(); }
  [[nodiscard]] std::size_t nbytes() const noexcept;

  /// Appends one or more centers, given by rows.
  void add(std::span<const double> rows);

  /// `add` for the point of the last `nearest` with this scratch, which saves finding its place
  /// again. The index must not have changed in between.
  void add_queried(std::span<const double> x, const Scratch& scratch);

  /// The index must not be empty.
  [[nodiscard]] Neighbor nearest(std::span<const double> x, Scratch& scratch) const;

 private:
  struct Search;

  void append(std::span<const double> rows);
  /// Puts the next distinct center into the tree if there is one, else into the scan.
  void index_next(const double* z, const TreePath* path);
  /// Does so until `count` are in.
  void index_up_to(std::size_t count);
  /// Starts afresh in a new frame, and may leave the newest centers for `index_up_to`.
  void rebuild();
  /// Estimates the time of querying these centers, from the work that it takes.
  [[nodiscard]] double query_time(std::span<const std::uint32_t> probes) const;

  CenterStore store_;
  PointBlocks scan_;
  std::optional<BoxTree> tree_;
  std::size_t indexed_ = 0;
  std::size_t next_rebuild_ = 1;
  Buffer<double> whitened_;
  const ScanKernels* kernels_;
};

}  // namespace chainreg
