#include "chainreg/regressor/axes.hpp"

namespace chainreg::regressor {

Axes::Axes(const Sample& sample, std::size_t inputs, std::size_t rows) {
  const auto by_rows = static_cast<std::size_t>(std::sqrt(static_cast<double>(rows)) * 0.5);
  const std::size_t pieces =
      std::min({std::size_t(16), std::max<std::size_t>(3, by_rows),
                std::max<std::size_t>(8, 256 / std::max<std::size_t>(inputs, 1))});
  std::vector<float> sorted(std::min<std::size_t>(sample.size(), 256));
  for (std::uint32_t input = 0; input < inputs && size() < 12; ++input) {
    for (std::size_t i = 0; i < sorted.size(); ++i) sorted[i] = sample.row(i)[input];
    std::ranges::sort(sorted);
    for (std::size_t i = sorted.size(); i < sample.size(); ++i) {
      sorted.front() = std::min(sorted.front(), sample.row(i)[input]);
      sorted.back() = std::max(sorted.back(), sample.row(i)[input]);
    }
    knots_.push_back(sorted.front());
    for (std::size_t piece = 1; piece <= pieces; ++piece) {
      const float knot = sorted[(piece * (sorted.size() - 1) + pieces / 2) / pieces];
      if (knot - knots_.back() > 1e-3F) knots_.push_back(knot);
    }
    if (knots_.size() - starts_.back() < 3) {
      knots_.resize(starts_.back());
      continue;
    }
    inputs_.push_back(input);
    starts_.push_back(static_cast<std::uint32_t>(knots_.size()));
  }
}

void Axes::locate(const float* z, Hat* hats) const noexcept {
  for (std::size_t axis = 0; axis < size(); ++axis) {
    const float* at = &knots_[first(axis)];
    const float value = z[input(axis)];
    std::uint32_t left = 0;
    for (std::size_t k = 1; k + 1 < knots(axis); ++k) left += at[k] <= value ? 1 : 0;
    const float fraction = (value - at[left]) / (at[left + 1] - at[left]);
    hats[axis] = {left, std::min(std::max(fraction, 0.0F), 1.0F)};
  }
}

double Axes::value(const Hat* hats, const double* weights) const noexcept {
  double sum = 0;
  for (std::size_t axis = 0; axis < size(); ++axis) {
    const double* ends = weights + first(axis) + hats[axis].knot;
    sum += ends[0] + hats[axis].fraction * (ends[1] - ends[0]);
  }
  return sum;
}

void Axes::add_gradient(const float* z, const Hat* hats, const double* weights, double min_length,
                        double* gradient) const noexcept {
  for (std::size_t axis = 0; axis < size(); ++axis) {
    const std::size_t left = first(axis) + hats[axis].knot;
    const float value = z[input(axis)];
    if (value < knots_[left] || value > knots_[left + 1]) continue;
    const double length = std::max<double>(knots_[left + 1] - knots_[left], min_length);
    gradient[input(axis)] += (weights[left + 1] - weights[left]) / length;
  }
}

std::vector<double> Axes::penalty(std::size_t axis, double scale) const {
  const std::size_t n = knots(axis);
  const double step = scale * static_cast<double>(n);
  std::vector<double> matrix(n * n);
  for (std::size_t k = 0; k < n; ++k) {
    matrix[k * n + k] = (k == 0 || k + 1 == n ? step : 2 * step) + 0.3 * scale;
    if (k > 0) matrix[k * n + k - 1] = matrix[(k - 1) * n + k] = -step;
  }
  return matrix;
}

void Axes::visit(const Archive& archive, std::size_t inputs) {
  archive.array("inputs", inputs_);
  archive.array("starts", starts_, size() + 1);
  archive.array("knots", knots_, starts_.back());
  archive.require(size() <= kMaxAxes && starts_.front() == 0, "starts");
  for (std::size_t axis = 0; axis < size(); ++axis) {
    archive.require(input(axis) < inputs && knots(axis) >= 3 && knots(axis) <= kMaxKnots, "starts");
  }
}

}  // namespace chainreg::regressor
