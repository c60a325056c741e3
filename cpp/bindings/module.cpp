#include "chainreg/simd/dispatch.hpp"
#include "common.hpp"

PYBIND11_MODULE(_core, module) {
  using namespace chainreg;
  module.attr("simd_level") = simd::level_name(simd::active_level());
  module.attr("best_simd_level") = simd::level_name(simd::best_level());
  bindings::bind_model(module);
  bindings::bind_row_api(module);
  bindings::bind_mixture(module);
  for (const auto& [name, bind] : {std::pair{"aggregation", &bindings::bind_aggregation},
                                   {"chaining", &bindings::bind_chaining},
                                   {"packing", &bindings::bind_packing},
                                   {"regressor", &bindings::bind_regressor}}) {
    auto topic = module.def_submodule(name);
    bind(topic);
  }
}
