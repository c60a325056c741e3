#include "row_api.hpp"

#include <optional>

#include "common.hpp"

namespace chainreg::bindings {
namespace {

template <class Call>
int call_for_row(void* pointer, Call call) {
  try {
    try {
      Model& model = *static_cast<Model*>(pointer);
      std::optional<ModelLock> guard;
      if (model.needs_mutex()) guard.emplace(model);
      call(model);
      return 0;
    } catch (const InputError& error) {
      raise_input_error(error, true);
    }
  } catch (...) {
    py::detail::try_translate_exceptions();
  }
  return -1;
}

constexpr RowApi kRowApi{
    .predict_one =
        [](void* model, const Table* x, double* forecast) {
          return call_for_row(model, [=](Model& locked) { *forecast = locked.predict_one(*x); });
        },
    .learn_one =
        [](void* model, const Table* x, double y, double w) {
          return call_for_row(model, [=](Model& locked) { locked.learn_one(*x, y, w); });
        }};

}  // namespace

void bind_row_api(py::module_& module) {
  module.attr("row_api") = py::capsule(&kRowApi, "chainreg.RowApi");
}

}  // namespace chainreg::bindings
