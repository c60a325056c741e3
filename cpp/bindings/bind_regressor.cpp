#include "common.hpp"

namespace chainreg::bindings {

void bind_regressor(py::module_& /*module*/) {}

}  // namespace chainreg::bindings
