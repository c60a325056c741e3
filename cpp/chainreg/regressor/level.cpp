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
    total += square(moments(std::span(points.data + k * points.stride, count)).deviation);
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

Level::Level(const Design& design, std::size_t count, std::size_t used,
             std::span<const double> eigenvalues, const Sample& rotated, Random& random)
    : dim_(eigenvalues.size()), stretches_(padded(dim_)) {
  const std::size_t candidates = std::min<std::size_t>(rotated.size(), 4 * count);
  Buffer<float> coordinates(dim_ * padded(candidates));
  const Columns points{coordinates.data(), dim_, padded(candidates)};
  for (std::size_t k = 0; k < dim_; ++k) {
    stretches_[k] = static_cast<float>(std::pow(eigenvalues[k], design.power / 2));
    for (std::size_t j = 0; j < candidates; ++j)
      coordinates[k * points.stride + j] = stretches_[k] * rotated.row(j)[k];
  }
  const Packing packing = pack(points, std::span(rotated.misfit).first(candidates), count, random);
  const double variance = spread(points, candidates);
  const double unit = design.by_radius ? packing.squared_radius + 1e-6 * variance : variance;
  const auto gain = static_cast<float>(std::sqrt(3 / unit) / design.width);

  count_ = packing.chosen.size();
  used_ = std::min(used, count_);
  centers_.resize(dim_ * padded(count_), 1e17F);
  for (std::size_t k = 0; k < dim_; ++k) {
    stretches_[k] *= gain;
    for (std::size_t j = 0; j < count_; ++j) {
      centers_[k * padded(count_) + j] = gain * coordinates[k * points.stride + packing.chosen[j]];
    }
  }
}

void Level::add_gradient(const float* point, const float* squared, const double* weights,
                         float* gradient) const noexcept {
  Point along;
  kernels().matern_gradient(centers(), point, squared, weights, used_, along.data());
  for (std::size_t k = 0; k < dim_; ++k) gradient[k] += stretches_[k] * along[k];
}

std::vector<double> Level::penalty() const {
  std::vector<double> matrix(used_ * used_);
  Buffer<float> row(padded(count_));
  Buffer<float> squared(row.size());
  for (std::size_t j = 0; j < used_; ++j) {
    kernels().distances(centers(), point_at(centers(), j).data(), squared.data());
    kernels().matern(squared.data(), padded(used_), row.data());
    kernels().widen(row.data(), used_, 1, &matrix[j * used_]);
    matrix[j * used_ + j] += 1e-5;
  }
  return matrix;
}

void Level::visit(const Archive& archive, std::size_t dim) {
  dim_ = dim;
  archive.value("count", count_);
  archive.value("used", used_);
  archive.require(used_ >= 1 && used_ <= count_ && count_ <= kMaxRanked, "count");
  archive.array("stretches", stretches_, padded(dim_));
  archive.array("centers", centers_, dim_ * padded(count_));
}

}  // namespace chainreg::regressor
