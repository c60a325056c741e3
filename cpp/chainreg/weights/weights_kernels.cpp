#include "chainreg/weights/weights_kernels.hpp"

#include "chainreg/weights/vector_weights.hpp"

namespace chainreg::weights {
namespace {

bool accumulate(double* sums, const double* gradient, std::size_t n, double factor) {
  Doubles largest{};
  for (std::size_t i = 0; i < n; i += kDoubles) {
    const Doubles term = factor * load_first(gradient + i, n - i, 0);
    largest = simd::max(largest, simd::max(term, -term));
    store_first(sums + i, n - i, load_first(sums + i, n - i, 0) + term);
  }
  return simd::largest(largest) > 0;
}

}  // namespace

template <>
const WeightsKernels& WeightsKernels::at<simd::kLevel>() {
  static constexpr WeightsKernels kTable{weights::softmax, weights::combine,
                                         weights::add_square_losses, weights::fixed_share,
                                         weights::accumulate};
  return kTable;
}

}  // namespace chainreg::weights
