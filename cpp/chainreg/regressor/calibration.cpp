#include "chainreg/regressor/calibration.hpp"

namespace chainreg::regressor {

// The first error only sets the scale, as nothing was expected of it.
void Calibration::observe(double error, double fenced_error, double noise) {
  if (rows_ > 0) {
    const auto score = static_cast<float>(recent_.ratio(error / noise));
    if (scores_.size() < kScores) scores_.push_back(0);
    scores_[(rows_ - 1) % kScores] = score;
  }
  ++rows_;
  const double size = std::min(std::abs(fenced_error / noise), kLargestLabel);
  recent_.add(size, std::max(0.02, 1 / static_cast<double>(rows_)), 4);
}

double Calibration::radius(double coverage) const {
  if (scores_.empty()) return kInfinity;
  // Scores change as the model matures, so those from the first half of a short stream are left
  // out.
  const std::size_t seen = rows_ - 1;
  std::vector<float> scores(std::min(scores_.size(), std::max<std::size_t>(seen / 2, 64)));
  for (std::size_t i = 0; i < scores.size(); ++i) scores[i] = scores_[(seen - 1 - i) % kScores];
  const auto n = static_cast<double>(scores.size());
  const double rank = std::ceil((n + 1) * coverage);
  const auto chosen = scores.begin() + static_cast<std::ptrdiff_t>(std::min(rank, n) - 1);
  std::ranges::nth_element(scores, chosen);
  // Past the largest score, the tail is taken to fall as the inverse square.
  const double stretch = rank > n ? 1 / std::sqrt((n + 1) * (1 - coverage)) : 1;
  return recent_.value * (*chosen * stretch);
}

void Calibration::visit(const Archive& archive) {
  archive.value("rows", rows_);
  archive.value("recent", recent_.value);
  archive.array("scores", scores_, std::min(std::max<std::size_t>(rows_, 1) - 1, kScores));
  archive.require(
      recent_.value >= 0 && std::ranges::all_of(scores_, [](float s) { return s >= 0; }), "scores");
}

}  // namespace chainreg::regressor
