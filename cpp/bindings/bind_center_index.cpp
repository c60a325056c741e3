#include <array>
#include <cmath>
#include <cstdint>
#include <mutex>
#include <numeric>

#include "chainreg/search/center_index.hpp"
#include "packing_arrays.hpp"

namespace chainreg::bindings {
namespace {

/// A `CenterIndex` with the checks and the lock that Python callers need.
class SharedIndex {
 public:
  explicit SharedIndex(py::handle metric) : index_(to_metric(metric)) {}

  py::object add(py::handle x) {
    const Point point(*this, x);
    const auto guard = lock(mutex_);
    index_.add(point.values());
    return py::int_(index_.size() - 1);
  }

  py::object nearest(py::handle x) {
    const Point point(*this, x);
    const auto guard = lock(mutex_);
    const auto [id, distance] = query(point.values());
    return py::make_tuple(id, distance);
  }

  py::array_t<std::int64_t> add_many(py::handle x) {
    const DoubleArray points = checked(x, 2);
    const auto view = values_of(points);
    const std::vector<double> values(view.begin(), view.end());  // safe from other threads' writes
    py::array_t<std::int64_t> ids(std::ssize(values) / dim());
    const std::span out(ids.mutable_data(), static_cast<std::size_t>(ids.size()));
    {
      const WithoutGil release;
      const std::scoped_lock guard(mutex_);
      std::iota(out.begin(), out.end(), index_.size());
      index_.add(values);
    }
    return ids;
  }

  py::tuple nearest_many(py::handle x) {
    constexpr std::size_t kRowsPerPoll = 16;
    const DoubleArray points = checked(x, 2);
    const auto values = values_of(points);
    py::array_t<std::int64_t> ids(points.size() / dim());
    py::array_t<double> distances(ids.size());
    std::int64_t* id = ids.mutable_data();
    double* distance = distances.mutable_data();
    {
      const WithoutGil release;
      const std::scoped_lock guard(mutex_);
      SignalPoll poll;
      for (std::size_t row = 0; row < values.size() / index_.dim(); ++row) {
        if (row % kRowsPerPoll == 0) poll();
        std::tie(id[row], distance[row]) = query(values.subspan(row * index_.dim(), index_.dim()));
      }
    }
    return py::make_tuple(ids, distances);
  }

  /// `view(index)` under the lock.
  template <class View>
  static auto viewer(View view) {
    return [view](SharedIndex& self) {
      const auto guard = lock(self.mutex_);
      return view(self.index_);
    };
  }

 private:
  /// One checked point. A short float64 array or list of floats is read without NumPy's help.
  class Point {
   public:
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): `read_plain` fills what is used
    Point(const SharedIndex& owner, py::handle x) : dim_(owner.index_.dim()) {
      if (dim_ <= copy_.size() && read_plain(x) && std::ranges::all_of(values(), is_measurable))
        return;
      const DoubleArray array = owner.checked(x, 1);
      values_ = array.data();
      array_ = array;
    }
    Point(const Point&) = delete;
    Point& operator=(const Point&) = delete;

    [[nodiscard]] std::span<const double> values() const { return {values_, dim_}; }

   private:
    bool read_plain(py::handle x) {
      const auto dim = static_cast<py::ssize_t>(dim_);
      if (PyList_CheckExact(x.ptr()) && PyList_GET_SIZE(x.ptr()) == dim) {
        PyObject** cells = PySequence_Fast_ITEMS(x.ptr());
        for (std::size_t k = 0; k < dim_; ++k) {
          if (!PyFloat_Check(cells[k])) return false;
          copy_[k] = PyFloat_AS_DOUBLE(cells[k]);
        }
        return true;
      }
      if (!py::isinstance<py::array>(x)) return false;
      static const py::handle float64 = py::dtype::of<double>().release();
      array_ = py::reinterpret_borrow<py::object>(x);
      const auto array = py::reinterpret_borrow<py::array>(x);
      values_ = static_cast<const double*>(array.data());
      return array.dtype().is(float64) && array.ndim() == 1 && *array.shape() == dim &&
             *array.strides() == sizeof(double);
    }

    std::size_t dim_;
    std::array<double, 64> copy_;
    const double* values_ = copy_.data();
    py::object array_;
  };

  [[nodiscard]] py::ssize_t dim() const { return static_cast<py::ssize_t>(index_.dim()); }

  /// One point (1 axis) or a batch (2 axes). With one feature, the last axis may be left out.
  [[nodiscard]] DoubleArray checked(py::handle x, py::ssize_t axes) const {
    const char* name = axes == 1 ? "x" : "X";
    DoubleArray array = to_reals(x, name);
    if (array.ndim() == axes - 1 && (dim() == 1 || array.size() == 0)) {
      array = array.reshape(axes == 1 ? std::vector{dim()} : std::vector{array.size(), dim()});
    }
    if (array.ndim() != axes || array.shape(axes - 1) != dim()) {
      const std::string width = std::to_string(dim());
      throw py::value_error(std::string(name) + " has shape " + shape_of(array) +
                            ", but the metric has " + width + " features, so it must be (" +
                            (axes == 1 ? width + "," : "n, " + width) + ")");
    }
    check_values(array, name, "column");
    return array;
  }

  std::pair<std::size_t, double> query(std::span<const double> x) {
    if (index_.size() == 0) throw std::invalid_argument("the index is empty; add a center first");
    const Neighbor neighbor = index_.nearest(x, scratch_);
    return {neighbor.index, std::sqrt(neighbor.squared_distance)};
  }

  CenterIndex index_;
  CenterIndex::Scratch scratch_;
  std::recursive_mutex mutex_;  // a signal handler may call in between two queries
};

/// Defines a method of one argument, `x`, past pybind11's dispatch, which costs more than a query.
template <py::object (SharedIndex::*kMethod)(py::handle)>
void def_row_method(py::handle type, const char* name, const char* doc) {
  const auto call = +[](PyObject* self, PyObject* const* arguments, Py_ssize_t count,
                        PyObject* names) -> PyObject* {
    try {
      const bool by_name = names != nullptr && py::handle(names).equal(py::make_tuple("x"));
      if (by_name ? count != 0 : count != 1 || names != nullptr) {
        throw py::type_error("this method takes one argument, x");
      }
      return (py::handle(self).cast<SharedIndex&>().*kMethod)(arguments[0]).release().ptr();
    } catch (const std::exception&) {
      py::detail::try_translate_exceptions();
      return nullptr;
    }
  };
  static PyMethodDef definition{name,
                                reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(call)),
                                METH_FASTCALL | METH_KEYWORDS, doc};
  type.attr(name) = py::reinterpret_steal<py::object>(
      PyDescr_NewMethod(reinterpret_cast<PyTypeObject*>(type.ptr()), &definition));
}

}  // namespace

void bind_center_index(py::module_& module) {
  py::class_<SharedIndex> type(module, "CenterIndex");
  def_row_method<&SharedIndex::add>(type, "add",
                                    "add($self, x)\n--\n\nAdd a center and return its index.");
  def_row_method<&SharedIndex::nearest>(
      type, "nearest",
      "nearest($self, x)\n--\n\nReturn the index of the nearest center and its distance.");
  type.def(py::init<py::handle>(), py::arg("metric"))
      .def("add_many", &SharedIndex::add_many, py::arg("X"),
           "Add each row as a center and return their indices.")
      .def("nearest_many", &SharedIndex::nearest_many, py::arg("X"),
           "Return the nearest center of each row and its distance, as two arrays.")
      .def("__len__", SharedIndex::viewer([](const CenterIndex& index) { return index.size(); }))
      .def_property_readonly("nbytes", SharedIndex::viewer([](const CenterIndex& index) {
                               return sizeof(SharedIndex) + index.nbytes();
                             }))
      .def_property_readonly("metric", SharedIndex::viewer([](const CenterIndex& index) {
                               return to_array(index.metric().matrix(), {index.dim(), index.dim()});
                             }))
      .def_property_readonly("centers", SharedIndex::viewer([](const CenterIndex& index) {
                               return to_array(index.centers(), {index.size(), index.dim()});
                             }));
}

}  // namespace chainreg::bindings
