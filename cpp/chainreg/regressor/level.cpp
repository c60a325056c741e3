#include "chainreg/regressor/level.hpp"

#include <numeric>

namespace chainreg::regressor {
namespace {

using Point = std::array<float, Level::kMaxDim>;

Point point_at(Columns points, std::size_t j) {
  Point point;
  for (std::size_t k = 0; k < points.dim; ++k) point[k] = points.data[k * points.stride + j];
  return point;
}

/// The sum of the variances of the coordinates.
double spread(Columns points, std::size_t count) {
  double total = 1e-9;
  for (std::size_t k = 0; k < points.dim; ++k) {
    Moments moments;
    for (const float value : std::span(points.data + k * points.stride, count)) moments.add(value);
    total += square(moments.deviation());
  }
  return total;
}

struct Packing {
  std::vector<std::size_t> chosen;
  double squared_radius = 0;  ///< The mean squared distance to the nearest center.
};

Packing pack(Columns points, std::span<const double> misfit, std::size_t count, Random& random) {
  const auto n = static_cast<double>(misfit.size());
  const double floor = 0.3 * std::accumulate(misfit.begin(), misfit.end(), 0.0) / n + 1e-6;
  Buffer<float> weights(points.stride);
  for (std::size_t j = 0; j < misfit.size(); ++j)
    weights[j] = static_cast<float>(misfit[j] + floor);
  Buffer<float> gaps(points.stride, std::numeric_limits<float>::max());
  Buffer<float> squared(points.stride);
  std::vector<float> mass(points.stride / kPad);

  Packing packing{{0}};
  while (true) {
    kernels().distances(points, point_at(points, packing.chosen.back()).data(), squared.data());
    kernels().shrink_gaps(squared.data(), weights.data(), points.stride, gaps.data(), mass.data());
    const double total = std::accumulate(mass.begin(), mass.end(), 0.0);
    if (packing.chosen.size() == count || !(total > 1e-6 * floor)) break;
    double left = random.uniform() * total;
    std::size_t j = 0;
    for (; j + kPad < misfit.size() && left >= mass[j / kPad]; j += kPad) left -= mass[j / kPad];
    for (; j + 1 < misfit.size() && left >= gaps[j] * weights[j]; ++j) left -= gaps[j] * weights[j];
    packing.chosen.push_back(j);
  }
  for (std::size_t j = 0; j < misfit.size(); ++j) packing.squared_radius += square(gaps[j]) / n;
  return packing;
}

}  // namespace

Level::Level(const Design& design, std::size_t count, const Spectrum& metric, const Sample& sample,
             Random& random)
    : dim_(metric.values.size()), map_(dim_ * padded(dim_)) {
  for (std::size_t j = 0; j < dim_; ++j) {
    const double length = std::pow(metric.values[j], design.power / 2);
    for (std::size_t k = 0; k < dim_; ++k) {
      map_[k * padded(dim_) + j] = static_cast<float>(length * metric.vectors[j * dim_ + k]);
    }
  }

  const std::size_t candidates = std::min(sample.size(), size_t(4 * count));
  Buffer<float> coordinates(dim_ * padded(candidates));
  const Columns points{coordinates.data(), dim_, padded(candidates)};
  for (std::size_t j = 0; j < candidates; ++j) {
    Point point;
    kernels().project(map(), sample.row(j), point.data());
    for (std::size_t k = 0; k < dim_; ++k) coordinates[k * points.stride + j] = point[k];
  }
  const Packing packing = pack(points, std::span(sample.misfit).first(candidates), count, random);
  const double variance = spread(points, candidates);
  const double unit = design.by_radius ? packing.squared_radius + 1e-6 * variance : variance;
  const auto gain = static_cast<float>(std::sqrt(3 / unit) / design.width);

  count_ = packing.chosen.size();
  centers_.resize(dim_ * padded(count_));
  for (std::size_t k = 0; k < dim_; ++k) {
    for (std::size_t j = 0; j < count_; ++j) {
      centers_[k * padded(count_) + j] = gain * coordinates[k * points.stride + packing.chosen[j]];
    }
  }
  for (float& entry : map_) entry *= gain;
}

void Level::locate(const float* z, float* point, float* squared) const noexcept {
  kernels().project(map(), z, point);
  kernels().distances(centers(), point, squared);
  std::fill(squared + count_, squared + padded(count_), std::numeric_limits<float>::infinity());
}

void Level::add_gradient(const float* point, const float* squared, const float* weights,
                         double* gradient) const noexcept {
  Point along;
  kernels().matern_gradient(centers(), point, squared, weights, along.data());
  for (std::size_t k = 0; k < dim_; ++k) {
    const float* row = &map_[k * padded(dim_)];
    gradient[k] += std::inner_product(row, row + dim_, along.begin(), 0.0F);
  }
}

std::vector<double> Level::penalty() const {
  std::vector<double> matrix(count_ * count_);
  Buffer<float> row(padded(count_));
  for (std::size_t j = 0; j < count_; ++j) {
    kernels().distances(centers(), point_at(centers(), j).data(), row.data());
    kernels().matern(row.data(), row.size(), row.data());
    kernels().widen(row.data(), count_, 1, &matrix[j * count_]);
    matrix[j * count_ + j] += 1e-5;
  }
  return matrix;
}

double Level::metric(std::size_t i, std::size_t j) const noexcept {
  const float* row = &map_[i * padded(dim_)];
  return std::inner_product(row, row + dim_, &map_[j * padded(dim_)], 0.0);
}

void Level::visit(const Archive& archive, std::size_t dim) {
  dim_ = dim;
  archive.value("count", count_);
  archive.require(count_ >= 1 && count_ <= kMaxRanked, "count");
  archive.array("map", map_, dim_ * padded(dim_));
  archive.array("centers", centers_, dim_ * padded(count_));
}

}  // namespace chainreg::regressor
