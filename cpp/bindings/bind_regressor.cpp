#include "chainreg/regressor/regressor.hpp"
#include "common.hpp"

namespace chainreg::bindings {
namespace {

/// The lower bounds, then the upper bounds.
py::array_t<double> intervals(Model& model, const py::tuple& table, double coverage,
                              std::size_t threads, bool allow_absent) {
  const PythonTable x(table);
  py::array_t<double> bounds({std::size_t{2}, x->rows});
  double* lower = bounds.mutable_data();
  run_batch(model, {.poll = {}, .threads = threads, .allow_absent = allow_absent},
            [&](Batch& batch) {
              auto& learner = dynamic_cast<Regressor&>(*model.learner());
              const double radius = learner.interval_radius(coverage);
              const auto reader = [&](Block rows, std::size_t first) {
                learner.intervals(rows, radius, lower + first, lower + x->rows + first);
              };
              model.read(*x, reader, batch);
            });
  return bounds;
}

}  // namespace

void bind_regressor(py::module_& module) {
  using regressor::Options;
  const Options defaults;
  module.attr("default_max_rows") = defaults.max_rows;
  module.attr("default_centers") = defaults.centers;
  module.attr("max_rows_range") = std::pair(Options::kFewestRows, Options::kMostRows);
  module.attr("centers_range") = std::pair(Options::kFewestCenters, Options::kMostCenters);
  module.def("regressor", [](bool autoregressive, std::size_t max_rows, std::size_t centers,
                             std::uint64_t seed) {
    return make_model<Regressor>(Options{autoregressive, max_rows, centers, seed});
  });
  module.def("intervals", intervals);
  module.def("squared_importances", [](Model& model) {
    return to_array(inspect<Regressor>(model, [&](const Regressor& learner) {
      return learner.squared_importances(model.schema().layout.owners());
    }));
  });
  module.def("metric", [](Model& model) {
    const regressor::SlotMetric metric = inspect<Regressor>(model, std::mem_fn(&Regressor::metric));
    return py::make_tuple(metric.slots,
                          to_array(metric.matrix, {metric.slots.size(), metric.slots.size()}));
  });
}

}  // namespace chainreg::bindings
