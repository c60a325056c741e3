#include "common.hpp"

namespace chainreg::bindings {

void bind_aggregation(py::module_& /*module*/) {}

}  // namespace chainreg::bindings
