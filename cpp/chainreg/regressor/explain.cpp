#include "chainreg/regressor/explain.hpp"

#include <numeric>

namespace chainreg::regressor {
namespace {

/// A product that saturates, and is 0 if `last` is.
double product(double first, double second, double last) {
  constexpr double kLargest = std::numeric_limits<double>::max();
  const double scale = bounded(first * second, -kLargest, kLargest);
  return bounded(scale * last, -kLargest, kLargest);
}

/// One row from each of up to 1,024 equal stretches, at random so that no cycle is aliased.
std::vector<std::uint32_t> spread_over(Places places) {
  std::vector<std::uint32_t> sample(std::min<std::size_t>(places.size(), 1024));
  Random random(0);
  for (std::size_t i = 0; i < sample.size(); ++i) {
    const std::size_t first = i * places.size() / sample.size();
    const std::size_t length = (i + 1) * places.size() / sample.size() - first;
    sample[i] = places[first + random.below(length)];
  }
  return sample;
}

}  // namespace

void gradient(const SmoothFit& fit, std::span<const double> x, std::span<double> out) {
  std::ranges::fill(out, 0.0);
  if (!fit.is_fitted()) return;
  const Scaler& scaler = fit.scaler();
  Buffer<float> z(scaler.stride());
  scaler.apply(x, z.data());
  Features features;
  std::vector<double> curved(scaler.size());
  std::vector<double> whole(scaler.size());
  const Basis& basis = fit.basis();
  basis.differentiate(z.data(), fit.weights().data(), 0, features, curved.data(), whole.data());
  for (std::size_t j = 0; j < basis.contrast_count(); ++j) {
    const std::size_t feature = basis.contrast_feature(j);
    if (std::abs(features.dense[feature]) >= Basis::kMaxContrast) continue;
    const double weight = fit.weights()[basis.hat_count() + feature];
    for (std::size_t k = 0; k < basis.contrast(j).size(); ++k)
      whole[k] += weight * basis.contrast(j)[k];
  }
  for (std::size_t i = 0; i < scaler.size(); ++i) {
    const Input& input = scaler.inputs()[i];
    if (input.is_indicator() || input.slot() >= out.size()) continue;
    out[input.slot()] = product(fit.labels().unit(), scaler.slope(i, x), whole[i] / kHeadroom);
  }
}

std::vector<double> squared_importances(const SmoothFit& fit, const RowWindow& window,
                                        Places places, std::span<const std::size_t> owners) {
  std::vector<double> result(owners.empty() ? 0 : std::ranges::max(owners) + 1);
  if (!fit.is_fitted()) return result;
  const auto inputs = fit.scaler().inputs();
  const Basis& basis = fit.basis();
  const std::vector<std::uint32_t> sample = spread_over(places);
  const Buffer<float> z = fit.scaler().apply(window, sample);
  const auto row = [&](std::size_t i) { return z.data() + i * fit.scaler().stride(); };
  const double share = 1 / static_cast<double>(sample.size());
  std::vector<double> mean(inputs.size());
  std::vector<std::vector<std::size_t>> members(result.size());
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    members[owners[inputs[k].slot()]].push_back(k);
    for (std::size_t i = 0; i < sample.size(); ++i) mean[k] += share * row(i)[k];
  }

  Features features;
  std::vector<double> curved(inputs.size());
  std::vector<double> slopes(sample.size() * inputs.size());
  for (std::size_t i = 0; i < sample.size(); ++i) {
    basis.differentiate(row(i), fit.weights().data(), Axes::kShortestPiece, features, curved.data(),
                        slopes.data() + i * inputs.size());
  }
  for (std::size_t feature = 0; feature < result.size(); ++feature) {
    for (const std::size_t a : members[feature]) {
      for (const std::size_t b : members[feature]) {
        double outer = 0;
        double covariance = 0;
        for (std::size_t i = 0; i < sample.size(); ++i) {
          outer += share * slopes[i * inputs.size() + a] * slopes[i * inputs.size() + b];
          covariance += share * (row(i)[a] - mean[a]) * (row(i)[b] - mean[b]);
        }
        result[feature] += outer * covariance;
      }
    }
  }
  // A contrast has variance 1, and its inputs share what it explains.
  for (std::size_t j = 0; j < basis.contrast_count(); ++j) {
    const auto contrast = basis.contrast(j);
    const double weight = fit.weights()[basis.hat_count() + basis.contrast_feature(j)];
    const double norm = std::inner_product(contrast.begin(), contrast.end(), contrast.begin(), 0.0);
    for (std::size_t k = 0; k < contrast.size(); ++k)
      result[owners[inputs[k].slot()]] += square(weight * contrast[k]) / norm;
  }
  for (double& value : result) value = bounded(value, 0, 1e300);
  return result;
}

SlotMetric metric(const SmoothFit& fit) {
  const Level& level = fit.basis().finest();
  const auto inputs = fit.scaler().inputs();
  std::vector<std::size_t> seen;
  SlotMetric result;
  for (std::size_t i = 0; i < level.dim(); ++i) {
    if (inputs[i].is_indicator()) continue;
    seen.push_back(i);
    result.slots.push_back(inputs[i].slot());
  }
  const auto slope = [&](std::size_t i) { return inputs[i].gain * kHeadroom * inputs[i].stretch; };
  for (const std::size_t i : seen) {
    for (const std::size_t j : seen)
      result.matrix.push_back(product(slope(i), slope(j), fit.basis().metric(i, j)));
  }
  return result;
}

}  // namespace chainreg::regressor
