#pragma once
#include <cstddef>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

#include "chainreg/schema/name.hpp"

namespace chainreg {

/// Bad input and where it is. `what()` is the cause alone.
struct InputError : std::invalid_argument {
  explicit InputError(const std::string& cause, std::optional<std::size_t> at_row = {},
                      std::optional<Name> at_column = {}, bool of_wrong_type = false)
      : std::invalid_argument(cause),
        row(at_row),
        column(std::move(at_column)),
        wrong_type(of_wrong_type) {}

  std::optional<std::size_t> row;
  std::optional<Name> column;
  bool wrong_type;
};

}  // namespace chainreg
