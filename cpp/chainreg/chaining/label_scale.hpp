#pragma once
#include <algorithm>

#include "chainreg/protocol/range.hpp"

namespace chainreg {

/// Maps a range of labels onto [-1, 1] and back.
class LabelScale {
 public:
  explicit LabelScale(const Range& range)
      : range_(range),
        center_(range.low / 2 + range.high / 2),
        half_((range.high - range.low) / 2) {
    range.validate("y_range");
  }

  [[nodiscard]] const Range& range() const noexcept { return range_; }
  [[nodiscard]] double half_width() const noexcept { return half_; }
  [[nodiscard]] double center() const noexcept { return center_; }
  [[nodiscard]] double label_to_unit(double y) const noexcept {
    return std::clamp((y - center_) / half_, -1.0, 1.0);
  }
  [[nodiscard]] double from_unit(double forecast) const noexcept {
    return std::clamp(center_ + half_ * forecast, range_.low, range_.high);
  }

 private:
  Range range_;
  double center_;
  double half_;
};

}  // namespace chainreg
