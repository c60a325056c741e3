#include "chainreg/schema/layout.hpp"

#include <algorithm>

#include "chainreg/support/buffer.hpp"

namespace chainreg {

std::vector<std::size_t>::const_iterator Layout::lower_bound(NameView name) const noexcept {
  return std::partition_point(by_name_.begin(), by_name_.end(),
                              [&](std::size_t j) { return view_of(columns_[j].name) < name; });
}

std::size_t Layout::find(NameView name) const noexcept {
  const auto found = lower_bound(name);
  return found != by_name_.end() && view_of(columns_[*found].name) == name ? *found : kAbsent;
}

std::vector<std::size_t> Layout::owners() const {
  std::vector<std::size_t> owners(width_, kAbsent);
  for (std::size_t j = 0; j < columns_.size(); ++j) {
    owners[columns_[j].slot] = j;
    for (std::size_t k = 0; k < columns_[j].extra_slots(); ++k) owners[columns_[j].extra + k] = j;
  }
  return owners;
}

std::size_t Layout::add(Name name) {
  by_name_.insert(lower_bound(view_of(name)), columns_.size());
  columns_.push_back({.name = std::move(name), .slot = width_++});
  return columns_.size() - 1;
}

void Layout::settle(std::size_t column, Kind kind) {
  Column& settled = columns_[column];
  settled.kind = kind;
  if (kind == Kind::number) {
    ++numbers_;
  } else {
    settled.extra = width_;
    width_ += settled.extra_slots();
  }
}

// A column is saved as five integers: kind, slot, extra, whether its name is text, and that text's
// length or else the name itself.
void Layout::visit(Archive& archive) {
  constexpr std::size_t kFields = 5;
  auto mode = static_cast<std::uint8_t>(mode_);
  std::vector<std::int64_t> fields;
  std::vector<std::uint8_t> text;
  for (const Column& column : columns_) {
    const NameView name = view_of(column.name);
    fields.insert(
        fields.end(),
        {static_cast<std::int64_t>(column.kind), static_cast<std::int64_t>(column.slot),
         static_cast<std::int64_t>(column.extra), name.text == nullptr ? 0 : 1, name.number});
    if (name.text != nullptr) text.insert(text.end(), name.text, name.text + name.number);
  }
  archive.value("mode", mode);
  archive.array("columns", fields);
  archive.array("names", text);
  if (!archive.loading()) return;

  archive.require(mode <= static_cast<std::uint8_t>(Mode::declared), "mode");
  archive.require(fields.size() % kFields == 0, "columns");
  *this = {};
  mode_ = static_cast<Mode>(mode);
  auto unread = text.begin();
  for (std::size_t i = 0; i < fields.size(); i += kFields) {
    archive.require(fields[i] >= 0 && fields[i] <= static_cast<int>(Kind::unsettled), "columns");
    Name name = fields[i + 4];
    if (fields[i + 3] != 0) {
      archive.require(fields[i + 4] >= 0 && fields[i + 4] <= text.end() - unread, "names");
      name = std::string(unread, unread + fields[i + 4]);
      unread += fields[i + 4];
    }
    archive.require(find(view_of(name)) == kAbsent, "names");
    const std::size_t j = add(std::move(name));
    if (const auto kind = static_cast<Kind>(fields[i]); kind != Kind::unsettled) settle(j, kind);
    columns_[j].slot = static_cast<std::size_t>(fields[i + 1]);
    columns_[j].extra = static_cast<std::size_t>(fields[i + 2]);
  }
  check_slots(archive);
}

void Layout::check_slots(const Archive& archive) const {
  archive.require(mode_ != Mode::undecided || columns_.empty(), "mode");
  for (std::size_t j = 0; j < columns_.size(); ++j) {
    const Column& column = columns_[j];
    archive.require(column.slot < width_ && column.extra <= width_ - column.extra_slots() &&
                        (column.slot == j || width_ > columns_.size()),
                    "columns");
  }
  archive.require(std::ranges::count(owners(), kAbsent) == 0, "columns");
}

std::size_t Layout::nbytes() const noexcept { return bytes_of(columns_, by_name_); }

}  // namespace chainreg
