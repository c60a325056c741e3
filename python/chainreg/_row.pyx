# cython: language_level=3, binding=False, boundscheck=False, wraparound=False, auto_pickle=False
# cython: embedsignature=True, embedsignature.format=clinic
"""The per-row methods. They turn Python objects into raw cells and hold no algorithm."""

cimport numpy as cnp
from cpython.float cimport PyFloat_AS_DOUBLE, PyFloat_Check, PyFloat_CheckExact
from cpython.pycapsule cimport PyCapsule_GetPointer
from cpython.ref cimport PyObject
from cpython.sequence cimport PySequence_Fast_GET_SIZE, PySequence_Fast_ITEMS
from cpython.dict cimport PyDict_Next
from cpython.unicode cimport PyUnicode_AsUTF8AndSize
from libc.math cimport NAN, isnan
from libc.stddef cimport ptrdiff_t
from libc.stdint cimport int64_t, uint64_t
from libcpp.vector cimport vector

import numpy as np

from chainreg._core import row_api
from chainreg._errors import input_error
from chainreg._values import as_name, as_row, plain_cell

cnp.import_array()

cdef extern from "bindings/row_api.hpp" namespace "chainreg":
    ctypedef uint64_t Tag
    cdef struct NameView:
        const char* text
        int64_t number
    cdef cppclass Table:
        const double* values
        const Tag* tags
        size_t rows
        size_t columns
        ptrdiff_t column_stride
        bint named
        const NameView* names
    cdef struct RowApi:
        int (*predict_one)(void*, const Table*, double*) except -1
        int (*learn_one)(void*, const Table*, double, double) except -1
    Tag time_tag(int64_t)
    Tag category_tag(const char*, size_t)
    Tag number_category_tag(double)

cdef const RowApi* api = <RowApi*>PyCapsule_GetPointer(row_api, "chainreg.RowApi")

cdef object timedelta64 = np.timedelta64  # NumPy counts it as an integer

cdef enum:
    STACK_CELLS = 64


cdef int read_cell(object cell, double* value, Tag* tag, Py_ssize_t row, column) except -1:
    cdef Py_ssize_t size = 0
    cdef const char* text
    tag[0] = 0
    if PyFloat_CheckExact(cell):
        value[0] = PyFloat_AS_DOUBLE(cell)
    elif cell is None:
        value[0] = NAN
    elif isinstance(cell, str):
        text = PyUnicode_AsUTF8AndSize(cell, &size)
        value[0], tag[0] = 0, category_tag(text, size)
    else:
        if isinstance(cell, (int, float, cnp.floating, cnp.integer)) and not isinstance(
            cell, timedelta64
        ):
            try:
                value[0] = cell
                return 0
            except OverflowError:
                pass
        value[0], offset = plain_cell(cell, None if row < 0 else row, column)
        if offset is not None:
            tag[0] = time_tag(offset)
    return 0


cdef double read_number(object cell, str what) except? -1:
    cdef double value = 0
    cdef Tag tag = 0
    if PyFloat_Check(cell):
        return PyFloat_AS_DOUBLE(cell)
    try:
        read_cell(cell, &value, &tag, -1, None)
    except TypeError:
        tag = 1
    if tag:
        raise input_error(f"{what} must be a number, not {cell!r:.60}", wrong_type=True)
    return value


def read_cells(cells, cnp.ndarray values, cnp.ndarray tags, column, bint categorical=False):
    """Fill one column's float64 `values` and uint64 `tags` from as many Python objects."""
    cdef double* value
    cdef Tag* tag
    cdef Py_ssize_t i = -1, count = min(len(values), len(tags))
    for cell in cells:
        i += 1
        if i == count:
            raise RuntimeError("X changed size while it was read")
        value, tag = <double*>cnp.PyArray_GETPTR1(values, i), <Tag*>cnp.PyArray_GETPTR1(tags, i)
        read_cell(cell, value, tag, i, column)
        if categorical and not isinstance(cell, str) and not isnan(value[0]):
            tag[0] = number_category_tag(value[0])


def time_tags(utc_offsets):
    """Return the tags of datetimes at these offsets, in seconds."""
    cdef cnp.ndarray tags = np.array(utc_offsets, np.int64)
    cdef int64_t* cells = <int64_t*>cnp.PyArray_DATA(tags)
    cdef Py_ssize_t i
    for i in range(cnp.PyArray_SIZE(tags)):
        cells[i] = <int64_t>time_tag(cells[i])
    return tags.view(np.uint64)


cdef class RowMethods:
    """`predict_one` and `learn_one`, which every learner inherits."""

    cdef void* model
    cdef object owner

    def _attach(self, owner):
        if self.owner is not None:
            raise RuntimeError("this model is already initialized")
        self.model = PyCapsule_GetPointer(owner.capsule, "chainreg.Model")
        self.owner = owner

    def predict_one(self, x):
        """Return the forecast for one row. It changes nothing."""
        return self.call(x, False, 0, 0)

    def learn_one(self, x, y, w=1.0):
        """Learn one row with label `y`. Only `Regressor` takes a weight `w`."""
        self.call(x, True, read_number(y, "the label y"), read_number(w, "the weight w"))

    cdef inline double send(self, Table* table, bint learn, double y, double w) except? -1:
        cdef double forecast = 0
        if self.model == NULL:
            raise RuntimeError("this model's __init__ has not run")
        table.rows = 1
        if learn:
            api.learn_one(self.model, table, y, w)
        else:
            api.predict_one(self.model, table, &forecast)
        return forecast

    cdef double call(self, x, bint learn, double y, double w) except? -1:
        cdef Table table
        cdef cnp.ndarray array
        if cnp.PyArray_CheckExact(x):
            array = <cnp.ndarray>x
            if (cnp.PyArray_NDIM(array) == 1 and cnp.PyArray_TYPE(array) == cnp.NPY_DOUBLE
                    and cnp.PyArray_ISBEHAVED_RO(array)):
                table.values = <double*>cnp.PyArray_DATA(array)
                table.columns = cnp.PyArray_DIM(array, 0)
                table.column_stride = cnp.PyArray_STRIDE(array, 0) // <Py_ssize_t>sizeof(double)
                return self.send(&table, learn, y, w)
        elif type(x) is dict or type(x) is list or type(x) is tuple:
            return self.call_with_cells(x, learn, y, w)
        elif PyFloat_Check(x):
            return self.call_with_cells((x,), learn, y, w)
        return self.call(as_row(x), learn, y, w)

    cdef double call_with_cells(self, x, bint learn, double y, double w) except? -1:
        # Storage is per call: other threads run while this one waits for the model.
        cdef double[STACK_CELLS] stack_values
        cdef Tag[STACK_CELLS] stack_tags
        cdef NameView[STACK_CELLS] stack_names
        cdef vector[double] heap_values
        cdef vector[Tag] heap_tags
        cdef vector[NameView] heap_names
        cdef double* values = stack_values
        cdef Tag* tags = stack_tags
        cdef NameView* names = stack_names
        cdef Table table
        cdef Py_ssize_t j, size = 0, position = 0, count = len(x)
        cdef PyObject* key = NULL
        cdef PyObject* cell = NULL
        cdef Tag any_tag = 0
        cdef list keys = None  # keeps the names' text alive
        if count > STACK_CELLS:
            heap_values.resize(count)
            heap_tags.resize(count)
            heap_names.resize(count)
            values, tags, names = heap_values.data(), heap_tags.data(), heap_names.data()
        table.named = type(x) is dict
        if table.named:
            keys = [None] * count
        for j in range(count):
            if table.named:
                if not PyDict_Next(x, &position, &key, &cell):
                    raise RuntimeError("x changed size while it was read")
                keys[j] = <object>key
            elif j < PySequence_Fast_GET_SIZE(x):
                cell = PySequence_Fast_ITEMS(x)[j]
            else:
                raise RuntimeError("x changed size while it was read")
            if PyFloat_CheckExact(<object>cell):
                values[j], tags[j] = PyFloat_AS_DOUBLE(<object>cell), 0
            else:
                held = <object>cell
                read_cell(held, &values[j], &tags[j], -1, keys[j] if table.named else j)
                any_tag |= tags[j]
            if not table.named:
                continue
            if isinstance(<object>key, str):
                names[j].text = PyUnicode_AsUTF8AndSize(<object>key, &size)
                names[j].number = size
            elif type(<object>key) is int and -2**62 < <object>key < 2**62:
                names[j].text, names[j].number = <const char*>NULL, <object>key
            else:
                names[j].text, names[j].number = <const char*>NULL, as_name(<object>key)
        table.values, table.names, table.columns = values, names, count
        table.tags = tags if any_tag else NULL
        return self.send(&table, learn, y, w)
