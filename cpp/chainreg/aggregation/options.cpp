#include "chainreg/aggregation/options.hpp"

#include <cmath>
#include <stdexcept>
#include <string>

#include "chainreg/support/text.hpp"
#include "chainreg/weights/eg_schedule.hpp"

namespace chainreg::aggregation {

Loss Loss::parse(std::string_view name, std::optional<double> quantile) {
  const std::string quoted = "'" + std::string(name) + "'";
  if (name == "pinball") {
    if (!quantile || !(*quantile > 0 && *quantile < 1)) {
      throw std::invalid_argument("loss='pinball' needs a quantile in (0, 1), not " +
                                  (quantile ? to_text(*quantile) : "None"));
    }
    return {.square = false, .over = 1 - *quantile, .under = *quantile};
  }
  if (name != "square" && name != "absolute") {
    throw std::invalid_argument("loss must be 'square', 'absolute' or 'pinball', not " + quoted);
  }
  if (quantile) {
    throw std::invalid_argument("quantile belongs to loss='pinball', not to loss=" + quoted);
  }
  return name == "square" ? Loss{} : Loss{.square = false, .over = 1, .under = 1};
}

void Options::validate() const {
  if (rate && !(*rate > 0 && std::isfinite(*rate))) {
    throw std::invalid_argument("rate must be finite and positive, not " + to_text(*rate));
  }
  if (share && !(*share >= 1e-100 && *share <= 1)) {
    throw std::invalid_argument("share must be from 1e-100 to 1, not " + to_text(*share));
  }
  if (y_range) y_range->validate(range_name);
  if (horizon == 0U) throw std::invalid_argument("horizon must be at least 1");
  weights::EgSchedule{.rate_factor = rate_factor}.validate();
  if (rule == weights::Rule::substitution && (!y_range || rate || !mixable())) {
    throw std::invalid_argument(
        "rule='substitution' needs a bound or a y_range and the square loss, and sets its own "
        "rate");
  }
  if ((horizon || rate_factor != 1) && (!y_range || rate || mixable())) {
    throw std::invalid_argument(
        "horizon and rate_factor tune the rate that comes from a bound or a y_range: give one of "
        "those and no rate (EWA with the square loss needs neither setting)");
  }
}

}  // namespace chainreg::aggregation
