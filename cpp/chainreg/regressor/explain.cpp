#include "chainreg/regressor/explain.hpp"

namespace chainreg::regressor {
namespace {

/// A product that saturates, and is 0 if `last` is.
double product(double first, double second, double last) {
  constexpr double kLargest = std::numeric_limits<double>::max();
  const double scale = bounded(first * second, -kLargest, kLargest);
  return bounded(scale * last, -kLargest, kLargest);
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
  fit.basis().differentiate(z.data(), fit.weights().data(), 0, features, curved.data(),
                            whole.data());
  for (std::size_t i = 0; i < scaler.size(); ++i) {
    const Input& input = scaler.inputs()[i];
    if (input.is_indicator() || input.slot() >= out.size()) continue;
    out[input.slot()] = product(fit.labels().unit(), scaler.slope(i, x), whole[i] / kHeadroom);
  }
}

std::vector<double> squared_importances(const SmoothFit& fit, const RowWindow& window,
                                        Places places) {
  std::vector<double> result(window.width());
  if (!fit.is_fitted()) return result;
  std::vector<std::uint32_t> sample(std::min<std::size_t>(places.size(), 1024));
  Random random(0);
  for (std::size_t i = 0; i < sample.size(); ++i) {
    // One row from each of as many equal stretches, at random so that no cycle is aliased.
    const std::size_t first = i * places.size() / sample.size();
    const std::size_t length = (i + 1) * places.size() / sample.size() - first;
    sample[i] =
        places[first + static_cast<std::size_t>(random.uniform() * static_cast<double>(length))];
  }
  const std::vector<double> slopes = fit.survey(window, sample).slopes;
  const Scaler& scaler = fit.scaler();
  const Buffer<float> z = scaler.apply(window, sample);
  for (std::size_t k = 0; k < scaler.size(); ++k) {
    Moments moments;
    for (std::size_t i = 0; i < sample.size(); ++i) moments.add(z[i * scaler.stride() + k]);
    const Input& input = scaler.inputs()[k];
    result[input.slot()] += slopes[input.id] * square(moments.deviation());
  }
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
      result.matrix.push_back(product(slope(i), slope(j), level.metric(i, j)));
  }
  return result;
}

}  // namespace chainreg::regressor
