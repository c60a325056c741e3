#pragma once
#include <cstddef>
#include <span>
#include <vector>

namespace chainreg::regressor {

/// The eigenvalues of a symmetric matrix, largest first, and its eigenvectors, one after another.
struct Spectrum {
  std::vector<double> values;
  std::vector<double> vectors;
};

/// The sum of v v' over the vectors of length `dim` that lie one after another in `vectors`.
std::vector<double> outer_products(std::span<double> vectors, std::size_t dim);

/// Falls back on the identity's if the iteration does not converge.
Spectrum decompose(std::span<const double> matrix, std::size_t dim);

/// The spectrum of G / tr G + gamma I, whose powers are the levels' metrics. gamma falls as
/// 1 / rows. With few rows for each input, G is mostly noise off its diagonal and is shrunk to it.
Spectrum metric_spectrum(std::vector<double> outer_product, std::size_t dim, std::size_t rows);

}  // namespace chainreg::regressor
