#pragma once
#include <array>
#include <cstdint>
#include <vector>

#include "chainreg/regressor/basis.hpp"

namespace chainreg::regressor {

/// Corrections from the nearest earlier rows, which the cells of the finest packing find: each cell
/// keeps its latest rows, and a query searches the cells of its nearest few centers.
class LocalFit {
 public:
  static constexpr std::size_t kTerms = 7;

  struct Estimate {
    /// Corrections to the smooth fit. The neighbors' residuals under wide, sharp, recent and
    /// kriging weights; then their targets less the fit under sharp, alike and kriging weights.
    std::array<double, kTerms> terms{};
    /// The wide weights' sum, and that of their products with the residuals' sizes.
    double mass = 0;
    double misfit = 0;
  };

  LocalFit() = default;
  explicit LocalFit(const Level& finest);

  [[nodiscard]] Estimate estimate(const Features& features, double fit) const noexcept;
  void add(const Features& features, double target, double residual, double weight);

  void visit(const Archive& archive, const Level& finest);
  [[nodiscard]] std::size_t nbytes() const noexcept {
    return bytes_of(counts_, blocks_, points_, rows_);
  }

 private:
  static constexpr std::size_t kProbes = 3;
  static constexpr std::size_t kCellRows = 128;
  static constexpr std::size_t kCellBlocks = kCellRows / kPad;
  /// Neighbors are judged on this many of the metric's leading directions.
  static constexpr std::size_t kMaxDim = 32;

  struct Neighbor {
    float target;
    float residual;
    float weight;
    std::uint32_t time;
  };

  /// Nearest first. Entries from `count` on have weight 0.
  struct Neighborhood {
    std::size_t count = 0;
    std::array<std::uint32_t, kNeighbors> rows{};
    std::array<float, kNeighbors> squared{};
  };

  [[nodiscard]] Neighborhood search(const Features& features) const noexcept;

  std::size_t dim_ = 0;
  std::uint32_t time_ = 0;             ///< Rows added, modulo 2^32.
  std::vector<std::uint32_t> counts_;  ///< Rows added to each cell, wrapped to below 2 kCellRows.
  std::vector<std::uint32_t> blocks_;  ///< kCellBlocks a cell: where its rows are, kPad a block.
  Buffer<float> points_;  ///< Blocks, coordinate by coordinate; free places are infinite.
  std::vector<Neighbor> rows_;
};

}  // namespace chainreg::regressor
