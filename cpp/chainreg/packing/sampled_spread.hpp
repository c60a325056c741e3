#pragma once

#include <cstddef>
#include <vector>

#include "chainreg/protocol/learner.hpp"
#include "chainreg/search/metric.hpp"

namespace chainreg {

/// The rows' root mean square distance from their mean, in a metric, with wild rows left out.
///
/// It keeps a small even sample of the rows, and uses E|x - x'|^2 = 2 E|x - mean|^2 on neighbors in
/// that sample. A running variance cannot do this job: it never forgets a wild first row.
class SampledSpread {
 public:
  [[nodiscard]] double value() const noexcept { return value_; }
  [[nodiscard]] std::size_t nbytes() const noexcept { return bytes_of(rows_); }

  /// Offers row number `round`, from 1. O(1), but for the O(log round) rows that are taken.
  void offer(Row x, std::size_t round, const Metric& metric);
  /// `rounds` rows of `dim` features have been offered.
  void visit(const Archive& archive, std::size_t rounds, std::size_t dim);

 private:
  void measure(const Metric& metric);

  std::vector<double> rows_;
  double value_ = 0;
};

}  // namespace chainreg
