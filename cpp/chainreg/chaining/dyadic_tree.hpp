#pragma once
#include <cstddef>
#include <cstdint>
#include <vector>

#include "chainreg/chaining/node_table.hpp"
#include "chainreg/chaining/path_kernels.hpp"
#include "chainreg/chaining/tree_shape.hpp"
#include "chainreg/protocol/learner.hpp"
#include "chainreg/weights/exponential_weights.hpp"

namespace chainreg {

/// Dyadic chaining on [0, 1]^d with labels in [-1, 1] (Gaillard and Gerchinovitz, COLT 2015), with
/// one two-weight EG for each Taylor coefficient of each node. With z_m in [-1, 1] the position of
/// x in its node of depth m, and c_m that node's visits, expert j of the cell forecasts
///
///   p_j = clip(sum_k v[j,k] z_0^k + sum_m sum_k b[m,k] z_m^k tanh(a sqrt(ln 2/(c_m + 1))
///   S_m[k,j]/4)),
///
/// and the cell's EWA combines them. A label adds 2 (y - p_j) z_m^k to S_m[k,j] along the path.
/// A row costs O(J (q + 1) (D + 1)). A node takes memory from its first label on.
class DyadicTree {
 public:
  struct Options {
    weights::Rule rule = weights::Rule::mean;
    double rate_factor = 1;     ///< a.
    double max_bytes = 0x1p31;  ///< A tree of this size gets no more nodes.
  };

  /// A row's nodes, and what its forecast leaves for its update.
  struct Path {
    std::vector<std::uint64_t> leaf;  ///< The index at the finest depth, a feature.
    std::vector<std::uint64_t> keys;  ///< A key a depth.
    std::vector<double> powers;       ///< z_m^k.
    std::vector<NodeTable::Node> nodes;
    std::size_t found = 0;  ///< The depths, from 0 on, whose node exists.
    std::vector<PathTerm> terms;
    std::vector<double*> sums;
    Buffer<double> forecasts;  ///< p_j, if `found` is not 0.

    [[nodiscard]] std::size_t nbytes() const noexcept {
      return bytes_of(leaf, keys, powers, nodes, terms, sums, forecasts);
    }
  };

  /// The shape must be resolvable, and one cell of it must fit in memory.
  DyadicTree(TreeShape shape, const Options& options);

  /// Starts the row's path. It stays valid while other rows are learned.
  void locate(Row x, Path& path) const;
  /// The nodes of `upcoming`, the next row's path or this one, are fetched into the cache
  /// meanwhile.
  double forecast(Path& path, const Path& upcoming) const;
  /// `path` is that of the last forecast.
  void update(double y, Path& path);
  /// Learns a row whose forecast nobody needs.
  void learn(Row x, double y, Path& path);

  [[nodiscard]] const TreeShape& shape() const noexcept { return shape_; }
  [[nodiscard]] std::size_t nodes() const noexcept;
  /// Whether `max_bytes` has ever denied a row a node.
  [[nodiscard]] bool overflowed() const noexcept { return overflowed_; }

  void visit(Archive& archive);
  [[nodiscard]] std::size_t nbytes() const noexcept;

 private:
  [[nodiscard]] std::uint64_t leaf_of(double x) const noexcept;
  void locate_on_line(double x, Path& path) const;
  void locate_in_cube(Row x, Path& path) const;
  /// Follows the path from `found` on, as far as its nodes exist.
  void descend(Path& path) const;
  void forecast_experts(Path& path, const Path& upcoming) const;
  /// Adds the path's missing nodes, as far as they fit.
  void extend(Path& path);
  void build_roots();

  TreeShape shape_;
  Options options_;
  const PathKernels* kernels_;
  std::uint64_t cells_;
  std::size_t experts_;
  std::size_t stride_;
  std::size_t features_per_word_;
  std::size_t key_words_;
  Buffer<double> roots_;  ///< v[j,k] at k * stride + j; built with the first cell.
  /// A record holds S[k, .] for each k and then, at depth 0, the experts' losses.
  std::vector<NodeTable> depths_;
  double bytes_;  ///< As `TreeShape` counts them.
  bool overflowed_ = false;
};

}  // namespace chainreg
