#pragma once
#include <cmath>
#include <cstddef>

#include "chainreg/aggregation/aggregation_kernels.hpp"
#include "chainreg/support/buffer.hpp"

namespace chainreg::aggregation {

inline const AggregationKernels& kernels() { return simd::kernels<AggregationKernels>(); }

/// The experts that have been awake at least once. No other counts in any formula, so a column of
/// NaN is the same as no column.
struct Roster {
  Buffer<double> joined;  ///< 1 or 0, padded.
  std::size_t count = 0;
  double log_count = 0;

  void recount() {
    count = 0;
    for (const double flag : joined) count += static_cast<std::size_t>(flag != 0);
    log_count = count > 1 ? std::log(static_cast<double>(count)) : 0;
  }
};

}  // namespace chainreg::aggregation
