#include "chainreg/regressor/scaler.hpp"

#include <numeric>
#include <optional>

#include "chainreg/regressor/saved_fields.hpp"

namespace chainreg::regressor {
namespace {

/// Standard deviations past which a value counts as no farther out.
constexpr double kMaxDeviation = 100;

double raw_value(const Input& input, std::span<const double> x) {
  return input.slot() < x.size() ? x[input.slot()] : kMissing;
}

/// The argument of the squash; NaN if missing.
float centered(const Input& input, double raw) {
  if (input.is_indicator()) raw = std::isnan(raw) ? 1 : 0;
  const double value = (raw * kHeadroom - input.center) * input.gain;
  return static_cast<float>(std::min(std::max(value, -kMaxDeviation), kMaxDeviation));
}

float standardized(const Input& input, float squashed) {
  return std::isnan(squashed) ? 0 : (squashed - input.shift) * input.stretch;
}

void squash_column(const Input& input, std::span<const double> raw, Buffer<float>& out) {
  out.resize(padded(raw.size()));
  for (std::size_t i = 0; i < raw.size(); ++i) out[i] = centered(input, raw[i]);
  kernels().squash(out.data(), out.size());
}

/// The range of the values that are neither the smallest nor the largest; reversed if none is.
std::pair<double, double> inner_range(std::span<const double> raw, const Extremes& extremes) {
  std::pair range(kInfinity, -kInfinity);
  for (double value : raw) {
    value *= kHeadroom;
    const bool inner = extremes.low[0] < value && value < extremes.high[0];
    range = {std::min(range.first, inner ? value : kInfinity),
             std::max(range.second, inner ? value : -kInfinity)};
  }
  return range;
}

/// Narrows [low, high] to leave out a code such as -9999: an extreme value that repeats, and lies
/// a hundred times farther from the others than they spread.
void exclude_codes(std::span<const double> raw, const Extremes& extremes, double& low,
                   double& high) {
  const bool low_repeats = extremes.low[0] == extremes.low[2];
  const bool high_repeats = extremes.high[0] == extremes.high[2];
  if (!low_repeats && !high_repeats) return;
  const auto [first, last] = inner_range(raw, extremes);
  const double spread = last - first;
  const bool low_is_far = (first - extremes.low[0]) / 100 > spread;
  const bool high_is_far = (extremes.high[0] - last) / 100 > spread;
  // The inner values may be one level of a discrete column, and differ only by rounding.
  if (!(spread > kTinySpread + 1e-6 * std::abs(last)) || (low_is_far && high_is_far)) return;
  if (low_repeats && low_is_far) low = first - spread;
  if (high_repeats && high_is_far) high = last + spread;
}

/// Scales one column, whose squashed values it leaves in `squashed`; nothing if it is constant.
std::optional<Input> fit_input(std::uint32_t id, std::span<const double> raw,
                               Buffer<float>& squashed) {
  Input input{id, kHeadroom / 2, 2 / kHeadroom, 0, 1};
  bool two_valued = true;
  if (!input.is_indicator()) {
    Extremes extremes;
    for (const double value : raw) extremes.add(value * kHeadroom);
    double low = extremes.low[0];
    double high = extremes.high[0];
    two_valued = std::ranges::none_of(
        raw, [&](double value) { return low < value * kHeadroom && value * kHeadroom < high; });
    if (extremes.bulk() > kTinySpread) {
      low = std::max(low, extremes.low[2] - extremes.bulk());
      high = std::min(high, extremes.high[2] + extremes.bulk());
    }
    if (!two_valued) exclude_codes(raw, extremes, low, high);
    if (!(high - low > kTinySpread)) return std::nullopt;
    // Moments are taken on [0, 1], where no square overflows or vanishes.
    const double gain = 1 / (high - low);
    std::vector<double> scaled(raw.size());
    for (std::size_t i = 0; i < raw.size(); ++i)
      scaled[i] = (std::min(std::max(raw[i] * kHeadroom, low), high) - low) * gain;
    const Moments unit = moments<double>(scaled);
    // A rare flag has a small deviation, and scaled by that it would dwarf the other inputs.
    input.center = low + (high - low) * (two_valued ? 0.5 : unit.mean);
    input.gain = std::min(gain / (two_valued ? 0.5 : unit.deviation), 1e308);
  }
  squash_column(input, raw, squashed);
  const Moments after = moments<float>({squashed.data(), raw.size()});
  input.shift = static_cast<float>(after.mean);
  if (!two_valued) input.stretch = static_cast<float>(1 / after.deviation);
  return input;
}

/// The sum of squares that 8 bins of the input explain, less what they would by chance.
double binned_effect(const Input& input, const Buffer<float>& squashed, const Targets& targets) {
  std::array<double, 8> mass{};
  std::array<double, 8> sums{};
  for (std::size_t i = 0; i < targets.values.size(); ++i) {
    const auto bin =
        static_cast<std::size_t>(std::clamp(2 * standardized(input, squashed[i]) + 4, 0.0F, 7.0F));
    mass[bin] += targets.weights[i];
    sums[bin] += targets.weights[i] * targets.values[i];
  }
  double effect = 1;
  for (std::size_t bin = 0; bin < mass.size(); ++bin) {
    if (mass[bin] > 0) effect += square(sums[bin]) / mass[bin] - 1;
  }
  return std::max(effect, 0.0);
}

/// Missing values before a slot's first value only say that it is new, unless being there is all
/// that it ever says.
bool needs_indicator(std::span<const double> raw, bool varies) {
  const auto missing = [](double value) { return std::isnan(value); };
  const auto first = std::ranges::find_if_not(raw, missing);
  return first != raw.end() && std::any_of(varies ? first : raw.begin(), raw.end(), missing);
}

}  // namespace

Scaler::Scaler(const RowWindow& window, Places places, const Targets& targets,
               std::span<const double> slopes) {
  std::vector<Input> found;
  std::vector<double> promise;
  std::vector<double> raw(places.size());
  Buffer<float> squashed;
  const auto consider = [&](std::uint32_t id) {
    const std::optional<Input> input = fit_input(id, raw, squashed);
    if (!input) return false;
    found.push_back(*input);
    promise.push_back(binned_effect(*input, squashed, targets));
    return true;
  };
  for (std::uint32_t slot = 0; slot < window.width(); ++slot) {
    if (window.is_constant(slot)) continue;
    window.read(slot, places, raw.data());
    if (needs_indicator(raw, consider(2 * slot))) consider(2 * slot + 1);
  }

  const double total = std::accumulate(promise.begin(), promise.end(), 1.0);
  for (std::size_t i = 0; i < found.size(); ++i) {
    promise[i] = promise[i] / total + (found[i].id < slopes.size() ? slopes[found[i].id] : 0);
  }
  std::vector<std::size_t> order(found.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {},
                    [&](std::size_t i) { return std::pair(-bounded(promise[i], 0, 2), i); });
  order.resize(std::min({order.size(), kMaxInputs, 32 + 2 * places.size()}));
  inputs_.reserve(order.size());
  for (const std::size_t i : order) inputs_.push_back(found[i]);
}

void Scaler::apply(std::span<const double> x, float* z) const noexcept {
  std::fill(z + size(), z + stride(), 0.0F);
  for (std::size_t i = 0; i < size(); ++i) z[i] = centered(inputs_[i], raw_value(inputs_[i], x));
  kernels().squash(z, stride());
  for (std::size_t i = 0; i < size(); ++i) z[i] = standardized(inputs_[i], z[i]);
}

Buffer<float> Scaler::apply(const RowWindow& window, Places places) const {
  const std::size_t width = stride();
  Buffer<float> z(places.size() * width);
  std::vector<double> raw(places.size());
  Buffer<float> squashed;
  for (std::size_t i = 0; i < size(); ++i) {
    const Input input = inputs_[i];
    window.read(input.slot(), places, raw.data());
    squash_column(input, raw, squashed);
    for (std::size_t row = 0; row < places.size(); ++row) {
      z[row * width + i] = standardized(input, squashed[row]);
    }
  }
  return z;
}

double Scaler::slope(std::size_t i, std::span<const double> x) const noexcept {
  const Input& input = inputs_[i];
  const double value = centered(input, raw_value(input, x));
  if (input.is_indicator() || !(std::abs(value) < kMaxDeviation)) return 0;
  const double excess = square(value) / 12;
  return input.gain * kHeadroom * input.stretch * (1 + excess / 2) * std::pow(1 + excess, -1.25);
}

void Scaler::visit(const Archive& archive, std::size_t slots) {
  std::size_t count = size();
  archive.value("count", count);
  archive.require(count <= kMaxInputs, "count");
  inputs_.resize(count);
  visit_field(archive, "ids", inputs_, &Input::id);
  visit_field(archive, "centers", inputs_, &Input::center);
  visit_field(archive, "gains", inputs_, &Input::gain);
  visit_field(archive, "shifts", inputs_, &Input::shift);
  visit_field(archive, "stretches", inputs_, &Input::stretch);
  for (const Input& input : inputs_) archive.require(input.slot() < slots, "ids");
}

}  // namespace chainreg::regressor
