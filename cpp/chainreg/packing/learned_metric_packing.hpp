#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "chainreg/packing/metric_learning.hpp"
#include "chainreg/packing/packing_learner.hpp"

namespace chainreg {

struct PhaseOptions {
  /// Its radius scale is ignored: `metric` lists the candidates.
  PackingOptions packing;
  MetricOptions metric;
  /// Whether each new packing first learns the rows that gave its metric.
  bool replay = false;
  /// A metric is learned from at most this many of the latest rows.
  std::size_t max_rows = std::size_t{1} << 16;
};

/// Algorithm 2 of Kuzborskij and Cesa-Bianchi (2017). After rows 2, 6, 14, 30, ... it learns a
/// metric from the gradient outer product of the rows so far and starts a new packing.
///
/// Its regret bound is for functions that are Lipschitz in the Euclidean norm of the raw rows.
class LearnedMetricPacking final : public PackingLearner {
 public:
  LearnedMetricPacking(Domain domain, PhaseOptions options);

  /// Empty before the first row.
  [[nodiscard]] std::span<const double> importances() const noexcept { return importances_; }
  [[nodiscard]] double gate_fraction() const noexcept { return gate_fraction_; }

  /// Throws std::invalid_argument under replay.
  [[nodiscard]] double regret_bound(double lipschitz) const override;
  void visit(Archive& archive) override;
  [[nodiscard]] std::size_t nbytes() const override;

 private:
  void update(Row x, double y, double w, PackingWork& work) override;
  Packing& start(Geometry geometry, double radius_scale);
  void end_phase(PackingWork& work);
  /// How many of the rows so far the next metric will be learned from.
  [[nodiscard]] std::size_t rows_wanted() const noexcept;
  void visit_geometry(const Archive& archive, std::size_t dim);

  PhaseOptions options_;
  std::vector<double> kept_x_;
  std::vector<double> kept_y_;
  std::vector<double> importances_;
  double gate_fraction_ = 0;
};

}  // namespace chainreg
