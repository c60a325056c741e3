#include "chainreg/regressor/row_window.hpp"

#include "chainreg/regressor/numbers.hpp"

namespace chainreg::regressor {
namespace {

constexpr std::array<double, 3> kFlagValues{0, 1, kMissing};

bool is_flag(double value) { return value == 0 || value == 1 || std::isnan(value); }
std::uint8_t to_flag(double value) {
  return std::isnan(value) ? 2 : static_cast<std::uint8_t>(value);
}

}  // namespace

template <class T>
void RowWindow::put(std::vector<T>& values, std::size_t place, T value) const {
  if (place < values.size()) {
    values[place] = value;
    return;
  }
  if (place == values.capacity()) values.reserve(std::min(capacity_, place + place / 2 + 8));
  values.push_back(value);
}

void RowWindow::store(Column& column, std::size_t place, double value) {
  if (column.values.empty()) {
    if (column.flags.empty()) {
      if (same(value, column.constant)) return;
      if (is_flag(column.constant)) {
        column.flags.assign(labels_.size(), to_flag(column.constant));
      } else {
        column.values.assign(labels_.size(), column.constant);
      }
    }
    if (!column.flags.empty()) {
      if (is_flag(value)) return put(column.flags, place, to_flag(value));
      column.values.reserve(column.flags.size());
      for (const std::uint8_t flag : column.flags) column.values.push_back(kFlagValues[flag]);
      column.flags = std::vector<std::uint8_t>();
    }
  }
  put(column.values, place, value);
}

void RowWindow::append(std::span<const double> x, double y, double w) {
  while (columns_.size() < x.size()) {
    columns_.push_back({end_ == 0 ? x[columns_.size()] : kMissing, {}, {}});
  }
  const std::size_t place = static_cast<std::size_t>(end_) % capacity_;
  for (std::size_t slot = 0; slot < columns_.size(); ++slot) {
    store(columns_[slot], place, slot < x.size() ? x[slot] : kMissing);
  }
  put(labels_, place, y);
  put(weights_, place, w);
  ++end_;
}

std::vector<std::uint32_t> RowWindow::places(std::int64_t first, std::int64_t last) const {
  std::vector<std::uint32_t> result(static_cast<std::size_t>(last - first));
  std::size_t next = static_cast<std::size_t>(first) % capacity_;
  for (std::uint32_t& place : result) {
    place = static_cast<std::uint32_t>(next);
    next = next + 1 == capacity_ ? 0 : next + 1;
  }
  return result;
}

bool RowWindow::is_constant(std::size_t slot) const noexcept {
  return columns_[slot].values.empty() && columns_[slot].flags.empty();
}

void RowWindow::read(std::size_t slot, Places places, double* out) const noexcept {
  const Column& column = columns_[slot];
  if (!column.values.empty()) {
    for (const std::uint32_t place : places) *out++ = column.values[place];
  } else if (!column.flags.empty()) {
    for (const std::uint32_t place : places) *out++ = kFlagValues[column.flags[place]];
  } else {
    std::fill_n(out, places.size(), column.constant);
  }
}

std::size_t RowWindow::nbytes() const noexcept {
  std::size_t bytes = bytes_of(columns_, labels_, weights_);
  for (const Column& column : columns_) bytes += bytes_of(column.flags, column.values);
  return bytes;
}

void RowWindow::visit(const Archive& archive) {
  archive.value("end", end_);
  archive.require(end_ >= 0, "end");
  const std::size_t rows = std::min(static_cast<std::size_t>(end_), capacity_);
  archive.array("labels", labels_, rows);
  archive.array("weights", weights_, rows);
  archive.require(
      std::ranges::all_of(labels_, [](double y) { return std::abs(y) <= kLargestLabel; }),
      "labels");
  archive.require(std::ranges::all_of(weights_, [](double w) { return w > 0; }), "weights");

  // The columns of each kind are saved end to end.
  enum Kind : std::uint8_t { constant, flag, number };
  std::vector<std::uint8_t> kinds;
  std::vector<double> constants;
  Column all{};
  for (const Column& column : columns_) {
    kinds.push_back(!column.values.empty() ? number : column.flags.empty() ? constant : flag);
    constants.push_back(column.constant);
    all.flags.insert(all.flags.end(), column.flags.begin(), column.flags.end());
    all.values.insert(all.values.end(), column.values.begin(), column.values.end());
  }
  archive.array("kinds", kinds);
  archive.array("constants", constants, kinds.size(), Archive::Floats::any);
  archive.array("flags", all.flags, rows * std::ranges::count(kinds, flag));
  archive.array("values", all.values, rows * std::ranges::count(kinds, number),
                Archive::Floats::any);
  if (!archive.loading()) return;
  const auto infinite = [](double value) { return std::isinf(value); };
  const auto below_three = [](std::uint8_t code) { return code < 3; };
  archive.require(
      std::ranges::all_of(kinds, below_three) && std::ranges::all_of(all.flags, below_three),
      "flags");
  archive.require(
      std::ranges::none_of(constants, infinite) && std::ranges::none_of(all.values, infinite),
      "values");
  const std::uint8_t* flags = all.flags.data();
  const double* values = all.values.data();
  columns_.assign(kinds.size(), {});
  for (std::size_t slot = 0; slot < kinds.size(); ++slot) {
    Column& column = columns_[slot];
    column.constant = constants[slot];
    if (kinds[slot] == flag) column.flags.assign(flags, flags + rows);
    if (kinds[slot] == number) column.values.assign(values, values + rows);
    flags += column.flags.size();
    values += column.values.size();
  }
}

}  // namespace chainreg::regressor
