#include "chainreg/regressor/basis.hpp"

namespace chainreg::regressor {
namespace {

/// A lone level at power 1 would collapse onto the linear direction and never recover.
const std::array<Level::Design, Basis::kLevels> kDesigns{{
    {.share = 0.25, .power = 0.5, .width = 2, .by_radius = false},
    {.share = 0.25, .power = 1.0, .width = 2, .by_radius = false},
    {.share = 1 - 0.25 - 0.25, .power = 0.7, .width = 4, .by_radius = true},
}};

constexpr double kMaxContrast = 8;

}  // namespace

Basis::Basis(const Sample& sample, const Spectrum& metric, std::size_t inputs, std::size_t rows,
             std::size_t centers, Random& random)
    : inputs_(inputs), axes_(sample, inputs, rows) {
  const auto n = static_cast<double>(rows);
  const double total = std::min({static_cast<double>(centers), n, 100 * std::pow(n, 0.5)});
  for (std::size_t k = 0; k < kLevels; ++k) {
    const auto count =
        std::max<std::size_t>(2, static_cast<std::size_t>(total * kDesigns[k].share));
    levels_[k] = Level(kDesigns[k], count, metric, sample, random);
  }
  find_contrasts(sample);
}

void Basis::find_contrasts(const Sample& sample) {
  const std::size_t dim = finest().dim();
  if (dim < 2 || sample.size() < 4 * dim) return;
  std::vector<double> rows(sample.size() * dim);
  const double scale = 1 / std::sqrt(static_cast<double>(sample.size()));
  for (std::size_t i = 0; i < sample.size(); ++i) {
    kernels().widen(sample.row(i), dim, scale, &rows[i * dim]);
  }
  const Spectrum spread = decompose(outer_products(rows, dim), dim);
  // A flag that is rare hardly varies either, and needs no second feature.
  for (std::size_t j = 0; j < dim; ++j) {
    const auto direction = std::span(spread.vectors).subspan(j * dim, dim);
    const bool mixed = std::ranges::all_of(direction, [](double v) { return square(v) < 0.9; });
    if (!mixed || spread.values[j] < 1e-10 || spread.values[j] > 0.01) continue;
    for (const double v : direction) contrasts_.push_back(v / std::sqrt(spread.values[j]));
  }
}

std::size_t Basis::contrast_count() const noexcept {
  return contrasts_.empty() ? 0 : contrasts_.size() / finest().dim();
}

std::size_t Basis::dense_count() const noexcept {
  std::size_t count = inputs_ + contrast_count() + 1;
  for (const Level& level : levels_) count += level.size();
  return count;
}

std::vector<Group> Basis::groups() const {
  const auto scale = static_cast<double>(std::max<std::size_t>(inputs_, 1));
  std::vector<Group> groups;
  const auto add = [&](std::size_t size, std::vector<double> penalty, double strength = 0.3) {
    const std::size_t first = groups.empty() ? 0 : groups.back().first + groups.back().size;
    groups.push_back({first, size, std::move(penalty), strength});
  };
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    add(axes_.knots(axis), axes_.penalty(axis, std::min(scale, 32.0)));
  }
  for (const Level& level : levels_) add(level.size(), level.penalty());
  add(inputs_, {scale});
  add(contrast_count(), {scale}, 3);
  add(1, {1}, 1e-3);
  return groups;
}

template <class OnLevel>
void Basis::evaluate(const float* z, Features& features, OnLevel on_level) const {
  features.dense.resize(dense_count() + kPad);
  features.squared.resize(features.dense.size());
  axes_.locate(z, features.hats.data());
  float* out = features.dense.data();
  for (const Level& level : levels_) {
    level.locate(z, features.point.data(), features.squared.data());
    kernels().matern(features.squared.data(), padded(level.size()), out);
    on_level(level);
    out += level.size();
  }
  out = std::copy_n(z, inputs_, out);
  const std::size_t dim = finest().dim();
  for (std::size_t at = 0; at < contrasts_.size(); at += dim) {
    const double value = kernels().dot(z, &contrasts_[at], dim);
    *out++ = static_cast<float>(std::clamp(value, -kMaxContrast, kMaxContrast));
  }
  *out = 1;
}

void Basis::evaluate(const float* z, Features& features) const {
  evaluate(z, features, [](const Level&) {});
}

double Basis::value(const Features& features, const double* weights) const noexcept {
  return axes_.value(features.hats.data(), weights) +
         kernels().dot(features.dense.data(), weights + hat_count(), dense_count());
}

double Basis::differentiate(const float* z, const double* weights, double min_length,
                            Features& features, double* curved, double* whole) const {
  const std::size_t dim = finest().dim();
  std::fill_n(curved, dim, 0.0);
  const double* next = weights + hat_count();
  evaluate(z, features, [&](const Level& level) {
    std::array<float, kMaxRanked> narrow;
    std::fill_n(narrow.begin() + padded(level.size()) - kPad, kPad, 0.0F);
    std::copy_n(next, level.size(), narrow.begin());
    level.add_gradient(features.point.data(), features.squared.data(), narrow.data(), curved);
    next += level.size();
  });
  std::copy_n(next, inputs_, whole);
  next += inputs_;
  for (std::size_t at = 0; at < contrasts_.size(); at += dim, ++next) {
    if (std::abs(features.dense[next - weights - hat_count()]) >= kMaxContrast) continue;
    for (std::size_t k = 0; k < dim; ++k) whole[k] += *next * contrasts_[at + k];
  }
  for (std::size_t k = 0; k < dim; ++k) whole[k] += curved[k];
  axes_.add_gradient(z, features.hats.data(), weights, min_length, whole);
  return value(features, weights);
}

std::size_t Basis::nbytes() const noexcept {
  std::size_t bytes = axes_.nbytes() + bytes_of(contrasts_);
  for (const Level& level : levels_) bytes += level.nbytes();
  return bytes;
}

void Basis::visit(const Archive& archive, std::size_t inputs) {
  inputs_ = inputs;
  const std::size_t dim = std::min(inputs, Level::kMaxDim);
  axes_.visit(archive.scope("axes"), inputs);
  for (std::size_t k = 0; k < kLevels; ++k) levels_[k].visit(archive.scope("level", k), dim);
  archive.array("contrasts", contrasts_);
  archive.require(contrasts_.size() <= dim * dim && contrasts_.size() == contrast_count() * dim,
                  "contrasts");
}

}  // namespace chainreg::regressor
