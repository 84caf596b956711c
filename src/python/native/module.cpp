// The module gpumat._native. _native.pyi gives its types.
#include "python/native/call.h"
#include "python/native/compute.h"

namespace gm::python {
namespace {

template <Operation kOperation>
PyObject* product(PyObject* /*module*/, PyObject* const* arguments, Py_ssize_t count) {
  if (count != 5) return PyErr_Format(PyExc_TypeError, "5 arguments are needed, not %zd", count);
  return compute(kOperation, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4])
      .release();
}

template <const char* (*kText)()>
PyObject* text(PyObject* /*module*/, PyObject* /*none*/) {
  return PyUnicode_FromFormat("%s", kText());  // replaces bytes that are not UTF-8
}

PyObject* none_if(bool done) { return done ? Py_NewRef(Py_None) : nullptr; }

PyObject* set_option(PyObject* /*module*/, PyObject* arguments) {
  const char* name = nullptr;
  const char* value = nullptr;
  return none_if(PyArg_ParseTuple(arguments, "ss", &name, &value) != 0 &&
                 check(gm_set_option(name, value)));
}

PyObject* release_memory(PyObject* /*module*/, PyObject* /*none*/) {
  return none_if(call_library(gm_release_memory));
}

PyObject* last_certificate(PyObject* /*module*/, PyObject* result) {
  Array array;
  if (!read("result", result, array)) return nullptr;
  const OnStream on(array.stream);
  gm_certificate found{};
  if (!call_library([&] { return gm_last_certificate(&found); })) return nullptr;
  return tuple_of({std::array<int64_t, 3>{found.tiles, found.refused, found.moduli}.data(), 3})
      .release();
}

template <class Function>
PyCFunction erased(Function* function) {
  return reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(function));
}

PyMethodDef functions[] = {
    {"product", erased(product<Operation::kProduct>), METH_FASTCALL, nullptr},
    {"elementwise", erased(product<Operation::kElementwise>), METH_FASTCALL, nullptr},
    {"set_option", set_option, METH_VARARGS, nullptr},
    {"last_certificate", last_certificate, METH_O, nullptr},
    {"last_route", text<gm_last_route>, METH_NOARGS,
     "Where this thread's last product ran: \"host\" or \"gpu\", a space, and the kernel."},
    {"release_memory", release_memory, METH_NOARGS,
     "Gives back the scratch and pinned buffers that are kept between calls."},
    {"describe", text<gm_describe>, METH_NOARGS,
     "A line each on the GPU, cuBLAS and OpenBLAS: what was found, or why it is missing."},
    {"version", text<gm_version>, METH_NOARGS, nullptr},
    {}};

PyModuleDef definition{PyModuleDef_HEAD_INIT,
                       "gpumat._native",
                       nullptr,
                       -1,
                       functions,
                       nullptr,
                       nullptr,
                       nullptr,
                       nullptr};

}  // namespace
}  // namespace gm::python

PyMODINIT_FUNC PyInit__native() {  // NOLINT(bugprone-reserved-identifier): Python chooses the name
  using namespace gm::python;
  if (!import_arrays()) return nullptr;
  library_error = PyErr_NewExceptionWithDoc(
      "gpumat.Error",
      "A backend is missing, the GPU failed, or the `verify` option found a wrong entry.",
      PyExc_RuntimeError, nullptr);
  Object module(library_error != nullptr ? PyModule_Create(&definition) : nullptr);
  if (!module || PyModule_AddObjectRef(module.get(), "Error", library_error) != 0) return nullptr;
  return module.release();
}
