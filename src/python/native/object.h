// Python objects, through the stable ABI. As there, a null or false result means that an exception
// is set. C++ exceptions are off: Python ends a daemon thread by unwinding it without the GIL.
#pragma once
#include <Python.h>

#include <memory>

#include "python/native/few.h"

namespace gm::python {

struct Release {
  void operator()(PyObject* object) const { Py_DECREF(object); }
};
using Object = std::unique_ptr<PyObject, Release>;

inline Object share(PyObject* object) { return Object(Py_NewRef(object)); }

template <class... Arguments>
Object call(PyObject* function, Arguments*... arguments) {
  return Object(PyObject_CallFunctionObjArgs(function, arguments..., nullptr));
}

template <class... Arguments>
bool fail(PyObject* exception, const char* format, Arguments... arguments) {
  if (PyErr_Occurred() == nullptr) PyErr_Format(exception, format, arguments...);
  return false;
}

inline Object tuple_of(const Sizes& sizes) {
  Object tuple(PyTuple_New(sizes.size()));
  for (int i = 0; tuple && i < sizes.size(); ++i) {
    PyObject* size = PyLong_FromLongLong(sizes[i]);
    if (size == nullptr) return nullptr;
    PyTuple_SetItem(tuple.get(), i, size);
  }
  return tuple;
}

}  // namespace gm::python
