#include "chainreg/chaining/node_table.hpp"

#include <algorithm>
#include <bit>

namespace chainreg {

std::size_t NodeTable::probe(const std::uint64_t* key) const noexcept {
  if (direct_) return *key;
  std::uint64_t hash = 0;
  for (std::size_t word = 0; word < key_words_; ++word) {
    hash = (hash ^ key[word]) * 0x9e3779b97f4a7c15;
    hash ^= hash >> 32U;
  }
  const auto holds_key = [&](Node node) {
    const std::uint64_t* stored = keys_.data() + node * key_words_;
    return *stored == *key && std::equal(key + 1, key + key_words_, stored + 1);
  };
  std::size_t slot =
      (hash * 0x9e3779b97f4a7c15) >> static_cast<unsigned>(64 - std::countr_zero(slots_.size()));
  while (slots_[slot] != kAbsent && !holds_key(slots_[slot]))
    slot = (slot + 1) & (slots_.size() - 1);
  return slot;
}

bool NodeTable::reindex(std::size_t nodes) {
  const std::size_t slots = std::max<std::size_t>(64, std::bit_ceil(2 * nodes));
  direct_ = key_words_ == 1 && possible_ <= static_cast<double>(slots);
  slots_ = std::vector<Node>(direct_ ? static_cast<std::size_t>(possible_) : slots, kAbsent);
  for (Node node = 0; node < size(); ++node) {
    const std::uint64_t* key = keys_.data() + node * key_words_;
    // Past 2^53 the comparison is inexact, but such a table never turns direct.
    if (key_words_ == 1 && possible_ < 0x1p53 && static_cast<double>(*key) >= possible_)
      return false;
    Node& slot = slots_[probe(key)];
    if (slot != kAbsent) return false;
    slot = node;
  }
  return true;
}

NodeTable::Node NodeTable::insert(const std::uint64_t* key) {
  const auto node = static_cast<Node>(size());
  if (size() == visits_.capacity()) {
    const auto nodes = static_cast<double>(node);
    const double stop = nodes < expected_ ? expected_ : possible_;
    const auto room = static_cast<std::size_t>(std::max(nodes + 1, std::min(2 * nodes, stop)));
    records_.reserve(room * record_size_);
    keys_.reserve(room * key_words_);
    decays_.reserve(room);
    visits_.reserve(room);
  }
  if (!direct_ && 2 * (size() + 1) > slots_.size()) reindex(size() + 1);
  slots_[probe(key)] = node;
  keys_.insert(keys_.end(), key, key + key_words_);
  visits_.push_back(0);
  decays_.push_back(1);
  records_.resize(records_.size() + record_size_);
  return node;
}

void NodeTable::visit(Archive& archive) {
  archive.array("visits", visits_);
  archive.array("keys", keys_, size() * key_words_);
  archive.array("records", records_);
  if (!archive.loading()) return;
  archive.require(records_.size() % record_size_ == 0 && records_.size() / record_size_ == size(),
                  "records");
  archive.require(std::ranges::all_of(visits_, [](double count) { return count >= 1; }), "visits");
  archive.require(size() < kAbsent && reindex(size()), "keys");
  decays_.resize(size());
  std::ranges::transform(visits_, decays_.begin(), decay_after);
}

}  // namespace chainreg
