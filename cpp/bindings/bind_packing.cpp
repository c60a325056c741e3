#include <optional>

#include "chainreg/packing/ellipsoid_packing.hpp"
#include "chainreg/packing/learned_metric_packing.hpp"
#include "packing_arrays.hpp"

namespace chainreg::bindings {
namespace {

using Bounds = std::pair<double, double>;

Domain make_domain(const std::optional<std::vector<Bounds>>& x_range,
                   const std::optional<Bounds>& y_range, bool unit_ball) {
  Domain domain{.x_range = {}, .y_range = {}, .unit_ball = unit_ball};
  if (x_range) domain.x_range = to_box(*x_range);
  if (y_range) domain.y_range = to_range(*y_range, "y_range");
  return domain;
}

void bind_options(py::module_& module) {
  using py::arg;
  py::class_<Domain>(module, "Domain")
      .def(py::init(&make_domain), arg("x_range"), arg("y_range"), arg("unit_ball"));
  py::class_<PackingOptions>(module, "PackingOptions")
      .def(py::init([](bool balanced, double scale, double power, bool follow_spread, bool prior) {
             const RadiusRule rule = balanced ? RadiusRule::kBalanced : RadiusRule::kPaper;
             return PackingOptions{rule, scale, power, follow_spread, prior};
           }),
           arg("balanced"), arg("radius_scale"), arg("radius_power"), arg("follow_spread"),
           arg("prior"));
  py::class_<GradientOptions>(module, "GradientOptions")
      .def(py::init<double, double, double, std::optional<double>, std::optional<std::size_t>>(),
           arg("bandwidth_scale"), arg("step_scale"), arg("gate_radius"), arg("gate_count"),
           arg("gradient_rows"));
  py::class_<MetricOptions>(module, "MetricOptions")
      .def(py::init<GradientOptions, bool, bool, double, std::vector<double>, std::vector<double>,
                    std::size_t>(),
           arg("gradient"), arg("standardize"), arg("relative_spectrum"), arg("floor_exponent"),
           arg("spectrum_powers"), arg("radius_scales"), arg("trial_rows"));
}

/// Defines name(model), which is view(packing), or else empty or 0 while there is no packing.
template <class View>
void def_view(py::module_& module, const char* name, View view, std::size_t axes = 1) {
  module.def(name, [=](Model& model) {
    return inspect<PackingLearner>(model, [=](const PackingLearner& learner) {
      if (learner.packing() != nullptr) return view(*learner.packing());
      using Result = std::invoke_result_t<View, const Packing&>;
      if constexpr (std::is_arithmetic_v<Result>) {
        return Result{};
      } else {
        return Result(std::vector<std::size_t>(axes));
      }
    });
  });
}

void bind_views(py::module_& module) {
  // The metric and the radius are shown for the metric over its top eigenvalue.
  def_view(
      module, "metric",
      [](const Packing& packing) {
        const Metric& metric = packing.index().metric();
        const double axis = longest_axis(metric);
        std::vector<double> matrix = metric.matrix();
        for (double& entry : matrix) entry /= axis * axis;
        return to_array(matrix, {metric.dim(), metric.dim()});
      },
      2);
  def_view(module, "radius", [](const Packing& packing) {
    return packing.radius() / longest_axis(packing.index().metric());
  });
  def_view(module, "spectrum", [](const Packing& packing) { return to_array(packing.spectrum()); });
  def_view(module, "effective_rank",
           [](const Packing& packing) { return packing.effective_rank(); });
  def_view(module, "counts", [](const Packing& packing) { return to_array(packing.counts()); });
  def_view(
      module, "centers",
      [](const Packing& packing) {
        return to_array(packing.index().centers(), {packing.index().size(), packing.index().dim()});
      },
      2);
  module.def("regret_bound", [](Model& model, double lipschitz) {
    return inspect<PackingLearner>(
        model, [=](const PackingLearner& learner) { return learner.regret_bound(lipschitz); });
  });
  module.def("importances", [](Model& model) {
    return inspect<LearnedMetricPacking>(
        model, [](const LearnedMetricPacking& learner) { return to_array(learner.importances()); });
  });
  module.def("gate_fraction", [](Model& model) {
    return inspect<LearnedMetricPacking>(model, std::mem_fn(&LearnedMetricPacking::gate_fraction));
  });
}

py::tuple estimate_gradients(py::handle x, py::handle y, const GradientOptions& options,
                             bool standardize) {
  options.validate();
  DoubleArray rows = to_reals(x, "X");
  const DoubleArray labels = to_reals(y, "y");
  if (rows.ndim() == 1) rows = rows.reshape({rows.size(), py::ssize_t{1}});
  if (rows.ndim() != 2 || rows.size() == 0 || labels.ndim() != 1 ||
      labels.size() != rows.shape(0)) {
    throw py::value_error(
        "X and y must have shapes (n, d) and (n,), with n and d at least 1, not " + shape_of(rows) +
        " and " + shape_of(labels));
  }
  const Samples samples{.x = values_of(rows), .y = values_of(labels)};
  const std::size_t dim = samples.dim();
  if (dim > Metric::kMaxDim) {
    throw py::value_error("X has " + std::to_string(dim) + " features; the limit is " +
                          std::to_string(Metric::kMaxDim));
  }
  check_values(rows, "X", "column");
  check_values(labels, "y", "row");
  GradientEstimate estimate;
  {
    const WithoutGil release;
    const auto scales =
        standardize ? standard_scales(feature_variations(samples), options.bandwidth(samples))
                    : std::vector<double>(dim, 1);
    estimate = gradient_outer_product(samples, scales, options, SignalPoll{});
    unscale(estimate.matrix, scales);
  }
  return py::make_tuple(to_array(estimate.matrix, {dim, dim}), estimate.gate_fraction,
                        estimate.bandwidth, estimate.step, estimate.gate_count);
}

}  // namespace

void bind_packing(py::module_& module) {
  bind_center_index(module);
  bind_options(module);
  bind_views(module);
  module.def("gradient_outer_product", &estimate_gradients);
  module.def("ellipsoid_packing", [](py::handle metric, const Domain& domain,
                                     const PackingOptions& options) {
    const auto given = metric.is_none() ? std::nullopt : std::optional(to_metric(metric));
    return make_model<EllipsoidPacking>(given, domain, options);
  });
  module.def("learned_metric_packing",
             [](const Domain& domain, const PackingOptions& packing, const MetricOptions& metric,
                bool replay, std::size_t max_rows) {
               return make_model<LearnedMetricPacking>(
                   domain, PhaseOptions{packing, metric, replay, max_rows});
             });
}

}  // namespace chainreg::bindings
