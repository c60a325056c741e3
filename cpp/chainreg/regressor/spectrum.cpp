#include "chainreg/regressor/spectrum.hpp"

#include <algorithm>

#include "chainreg/linalg/dense.hpp"

namespace chainreg::regressor {

std::vector<double> outer_products(std::span<double> vectors, std::size_t dim) {
  std::vector<double> sum(dim * dim);
  if (vectors.empty()) return sum;
  dense().add_gram({sum.data(), dim, dim, dim}, {vectors.data(), dim, vectors.size() / dim, dim});
  for (std::size_t i = 0; i < dim; ++i) {
    for (std::size_t j = 0; j < i; ++j) sum[i * dim + j] = sum[j * dim + i];
  }
  return sum;
}

Spectrum decompose(std::span<const double> matrix, std::size_t dim) {
  Spectrum result{std::vector<double>(dim), std::vector<double>(dim * dim)};
  if (dim == 0) return result;
  if (!dense().symmetric_eigen(dim, matrix.data(), result.values.data(), result.vectors.data())) {
    std::ranges::fill(result.values, 1.0);
    for (std::size_t i = 0; i < dim * dim; ++i) result.vectors[i] = i % (dim + 1) == 0 ? 1 : 0;
  }
  return result;
}

Spectrum metric_spectrum(std::vector<double> outer_product, std::size_t dim, std::size_t rows) {
  constexpr std::size_t kManyInputs = 32;
  const auto d = static_cast<double>(dim);
  const auto n = static_cast<double>(rows);
  const double off_diagonal = std::max(1 - (dim > kManyInputs ? 10 : 1) * d / n, 0.0);
  const double gamma = 1 / std::max(d, n);
  double trace = 1e-30;
  for (std::size_t i = 0; i < dim; ++i) trace += outer_product[i * dim + i];
  for (std::size_t i = 0; i < dim; ++i) {
    for (std::size_t j = 0; j < dim; ++j) {
      outer_product[i * dim + j] *= (i == j ? 1 : off_diagonal) / trace;
    }
  }
  Spectrum spectrum = decompose(outer_product, dim);
  for (double& value : spectrum.values) value = std::max(value, 0.0) + gamma;
  return spectrum;
}

}  // namespace chainreg::regressor
