#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "chainreg/packing/packing.hpp"
#include "chainreg/protocol/learner.hpp"
#include "chainreg/protocol/range.hpp"

namespace chainreg {

/// Where rows and labels are declared to lie.
struct Domain {
  std::optional<Box> x_range;
  std::optional<Range> y_range;
  /// Whether rows must lie in the unit ball when there is no `x_range`.
  bool unit_ball = false;

  /// Throws std::invalid_argument if a range is too large or too small to measure.
  void validate() const;
  /// The box's sides over these fit the unit ball. All 1 without a box.
  [[nodiscard]] std::vector<double> scales(std::size_t dim) const;
};

/// What the two packing learners share: the domain, the current packing and the regret bound.
class PackingLearner : public TwoStepLearner<PackingWork> {
 public:
  [[nodiscard]] Traits traits() const final;
  [[nodiscard]] std::size_t width() const final { return rows_ > 0 ? packing()->index().dim() : 0; }
  void check(Row x) const final;
  void check_label(double y) const final;

  /// Null until the number of features is known.
  [[nodiscard]] const Packing* packing() const noexcept { return packing_ ? &*packing_ : nullptr; }

  /// Bounds the regret so far against every function with this Lipschitz constant, in the norm
  /// that the learner names.
  [[nodiscard]] virtual double regret_bound(double lipschitz) const = 0;

 protected:
  /// `width` is the number of features that other settings fix, or 0.
  PackingLearner(Domain domain, std::size_t width);

  double forecast(Row x, PackingWork& work) const final;
  /// Learns a row in the current packing, which must exist. Returns whether it joined a center.
  bool pack(Row x, double y, PackingWork& work);
  /// Replaces the packing by an empty one.
  Packing& start_packing(Geometry geometry, const PackingOptions& options);
  /// The declared range of the labels, or else that of those seen.
  [[nodiscard]] Range label_range() const noexcept { return domain_.y_range.value_or(seen_); }
  void add_travel(double distance) noexcept { travel_ += distance; }
  /// B^2 sum over centers of (1 + ln count) + 2 B L travel, for labels in a range of length B.
  [[nodiscard]] double bound(double lipschitz) const noexcept;
  static void check_lipschitz(double lipschitz);

  [[nodiscard]] const Domain& domain() const noexcept { return domain_; }
  [[nodiscard]] std::size_t rows() const noexcept { return rows_; }
  [[nodiscard]] std::size_t shared_nbytes() const noexcept;

  /// Visits the counters and returns the width. A load drops the packing; where the width is not
  /// 0, the caller starts another and then calls `visit_packing`.
  std::size_t visit_counters(const Archive& archive);
  void visit_packing(const Archive& archive);

 private:
  Domain domain_;
  std::size_t fixed_width_;
  std::optional<Packing> packing_;
  bool loaded_ = false;  // a load rebuilds the index, so a query cached before it is stale
  std::size_t rows_ = 0;
  Range seen_{0, 0};
  double first_loss_ = 0;   // of the first forecast, which no undeclared range covers
  double closed_cost_ = 0;  // the estimation cost of earlier packings
  double travel_ = 0;       // the sum of the rows' distances to their centers
};

}  // namespace chainreg
