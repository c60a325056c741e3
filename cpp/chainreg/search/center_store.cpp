#include "chainreg/search/center_store.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <string_view>
#include <utility>

namespace chainreg {
namespace {

constexpr std::size_t kFrameSample = 31;
constexpr std::size_t kFirstSlots = 16;
/// Below this distance the products in v' M v may underflow.
constexpr double kUnderflowDistance = 1e-108;
/// The eta of (a + b)^2 <= (1 + eta) a^2 + (1 + 1 / eta) b^2, which spares a square root.
constexpr double kEta = 1e-4;

double median(std::vector<double>& values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

}  // namespace

CenterStore::CenterStore(Metric metric, Copies copies)
    : metric_(std::move(metric)), copies_(copies), origin_(metric_.dim()) {}

void CenterStore::append(const double* x) {
  points_.insert(points_.end(), x, x + metric_.dim());
  const auto id = static_cast<std::uint32_t>(size_++);
  if (copies_ == Copies::kNotExpected || is_first(id)) distinct_.push_back(id);
}

bool CenterStore::is_first(std::uint32_t id) {
  if (2 * distinct_.size() >= slots_.size()) grow_slots();
  const std::string_view bytes(reinterpret_cast<const char*>(point(id)),
                               metric_.dim() * sizeof(double));
  const auto hash = static_cast<std::uint32_t>(std::hash<std::string_view>{}(bytes));
  Slot& slot = find_slot(hash, point(id));
  if (slot.id != Slot::kFree) return false;
  slot = {.hash = hash, .id = id};
  return true;
}

CenterStore::Slot& CenterStore::find_slot(std::uint32_t hash, const double* x) {
  for (std::size_t at = hash;; ++at) {
    Slot& slot = slots_[at & (slots_.size() - 1)];
    if (slot.id == Slot::kFree) return slot;
    if (slot.hash == hash && std::equal(x, x + metric_.dim(), point(slot.id))) return slot;
  }
}

void CenterStore::grow_slots() {
  const std::size_t count = std::max(kFirstSlots, 2 * slots_.size());
  for (const Slot& old : std::exchange(slots_, std::vector<Slot>(count))) {
    if (old.id != Slot::kFree) find_slot(old.hash, point(old.id)) = old;
  }
}

void CenterStore::fit_frame() {
  std::vector<double> values(std::min(kFrameSample, distinct_.size()));
  const auto sample = [&](std::size_t i) {
    return point(distinct_[i * distinct_.size() / values.size()]);
  };
  for (std::size_t k = 0; k < metric_.dim(); ++k) {
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = sample(i)[k];
    origin_[k] = median(values);
  }
  std::vector<double> scratch(metric_.padded_dim());
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = metric_.squared_distance(sample(i), origin_.data(), scratch.data());
  }
  const double variance = median(values);
  scale_ = variance > 0 ? std::min(1 / std::sqrt(variance), Metric::kMaxMagnitude) : 1;
}

Margin CenterStore::margin(const double* z) const noexcept {
  if (std::isinf(metric_.distance_error())) {
    return {.slope = 1, .offset = std::numeric_limits<double>::infinity()};
  }
  // Whitening moves the query by at most w |z|, and a point at distance r by at most w (|z| + r).
  // Each error counts twice: for the leader and for its rival.
  const double w = metric_.whitening_error();
  const double stretch = (1 + 3 * metric_.distance_error()) * (1 + 4 * w);
  const double rounding = 4 * w * w * std::transform_reduce(z, z + metric_.dim(), z, 0.0);
  const double underflow = scale_ * kUnderflowDistance;
  return {.slope = (1 + 2 * kEta) * stretch * stretch,
          .offset = (32 / kEta) * (rounding + underflow * underflow)};
}

std::size_t CenterStore::nbytes() const noexcept {
  return metric_.nbytes() + bytes_of(points_, distinct_, slots_, origin_);
}

}  // namespace chainreg
