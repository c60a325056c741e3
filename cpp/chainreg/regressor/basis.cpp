#include "chainreg/regressor/basis.hpp"

#include <cstring>
#include <numeric>

namespace chainreg::regressor {
namespace {

/// A lone level at power 1 would collapse onto the linear direction and never recover.
constexpr std::array<Level::Design, Basis::kLevels> kDesigns{{
    {.share = 0.3, .power = 0.5, .width = 1.5, .by_radius = false},
    {.share = 0.2, .power = 1.0, .width = 2, .by_radius = false},
    {.share = 0.5, .power = 0.7, .width = 4, .by_radius = true},
}};

}  // namespace

Basis::Basis(const Sample& sample, const Spectrum& metric, std::size_t inputs, const Demand& demand,
             std::size_t rows, std::size_t centers, Random& random)
    : inputs_(inputs), axes_(sample, inputs, rows) {
  const std::size_t dim = metric.values.size();
  rotation_.resize(dim * padded(dim));
  for (std::size_t k = 0; k < dim; ++k) {
    for (std::size_t j = 0; j < dim; ++j)
      rotation_[k * padded(dim) + j] = static_cast<float>(metric.vectors[j * dim + k]);
  }
  Sample rotated{Buffer<float>(sample.size() * padded(dim)), padded(dim), sample.misfit};
  for (std::size_t i = 0; i < sample.size(); ++i) {
    kernels().project(square_map(rotation_, dim), sample.row(i),
                      rotated.z.data() + i * rotated.stride);
  }
  const auto n = static_cast<double>(rows);
  const double total = std::min({static_cast<double>(centers), n, 8 * std::sqrt(n)});
  for (std::size_t k = 0; k < kLevels; ++k) {
    const double most = std::max(2.0, total * kDesigns[k].share);
    const double wanted = kPad * std::floor((19 + 3 * demand[k]) / kPad);  // whole vectors
    const auto used = static_cast<std::size_t>(std::min(most, wanted));
    const std::size_t cells = k + 1 == kLevels ? static_cast<std::size_t>(most) : used;
    levels_[k] = Level(kDesigns[k], cells, used, metric.values, rotated, random);
  }
  find_contrasts(sample);
  count_features();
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

void Basis::count_features() noexcept {
  dense_count_ = inputs_ + contrast_count() + 1;
  for (const Level& level : levels_) dense_count_ += level.size();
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

void Basis::evaluate(const float* z, Features& features) const {
  features.dense.resize(dense_count() + 2 * kPad);
  features.squared.resize(features.dense.size() + finest().cells());
  const std::size_t dim = finest().dim();
  alignas(64) std::array<float, Level::kMaxDim> rotated;
  kernels().project(square_map(rotation_, dim), z, rotated.data());
  axes_.locate(z, features.hats.data());
  std::size_t count = 0;
  for (std::size_t k = 0; k < kLevels; ++k) {
    features.finest_start = count;
    levels_[k].locate(rotated.data(), features.points[k].data(), &features.squared[count]);
    count += levels_[k].size();
  }
  kernels().matern(features.squared.data(), padded(count), features.dense.data());
  float* out = &features.dense[count];
  for (std::size_t i = 0; i < inputs_; i += kPad) std::memcpy(out + i, z + i, kPad * sizeof(float));
  out += inputs_;
  for (std::size_t at = 0; at < contrasts_.size(); at += dim) {
    const double value = kernels().dot(z, &contrasts_[at], dim);
    *out++ = static_cast<float>(std::clamp(value, -kMaxContrast, kMaxContrast));
  }
  *out = 1;
}

double Basis::value(const Features& features, const double* weights) const noexcept {
  return axes_.value(features.hats.data(), weights) +
         kernels().dot(features.dense.data(), weights + hat_count(), dense_count());
}

double Basis::differentiate(const float* z, const double* weights, double min_length,
                            Features& features, double* curved, double* whole) const {
  const std::size_t dim = finest().dim();
  std::array<float, Level::kMaxDim> along;
  std::fill_n(along.begin(), padded(dim), 0.0F);
  const double* next = weights + hat_count();
  evaluate(z, features);
  const float* squared = features.squared.data();
  for (std::size_t k = 0; k < kLevels; ++k) {
    levels_[k].add_gradient(features.points[k].data(), squared, next, along.data());
    squared += levels_[k].size();
    next += levels_[k].size();
  }
  for (std::size_t k = 0; k < dim; ++k) {
    const float* row = &rotation_[k * padded(dim)];
    curved[k] = std::transform_reduce(row, row + dim, along.begin(), 0.0F);
  }
  std::copy_n(next, inputs_, whole);
  for (std::size_t k = 0; k < dim; ++k) whole[k] += curved[k];
  axes_.add_gradient(z, features.hats.data(), weights, min_length, whole);
  return value(features, weights);
}

std::span<const double> Basis::contrast(std::size_t j) const noexcept {
  return std::span(contrasts_).subspan(j * finest().dim(), finest().dim());
}

double Basis::metric(std::size_t i, std::size_t j) const noexcept {
  const std::size_t dim = finest().dim();
  double sum = 0;
  for (std::size_t k = 0; k < dim; ++k) {
    sum += square(finest().stretches()[k]) *
           (static_cast<double>(rotation_[i * padded(dim) + k]) * rotation_[j * padded(dim) + k]);
  }
  return sum;
}

std::size_t Basis::nbytes() const noexcept {
  std::size_t bytes = axes_.nbytes() + bytes_of(rotation_, contrasts_);
  for (const Level& level : levels_) bytes += level.nbytes();
  return bytes;
}

void Basis::visit(const Archive& archive, std::size_t inputs) {
  inputs_ = inputs;
  const std::size_t dim = std::min(inputs, Level::kMaxDim);
  axes_.visit(archive.scope("axes"), inputs);
  for (std::size_t k = 0; k < kLevels; ++k) levels_[k].visit(archive.scope("level", k), dim);
  archive.array("rotation", rotation_, dim * padded(dim));
  archive.array("contrasts", contrasts_);
  archive.require(contrasts_.size() <= dim * dim && contrasts_.size() == contrast_count() * dim,
                  "contrasts");
  count_features();
}

}  // namespace chainreg::regressor
