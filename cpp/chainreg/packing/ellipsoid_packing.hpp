#pragma once

#include <cstddef>
#include <optional>

#include "chainreg/packing/packing_learner.hpp"

namespace chainreg {

/// One packing in a fixed metric. Without a metric it is Euclidean in the domain's coordinates:
/// the learner of Hazan and Megiddo (2007).
///
/// Its regret bound is for functions that are Lipschitz in the metric over its top eigenvalue.
class EllipsoidPacking final : public PackingLearner {
 public:
  /// `metric` is in the units of the raw rows.
  EllipsoidPacking(const std::optional<Metric>& metric, Domain domain,
                   const PackingOptions& options);

  [[nodiscard]] double regret_bound(double lipschitz) const override;
  void visit(Archive& archive) override;
  [[nodiscard]] std::size_t nbytes() const override;

 private:
  void update(Row x, double y, double w, PackingWork& work) override;
  /// Starts an empty packing, if the settings or `dim` give the number of features.
  void start(std::size_t dim);

  std::optional<Geometry> geometry_;  // of a given metric
  PackingOptions options_;
};

}  // namespace chainreg
