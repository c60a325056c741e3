#include "chainreg/schema/binding.hpp"

#include <algorithm>
#include <cmath>
#include <string>

#include "chainreg/schema/input_error.hpp"

namespace chainreg {
namespace {

using Mode = Layout::Mode;

std::string features(std::size_t count) {
  return std::to_string(count) + (count == 1 ? " feature" : " features");
}

void check_form(const Table& table, const Layout& layout, const Traits& traits) {
  const Mode mode = layout.mode();
  if (table.named) {
    if (mode == Mode::positional) {
      throw InputError(
          "x is named, but this model learned positional rows; give it features=[...] "
          "to use both");
    }
    if (mode == Mode::undecided && traits.ordered && table.columns > 1) {
      throw InputError(
          "x is named, but a setting is given per feature; give its order with "
          "features=[...]");
    }
    if (table.columns == 0 && mode == Mode::undecided && !traits.missing)
      throw InputError("x has no features");
    return;
  }
  if (mode == Mode::named) {
    throw InputError(
        "x is positional, but this model learned named rows; give it features=[...] "
        "to use both");
  }
  if (table.columns == 0) throw InputError("x has no features");
}

void check_width(std::size_t found, std::size_t expected) {
  if (expected == 0 || found == expected) return;
  throw InputError("x has " + features(found) + ", but this model takes " + features(expected));
}

void check_limit(std::size_t found, const Traits& traits) {
  if (found <= traits.max_features) return;
  throw InputError(features(found) + " are more than this learner's limit of " +
                   std::to_string(traits.max_features));
}

/// Whether a column's cell calls for a place in the layout.
bool counts(const Table& table, std::size_t row, std::size_t column, const Traits& traits) {
  return !table.named || !traits.missing || !std::isnan(table.value(row, column));
}

}  // namespace

void Binding::bind(const Table& table, const Layout& layout, const Traits& traits) {
  names_id_ = 0;
  check_form(table, layout, traits);
  const std::vector<Column>& columns = layout.columns();
  open_ = layout.mode() == Mode::undecided;
  if (!table.named || open_) check_width(table.columns, open_ ? traits.width : columns.size());
  if (!table.named) check_limit(table.columns, traits);

  targets_.resize(table.columns);
  for (std::size_t c = 0; c < table.columns; ++c) {
    std::size_t& target = targets_[c];
    if (!table.named) {
      target = c < columns.size() ? c : Layout::kAbsent;
    } else if (target >= columns.size() || view_of(columns[target].name) != table.names[c]) {
      target = layout.find(table.names[c]);  // the names are not the last table's
    }
    open_ = open_ || target == Layout::kAbsent || columns[target].kind == Kind::unsettled;
    const bool closed = layout.mode() == Mode::declared || (!traits.missing && !columns.empty());
    if (target == Layout::kAbsent && closed) {
      throw InputError("not one of this model's features", {}, to_name(table.name(c)));
    }
  }
  if (!traits.missing && table.columns < columns.size()) require_all(table, layout);
  names_id_ = table.names_id;
}

void Binding::require_all(const Table& table, const Layout& layout) const {
  std::vector<bool> present(layout.columns().size());
  for (std::size_t c = 0; c < table.columns; ++c) {
    if (targets_[c] != Layout::kAbsent) present[targets_[c]] = true;
  }
  for (std::size_t j = 0; j < present.size(); ++j) {
    if (!present[j]) throw InputError("absent from x", {}, layout.columns()[j].name);
  }
}

bool Binding::brings_news(const Table& table, std::size_t row,
                          const Layout& layout) const noexcept {
  if (layout.mode() == Mode::undecided) return true;
  for (std::size_t c = 0; c < table.columns; ++c) {
    const std::size_t j = targets_[c];
    const bool unknown = j == Layout::kAbsent || layout.columns()[j].kind == Kind::unsettled;
    if (unknown && !std::isnan(table.value(row, c))) return true;
  }
  return false;
}

void Binding::grow(const Table& table, std::size_t row, Layout& layout, const Traits& traits) {
  names_id_ = 0;
  if (layout.mode() == Mode::undecided) {
    layout.set_mode(table.named ? Mode::named : Mode::positional);
  }
  std::vector<std::size_t> sources;
  std::size_t total = layout.columns().size();
  for (std::size_t c = 0; c < table.columns; ++c) {
    if (!counts(table, row, c, traits)) continue;
    sources.push_back(c);
    total += targets_[c] == Layout::kAbsent ? 1 : 0;
  }
  check_limit(total, traits);

  std::ranges::sort(sources, [&](auto a, auto b) { return table.name(a) < table.name(b); });
  for (const std::size_t c : sources) {
    if (targets_[c] == Layout::kAbsent) targets_[c] = layout.add(to_name(table.name(c)));
  }
  std::ranges::sort(sources, {}, [this](std::size_t c) { return targets_[c]; });
  for (const std::size_t c : sources) {
    if (layout.columns()[targets_[c]].kind != Kind::unsettled) continue;
    if (std::isnan(table.value(row, c))) continue;
    layout.settle(targets_[c], traits.categories ? kind_of(table.tag(row, c)) : Kind::number);
  }
  if (traits.categories && layout.width() > kMaxSlots) {
    throw InputError("the features expand to more than " + std::to_string(kMaxSlots) +
                     " numbers, at " + std::to_string(kCategorySlots + 1) + " a category and " +
                     std::to_string(kCalendarSlots + 1) + " a datetime");
  }
  bind(table, layout, traits);
  names_id_ = 0;  // the caller may yet discard the layout
}

}  // namespace chainreg
