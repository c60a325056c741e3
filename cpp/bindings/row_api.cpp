#include "row_api.hpp"

#include <optional>

#include "chainreg/regressor/regressor.hpp"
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

py::object interval(Model& model, const Table& x, double coverage) {
  auto& learner = dynamic_cast<Regressor&>(*model.learner());
  std::array<double, 2> bounds{};
  model.read_one(x, [&](Row row) { bounds = learner.interval(row, coverage); });
  return py::make_tuple(bounds[0], bounds[1]);
}

py::object gradient(Model& model, const Table& x) {
  const auto& learner = dynamic_cast<const Regressor&>(*model.learner());
  std::vector<double> by_slot;
  model.read_one(x, [&](Row row) { by_slot = learner.gradient(row); });
  // A copy, since making a Python object may run a finalizer, and so let another thread learn.
  const std::vector<Column> columns = model.schema().layout.columns();
  std::vector<double> slopes(columns.empty() ? x.columns : columns.size());
  for (std::size_t j = 0; j < columns.size(); ++j) {
    if (columns[j].kind != Kind::category) slopes[j] = by_slot[columns[j].slot];
  }
  if (!x.named && model.schema().layout.mode() < Layout::Mode::named) return to_array(slopes);
  py::dict by_name;
  for (std::size_t j = 0; j < columns.size(); ++j) by_name[py::cast(columns[j].name)] = slopes[j];
  return by_name;
}

constexpr RowApi kRowApi{
    .predict_one =
        [](void* model, const Table* x, double* forecast) {
          return call_for_row(model, [=](Model& locked) { *forecast = locked.predict_one(*x); });
        },
    .learn_one =
        [](void* model, const Table* x, double y, double w) {
          return call_for_row(model, [=](Model& locked) { locked.learn_one(*x, y, w); });
        },
    .predict_interval =
        [](void* model, const Table* x, double coverage, PyObject** answer) {
          return call_for_row(model, [=](Model& locked) {
            *answer = interval(locked, *x, coverage).release().ptr();
          });
        },
    .gradient =
        [](void* model, const Table* x, PyObject** answer) {
          return call_for_row(
              model, [=](Model& locked) { *answer = gradient(locked, *x).release().ptr(); });
        }};

}  // namespace

void bind_row_api(py::module_& module) {
  module.attr("row_api") = py::capsule(&kRowApi, "chainreg.RowApi");
}

}  // namespace chainreg::bindings
