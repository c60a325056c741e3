#include "chainreg/search/point_batch.hpp"

#include <algorithm>
#include <utility>

namespace chainreg {
namespace {

constexpr std::size_t kVarianceSample = 32;
constexpr std::size_t kShortRange = 4;
constexpr int kMaxRounds = 48;

}  // namespace

PointBatch::PointBatch(std::span<const std::uint32_t> ids, std::vector<double> coordinates,
                       std::size_t dim)
    : dim_(dim), coordinates_(std::move(coordinates)), sums_(dim), squares_(dim) {
  order_.reserve(ids.size());
  for (const std::uint32_t id : ids) {
    order_.push_back({.key = 0, .row = static_cast<std::uint32_t>(order_.size()), .id = id});
  }
}

PointBatch PointBatch::whitened(const CenterStore& store, std::span<const std::uint32_t> ids) {
  // Each point's padding is overwritten by the next point.
  const std::size_t dim = store.metric().dim();
  std::vector<double> coordinates(ids.size() * dim + store.metric().padded_dim());
  for (std::size_t i = 0; i < ids.size(); ++i) {
    store.whiten(store.point(ids[i]), &coordinates[i * dim]);
  }
  return {ids, std::move(coordinates), dim};
}

void PointBatch::partition(std::size_t begin, std::size_t middle, std::size_t end) {
  const std::size_t axis = widest_axis(begin, end);
  for (std::size_t i = begin; i < end; ++i) order_[i].key = point(i)[axis];
  // Quickselect without branches on the keys. It leaves short ranges, and ranges that resist
  // because of equal keys or bad pivots, to the library.
  Entry* entries = order_.data();
  for (int round = 0; round < kMaxRounds && end - begin > kShortRange; ++round) {
    const auto key = [&](std::size_t quarter) {
      return entries[begin + (end - begin) * quarter / 4].key;
    };
    const double pivot =
        std::max(std::min(key(1), key(2)), std::min(std::max(key(1), key(2)), key(3)));
    std::size_t cut = begin;
    for (std::size_t i = begin; i < end; ++i) {
      const Entry entry = std::exchange(entries[i], entries[cut]);
      entries[cut] = entry;
      cut += entry.key < pivot ? 1 : 0;
    }
    if (cut == middle) return;
    if (cut == begin) break;
    (cut < middle ? begin : end) = cut;
  }
  std::ranges::nth_element(entries + begin, entries + middle, entries + end, {}, &Entry::key);
}

std::size_t PointBatch::widest_axis(std::size_t begin, std::size_t end) {
  const std::size_t count = std::min(kVarianceSample, end - begin);
  const double* first = point(begin);
  std::ranges::fill(sums_, 0);
  std::ranges::fill(squares_, 0);
  for (std::size_t i = 1; i < count; ++i) {
    const double* z = point(begin + i * (end - begin) / count);
    for (std::size_t k = 0; k < dim_; ++k) {
      const double offset = z[k] - first[k];
      sums_[k] += offset;
      squares_[k] += offset * offset;
    }
  }
  for (std::size_t k = 0; k < dim_; ++k) {
    squares_[k] = squares_[k] * static_cast<double>(count) - sums_[k] * sums_[k];
  }
  return static_cast<std::size_t>(std::ranges::max_element(squares_) - squares_.begin());
}

}  // namespace chainreg
