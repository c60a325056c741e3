#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>

#include "chainreg/search/distance_kernels.hpp"
#include "chainreg/search/shortlist.hpp"
#include "chainreg/support/buffer.hpp"

namespace chainreg {

/// Clamped float32 offsets in the layout of the distance kernels. Unset points are infinitely far.
class PointBlocks {
 public:
  explicit PointBlocks(std::size_t dim) : dim_(dim) {}

  [[nodiscard]] const float* data() const noexcept { return values_.data(); }
  [[nodiscard]] std::size_t nbytes() const noexcept { return bytes_of(values_); }

  void reserve(std::size_t points) { values_.reserve(length(points)); }
  void resize(std::size_t points) { values_.resize(length(points), kUnset); }
  /// Both ends are at whole blocks.
  void unset(std::size_t first, std::size_t points) {
    std::fill_n(&values_[length(first)], length(points), kUnset);
  }

  /// Sets point i to z - origin, or to z without an origin, and returns its squared length.
  double set(std::size_t i, const double* z, const double* origin = nullptr) noexcept {
    float* point = &values_[block_offset(i, dim_)];
    double squared = 0;
    for (std::size_t k = 0; k < dim_; ++k) {
      const double offset = origin == nullptr ? z[k] : z[k] - origin[k];
      const double clamped = std::min(std::max(offset, -kMaxOffset), kMaxOffset);
      point[k * kBlockPoints] = static_cast<float>(clamped);
      squared += clamped * clamped;
    }
    return squared;
  }

 private:
  static constexpr float kUnset = std::numeric_limits<float>::infinity();

  [[nodiscard]] std::size_t length(std::size_t points) const noexcept {
    return block_count(points) * kBlockPoints * dim_;
  }

  std::size_t dim_;
  Buffer<float> values_;
};

}  // namespace chainreg
