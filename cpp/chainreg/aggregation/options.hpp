#pragma once
#include <cstdint>
#include <optional>
#include <string_view>

#include "chainreg/protocol/range.hpp"
#include "chainreg/weights/rule.hpp"

namespace chainreg::aggregation {

/// `hedge` is EG with the gradient trick and EWA without it.
enum class Method : std::uint8_t { hedge, fixed_share, boa, ml_poly };

/// The loss of an error e = forecast - label: e^2, or max(over * e, -under * e).
struct Loss {
  bool square = true;
  double over = 0;
  double under = 0;

  /// "square", "absolute" or "pinball", which alone takes a quantile.
  static Loss parse(std::string_view name, std::optional<double> quantile);

  /// Losses are in the labels' unit to this power.
  [[nodiscard]] int degree() const noexcept { return square ? 2 : 1; }

  /// The derivative at `error`; 0 at a kink.
  [[nodiscard]] double slope(double error) const noexcept {
    if (square) return 2 * error;
    return over * static_cast<double>(error > 0) - under * static_cast<double>(error < 0);
  }
};

struct Options {
  Method method = Method::hedge;
  Loss loss{};
  /// Whether experts are charged the loss's tangent at the forecast, so that the aggregator
  /// competes with their best mix and not just the best of them.
  bool gradient_trick = true;

  std::optional<double> rate{};        ///< For `hedge` and `fixed_share`, per unit of loss.
  std::optional<double> share{};       ///< For `fixed_share`.
  std::optional<Range> y_range{};      ///< For `hedge`, as are the settings below.
  const char* range_name = "y_range";  ///< The setting that it came from, for messages.
  weights::Rule rule = weights::Rule::mean;
  std::optional<std::uint64_t> horizon{};
  double rate_factor = 1;

  /// Throws if a setting is out of range, or would have no effect beside the others.
  void validate() const;

  /// Whether the loss that experts are charged allows a constant rate and a constant regret.
  [[nodiscard]] bool mixable() const noexcept { return loss.square && !gradient_trick; }
};

}  // namespace chainreg::aggregation
