#include "chainreg/packing/sampled_spread.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <span>

namespace chainreg {
namespace {

constexpr std::size_t kSlots = 64;
/// After the first rows, the spread is measured when one of every so many slots changes.
constexpr std::size_t kSlotsPerMeasure = 8;
/// A gap of more than this many median gaps is wild. In one Gaussian feature that is 6.7 sigma.
constexpr double kWildGaps = 10;

/// Reservoir sampling, with the fractional part of round^2 * golden ratio for the uniform number.
/// Unlike a fixed stride, it does not fall in step with a periodic stream.
std::size_t slot_of(std::size_t round) {
  if (round <= kSlots) return round - 1;
  const std::uint64_t fraction = (round * round * std::uint64_t{0x9E3779B97F4A7C15}) >> 11U;
  return static_cast<std::size_t>(static_cast<double>(fraction) * 0x1p-53 *
                                  static_cast<double>(round));
}

}  // namespace

void SampledSpread::offer(Row x, std::size_t round, const Metric& metric) {
  const std::size_t slot = slot_of(round);
  if (slot >= kSlots) return;
  if (round <= kSlots) rows_.resize(round * x.size());
  std::ranges::copy(x, &rows_[slot * x.size()]);
  if (round < kSlotsPerMeasure || (slot + 1) % kSlotsPerMeasure == 0) measure(metric);
}

void SampledSpread::measure(const Metric& metric) {
  // Copies of one row do not count toward the median, or most of a sparse stream would be wild.
  const std::size_t dim = metric.dim();
  Buffer<double> scratch(metric.padded_dim());
  std::array<double, kSlots> gaps{};  // squared, from each row to the next
  std::size_t count = 0;
  double kept = 0;
  for (std::size_t at = dim; at < rows_.size(); at += dim) {
    const double gap = metric.squared_distance(&rows_[at], &rows_[at - dim], scratch.data());
    if (gap > 0) {
      gaps[count++] = gap;
    } else {
      kept += 1;
    }
  }
  value_ = 0;
  if (count == 0) return;
  auto ranked = gaps;  // a copy, so that the sum's order is the same with any library
  double* median = &ranked[(count - 1) / 2];
  std::nth_element(ranked.data(), median, ranked.data() + count);
  double sum = 0;
  for (const double gap : std::span(gaps).first(count)) {
    if (gap > kWildGaps * kWildGaps * *median) continue;
    sum += gap / kSlots;  // divided first, against overflow
    kept += 1;
  }
  value_ = std::sqrt(sum * (kSlots / (2 * kept)));
}

void SampledSpread::visit(const Archive& archive, std::size_t rounds, std::size_t dim) {
  archive.array("sample", rows_, std::min(rounds, kSlots) * dim);
  archive.value("spread", value_);
  archive.require(std::ranges::all_of(rows_, is_measurable), "sample");
  archive.require(value_ >= 0, "spread");
}

}  // namespace chainreg
