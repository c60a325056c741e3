# cython: language_level=3, binding=False, boundscheck=False, wraparound=False, auto_pickle=False
# cython: embedsignature=True, embedsignature.format=clinic
"""The per-row methods. They turn Python objects into raw cells and hold no algorithm."""

cimport cython
cimport numpy as cnp
from cpython cimport datetime
from cpython.exc cimport PyErr_CheckSignals
from cpython.float cimport PyFloat_AS_DOUBLE, PyFloat_Check, PyFloat_CheckExact
from cpython.pycapsule cimport PyCapsule_GetPointer
from cpython.ref cimport Py_DECREF, PyObject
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
        int (*predict_interval)(void*, const Table*, double, PyObject**) except -1
        int (*gradient)(void*, const Table*, PyObject**) except -1
    bint same_name "chainreg::operator=="(NameView, NameView)
    cdef enum class Kind:
        category
    Kind kind_of(Tag)
    Tag time_tag(int64_t)
    Tag category_tag(const char*, size_t)
    Tag number_category_tag(double)

cdef const RowApi* api = <RowApi*>PyCapsule_GetPointer(row_api, "chainreg.RowApi")

include "_cells.pxi"

cdef enum:
    STACK_CELLS = 64

cdef enum Verb:
    PREDICT, LEARN, INTERVAL, GRADIENT

cdef struct Request:  # what to do with a row
    Verb verb
    double y
    double w
    double coverage
    double forecast
    PyObject* answer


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
        cdef Request request
        request.verb = PREDICT
        self.call(x, &request)
        return request.forecast

    def learn_one(self, x, y, w=1.0):
        """Learn one row with label `y`. Only `Regressor` takes a weight `w`."""
        cdef Request request
        request.verb = LEARN
        request.y = read_number(y, "the label y")
        request.w = read_number(w, "the weight w")
        self.call(x, &request)

    def _interval_one(self, x, double coverage):
        return self.ask(x, INTERVAL, coverage)

    def _gradient_one(self, x):
        return self.ask(x, GRADIENT, 0)

    cdef object ask(self, x, Verb verb, double coverage):
        cdef Request request
        request.verb, request.coverage = verb, coverage
        self.call(x, &request)
        answer = <object>request.answer
        Py_DECREF(answer)  # the core's reference
        return answer

    cdef inline int send(self, Table* table, Request* request) except -1:
        if self.model == NULL:
            raise RuntimeError("this model's __init__ has not run")
        table.rows = 1
        if request.verb == PREDICT:
            return api.predict_one(self.model, table, &request.forecast)
        if request.verb == LEARN:
            return api.learn_one(self.model, table, request.y, request.w)
        if request.verb == INTERVAL:
            return api.predict_interval(self.model, table, request.coverage, &request.answer)
        return api.gradient(self.model, table, &request.answer)

    cdef int call(self, x, Request* request) except -1:
        cdef Table table
        cdef cnp.ndarray array
        if cnp.PyArray_CheckExact(x):
            array = <cnp.ndarray>x
            if (cnp.PyArray_NDIM(array) == 1 and cnp.PyArray_TYPE(array) == cnp.NPY_DOUBLE
                    and cnp.PyArray_ISBEHAVED_RO(array)):
                table.values = <double*>cnp.PyArray_DATA(array)
                table.columns = cnp.PyArray_DIM(array, 0)
                table.column_stride = cnp.PyArray_STRIDE(array, 0) // <Py_ssize_t>sizeof(double)
                return self.send(&table, request)
        elif type(x) is dict or type(x) is list or type(x) is tuple:
            return self.call_with_cells(x, request)
        elif PyFloat_Check(x):
            return self.call_with_cells((x,), request)
        return self.call(as_row(x), request)

    cdef int call_with_cells(self, x, Request* request) except -1:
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
            return self.send(&table, request)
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
        return self.send(&table, request)
