#include "chainreg/schema/categories.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "chainreg/support/buffer.hpp"

namespace chainreg {
namespace {

constexpr double kHeadroom = 0.125;  // on labels, so that no difference overflows
constexpr double kLargestEffect = 1e308;
constexpr double kLeastShare = 1e-300;
constexpr double kRowsForFlag = 3;
constexpr double kMemory = 1000;  // rows over which an effect follows drift

}  // namespace

void Categories::encode(Tag category, double& effect, double* extra) const noexcept {
  const auto found = index_.find(category);
  effect = found == index_.end() ? 0 : effects_[found->second];
  extra[0] = found == index_.end() ? 0 : offsets_[found->second];
  std::fill_n(extra + 1, kFlags, 0.0);
  for (std::size_t k = 0; k < flagged_.size(); ++k) extra[1 + k] = flagged_[k] == category ? 1 : 0;
}

void Categories::observe(Tag category, double y, double w, double forecast) {
  auto found = index_.find(category);
  if (found == index_.end()) {
    if (tags_.size() == kCapacity) forget_rare();
    found = index_.emplace(category, tags_.size()).first;
    tags_.push_back(category);
    counts_.push_back(0);
    effects_.push_back(0);
    offsets_.push_back(0);
  }
  const std::size_t i = found->second;
  rows_ = std::min(rows_ + 1, kMemory);
  weight_ += (w - weight_) / rows_;
  const double share = std::clamp(w / weight_, kLeastShare, rows_);
  counts_[i] = std::min(counts_[i] + share, kMemory);
  const double inertia = (counts_[i] + 1) / share;
  labels_.add(y * kHeadroom);
  const double label = labels_.fenced(y * kHeadroom);
  // The first forecast knows no label, so its error would tie the effect to the labels' origin.
  const double error = rows_ > 1 ? label - forecast * kHeadroom : 0;
  mean_ += (label - mean_) / (rows_ / share);
  offsets_[i] += (label - mean_ - offsets_[i]) / inertia;
  effects_[i] = std::clamp(effects_[i] + error / inertia, -kLargestEffect, kLargestEffect);
  if (counts_[i] >= kRowsForFlag && flagged_.size() < kFlags &&
      std::ranges::count(flagged_, category) == 0) {
    flagged_.push_back(category);
  }
}

void Categories::forget_rare() {
  std::vector<std::size_t> kept(tags_.size());
  std::iota(kept.begin(), kept.end(), 0);
  // Ties go to the newest.
  std::ranges::sort(kept, std::greater{},
                    [this](std::size_t i) { return std::pair(counts_[i], i); });
  kept.resize(kCapacity / 2);
  std::ranges::sort(kept);
  for (std::size_t i = 0; i < kept.size(); ++i) {
    tags_[i] = tags_[kept[i]];
    counts_[i] = counts_[kept[i]];
    effects_[i] = effects_[kept[i]];
    offsets_[i] = offsets_[kept[i]];
  }
  tags_.resize(kept.size());
  counts_.resize(kept.size());
  effects_.resize(kept.size());
  offsets_.resize(kept.size());
  reindex();
}

void Categories::reindex() {
  index_.clear();
  for (std::size_t i = 0; i < tags_.size(); ++i) index_.emplace(tags_[i], i);
}

void Categories::visit(Archive& archive) {
  archive.array("tags", tags_);
  archive.array("counts", counts_, tags_.size());
  archive.array("effects", effects_, tags_.size());
  archive.array("offsets", offsets_, tags_.size());
  archive.array("lowest", std::span(labels_.low), Archive::Floats::any);
  archive.array("highest", std::span(labels_.high), Archive::Floats::any);
  archive.array("flagged", flagged_);
  archive.value("rows", rows_);
  archive.value("weight", weight_);
  archive.value("mean", mean_);
  if (!archive.loading()) return;
  reindex();
  archive.require(tags_.size() <= kCapacity && index_.size() == tags_.size(), "tags");
  archive.require(std::ranges::all_of(counts_, [](double count) { return count > 0; }), "counts");
  archive.require(rows_ >= 0 && weight_ >= 0, "rows");
  archive.require(flagged_.size() <= kFlags, "flagged");
}

std::size_t Categories::nbytes() const noexcept {
  constexpr std::size_t kNodeBytes = 32;
  return sizeof(*this) + bytes_of(tags_, counts_, effects_, offsets_, flagged_) +
         index_.size() * kNodeBytes + index_.bucket_count() * sizeof(void*);
}

}  // namespace chainreg
