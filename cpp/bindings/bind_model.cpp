#include "common.hpp"

namespace chainreg::bindings {
namespace {

py::array_t<double> predict_many(Model& model, const py::tuple& table, std::size_t threads,
                                 bool allow_absent) {
  const PythonTable x(table);
  py::array_t<double> forecasts(static_cast<py::ssize_t>(x->rows));
  double* out = forecasts.mutable_data();
  run_batch(
      model, {.poll = {}, .threads = threads, .allow_absent = allow_absent},
      [&](Batch& batch) { model.predict_many(*x, out, batch); }, forecasts);
  return forecasts;
}

const double* one_a_row(const std::string& name, const DoubleArray& values, const Table& x) {
  if (static_cast<std::size_t>(values.size()) == x.rows) return values.data();
  throw InputError("X has " + std::to_string(x.rows) + " rows, but " + name + " has " +
                   std::to_string(values.size()));
}

void validate(Model& model, const py::tuple& table, const DoubleArray& y) {
  const PythonTable x(table);
  const double* labels = one_a_row("y", y, *x);
  run_batch(model, {}, [&](Batch& batch) { model.validate(*x, labels, nullptr, batch); });
}

py::array_t<double> progressive(Model& model, const py::tuple& table, const DoubleArray& y,
                                const std::optional<DoubleArray>& w) {
  const PythonTable x(table);
  py::array_t<double> forecasts(static_cast<py::ssize_t>(x->rows));
  double* out = forecasts.mutable_data();
  const double* labels = one_a_row("y", y, *x);
  const double* weights = w ? one_a_row("w", *w, *x) : nullptr;
  run_batch(
      model, {}, [&](Batch& batch) { model.progressive(*x, labels, weights, out, batch); },
      forecasts);
  return forecasts;
}

/// (names or None, each column's kind, each column's slot, each slot's column).
py::tuple columns(Model& model) {
  const ModelLock guard(model);
  const Layout& layout = model.schema().layout;
  std::vector<Name> names;
  std::vector<int> kinds;
  std::vector<std::size_t> slots;
  for (const Column& column : layout.columns()) {
    names.push_back(column.name);
    kinds.push_back(static_cast<int>(column.kind));
    slots.push_back(column.slot);
  }
  const bool named = layout.mode() >= Layout::Mode::named;
  return py::make_tuple(named ? py::cast(names) : py::none(), kinds, slots, layout.owners());
}

/// A method that runs under the model's lock.
template <class... Arguments, class Body>
auto locked(Body body) {
  return [body](Model& model, Arguments... arguments) {
    const ModelLock guard(model);
    return body(model, arguments...);
  };
}

}  // namespace

void bind_model(py::module_& module) {
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      std::rethrow_exception(std::move(thrown));
    } catch (const InputError& error) {
      raise_input_error(error, false);
    }
  });

  py::class_<Model>(module, "Model")
      .def_property_readonly("capsule",
                             [](Model& model) { return py::capsule(&model, "chainreg.Model"); })
      .def("n_rows", locked([](Model& model) { return model.n_rows(); }))
      .def("nbytes", locked([](Model& model) { return model.nbytes(); }))
      .def("columns", columns)
      .def("declare", &Model::declare)
      .def("predict_many", predict_many)
      .def("validate", validate)
      .def("progressive", progressive)
      .def("state", locked([](Model& model) { return state_to_python(save_state(model)); }))
      .def("restore", locked<const py::dict&>([](Model& model, const py::dict& entries) {
             load_state(model, state_from_python(entries));
           }));
}

}  // namespace chainreg::bindings
