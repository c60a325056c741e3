# Python objects as raw cells, one at a time and by the column. Part of _row.pyx.

cdef object datetime64 = np.datetime64, numpy_bool = np.bool_
cdef object timedelta64 = np.timedelta64  # NumPy counts it as an integer

cdef enum:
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
