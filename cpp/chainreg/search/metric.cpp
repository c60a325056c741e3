#include "chainreg/search/metric.hpp"

#include <algorithm>
#include <limits>
#include <stdexcept>

#include "chainreg/linalg/dense.hpp"
#include "chainreg/support/text.hpp"

namespace chainreg {
namespace {

constexpr double kEpsilon = std::numeric_limits<double>::epsilon();
/// Relative to sqrt(M_ii M_jj). It admits the rounding of a computed inverse or a float32 product.
constexpr double kSymmetryTolerance = 1e-6;

std::string position(std::size_t row, std::size_t column) {
  return "[" + std::to_string(row) + ", " + std::to_string(column) + "]";
}

void check_entries(std::span<const double> entries, std::size_t dim) {
  if (dim == 0 || dim > Metric::kMaxDim) {
    throw std::invalid_argument("metric must have 1 to " + std::to_string(Metric::kMaxDim) +
                                " features, not " + std::to_string(dim));
  }
  if (entries.size() != dim && entries.size() != dim * dim) {
    throw std::invalid_argument("metric must be a square matrix");
  }
  for (const double entry : entries) {
    if (!is_measurable(entry))
      throw std::invalid_argument("metric: " + describe_unmeasurable(entry));
  }
}

}  // namespace

Metric::Metric(std::span<const double> entries, std::size_t dim)
    : dim_(dim), padded_dim_(padded(dim)), kernels_(&simd::kernels<MetricKernels>()) {
  check_entries(entries, dim);
  const std::size_t step = entries.size() == dim ? 1 : dim + 1;
  matrix_.resize(padded_dim_);
  factor_.resize(padded_dim_);
  for (std::size_t i = 0; i < dim; ++i) {
    matrix_[i] = entries[i * step];
    if (matrix_[i] < std::numeric_limits<double>::min()) {
      throw std::invalid_argument("metric must be positive definite, but its entry " +
                                  position(i, i) + " is " + to_text(matrix_[i]));
    }
    factor_[i] = std::sqrt(matrix_[i]);
  }
  diagonal_ = std::ssize(entries) - std::ranges::count(entries, 0.0) == static_cast<long>(dim);

  // Cholesky's method and the quadratic form err by at most 2 d (d + 1) epsilon sum_i M_ii v_i^2
  // together, and that sum is at most
  // condition * v' M v. The features' units do not enter.
  const auto d = static_cast<double>(dim);
  const double condition = diagonal_ ? 1 : 1 / factorize(entries, Buffer<double>(factor_));
  distance_error_ = 2 * (diagonal_ ? 2 : d) * (d + 1) * kEpsilon * condition;
  if (distance_error_ > 0.25) distance_error_ = std::numeric_limits<double>::infinity();
  whitening_error_ = (diagonal_ ? 4 : (d + 2) * std::sqrt(d * condition)) * kEpsilon;
}

double Metric::factorize(std::span<const double> entries, std::span<const double> roots) {
  std::vector<double> unit(dim_ * dim_);
  matrix_.assign(dim_ * padded_dim_, 0);
  for (std::size_t i = 0; i < dim_; ++i) {
    for (std::size_t j = 0; j < dim_; ++j) {
      const double entry = entries[i * dim_ + j];
      const double mirror = entries[j * dim_ + i];
      if (std::abs(entry - mirror) > kSymmetryTolerance * roots[i] * roots[j]) {
        throw std::invalid_argument("metric must be symmetric, but its entry " + position(i, j) +
                                    " is " + to_text(entry) + " and " + position(j, i) + " is " +
                                    to_text(mirror));
      }
      matrix_[i * padded_dim_ + j] = (entry + mirror) / 2;
      unit[i * dim_ + j] = std::clamp((entry + mirror) / 2 / roots[i] / roots[j], -2.0, 2.0);
    }
  }
  std::vector<double> values(dim_);
  std::vector<double> vectors(dim_ * dim_);
  if (!dense().symmetric_eigen(dim_, unit.data(), values.data(), vectors.data()) ||
      values.back() <= kEpsilon * std::sqrt(static_cast<double>(dim_)) * values.front() ||
      !dense().cholesky(dim_, unit.data())) {
    throw std::invalid_argument(
        "metric must be positive definite, but it has an eigenvalue that is negative, or zero to "
        "working precision; if it is singular, add a small multiple of the identity");
  }
  factor_.assign(dim_ * padded_dim_, 0);
  for (std::size_t i = 0; i < dim_; ++i) {
    for (std::size_t j = 0; j <= i; ++j)
      factor_[i * padded_dim_ + j] = roots[i] * unit[j * dim_ + i];
  }
  return values.back();
}

std::vector<double> Metric::entries() const {
  return diagonal_ ? std::vector<double>(matrix_.data(), matrix_.data() + dim_) : matrix();
}

std::vector<double> Metric::matrix() const {
  std::vector<double> rows(dim_ * dim_);
  for (std::size_t i = 0; i < dim_; ++i) {
    if (diagonal_) {
      rows[i * dim_ + i] = matrix_[i];
    } else {
      std::copy_n(&matrix_[i * padded_dim_], dim_, &rows[i * dim_]);
    }
  }
  return rows;
}

std::string describe_unmeasurable(double value) {
  if (!std::isfinite(value)) return to_text(value) + " is not a finite number";
  return to_text(value) + " is beyond the limit of " + to_text(Metric::kMaxMagnitude) + " in size";
}

}  // namespace chainreg
