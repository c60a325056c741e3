#pragma once
#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "chainreg/protocol/archive.hpp"
#include "chainreg/schema/layout.hpp"
#include "chainreg/support/extremes.hpp"

namespace chainreg {

/// What one column's earlier rows say about each of its categories.
///
/// A category is encoded as
/// - its effect, which moves by (y - forecast) / (count + 1) and so comes to rest when the
/// learner's
///   errors on the category average 0. The other features' share of the label adds no noise to it;
/// - its mean label less the overall one, which places similar categories together for
/// interactions;
/// - one of `kFlags` 0/1 flags, which go to the first categories that recur.
///
/// One never seen is all zeros, so a column of unique ids is constant. At `kCapacity` categories
/// the rarer half is forgotten.
class Categories {
 public:
  static constexpr std::size_t kCapacity = 32768;
  static constexpr std::size_t kFlags = kCategorySlots - 1;

  /// `extra` has `kCategorySlots` places.
  void encode(Tag category, double& effect, double* extra) const noexcept;
  /// `forecast` was made from this row's encoding, before its label `y` was known. The row counts
  /// as `w` over the mean weight.
  void observe(Tag category, double y, double w, double forecast);

  void visit(Archive& archive);
  [[nodiscard]] std::size_t nbytes() const noexcept;

 private:
  void forget_rare();
  void reindex();

  // One entry a category, oldest first.
  std::vector<Tag> tags_;
  std::vector<double> counts_;
  std::vector<double> effects_;
  std::vector<double> offsets_;
  std::unordered_map<Tag, std::uint32_t> index_;
  std::vector<Tag> flagged_;
  Extremes labels_;
  double rows_ = 0;
  double weight_ = 0;  ///< The mean weight of a row.
  double mean_ = 0;
};

}  // namespace chainreg
