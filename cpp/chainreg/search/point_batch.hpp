#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "chainreg/search/center_store.hpp"

namespace chainreg {

/// Points with ids that are being divided among the leaves or nodes of a tree.
class PointBatch {
 public:
  /// `coordinates` holds `dim` values for each id.
  PointBatch(std::span<const std::uint32_t> ids, std::vector<double> coordinates, std::size_t dim);

  /// The centers `ids`, in the store's frame.
  static PointBatch whitened(const CenterStore& store, std::span<const std::uint32_t> ids);

  [[nodiscard]] std::size_t size() const noexcept { return order_.size(); }
  [[nodiscard]] std::uint32_t id(std::size_t i) const noexcept { return order_[i].id; }
  [[nodiscard]] const double* point(std::size_t i) const noexcept {
    return coordinates_.data() + order_[i].row * dim_;
  }

  /// Reorders [begin, end) so that, along the axis of its largest variance, the points before
  /// `middle` come first. O(end - begin + d) expected.
  void partition(std::size_t begin, std::size_t middle, std::size_t end);

 private:
  struct Entry {
    double key;
    std::uint32_t row;
    std::uint32_t id;
  };

  std::size_t widest_axis(std::size_t begin, std::size_t end);

  std::size_t dim_;
  std::vector<double> coordinates_;
  std::vector<Entry> order_;
  std::vector<double> sums_;
  std::vector<double> squares_;
};

}  // namespace chainreg
