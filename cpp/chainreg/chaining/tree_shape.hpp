#pragma once

#include <cstddef>
#include <optional>
#include <vector>

namespace chainreg {

/// The functions from [0, 1]^d to [-1, 1] whose q-th derivative is Hölder with exponent
/// smoothness - q, in (0, 1], and constant L. Smoothness 1 is the L-Lipschitz class.
struct HolderClass {
  double smoothness = 1;
  double constant = 1;
  std::vector<double> derivative_bounds;  ///< B_1, ..., B_q, with |f^(k)| <= B_k.

  /// q + 1, the number of Taylor coefficients.
  [[nodiscard]] std::size_t terms() const noexcept { return derivative_bounds.size() + 1; }
};

/// How a horizon becomes a number of cells and a depth. Either may be fixed instead.
struct TreeTuning {
  double cell_scale = 1;
  std::optional<std::size_t> cells;
  std::optional<std::size_t> depth;
};

/// The sizes and amplitudes of a dyadic tree for one class and horizon T. With r_m = 1/(2 n 2^m):
///
///   n = ceil(s (L^2 T)^(1/(2 beta + d))) cells a feature,
///   D = ceil(log2(T/n) / (2 beta)) for d = 1, and ceil(log2(T^(1/d)/n)) for d > 1,
///   b[m,k] = L r_m^beta / (k! (q-k)!) for m >= 1.
///
/// A cell's experts start from the Taylor polynomials whose k-th coefficient lies on a grid of J_k
/// points in [-A_k, A_k], A_k = B_k r_0^k / k!, and b[0,k] = A_k / J_k is half that grid's step.
///
/// A shape is small whatever it describes, so that its size can be asked before a tree is built.
class TreeShape {
 public:
  static constexpr std::size_t kMaxDepth = 52;  ///< A double holds no finer position.
  static constexpr std::size_t kMaxTerms = 8;
  /// A cell's experts are padded to a multiple of the widest vector, at every SIMD level.
  static constexpr std::size_t kLanes = 8;

  /// Throws std::invalid_argument for a class or tuning that makes no sense.
  TreeShape(const HolderClass& functions, const TreeTuning& tuning, std::size_t features,
            double horizon);

  [[nodiscard]] std::size_t features() const noexcept { return features_; }
  [[nodiscard]] std::size_t terms() const noexcept { return grid_sizes_.size(); }
  [[nodiscard]] std::size_t depth() const noexcept { return depth_; }
  [[nodiscard]] double horizon() const noexcept { return horizon_; }
  /// Whole numbers, as doubles because those of a refused shape may overflow an integer.
  [[nodiscard]] double cells() const noexcept { return cells_; }
  [[nodiscard]] double experts() const noexcept { return experts_; }
  [[nodiscard]] double grid_size(std::size_t term) const noexcept { return grid_sizes_[term]; }
  /// b[m,k] at index m * terms() + k.
  [[nodiscard]] const std::vector<double>& amplitudes() const noexcept { return amplitudes_; }
  /// L r_D^beta / q!, how far the best path of the tree may be from a function of the class.
  [[nodiscard]] double residual() const noexcept { return residual_; }

  /// Whether the finest nodes are wider than the spacing of doubles.
  [[nodiscard]] bool resolvable() const noexcept;
  /// The nodes that there can be at a depth; those of depth 0 are the cells.
  [[nodiscard]] double nodes(std::size_t depth) const noexcept;
  /// The experts of a cell, padded.
  [[nodiscard]] double stride() const noexcept;
  /// How many features' indices share one word of a node's key.
  [[nodiscard]] std::size_t features_per_word() const noexcept;
  [[nodiscard]] std::size_t key_words() const noexcept;
  /// The bytes of a tree without nodes, and of each node of a depth.
  [[nodiscard]] double root_bytes() const noexcept;
  [[nodiscard]] double node_bytes(std::size_t depth) const noexcept;
  /// The most bytes that `horizon()` rows can fill.
  [[nodiscard]] double max_bytes() const noexcept;

 private:
  std::size_t features_;
  double horizon_;
  double cells_ = 1;
  std::size_t depth_ = 0;
  double experts_ = 1;
  double residual_ = 0;
  std::vector<double> grid_sizes_;
  std::vector<double> amplitudes_;
};

}  // namespace chainreg
