#include "common.hpp"

namespace chainreg::bindings {
namespace {

/// Whether it is KeyboardInterrupt, SystemExit or their like.
bool is_interrupt(const std::exception_ptr& thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const py::error_already_set& error) {
    const WithGil gil;
    return !error.matches(PyExc_Exception);
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace

Range to_range(std::pair<double, double> range, const char* setting) {
  const Range result{range.first, range.second};
  result.validate(setting);
  return result;
}

Box to_box(const std::vector<std::pair<double, double>>& sides) {
  Box box{.sides = {}};
  for (const auto& [low, high] : sides) box.sides.push_back({low, high});
  box.validate();
  return box;
}

py::dict state_to_python(const State& state) {
  py::dict entries;
  for (const auto& [name, entry] : state) {
    if (const auto* array = std::get_if<StoredArray>(&entry)) {
      const py::dtype type(array->kind + std::to_string(array->item_size));
      const auto size = static_cast<py::ssize_t>(array->bytes.size() / array->item_size);
      entries[name.c_str()] = py::array(type, size, array->bytes.data());
    } else if (const auto* number = std::get_if<double>(&entry)) {
      entries[name.c_str()] = *number;
    } else {
      entries[name.c_str()] = std::get<std::int64_t>(entry);
    }
  }
  return entries;
}

State state_from_python(const py::dict& entries) {
  State state;
  for (const auto& [key, entry] : entries) {
    const auto name = key.cast<std::string>();
    if (py::isinstance<py::float_>(entry)) {
      state[name] = entry.cast<double>();
    } else if (py::isinstance<py::int_>(entry)) {
      const std::int64_t number = PyLong_AsLongLong(entry.ptr());
      if (PyErr_Occurred() != nullptr) throw py::error_already_set();
      state[name] = number;
    } else if (py::isinstance<py::array>(entry)) {
      const auto array = py::array::ensure(entry, py::array::c_style);
      const auto* bytes = static_cast<const std::byte*>(array.data());
      state[name] = StoredArray{array.dtype().kind(),
                                static_cast<std::size_t>(array.itemsize()),
                                {bytes, bytes + array.nbytes()}};
    } else {
      throw DamagedState("it has an impossible " + name);
    }
  }
  return state;
}

PythonTable::PythonTable(const py::tuple& table) : owner_(table) {
  const py::object cells = table[0];
  if (!py::isinstance<py::array_t<double>>(cells)) throw py::type_error("values must be float64");
  const auto values = py::reinterpret_borrow<py::array>(cells);
  constexpr py::ssize_t kCell = sizeof(double);
  table_.values = static_cast<const double*>(values.data());
  table_.rows = static_cast<std::size_t>(values.shape(0));
  table_.columns = static_cast<std::size_t>(values.shape(1));
  table_.row_stride = values.strides(0) / kCell;
  table_.column_stride = values.strides(1) / kCell;
  if (const py::object marks = table[1]; !marks.is_none()) {
    const auto tags = py::reinterpret_borrow<py::array>(marks);
    if (!py::isinstance<py::array_t<Tag>>(marks) ||
        !tags.attr("shape").equal(values.attr("shape")) ||
        !tags.attr("strides").equal(values.attr("strides"))) {
      throw py::type_error("tags must be uint64 and laid out as the values");
    }
    table_.tags = static_cast<const Tag*>(tags.data());
  }
  if (table[2].is_none()) return;
  names_ = table[2].cast<std::vector<Name>>();
  if (names_.size() != table_.columns) throw py::value_error("there must be a name a column");
  for (const Name& name : names_) views_.push_back(view_of(name));
  table_.named = true;
  table_.names = views_.data();
}

void run_batch(Model& model, Batch batch, const std::function<void(Batch&)>& call,
               const py::object& forecasts) {
  bool signaled = false;
  batch.is_interrupt = is_interrupt;
  batch.poll = [&signaled] {
    const WithGil acquire;
    signaled = PyErr_CheckSignals() != 0;
    if (signaled) throw py::error_already_set();
  };
  try {
    {
      const Claim claim(model);
      const WithoutGil release;
      const std::lock_guard guard(model.mutex());
      call(batch);
    }
    batch.poll();  // a signal since the last poll must say, too, that its rows were done
  } catch (py::error_already_set& error) {
    if (signaled || is_interrupt(std::current_exception())) {
      py::module_::import("chainreg._errors")
          .attr("note_progress")(error.value(), batch.rows_done, forecasts);
    }
    throw;
  }
}

void raise_input_error(const InputError& error, bool single_row) {
  const py::object exception =
      py::module_::import("chainreg._errors")
          .attr("input_error")(error.what(), single_row ? std::nullopt : error.row, error.column,
                               py::arg("wrong_type") = error.wrong_type);
  py::set_error(py::type::of(exception), exception);
}

}  // namespace chainreg::bindings
