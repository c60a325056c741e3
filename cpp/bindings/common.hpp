#pragma once
// What the binding files share.
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "chainreg/protocol/model.hpp"
#include "chainreg/protocol/range.hpp"
#include "chainreg/schema/input_error.hpp"
#include "gil.hpp"

namespace chainreg::bindings {

namespace py = pybind11;

using DoubleArray = py::array_t<double, py::array::c_style | py::array::forcecast>;

void bind_model(py::module_& module);
void bind_row_api(py::module_& module);
void bind_aggregation(py::module_& module);
void bind_chaining(py::module_& module);
void bind_mixture(py::module_& module);
void bind_packing(py::module_& module);
void bind_regressor(py::module_& module);

/// Takes `mutex` with the GIL held. It waits without the GIL, which the holder may need.
template <class Mutex>
[[nodiscard]] std::unique_lock<Mutex> lock(Mutex& mutex) {
  std::unique_lock guard(mutex, std::try_to_lock);
  if (!guard.owns_lock()) {
    const WithoutGil release;
    guard.lock();
  }
  return guard;
}

/// Announces, under the GIL, a call that takes the model's mutex. Rows skip the mutex without one.
class Claim {
 public:
  explicit Claim(Model& model) : claims_(++model.claims()) {}
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;
  ~Claim() { --claims_; }

 private:
  std::size_t& claims_;
};

/// Holds a model for a call that starts and ends with the GIL.
class ModelLock {
 public:
  explicit ModelLock(Model& model) : claim_(model), guard_(lock(model.mutex())) {}

 private:
  Claim claim_;
  std::unique_lock<std::recursive_mutex> guard_;
};

template <class Concrete, class... Arguments>
std::unique_ptr<Model> make_model(Arguments&&... arguments) {
  return std::make_unique<Model>(std::make_shared<Concrete>(std::forward<Arguments>(arguments)...));
}

/// `view(learner)` under the model's lock.
template <class Concrete, class View>
auto inspect(Model& model, View view) {
  const ModelLock guard(model);
  return view(dynamic_cast<const Concrete&>(*model.learner()));
}

/// A new array of the given shape, or a vector.
template <class Values>
py::array_t<double> to_array(const Values& values, std::vector<std::size_t> shape = {}) {
  if (shape.empty()) shape = {values.size()};
  return py::array_t<double>(shape, values.data());
}

/// From what `chainreg.protocol.settings.as_range` and `as_box` return.
Range to_range(std::pair<double, double> range, const char* setting);
Box to_box(const std::vector<std::pair<double, double>>& sides);

py::dict state_to_python(const State& state);
State state_from_python(const py::dict& entries);

/// A `Table` over a `chainreg.protocol.tables.Table`, which it keeps alive.
class PythonTable {
 public:
  explicit PythonTable(const py::tuple& table);
  PythonTable(const PythonTable&) = delete;
  PythonTable& operator=(const PythonTable&) = delete;

  const Table& operator*() const noexcept { return table_; }
  const Table* operator->() const noexcept { return &table_; }

 private:
  py::tuple owner_;
  std::vector<Name> names_;
  std::vector<NameView> views_;
  Table table_;
};

/// Runs `call(batch)` under the model's lock and without the GIL, answering signals between rows.
/// An exception from a signal handler gets `rows_done`, and `forecasts` where those are given.
void run_batch(Model& model, Batch batch, const std::function<void(Batch&)>& call,
               const py::object& forecasts = py::none());

/// Sets the Python exception for bad input. A single row's message leaves out "row 0".
void raise_input_error(const InputError& error, bool single_row);

}  // namespace chainreg::bindings
