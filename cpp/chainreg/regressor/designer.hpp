#pragma once
#include <cstdint>

#include "chainreg/regressor/options.hpp"
#include "chainreg/regressor/smooth_fit.hpp"

namespace chainreg::regressor {

/// The fewest rows of a fit.
inline constexpr std::int64_t kFirstPhase = 8;
/// Up to this many rows, fits are cheap and gain most from a new metric.
inline constexpr std::int64_t kYouth = 1000;

/// Makes a generation's next smooth fit: chooses the labels that count, and refines the metric.
struct Designer {
  const Options& options;
  const RowWindow& window;
  const SmoothFit& previous;
  std::int64_t start;  ///< The generation's first row.
  std::int64_t first;  ///< The first of its rows that the window still holds.

  /// A fit of the rows before `last`.
  [[nodiscard]] SmoothFit design(std::int64_t last) const;

 private:
  [[nodiscard]] SmoothFit refine(std::int64_t last, const LabelScale& labels) const;
  /// Whether a fit to the earlier runs of wild labels forecasts the latest third of them.
  [[nodiscard]] bool foretells(std::span<const std::size_t> runs, std::int64_t last,
                               const LabelScale& labels) const;
};

}  // namespace chainreg::regressor
