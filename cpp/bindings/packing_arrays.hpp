#pragma once
// For the calls of the packing topic that take plain arrays and do not go through a `Model`.
#include <algorithm>
#include <chrono>
#include <span>
#include <string>

#include "chainreg/search/metric.hpp"
#include "common.hpp"

namespace chainreg::bindings {

void bind_center_index(py::module_& module);

inline std::string shape_of(const py::array& array) { return py::str(array.attr("shape")); }

inline std::span<const double> values_of(const DoubleArray& array) {
  return {array.data(), static_cast<std::size_t>(array.size())};
}

/// Any array or sequence of real numbers, as contiguous doubles.
inline DoubleArray to_reals(py::handle values, const char* name) {
  if (DoubleArray::check_(values)) return py::reinterpret_borrow<DoubleArray>(values);
  const py::array array = py::array::ensure(values);
  if (!array) throw py::value_error(std::string(name) + " is not a rectangular array");
  if (std::string_view("fiub").find(array.dtype().kind()) == std::string_view::npos) {
    throw py::type_error(std::string(name) + " must hold real numbers, not " +
                         std::string(py::str(array.dtype())));
  }
  return {array};
}

/// Throws, naming the row and the column, if a value cannot be measured.
inline void check_values(const DoubleArray& array, const char* name, const char* last_axis) {
  const auto values = values_of(array);
  const auto bad = std::ranges::find_if_not(values, is_measurable);
  if (bad == values.end()) return;
  py::ssize_t at = bad - values.begin();
  std::string place = std::string(name) + ", ";
  if (array.ndim() == 2) {
    place += "row " + std::to_string(at / array.shape(1)) + ", ";
    at %= array.shape(1);
  }
  throw py::value_error(place + last_axis + " " + std::to_string(at) + ": " +
                        describe_unmeasurable(*bad));
}

inline Metric to_metric(py::handle metric) {
  const DoubleArray matrix = to_reals(metric, "metric");
  if (matrix.ndim() != 2 || matrix.shape(0) != matrix.shape(1)) {
    throw py::value_error("metric must be a square matrix, not of shape " + shape_of(matrix));
  }
  return {values_of(matrix), static_cast<std::size_t>(matrix.shape(0))};
}

/// Answers signals about every 50 ms, when called often without the GIL.
class SignalPoll {
 public:
  void operator()() {
    if (Clock::now() < due_) return;
    const WithGil acquire;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    due_ = Clock::now() + kPeriod;
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds kPeriod{50};
  Clock::time_point due_ = Clock::now() + kPeriod;
};

}  // namespace chainreg::bindings
