#include "chainreg/regressor/stack.hpp"

#include <numeric>

#include "chainreg/linalg/dense.hpp"
#include "chainreg/regressor/kernels.hpp"

namespace chainreg::regressor {
namespace {

constexpr std::size_t kStride = std::tuple_size_v<Terms>;

}  // namespace

Stack::Stack(std::size_t terms, double forgetting)
    : size_(terms), forgetting_(forgetting), gram_((terms + 1) * kStride) {}

double Stack::value(const Terms& terms) const noexcept {
  return std::inner_product(terms.begin(), terms.begin() + size_, weights_.begin(), 0.0);
}

void Stack::update(const Terms& terms, double residual, double weight) {
  const double keep = 1 - std::max(forgetting_, 2 / static_cast<double>(rows_ + 4));
  Terms row = terms;
  row[size_] = residual;
  kernels().discounted_outer(gram_.data(), row.data(), size_ + 1, kStride, keep, weight);
  variance_ = keep * variance_ + (1 - keep) * weight * square(residual);
  if (rows_ % (rows_ < 256 ? 4 : rows_ < 2048 ? 16 : 32) == 0) solve();
  ++rows_;
}

void Stack::solve() {
  alignas(64) std::array<double, kStride * kStride> matrix;
  alignas(64) Terms weights{};
  for (std::size_t i = 0; i < size_; ++i) {
    for (std::size_t j = 0; j <= i; ++j) matrix[j * size_ + i] = gram_[i * kStride + j];
    matrix[i * size_ + i] = (1 + 1e-9) * gram_[i * kStride + i] + 5 * variance_ + 1e-18;
    weights[i] = gram_[size_ * kStride + i];
  }
  const Submatrix view{matrix.data(), size_, size_, size_};
  if (!dense().factor(view)) return;
  dense().solve(view, weights.data());
  weights_ = weights;
}

void Stack::rescale(double factor) noexcept {
  if (!(std::ranges::max(gram_) * square(factor) < 1e40)) factor = 0;  // nothing carries so far
  for (double& entry : gram_) entry *= square(factor);
  variance_ *= square(factor);
}

void Stack::visit(const Archive& archive) {
  archive.value("rows", rows_);
  archive.value("variance", variance_);
  archive.array("gram", gram_, (size_ + 1) * kStride);
  archive.array("weights", std::span(weights_).first(size_));
}

}  // namespace chainreg::regressor
