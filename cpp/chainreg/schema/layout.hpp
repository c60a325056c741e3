#pragma once
#include <cstddef>
#include <cstdint>
#include <vector>

#include "chainreg/protocol/archive.hpp"
#include "chainreg/schema/name.hpp"

namespace chainreg {

/// The slots that a category and a datetime take beside their first.
constexpr std::size_t kCategorySlots = 9;
constexpr std::size_t kCalendarSlots = 4;
/// The most numbers that categories and datetimes may expand a row to.
constexpr std::size_t kMaxSlots = 4096;

/// A feature of the user's, and where its numbers go in the learner's row.
struct Column {
  Name name;
  Kind kind = Kind::unsettled;  ///< Settled by its first value.
  std::size_t slot = 0;         ///< The number itself, the time, or the category's effect.
  std::size_t extra =
      0;  ///< The first of `extra_slots()` more: see `Categories` and `write_calendar`.

  [[nodiscard]] std::size_t extra_slots() const noexcept {
    if (kind == Kind::category) return kCategorySlots;
    return kind == Kind::time ? kCalendarSlots : 0;
  }
};

/// The columns of a model. It only grows, so a slot never changes its meaning.
class Layout {
 public:
  /// How rows are matched to columns. `declared` takes both forms, and no further names.
  enum class Mode : std::uint8_t { undecided, positional, named, declared };
  static constexpr std::size_t kAbsent = SIZE_MAX;

  [[nodiscard]] Mode mode() const noexcept { return mode_; }
  [[nodiscard]] const std::vector<Column>& columns() const noexcept { return columns_; }
  [[nodiscard]] std::size_t width() const noexcept { return width_; }
  /// Whether every column is a number, so that column j is slot j.
  [[nodiscard]] bool plain() const noexcept { return numbers_ == width_ && width_ > 0; }

  /// The index of the column called `name`, or `kAbsent`. O(log columns).
  [[nodiscard]] std::size_t find(NameView name) const noexcept;
  /// The column that each slot belongs to.
  [[nodiscard]] std::vector<std::size_t> owners() const;

  void set_mode(Mode mode) noexcept { mode_ = mode; }
  /// Appends an unsettled column with a new name and returns its index.
  std::size_t add(Name name);
  void settle(std::size_t column, Kind kind);

  void visit(Archive& archive);
  [[nodiscard]] std::size_t nbytes() const noexcept;

 private:
  [[nodiscard]] std::vector<std::size_t>::const_iterator lower_bound(NameView name) const noexcept;
  void check_slots(const Archive& archive) const;

  Mode mode_ = Mode::undecided;
  std::vector<Column> columns_;
  std::vector<std::size_t> by_name_;
  std::size_t width_ = 0;
  std::size_t numbers_ = 0;
};

}  // namespace chainreg
