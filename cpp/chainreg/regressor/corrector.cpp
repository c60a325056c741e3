#include "chainreg/regressor/corrector.hpp"

namespace chainreg::regressor {
namespace {

constexpr std::size_t kLagTerms = 5;
/// The trackers forget, so only this many rows are replayed through them.
constexpr std::size_t kTrackedRows = 512;

constexpr std::size_t term_count(bool autoregressive) {
  return LocalFit::kTerms + Trackers::kCount + (autoregressive ? kLagTerms : 0);
}
static_assert(term_count(true) < std::tuple_size_v<Terms>);

double limited(double target) {
  return bounded(target, -LabelScale::kMaxTarget, LabelScale::kMaxTarget);
}

}  // namespace

double nearest_gap(const SmoothFit& fit, const Features& features) noexcept {
  const std::size_t count = padded(fit.basis().finest().cells());
  const float squared =
      features.finest_squared()[kernels().nearest(features.finest_squared(), count)];
  return std::sqrt(bounded(squared, 0, 1e6));
}

Corrector::Corrector(bool autoregressive)
    : autoregressive_(autoregressive),
      stacks_{Stack(term_count(autoregressive), 0), Stack(term_count(autoregressive), 2e-3)},
      mixer_(autoregressive ? 4 : 3) {}

Closeness Corrector::adopt(const SmoothFit& fit, const RowWindow& window, Places places,
                           double factor) {
  for (Stack& stack : stacks_) stack.rescale(factor);
  mixer_.rescale(factor);
  local_ = LocalFit(fit.basis().finest());
  trackers_ = Trackers(fit.scaler().size());
  pace_ = Pace(fit.scaler().size());
  const Buffer<float> inputs = fit.scaler().apply(window, places);
  const Targets targets = fit.labels().targets(window, places);
  const double share = 1 / static_cast<double>(places.size());
  const std::size_t first_tracked = places.size() - std::min(places.size(), kTrackedRows);
  pace_.start_at(inputs.data() + first_tracked * fit.scaler().stride());
  Closeness closeness;
  Features features;
  misfit_ = 0;
  lags_ = {};
  for (std::size_t i = 0; i < places.size(); ++i) {
    if (targets.weights[i] == 0) continue;
    const float* z = inputs.data() + i * fit.scaler().stride();
    const double target = targets.values[i];
    const double residual = target - limited(fit.evaluate(z, features));
    local_.add(features, target, residual, targets.weights[i]);
    misfit_ += share * targets.weights[i] * std::abs(residual);
    if (places.size() == window.capacity()) {
      closeness.loss += share * targets.weights[i] * square(residual);
      closeness.gap += share * nearest_gap(fit, features);
    }
    if (i >= first_tracked) follow(z, trackers_.values(z), target, residual, targets.weights[i]);
  }
  first_misfit_ = misfit_;
  return closeness;
}

void Corrector::forecast(const SmoothFit& fit, std::span<const double> x, Forecast& row) const {
  row.z.resize(fit.scaler().stride());
  fit.scaler().apply(x, row.z.data());
  row.smooth = limited(fit.evaluate(row.z.data(), row.features));
  const LocalFit::Estimate local = local_.estimate(row.features, row.smooth);
  row.tracked = trackers_.values(row.z.data());
  row.terms = {};
  auto* next = std::ranges::copy(local.terms, row.terms.data()).out;
  next = std::ranges::copy(row.tracked, next).out;
  if (autoregressive_) {
    next = std::ranges::copy(lags_, next).out;
    for (const double target : latest_) *next++ = target - row.smooth;
  }
  for (double& term : row.terms) term = limited(term);
  row.experts = {row.smooth, row.smooth + stacks_[0].value(row.terms),
                 row.smooth + stacks_[1].value(row.terms), latest_[0]};
  fit.labels().clip(row.experts);
  const double trust = autoregressive_ ? 1 : pace_.nearness(row.z.data());
  row.value = row.experts[0] + trust * (mixer_.value(row.experts) - row.experts[0]);
  constexpr double kPrior = 4;  // the weight of the misfit everywhere, beside the neighbors'
  row.noise =
      bounded((local.misfit / (misfit_ + 1e-12) + kPrior) / (local.mass + kPrior), 0.01, 100);
}

void Corrector::follow(const float* z, const Trackers::Values& tracked, double target,
                       double residual, double weight) {
  trackers_.update(z, tracked, residual, weight);
  pace_.observe(z);
  latest_ = {target, latest_[0]};
  lags_ = {residual, lags_[0], lags_[2] + 0.1 * (residual - lags_[2])};
}

void Corrector::update(const Forecast& row, double target, double weight) {
  const double residual = target - row.smooth;
  mixer_.update(row.experts, target, weight);
  for (Stack& stack : stacks_) stack.update(row.terms, residual, weight);
  local_.add(row.features, target, residual, weight);
  misfit_ += 0.002 * std::min(weight, 1.0) * (std::abs(residual) - misfit_);
  follow(row.z.data(), row.tracked, target, residual, weight);
}

void Corrector::visit(const Archive& archive, const SmoothFit& fit) {
  local_.visit(archive.scope("local"), fit.basis().finest());
  trackers_.visit(archive.scope("trackers"), fit.scaler().size());
  for (std::size_t i = 0; i < stacks_.size(); ++i) stacks_[i].visit(archive.scope("stack", i));
  pace_.visit(archive.scope("pace"), fit.scaler().size());
  mixer_.visit(archive.scope("mixer"));
  archive.value("first_misfit", first_misfit_);
  archive.value("misfit", misfit_);
  archive.array("latest", std::span(latest_));
  archive.array("lags", std::span(lags_));
}

std::size_t Corrector::nbytes() const noexcept {
  return local_.nbytes() + trackers_.nbytes() + pace_.nbytes() + stacks_[0].nbytes() +
         stacks_[1].nbytes();
}

}  // namespace chainreg::regressor
