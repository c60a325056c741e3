#include "common.hpp"

namespace chainreg::bindings {

void bind_packing(py::module_& /*module*/) {}

}  // namespace chainreg::bindings
