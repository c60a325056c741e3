#include "chainreg/regressor/axes.hpp"

namespace chainreg::regressor {

Axes::Axes(const Sample& sample, std::size_t inputs, std::size_t rows) {
  const auto by_rows = static_cast<std::size_t>(std::sqrt(static_cast<double>(rows)) / 2);
  const std::size_t by_inputs = 256 / std::max<std::size_t>(inputs, 1);
  const std::size_t pieces = std::min(
      {kMaxKnots - 1, std::max<std::size_t>(3, by_rows), std::max<std::size_t>(8, by_inputs)});
  // Quantiles come from a part of the sample, and the two ends from all of it.
  std::vector<float> sorted(std::min<std::size_t>(sample.size(), 128));
  for (std::uint32_t input = 0; input < inputs && size() < kMaxAxes; ++input) {
    for (std::size_t i = 0; i < sorted.size(); ++i) sorted[i] = sample.row(i)[input];
    std::ranges::sort(sorted);
    for (std::size_t i = sorted.size(); i < sample.size(); ++i) {
      sorted.front() = std::min(sorted.front(), sample.row(i)[input]);
      sorted.back() = std::max(sorted.back(), sample.row(i)[input]);
    }
    std::vector<float> knots{sorted.front()};
    for (std::size_t piece = 1; piece <= pieces; ++piece) {
      const float knot = sorted[(piece * (sorted.size() - 1) + pieces / 2) / pieces];
      if (knot - knots.back() > 1e-3F) knots.push_back(knot);
    }
    if (knots.size() < 3) continue;
    inputs_.push_back(input);
    starts_.push_back(starts_.back() + static_cast<std::uint32_t>(knots.size()));
    knots.resize(kMaxKnots, std::numeric_limits<float>::max());
    knots_.insert(knots_.end(), knots.begin(), knots.end());
  }
}

void Axes::locate(const float* z, Hat* hats) const noexcept {
  for (std::size_t axis = 0; axis < size(); ++axis) {
    const float* at = &knots_[axis * kMaxKnots];
    const float value = z[input(axis)];
    std::uint32_t left = 0;
#pragma omp simd reduction(+ : left)
    for (std::size_t k = 1; k < kMaxKnots; ++k) left += at[k] <= value ? 1 : 0;
    left = std::min<std::uint32_t>(left, knots(axis) - 2);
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
    const float* ends = &knots_[axis * kMaxKnots + hats[axis].knot];
    if (value < ends[0] || value > ends[1]) continue;
    const double length = std::max<double>(ends[1] - ends[0], min_length);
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
  archive.array("knots", knots_, size() * kMaxKnots);
  archive.require(size() <= kMaxAxes && starts_.front() == 0, "starts");
  for (std::size_t axis = 0; axis < size(); ++axis) {
    archive.require(input(axis) < inputs && knots(axis) >= 3 && knots(axis) <= kMaxKnots, "starts");
  }
}

}  // namespace chainreg::regressor
