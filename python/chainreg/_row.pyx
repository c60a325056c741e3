# cython: language_level=3, binding=False, boundscheck=False, wraparound=False, auto_pickle=False
# cython: embedsignature=True, embedsignature.format=clinic
"""The per-row methods. They turn Python objects into raw cells and hold no algorithm."""

cimport cython
cimport numpy as cnp
from cpython cimport datetime
from cpython.exc cimport PyErr_CheckSignals
from cpython.float cimport PyFloat_AS_DOUBLE, PyFloat_Check, PyFloat_CheckExact
from cpython.pycapsule cimport PyCapsule_GetPointer
from cpython.ref cimport PyObject
from cpython.sequence cimport PySequence_Fast_GET_SIZE, PySequence_Fast_ITEMS
from cpython.dict cimport PyDict_Next
from cpython.tuple cimport PyTuple_GET_ITEM
from cpython.unicode cimport PyUnicode_AsUTF8AndSize
from libc.math cimport NAN, isnan
from libc.stddef cimport ptrdiff_t
from libc.stdint cimport int64_t, uint64_t
from libcpp.vector cimport vector

import numpy as np

from chainreg._core import row_api
from chainreg._errors import input_error
from chainreg._values import as_name, as_row, as_seconds, plain_cell

cnp.import_array()
datetime.import_datetime()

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
        uint64_t names_id
    cdef struct RowApi:
        int (*predict_one)(void*, const Table*, double*) except -1
        int (*learn_one)(void*, const Table*, double, double) except -1
    bint same_name "chainreg::operator=="(NameView, NameView)
    cdef enum class Kind:
        category
    Kind kind_of(Tag)
    Tag time_tag(int64_t)
    Tag category_tag(const char*, size_t)
    Tag number_category_tag(double)

cdef const RowApi* api = <RowApi*>PyCapsule_GetPointer(row_api, "chainreg.RowApi")

cdef object datetime64 = np.datetime64, numpy_bool = np.bool_
cdef object timedelta64 = np.timedelta64  # NumPy counts it as an integer

cdef enum:
    STACK_CELLS = 64
    EPOCH_ORDINAL = 719163  # of 1 January 1970


cdef int read_time(object cell, double* value, Tag* tag) except -1:
    cdef int64_t seconds = (<int64_t>cell.toordinal() - EPOCH_ORDINAL) * 86400
    cdef int64_t microseconds = 0, offset = 0
    if datetime.PyDateTime_Check(cell):
        seconds += datetime.datetime_hour(cell) * 3600 + datetime.datetime_minute(cell) * 60
        seconds += datetime.datetime_second(cell)
        microseconds = datetime.datetime_microsecond(cell)
        ahead = cell.utcoffset()
        if ahead is not None:
            offset = int(ahead.total_seconds())
    value[0], tag[0] = ((seconds - offset) * 1000000 + microseconds) / 1e6, time_tag(offset)
    return 0


cdef inline int read_cell(object cell, double* value, Tag* tag, Py_ssize_t row, column) except -1:
    """`row` is -1 outside a batch."""
    tag[0] = 0
    if not PyFloat_CheckExact(cell):
        return read_other_cell(cell, value, tag, row, column)
    value[0] = PyFloat_AS_DOUBLE(cell)
    return 0


cdef int read_other_cell(object cell, double* value, Tag* tag, Py_ssize_t row, column) except -1:
    cdef Py_ssize_t size = 0
    cdef const char* text
    if cell is None:
        value[0] = NAN
    elif isinstance(cell, str):
        try:
            text = PyUnicode_AsUTF8AndSize(cell, &size)
        except UnicodeEncodeError:
            cause = f"{cell!r:.60} is not valid Unicode"
            raise input_error(cause, None if row < 0 else row, column) from None
        value[0], tag[0] = 0, category_tag(text, size)
    elif type(cell) is numpy_bool or (
        isinstance(cell, (int, float, cnp.floating, cnp.integer)) and type(cell) is not timedelta64
    ):
        try:
            value[0] = cell
        except OverflowError:
            value[0] = plain_cell(cell, None if row < 0 else row, column)
    elif datetime.PyDate_Check(cell) and cell == cell:  # pandas' NaT is a datetime
        read_time(cell, value, tag)
    elif type(cell) is datetime64:
        value[0], tag[0] = as_seconds(cell), time_tag(0)
    elif cnp.PyArray_CheckExact(cell) and cell.ndim == 0 and cell.dtype != object:
        read_cell(cell[()], value, tag, row, column)
    else:
        read_cell(plain_cell(cell, None if row < 0 else row, column), value, tag, row, column)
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
            break
        value, tag = <double*>cnp.PyArray_GETPTR1(values, i), <Tag*>cnp.PyArray_GETPTR1(tags, i)
        try:
            read_cell(cell, value, tag, i, column)
        except TypeError:
            if not categorical:
                raise
            read_cell(str(cell), value, tag, i, column)
        if categorical and kind_of(tag[0]) != Kind.category and not isnan(value[0]):
            value[0], tag[0] = 0, number_category_tag(value[0])
    if i + 1 != count:
        raise RuntimeError("X changed size while it was read")


def read_dicts(list rows, list keys):
    """Return the values and tags of dicts, a column for each of `keys`. Absent ones are missing."""
    cdef dict places = {key: j for j, key in enumerate(keys)}
    cdef cnp.ndarray values = np.full((len(rows), len(keys)), NAN)
    cdef cnp.ndarray tags = np.zeros((len(rows), len(keys)), np.uint64)
    cdef Py_ssize_t i, j
    cdef Tag found = 0, any_tag = 0
    for i in range(len(values)):
        PyErr_CheckSignals()
        j = -1
        for key, cell in (<dict?>rows[i]).items():
            j += 1
            if j == len(keys) or keys[j] is not key:
                j = places[key]
            read_cell(cell, <double*>cnp.PyArray_GETPTR2(values, i, j), &found, i, key)
            if found:  # so pages of zeros stay untouched
                (<Tag*>cnp.PyArray_GETPTR2(tags, i, j))[0] = any_tag = found
    return values, tags if any_tag else None


def time_tags(utc_offsets):
    """Return the tags of datetimes at these offsets, in seconds."""
    cdef cnp.ndarray tags = np.array(utc_offsets, np.int64)
    cdef int64_t* cells = <int64_t*>cnp.PyArray_DATA(tags)
    cdef Py_ssize_t i
    for i in range(cnp.PyArray_SIZE(tags)):
        cells[i] = <int64_t>time_tag(cells[i])
    return tags.view(np.uint64)


cdef inline int read_name(object key, NameView* name) except -1:
    """The name's text lives as long as `key`."""
    cdef Py_ssize_t size = 0
    if isinstance(key, str):
        name.text = PyUnicode_AsUTF8AndSize(key, &size)
        name.number = size
    else:
        name.text = NULL
        name.number = key if type(key) is int and -2**62 < key < 2**62 else as_name(key)
    return 0


cdef uint64_t last_names_id = 0


@cython.final
cdef class Keys:
    """A dict's keys as the core's names. They never change, so that threads can share them."""

    cdef tuple objects
    cdef vector[NameView] names
    cdef uint64_t names_id

    def __cinit__(self, dict x):
        global last_names_id
        cdef size_t j
        self.objects = tuple(x)
        self.names.resize(len(self.objects))
        for j in range(self.names.size()):
            read_name(self.objects[j], &self.names[j])
        last_names_id += 1
        self.names_id = last_names_id

    cdef bint read(self, x, double* values, Tag* tags, Table* table) except -1:
        """Fill `table` from the dict `x`, or return False if it has other keys or another order."""
        cdef Py_ssize_t position = 0
        cdef PyObject* key = NULL
        cdef PyObject* cell = NULL
        cdef NameView name
        cdef size_t j
        if table.columns != self.names.size():
            return False
        for j in range(table.columns):
            if not PyDict_Next(x, &position, &key, &cell):
                return False
            if key == PyTuple_GET_ITEM(self.objects, j) and PyFloat_CheckExact(<object>cell):
                values[j], tags[j] = PyFloat_AS_DOUBLE(<object>cell), 0
                continue
            held_key, held_cell = <object>key, <object>cell
            if key != PyTuple_GET_ITEM(self.objects, j):
                read_name(held_key, &name)
                if not same_name(name, self.names[j]):
                    return False
            read_cell(held_cell, &values[j], &tags[j], -1, held_key)
            if tags[j]:
                table.tags = tags
        table.named, table.names, table.names_id = True, self.names.data(), self.names_id
        return True


cdef class RowMethods:
    """`predict_one` and `learn_one`, which every learner inherits."""

    cdef void* model
    cdef object owner
    cdef Keys keys  # of the last dict, which the next is likely to have too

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
        cdef vector[double] heap_values
        cdef vector[Tag] heap_tags
        cdef double* values = stack_values
        cdef Tag* tags = stack_tags
        cdef Table table
        cdef Keys keys
        cdef Py_ssize_t j, count = len(x)
        cdef PyObject* cell
        if count > STACK_CELLS:
            heap_values.resize(count)
            heap_tags.resize(count)
            values, tags = heap_values.data(), heap_tags.data()
        table.values, table.columns = values, count
        if type(x) is dict:
            keys = self.keys
            if keys is None or not keys.read(x, values, tags, &table):
                self.keys = keys = Keys.__new__(Keys, x)
                if not keys.read(x, values, tags, &table):
                    raise RuntimeError("x changed while it was read")
            return self.send(&table, learn, y, w)
        for j in range(count):
            if j >= PySequence_Fast_GET_SIZE(x):
                raise RuntimeError("x changed while it was read")
            cell = PySequence_Fast_ITEMS(x)[j]
            if PyFloat_CheckExact(<object>cell):
                values[j], tags[j] = PyFloat_AS_DOUBLE(<object>cell), 0
                continue
            held = <object>cell
            read_cell(held, &values[j], &tags[j], -1, j)
            if tags[j]:
                table.tags = tags
        return self.send(&table, learn, y, w)
