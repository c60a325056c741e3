#pragma once
// How the Cython module reaches a model, through a capsule, so that the core is linked once.
#include <Python.h>

#include "chainreg/schema/name.hpp"
#include "chainreg/schema/table.hpp"

namespace chainreg {

/// Called with the GIL. Each returns 0, or -1 with a Python exception set.
struct RowApi {
  int (*predict_one)(void* model, const Table* x, double* forecast);
  int (*learn_one)(void* model, const Table* x, double y, double w);
  // Only for a `Regressor`. `answer` gets a new reference to what its method of this name returns.
  int (*predict_interval)(void* model, const Table* x, double coverage, PyObject** answer);
  int (*gradient)(void* model, const Table* x, PyObject** answer);
};

}  // namespace chainreg
