#pragma once
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "chainreg/protocol/archive.hpp"

namespace chainreg::regressor {

/// Places in a RowWindow, from `RowWindow::places`.
using Places = std::span<const std::uint32_t>;

/// The latest rows, raw, column by column. A column takes no room while it is constant, and a byte
/// a row while it holds only 0, 1 and NaN. Rows are numbered from the start of the stream.
class RowWindow {
 public:
  explicit RowWindow(std::size_t capacity) : capacity_(capacity) {}

  /// `x` may be longer than earlier rows, which are then missing in its new slots.
  void append(std::span<const double> x, double y, double w);

  [[nodiscard]] std::size_t capacity() const noexcept { return capacity_; }
  [[nodiscard]] std::size_t width() const noexcept { return columns_.size(); }
  /// The number of the oldest row held, and of the next row to come.
  [[nodiscard]] std::int64_t begin() const noexcept { return end_ - std::ssize(labels_); }
  [[nodiscard]] std::int64_t end() const noexcept { return end_; }

  /// Where the rows numbered [first, last) are held.
  [[nodiscard]] std::vector<std::uint32_t> places(std::int64_t first, std::int64_t last) const;
  [[nodiscard]] double label(std::uint32_t place) const noexcept { return labels_[place]; }
  [[nodiscard]] double weight(std::uint32_t place) const noexcept { return weights_[place]; }
  /// Whether the slot has had one value in every row of the stream.
  [[nodiscard]] bool is_constant(std::size_t slot) const noexcept;
  void read(std::size_t slot, Places places, double* out) const noexcept;

  void visit(const Archive& archive);
  [[nodiscard]] std::size_t nbytes() const noexcept;

 private:
  /// At most one of the vectors is in use; with neither, every row holds `constant`.
  struct Column {
    double constant;
    std::vector<std::uint8_t> flags;
    std::vector<double> values;
  };

  void store(Column& column, std::size_t place, double value);
  template <class T>
  void put(std::vector<T>& values, std::size_t place, T value) const;

  std::size_t capacity_;
  std::int64_t end_ = 0;
  std::vector<Column> columns_;
  std::vector<double> labels_;
  std::vector<double> weights_;
};

}  // namespace chainreg::regressor
