#include "chainreg/protocol/range.hpp"

#include "chainreg/support/text.hpp"

namespace chainreg {
namespace {

std::string describe(const Range& range) {
  return "(" + to_text(range.low) + ", " + to_text(range.high) + ")";
}

}  // namespace

void Range::validate(const char* setting) const {
  if (high > low && std::isnormal(high - low)) return;
  throw std::invalid_argument(std::string(setting) + " must be finite with low < high, not " +
                              describe(*this));
}

std::string Range::outside(double value, const char* setting) const {
  return to_text(value) + " is outside " + setting + " " + describe(*this);
}

void Box::validate() const {
  if (sides.empty()) throw std::invalid_argument("x_range is empty");
  for (const Range& side : sides) side.validate("x_range");
}

}  // namespace chainreg
