#pragma once
#include <cstddef>

#include "chainreg/simd/dispatch.hpp"
#include "chainreg/weights/rule.hpp"

namespace chainreg::weights {

/// The functions of vector_weights.hpp at each SIMD level.
struct WeightsKernels {
  void (*softmax)(const double* scores, std::size_t n, double scale, double* out);
  double (*combine)(Rule rule, const double* losses, const double* forecasts, std::size_t n,
                    double bound);
  void (*add_square_losses)(double* losses, const double* forecasts, std::size_t n, double y);
  void (*fixed_share)(double* weights, const double* losses, std::size_t n, double rate,
                      double share);
  /// sums += factor * gradient. Returns whether any term was not 0.
  bool (*accumulate)(double* sums, const double* gradient, std::size_t n, double factor);

  template <simd::Level>
  static const WeightsKernels& at();
};

}  // namespace chainreg::weights
