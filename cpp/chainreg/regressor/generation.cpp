#include "chainreg/regressor/generation.hpp"

#include "chainreg/regressor/designer.hpp"

namespace chainreg::regressor {
namespace {

/// About three radii of the finest packing, in its coordinates.
constexpr double kFarGap = 1.3;
constexpr std::int64_t kNever = std::int64_t{1} << 52U;

}  // namespace

Generation::Generation(const Options& options, const RowWindow& window, std::int64_t rows)
    : options_(options),
      start_(window.end() - rows),
      next_phase_(start_ + kFirstPhase),
      corrector_(options.autoregressive),
      drift_(options.max_rows, {}, false) {
  if (rows > 0) start_phase(window);
}

std::int64_t Generation::first_held(const RowWindow& window) const noexcept {
  return std::max(start_, window.begin());
}

std::vector<std::uint32_t> Generation::places(const RowWindow& window) const {
  return window.places(first_held(window), window.end());
}

double Generation::forecast(std::span<const double> x, Forecast& row) const {
  if (!fit_.is_fitted()) {
    row.noise = 1;
    return mean_;
  }
  corrector_.forecast(fit_, x, row);
  return wild_.is_stuck() ? wild_.latest() : fit_.labels().label(row.value);
}

std::optional<double> Generation::update(const RowWindow& window, std::span<const double> x,
                                         double label, double weight, const Forecast& row) {
  if (!fit_.is_fitted()) {
    mean_ = LabelScale(window, places(window)).label(0);
    if (window.end() >= next_phase_) start_phase(window);
    return label;
  }
  const std::optional<double> fenced = fit_.labels().admit(label);
  wild_.observe(label, !fenced);
  double loss = 0;
  if (fenced) {
    weight = fit_.labels().weight(weight);
    const double target = fit_.labels().target(*fenced);
    corrector_.update(row, target, weight);
    loss = weight * square(target - row.smooth);
    outgrown_ = outgrown_ || !fit_.labels().suits(*fenced);
  }
  dormant_.observe(x);
  const double gap = nearest_gap(fit_, row.features);
  strays_ += 0.01 * ((gap > kFarGap ? 1 : 0) - strays_);
  outgrown_ = outgrown_ || (strays_ > 0.75 && corrector_.has_slipped());

  if (window.end() >= next_phase_) {
    start_phase(window);
  } else if (wild_.has_news()) {
    adopt(window, design(window, window.end()), false);
  } else if ((outgrown_ || dormant_.has_woken()) && window.end() >= next_unplanned_) {
    next_unplanned_ = window.end() + (window.end() - first_held(window)) / 4;
    adopt(window, design(window, window.end()), true);
  } else {
    if (next_phase_ == kNever && drift_.observe(loss, gap)) challenge(window);
    solve_if_due(window);
  }
  return fenced;
}

SmoothFit Generation::design(const RowWindow& window, std::int64_t last) const {
  return Designer{options_, window, fit_, start_, first_held(window)}.design(last);
}

void Generation::adopt(const RowWindow& window, SmoothFit fit, bool suspicious) {
  // Errors made in a far larger unit, as among wild labels, would swamp all that follow.
  const double unit = fit.labels().unit();
  const double factor = fit_.labels().unit() / 30 < unit ? fit_.labels().unit() / unit : 0;
  fit_ = std::move(fit);
  const std::vector<std::uint32_t> held = places(window);
  const Closeness usual = corrector_.adopt(fit_, window, held, factor);
  dormant_ = DormantWatch(window, held, fit_.scaler());
  drift_ = DriftWatch(options_.max_rows, usual, suspicious);
  wild_ = WildWatch(fit_.labels().range(), window, held);
  outgrown_ = false;
  strays_ = 0;
}

void Generation::start_phase(const RowWindow& window) {
  adopt(window, design(window, window.end()), false);
  const std::int64_t rows = window.end() - start_;
  const auto full = static_cast<std::int64_t>(options_.max_rows);
  const std::int64_t grown = rows < kYouth ? rows * 3 / 2 : rows * 9 / 4;
  next_phase_ = rows >= full ? kNever : start_ + (4 * grown > 3 * full ? full : grown);
}

void Generation::challenge(const RowWindow& window) {
  const std::int64_t split = window.end() - static_cast<std::int64_t>(drift_.trial_rows());
  SmoothFit challenger = design(window, split);
  const std::vector<std::uint32_t> trial = window.places(split, window.end());
  if (!(challenger.loss(window, trial, fit_.labels()) < 0.97 * drift_.trial_loss())) return;
  for (const std::uint32_t place : trial) challenger.labels().admit(window.label(place));
  challenger.extend(window, window.end());
  adopt(window, std::move(challenger), true);
}

void Generation::solve_if_due(const RowWindow& window) {
  // A solve costs the cube of the features, so a small fit can afford one more often.
  const auto features = static_cast<std::int64_t>(fit_.basis().size());
  const std::int64_t rows = fit_.end() - start_;
  const std::int64_t affordable =
      std::clamp<std::int64_t>(features * features * features / 40000, rows / 32, rows / 8);
  const std::int64_t step =
      std::clamp<std::int64_t>(affordable, 4, static_cast<std::int64_t>(options_.max_rows / 4));
  // A solve just before a new phase would be wasted.
  if (window.end() - fit_.end() >= step && next_phase_ - window.end() > step / 2) {
    fit_.extend(window, window.end());
  }
}

void Generation::visit(const Archive& archive, const RowWindow& window) {
  bool fitted = fit_.is_fitted();
  archive.value("fitted", fitted);
  archive.value("start", start_);
  archive.value("next_phase", next_phase_);
  archive.value("mean", mean_);
  const std::int64_t rows = window.end() - start_;
  const auto full = static_cast<std::int64_t>(options_.max_rows);
  archive.require(start_ >= 0 && rows >= 0 && fitted == (rows >= kFirstPhase) &&
                      std::abs(mean_) <= kLargestLabel,
                  "start");
  archive.require(fitted ? (next_phase_ == kNever) == (rows >= full) && next_phase_ > window.end()
                         : next_phase_ == start_ + kFirstPhase,
                  "next_phase");
  if (!fitted) return;
  archive.value("next_unplanned", next_unplanned_);
  archive.value("strays", strays_);
  archive.value("outgrown", outgrown_);
  fit_.visit(archive.scope("fit"), window);
  archive.require(fit_.end() > start_ && window.end() - fit_.end() <= full / 2, "fit/end");
  corrector_.visit(archive.scope("corrector"), fit_);
  dormant_.visit(archive.scope("dormant"), window.width());
  drift_.visit(archive.scope("drift"));
  wild_.visit(archive.scope("wild"));
}

std::size_t Generation::nbytes() const noexcept {
  return fit_.nbytes() + corrector_.nbytes() + dormant_.nbytes();
}

}  // namespace chainreg::regressor
