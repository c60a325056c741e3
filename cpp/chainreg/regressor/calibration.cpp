#include "chainreg/regressor/calibration.hpp"

namespace chainreg::regressor {

namespace {

/// The number of the oldest score in use, of `seen`. Scores change as the model matures, so those
/// from the first half of a short stream are left out.
std::size_t oldest(std::size_t seen) {
  return seen - std::min(seen, std::clamp<std::size_t>(seen / 2, 64, Calibration::kScores));
}

}  // namespace

void Calibration::add(float score) {
  const std::size_t seen = rows_ - 1;
  if (rows_ - last_asked_ > kIdleRows) sorted_.clear();
  if (!sorted_.empty()) {
    if (oldest(seen + 1) > oldest(seen)) {
      sorted_.erase(std::ranges::lower_bound(sorted_, scores_[oldest(seen) % kScores]));
    }
    sorted_.insert(std::ranges::lower_bound(sorted_, score), score);
  }
  if (scores_.size() < kScores) scores_.push_back(0);
  scores_[seen % kScores] = score;
}

// The first error only sets the scale, as nothing was expected of it.
void Calibration::observe(double error, std::optional<double> fenced_error, double noise) {
  if (rows_ > 0) add(static_cast<float>(recent_.ratio(error / noise)));
  ++rows_;
  if (!fenced_error) return;
  const double size = std::min(std::abs(*fenced_error / noise), kLargestLabel);
  recent_.add(size, std::max(0.02, 1 / static_cast<double>(rows_)), 4);
}

double Calibration::radius(double coverage) {
  if (scores_.empty()) return kInfinity;
  last_asked_ = rows_;
  if (sorted_.empty()) {
    const std::size_t seen = rows_ - 1;
    for (std::size_t i = oldest(seen); i < seen; ++i) sorted_.push_back(scores_[i % kScores]);
    std::ranges::sort(sorted_);
  }
  const auto n = static_cast<double>(sorted_.size());
  const double rank = std::ceil((n + 1) * coverage);
  const float chosen = sorted_[static_cast<std::size_t>(std::min(rank, n)) - 1];
  // Past the largest score, the tail is taken to fall as the inverse square.
  const double stretch = rank > n ? 1 / std::sqrt((n + 1) * (1 - coverage)) : 1;
  return recent_.value * (chosen * stretch);
}

void Calibration::visit(const Archive& archive) {
  if (archive.loading()) sorted_.clear();
  archive.value("rows", rows_);
  archive.value("recent", recent_.value);
  archive.array("scores", scores_, std::min(std::max<std::size_t>(rows_, 1) - 1, kScores));
  archive.require(
      recent_.value >= 0 && std::ranges::all_of(scores_, [](float s) { return s >= 0; }), "scores");
}

}  // namespace chainreg::regressor
