#include <algorithm>
#include <cmath>
#include <optional>
#include <string>

#include "chainreg/chaining/net_chaining.hpp"
#include "chainreg/chaining/tree_chaining.hpp"
#include "chainreg/weights/exponential_weights.hpp"
#include "common.hpp"

namespace chainreg::bindings {
namespace {

using Sides = std::vector<std::pair<double, double>>;
using Size = std::optional<std::size_t>;

/// The fields of `chainreg.theory.TreeShape`.
py::tuple describe(const TreeShape& shape) {
  if (!std::isfinite(shape.max_bytes()))
    throw std::invalid_argument("the tree is too large to count");
  py::list amplitudes;
  for (std::size_t m = 0; m <= shape.depth(); ++m) {
    double sum = 0;
    for (std::size_t k = 0; k < shape.terms(); ++k)
      sum += shape.amplitudes()[m * shape.terms() + k];
    amplitudes.append(sum);
  }
  return py::make_tuple(shape.features(), py::int_(py::float_(shape.cells())), shape.depth(),
                        py::int_(py::float_(shape.experts())), py::tuple(amplitudes),
                        shape.residual(), shape.max_bytes());
}

void bind_tree(py::module_& module) {
  module.def("tree_shape",
             [](double smoothness, double constant, std::vector<double> derivative_bounds,
                double cell_scale, std::size_t features, double horizon) {
               return describe({{smoothness, constant, std::move(derivative_bounds)},
                                {cell_scale, {}, {}},
                                features,
                                horizon});
             });

  module.def(
      "tree_chaining",
      [](double smoothness, double constant, std::vector<double> derivative_bounds,
         std::size_t width, const Sides& x_range, std::pair<double, double> y_range, Size horizon,
         Size cells, Size depth, double cell_scale, double rate_factor, const std::string& rule,
         bool replay, std::size_t max_rows, double max_bytes) {
        return make_model<TreeChaining>(
            TreeChaining::Options{.functions = {smoothness, constant, std::move(derivative_bounds)},
                                  .tuning = {cell_scale, cells, depth},
                                  .tree = {weights::parse_rule(rule), rate_factor, max_bytes},
                                  .x_range = to_box(x_range),
                                  .y_range = to_range(y_range, "y_range"),
                                  .width = width,
                                  .horizon = horizon,
                                  .replay = replay,
                                  .max_rows = max_rows});
      },
      py::kw_only(), py::arg("smoothness"), py::arg("constant"), py::arg("derivative_bounds"),
      py::arg("width"), py::arg("x_range"), py::arg("y_range"), py::arg("horizon"),
      py::arg("cells"), py::arg("depth"), py::arg("cell_scale"), py::arg("rate_factor"),
      py::arg("rule"), py::arg("replay"), py::arg("max_rows"), py::arg("max_bytes"));

  module.def("tree_status", [](Model& model) {
    return inspect<TreeChaining>(model, [](const TreeChaining& learner) {
      py::list shapes;
      for (const TreeShape& shape : learner.shapes()) shapes.append(describe(shape));
      return py::make_tuple(shapes, learner.rows(), learner.nodes(), learner.replays(),
                            learner.overflowed());
    });
  });
}

/// Calls `function` on a read-only copy of the rows, with the GIL, for `members` values a row.
auto call_python(py::function function, std::size_t members) {
  const auto release = [](const py::function* held) {
    const WithGil gil;
    delete held;
  };
  const std::shared_ptr<py::function> held(new py::function(std::move(function)), release);
  return [held, members](Block rows, double* values) {
    const WithGil gil;
    const auto x = to_array(Row(rows.data, rows.rows * rows.width), {rows.rows, rows.width});
    x.attr("setflags")(false);
    const DoubleArray result((*held)(x));
    if (static_cast<std::size_t>(result.size()) != rows.rows * members) {
      throw std::invalid_argument("the nets no longer have the sizes that the model was made for");
    }
    std::copy_n(result.data(), result.size(), values);
  };
}

void bind_nets(py::module_& module) {
  module.def(
      "net_chaining",
      [](py::function evaluate, std::vector<std::size_t> sizes, std::vector<std::uint32_t> parents,
         std::vector<double> increments, std::size_t width, const std::optional<Sides>& x_range,
         std::pair<double, double> y_range, std::uint64_t horizon, double rate_factor,
         const std::string& rule, double max_bytes) {
        const std::size_t members = sizes.at(0) + parents.size();
        return make_model<NetChaining>(NetChaining::Options{
            .hierarchy = {call_python(std::move(evaluate), members), std::move(sizes),
                          std::move(parents), std::move(increments)},
            .x_range = x_range ? std::optional(to_box(*x_range)) : std::nullopt,
            .y_range = to_range(y_range, "y_range"),
            .width = width,
            .rule = weights::parse_rule(rule),
            .horizon = horizon,
            .rate_factor = rate_factor,
            .max_bytes = max_bytes});
      },
      py::kw_only(), py::arg("evaluate"), py::arg("sizes"), py::arg("parents"),
      py::arg("increments"), py::arg("width"), py::arg("x_range"), py::arg("y_range"),
      py::arg("horizon"), py::arg("rate_factor"), py::arg("rule"), py::arg("max_bytes"));

  module.def("root_weights", [](Model& model) {
    return to_array(inspect<NetChaining>(
        model, [](const NetChaining& learner) { return learner.root_weights(); }));
  });
}

}  // namespace

void bind_chaining(py::module_& module) {
  bind_tree(module);
  bind_nets(module);
}

}  // namespace chainreg::bindings
