#pragma once
#include <cstdint>
#include <span>
#include <vector>

#include "chainreg/regressor/scaler.hpp"

namespace chainreg::regressor {

/// Watches the slots that a fit ignores because they had one value, or did not exist.
class DormantWatch {
 public:
  /// A slot that has changed in this many rows is worth a new fit.
  static constexpr std::uint8_t kChanges = 8;

  DormantWatch() = default;
  DormantWatch(const RowWindow& window, Places places, const Scaler& scaler);

  void observe(std::span<const double> x);
  [[nodiscard]] bool has_woken() const noexcept { return woken_; }

  void visit(const Archive& archive, std::size_t slots);
  [[nodiscard]] std::size_t nbytes() const noexcept { return bytes_of(sleepers_); }

 private:
  struct Sleeper {
    std::uint32_t slot;
    std::uint8_t changes;
    std::uint8_t was_missing;  ///< Whether a missing value is nothing new.
    double value;
  };

  std::size_t width_ = 0;
  bool woken_ = false;
  std::vector<Sleeper> sleepers_;
};

}  // namespace chainreg::regressor
