#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "chainreg/search/metric.hpp"
#include "chainreg/search/shortlist.hpp"

namespace chainreg {

/// Whether to look for exact copies among the centers. Many copies that are not found slow the
/// queries near them, but change no answer.
enum class Copies : std::uint8_t { kExpected, kNotExpected };

/// The centers as they were given, and the frame in which a search sees them: whitened, shifted
/// to lie around 0 and scaled to a spread near 1.
class CenterStore {
 public:
  CenterStore(Metric metric, Copies copies);

  [[nodiscard]] const Metric& metric() const noexcept { return metric_; }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] std::span<const double> points() const noexcept { return points_; }
  [[nodiscard]] const double* point(std::size_t id) const noexcept {
    return points_.data() + id * metric_.dim();
  }
  /// The centers that are not copies of older ones. No other can be anybody's nearest.
  [[nodiscard]] std::span<const std::uint32_t> distinct() const noexcept { return distinct_; }

  void append(const double* x);

  /// Fits the frame to the medians of a sample of the centers, which outliers do not move.
  void fit_frame();
  /// Writes the `padded_dim` coordinates of x in the frame.
  void whiten(const double* x, double* z) const noexcept {
    metric_.whiten(x, origin_.data(), scale_, z);
  }
  /// The margin for a query whose coordinates in the frame are z.
  [[nodiscard]] Margin margin(const double* z) const noexcept;

  [[nodiscard]] std::size_t nbytes() const noexcept;

 private:
  /// A slot of the hash table that finds copies: open addressing, at most half full.
  struct Slot {
    static constexpr std::uint32_t kFree = UINT32_MAX;
    std::uint32_t hash = 0;
    std::uint32_t id = kFree;
  };

  /// Whether no older center equals this one. It is remembered if so.
  bool is_first(std::uint32_t id);
  /// The slot that holds a center equal to x, or else the free slot where x belongs.
  Slot& find_slot(std::uint32_t hash, const double* x);
  void grow_slots();

  Metric metric_;
  Copies copies_;
  std::size_t size_ = 0;
  std::vector<double> points_;
  std::vector<std::uint32_t> distinct_;
  std::vector<Slot> slots_;
  std::vector<double> origin_;
  double scale_ = 1;
};

}  // namespace chainreg
