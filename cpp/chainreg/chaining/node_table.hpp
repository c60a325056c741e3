#pragma once
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include "chainreg/protocol/archive.hpp"
#include "chainreg/support/buffer.hpp"

namespace chainreg {

/// The visited nodes of one depth of a tree, in the order of their first visits. Each has a key of
/// a few words, a visit count and a record of doubles.
///
/// The index is an open-addressing hash table, at most half full. Once it would be as large as the
/// number of possible keys, the key itself is the slot, and a lookup is one load.
class NodeTable {
 public:
  using Node = std::uint32_t;
  static constexpr Node kAbsent = std::numeric_limits<Node>::max();

  /// One-word keys are below `possible`. Storage grows by doubling, but stops once at `expected`.
  NodeTable(std::size_t key_words, std::size_t record_size, double possible, double expected)
      : key_words_(key_words),
        record_size_(record_size),
        possible_(possible),
        expected_(expected) {}

  [[nodiscard]] std::size_t size() const noexcept { return visits_.size(); }

  [[nodiscard]] Node find(const std::uint64_t* key) const noexcept {
    if (direct_) return slots_[*key];
    return slots_.empty() ? kAbsent : slots_[probe(key)];
  }

  /// Adds a node with no visits and a record of zeros. It may move the other records.
  Node insert(const std::uint64_t* key);

  [[nodiscard]] const double* record(Node node) const noexcept {
    return records_.data() + node * record_size_;
  }
  double* record(Node node) noexcept { return records_.data() + node * record_size_; }
  /// 1 / sqrt(visits + 1). It is kept, so that a forecast need not wait for it.
  [[nodiscard]] double decay(Node node) const noexcept { return decays_[node]; }
  void count_visit(Node node) noexcept { decays_[node] = decay_after(visits_[node] += 1); }

  void prefetch_counts(Node node) const noexcept {
    __builtin_prefetch(&visits_[node]);
    __builtin_prefetch(&decays_[node]);
  }

  void visit(Archive& archive);
  [[nodiscard]] std::size_t nbytes() const noexcept {
    return bytes_of(keys_, visits_, decays_, records_, slots_);
  }

 private:
  static double decay_after(double visits) noexcept { return 1 / std::sqrt(visits + 1); }
  /// The slot that holds `key`, or the free one where it belongs.
  [[nodiscard]] std::size_t probe(const std::uint64_t* key) const noexcept;
  /// Indexes the nodes afresh, with room for `nodes`. False if a key is impossible or repeated.
  bool reindex(std::size_t nodes);

  std::size_t key_words_;
  std::size_t record_size_;
  double possible_;
  double expected_;
  std::vector<std::uint64_t> keys_;
  std::vector<double> visits_;
  std::vector<double> decays_;
  Buffer<double> records_;
  std::vector<Node> slots_;
  bool direct_ = false;
};

}  // namespace chainreg
