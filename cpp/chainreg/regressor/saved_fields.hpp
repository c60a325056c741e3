#pragma once
#include <string_view>
#include <vector>

#include "chainreg/protocol/archive.hpp"

namespace chainreg::regressor {

/// Saves or loads one member of each record as an array. A load needs the records' count set.
template <class Record, class Field>
void visit_field(const Archive& archive, std::string_view name, std::vector<Record>& records,
                 Field Record::* member, Archive::Floats allowed = Archive::Floats::finite) {
  std::vector<Field> values;
  values.reserve(records.size());
  for (const Record& record : records) values.push_back(record.*member);
  archive.array(name, values, records.size(), allowed);
  if (!archive.loading()) return;
  for (std::size_t i = 0; i < records.size(); ++i) records[i].*member = values[i];
}

}  // namespace chainreg::regressor
