#include "common.hpp"

namespace chainreg::bindings {

void bind_chaining(py::module_& /*module*/) {}

}  // namespace chainreg::bindings
