// A product from Python's arguments to its result: it checks the arrays, and copies what BLAS
// cannot take.
#pragma once
#include "python/native/object.h"
#include "python/native/plan.h"

namespace gm::python {

// `out` may be None.
Object compute(Operation operation, PyObject* a_object, PyObject* b_object, PyObject* out,
               PyObject* alpha, PyObject* beta);

}  // namespace gm::python
