#include "chainreg/schema/schema.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "chainreg/schema/calendar.hpp"
#include "chainreg/schema/input_error.hpp"
#include "chainreg/support/text.hpp"

namespace chainreg {
namespace {

Tag category_of(double value, Tag tag) noexcept {
  return kind_of(tag) == Kind::category ? tag : number_category_tag(value);
}

std::string describe(Kind kind) {
  if (kind == Kind::number) return "a number";
  return kind == Kind::time ? "a datetime" : "a category";
}

[[noreturn]] void refuse_kind(Kind found, Kind expected, std::size_t row, NameView column,
                              const Traits& traits) {
  const std::string reason = traits.categories
                                 ? "the column's first value was " + describe(expected)
                                 : "this learner takes numbers only";
  const std::string value = found == Kind::category ? "text or a category" : describe(found);
  throw InputError("the value is " + value + ", but " + reason, row, to_name(column), true);
}

[[noreturn]] void refuse_value(double value, std::size_t row, NameView column) {
  throw InputError(std::isnan(value)
                       ? "the value is NaN or missing, which this learner does not take"
                       : "the value is " + to_text(value) + ", which is not finite",
                   row, to_name(column));
}

}  // namespace

void Schema::declare(const std::vector<Name>& features, const Traits& traits) {
  const std::size_t least = std::max<std::size_t>(traits.width, 1);
  const std::size_t most = traits.width > 0 ? traits.width : traits.max_features;
  if (features.size() < least || features.size() > most) {
    throw std::invalid_argument(
        "features has " + std::to_string(features.size()) + " names, but this learner takes " +
        (least == most ? "" : std::to_string(least) + " to ") + std::to_string(most));
  }
  const bool adopted = std::ranges::equal(layout.columns(), features, {}, &Column::name);
  if (!adopted) layout = {};
  layout.set_mode(Layout::Mode::declared);
  if (adopted) return;  // its columns keep their kinds
  for (const Name& name : features) {
    if (layout.find(view_of(name)) != Layout::kAbsent) {
      throw std::invalid_argument("features repeats " + describe(view_of(name)));
    }
    layout.add(name);
  }
}

void Schema::encode(const Table& table, std::size_t row, const Binding& binding,
                    const Layout& grown, const Traits& traits, double* slots) const {
  std::fill_n(slots, grown.width(), std::numeric_limits<double>::quiet_NaN());
  for (std::size_t c = 0; c < table.columns; ++c) {
    const double value = table.value(row, c);
    if (!std::isfinite(value)) {
      if (std::isnan(value) && traits.missing) continue;
      refuse_value(value, row, table.name(c));
    }
    const Tag tag = table.tag(row, c);
    // Absent only if another thread has changed the table since it was checked.
    const Column& column = grown.columns().at(binding[c]);
    if (kind_of(tag) != column.kind &&
        (column.kind != Kind::category || kind_of(tag) != Kind::number)) {
      refuse_kind(kind_of(tag), column.kind, row, table.name(c), traits);
    }
    slots[column.slot] = value;
    if (column.kind == Kind::time) {
      write_calendar(value + static_cast<double>(utc_offset(tag)), slots + column.extra);
    } else if (column.kind == Kind::category) {
      static const Categories kNone;
      const auto known = categories.find(binding[c]);
      (known == categories.end() ? kNone : known->second)
          .encode(category_of(value, tag), slots[column.slot], slots + column.extra);
    }
  }
}

void Schema::observe(const Table& table, std::size_t row, const Binding& binding, double y,
                     double w, double forecast) {
  for (std::size_t c = 0; c < table.columns; ++c) {
    const double value = table.value(row, c);
    if (std::isnan(value) || layout.columns().at(binding[c]).kind != Kind::category) continue;
    categories[binding[c]].observe(category_of(value, table.tag(row, c)), y, w, forecast);
  }
}

void Schema::visit(Archive& archive) {
  layout.visit(archive);
  if (archive.loading()) categories.clear();
  for (std::size_t j = 0; j < layout.columns().size(); ++j) {
    if (layout.columns()[j].kind != Kind::category) continue;
    Archive part = archive.scope("categories", j);
    categories[j].visit(part);
  }
}

std::size_t Schema::nbytes() const noexcept {
  std::size_t total = layout.nbytes();
  for (const auto& [column, known] : categories) total += known.nbytes();
  return total;
}

}  // namespace chainreg
