#include <optional>
#include <string>

#include "chainreg/aggregation/aggregator.hpp"
#include "chainreg/weights/exponential_weights.hpp"
#include "chainreg/weights/multi_variable_eg.hpp"
#include "common.hpp"

namespace chainreg::bindings {
namespace {

using aggregation::Aggregator;
using aggregation::Method;
using py::arg;

void bind_aggregators(py::module_& module) {
  py::enum_<Method>(module, "Method")
      .value("hedge", Method::hedge)
      .value("fixed_share", Method::fixed_share)
      .value("boa", Method::boa)
      .value("ml_poly", Method::ml_poly);

  module.def(
      "aggregator",
      [](Method method, const std::string& loss, std::optional<double> quantile,
         bool gradient_trick, std::optional<double> rate, std::optional<double> share,
         std::optional<double> bound, std::optional<std::pair<double, double>> y_range,
         const std::string& rule, std::optional<std::uint64_t> horizon, double rate_factor) {
        aggregation::Options options{.method = method,
                                     .loss = aggregation::Loss::parse(loss, quantile),
                                     .gradient_trick = gradient_trick,
                                     .rate = rate,
                                     .share = share,
                                     .range_name = bound ? "bound" : "y_range",
                                     .rule = weights::parse_rule(rule),
                                     .horizon = horizon,
                                     .rate_factor = rate_factor};
        if (bound && y_range) throw std::invalid_argument("give bound or y_range, not both");
        if (bound) options.y_range = Range{-*bound, *bound};
        if (y_range) options.y_range = Range{y_range->first, y_range->second};
        return make_model<Aggregator>(options);
      },
      arg("method"), py::kw_only(), arg("loss"), arg("quantile"), arg("gradient_trick") = true,
      arg("rate") = py::none(), arg("share") = py::none(), arg("bound") = py::none(),
      arg("y_range") = py::none(), arg("rule") = "mean", arg("horizon") = py::none(),
      arg("rate_factor") = 1.0);

  module.def("weights", [](Model& model) {
    return to_array(inspect<Aggregator>(model, [](const auto& self) { return self.weights(); }));
  });
  module.def("regret_bound", [](Model& model) {
    return inspect<Aggregator>(model, [](const auto& self) { return self.regret_bound(); });
  });
}

// Each call holds the GIL throughout, which serializes threads.
void bind_multi_variable_eg(py::module_& module) {
  py::class_<MultiVariableEG>(module, "MultiVariableEG")
      .def(py::init([](std::vector<std::size_t> sizes, std::vector<double> gradient_bounds,
                       std::uint64_t horizon, double rate_factor) {
        return MultiVariableEG(
            {std::move(sizes), std::move(gradient_bounds), horizon, rate_factor});
      }))
      .def("weights", [](const MultiVariableEG& self) { return to_array(self.weights()); })
      .def("update",
           [](MultiVariableEG& self, const DoubleArray& gradient) {
             const std::span entries(gradient.data(), static_cast<std::size_t>(gradient.size()));
             self.check(entries);
             self.update(entries);
           })
      .def("regret_bound", &MultiVariableEG::regret_bound)
      .def("nbytes", [](const MultiVariableEG& self) { return sizeof(self) + self.nbytes(); })
      .def("state", [](MultiVariableEG& self) { return state_to_python(save_state(self)); })
      .def("restore", [](MultiVariableEG& self, const py::dict& state) {
        load_state(self, state_from_python(state));
      });
}

}  // namespace

void bind_aggregation(py::module_& module) {
  bind_aggregators(module);
  bind_multi_variable_eg(module);
}

}  // namespace chainreg::bindings
