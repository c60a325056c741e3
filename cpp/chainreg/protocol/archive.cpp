#include "chainreg/protocol/archive.hpp"

#include <bit>

namespace chainreg {

Archive Archive::scope(std::string_view name) const {
  return {*state_, loading_, prefix_ + std::string(name) + '/'};
}

Archive Archive::scope(std::string_view name, std::size_t index) const {
  return scope(std::string(name) + std::to_string(index));
}

void Archive::require(bool holds, std::string_view name) const {
  if (loading_ && !holds) throw DamagedState("it has an impossible " + prefix_ + std::string(name));
}

template <class Entry>
Entry Archive::exchange(std::string_view name, Entry entry) const {
  const std::string key = prefix_ + std::string(name);
  if (!loading_) {
    if (!state_->emplace(key, std::move(entry)).second)
      throw std::logic_error(key + " saved twice");
    return {};
  }
  auto node = state_->extract(key);
  if (node.empty()) throw DamagedState("it lacks " + key);
  require(std::holds_alternative<Entry>(node.mapped()), name);
  return std::get<Entry>(std::move(node.mapped()));
}
template std::int64_t Archive::exchange(std::string_view, std::int64_t) const;
template StoredArray Archive::exchange(std::string_view, StoredArray) const;

void Archive::value(std::string_view name, double& number, Floats allowed) const {
  const double stored = exchange(name, number);
  require(allowed == Floats::any || std::isfinite(stored), name);
  if (loading_) number = stored;
}

void Archive::bits(std::string_view name, std::uint64_t& word) const {
  const std::int64_t stored = exchange(name, std::bit_cast<std::int64_t>(word));
  if (loading_) word = std::bit_cast<std::uint64_t>(stored);
}

StoredArray Archive::take(std::string_view name, char kind, std::size_t item_size) const {
  StoredArray stored = exchange(name, StoredArray{});
  require(stored.kind == kind && stored.item_size == item_size, name);
  return stored;
}

}  // namespace chainreg
