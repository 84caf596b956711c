#include "python/native/compute.h"

#include "python/native/call.h"

namespace gm::python {
namespace {

struct Request {
  Operation operation;
  Scalar alpha, beta;
};

bool read_scalar(PyObject* number, const Array& like, Scalar& scalar) {
  if (!is_complex(like.type) || PyFloat_CheckExact(number)) {
    scalar = {PyFloat_AsDouble(number), 0};
  } else if (const Object complex{PyNumber_Add(number, Py_False)}) {  // refuses a text
    const Object plain = call(reinterpret_cast<PyObject*>(&PyComplex_Type), complex.get());
    if (plain) scalar = {PyComplex_RealAsDouble(plain.get()), PyComplex_ImagAsDouble(plain.get())};
  }
  return PyErr_Occurred() == nullptr;
}

bool check_type(const Array& a, const char* name, const Array& other) {
  return a.type == other.type ||
         fail(PyExc_TypeError, "a has dtype %S and %s has %S, but they must be the same",
              dtype_of(a), name, dtype_of(other));
}

bool is_aligned(const Array& array) {
  const int bytes = array.element_bytes / (is_complex(array.type) ? 2 : 1);
  return (reinterpret_cast<uintptr_t>(array.address) & (bytes - 1)) == 0;
}

bool assign(const Array& to, const Array& from) {
  return PyObject_SetItem(to.owner.get(), Py_Ellipsis, from.owner.get()) == 0;
}

bool run_or_copy(const Request& request, const Arrays& arrays, bool overlaps);

// Each array's own library copies it, on its own stream.
bool run_on_copies(const Request& request, const Plan& plan, const Arrays& arrays) {
  ForEachOperand<Array> copies;
  Arrays dense = arrays;
  for (const Operand x : kOperands) {
    if (plan.copies[x] == Copy::kNone) continue;
    const Sizes shape =
        plan.copies[x] == Copy::kOwnShape
            ? arrays[x]->shape
            : broadcast_shape(request.operation, {arrays[kA], arrays[kB], arrays[kC]}, x);
    if (!make_like(*arrays[x], shape, plan.copies_in_fortran_order, copies[x])) return false;
    if ((x != kC || !request.beta.is_zero()) && !assign(copies[x], *arrays[x])) return false;
    dense[x] = &copies[x];
  }
  return run_or_copy(request, dense, false) &&
         (dense[kC] == arrays[kC] || assign(*arrays[kC], copies[kC]));
}

bool run_or_copy(const Request& request, const Arrays& arrays, bool overlaps) {
  if (arrays[kC]->is_empty()) return true;
  const bool on_gpu = std::any_of(arrays.begin(), arrays.end(),
                                  [](const Array* array) { return array->stream != kOnHost; });
  Plan plan = plan_for(request.operation, {arrays[kA], arrays[kB], arrays[kC]}, on_gpu);
  for (const Operand x : kOperands) {
    const bool unusable = !is_aligned(*arrays[x]) || (x == kC && overlaps);
    if (unusable && plan.copies[x] == Copy::kNone) plan.copies[x] = Copy::kOwnShape;
  }
  if (plan.needs_copies()) return run_on_copies(request, plan, arrays);
  return call_library(
      [&] { return run(request.operation, plan, arrays, request.alpha, request.beta); });
}

Object into_new_array(const Request& request, const Array& a, const Array& b, const Sizes& shape) {
  // The result is like the input on the GPU, or else like the one that is not NumPy's.
  const bool like_b = a.stream == kOnHost && (b.stream != kOnHost || is_numpys(a));
  // An elementwise product is fastest in its inputs' order. One that is broadcast has no say.
  const auto prefers = [&](const Array& x, const Array& other) {
    return x.in_fortran_order() && (other.in_fortran_order() || !(other.shape == shape));
  };
  const bool fortran_order =
      request.operation == Operation::kElementwise && (prefers(a, b) || prefers(b, a));
  Array c;
  if (!make_like(like_b ? b : a, shape, fortran_order, c) ||
      !run_or_copy(request, {&a, &b, &c}, false)) {
    return nullptr;
  }
  if (!shape.empty() || !is_numpys(c)) return std::move(c.owner);
  const Object no_index = tuple_of(shape);
  return Object(no_index ? PyObject_GetItem(c.owner.get(), no_index.get()) : nullptr);
}

bool into_out(const Request& request, const Array& a, const Array& b, const Sizes& shape,
              PyObject* out) {
  Array c;
  if (!read("out", out, c, &a) || !check_type(a, "out", c)) return false;
  if (!c.writable) {
    return fail(PyExc_ValueError, "out, a %R, cannot be written in place", Py_TYPE(out));
  }
  if (!(c.shape == shape)) {
    return fail(PyExc_ValueError, "out has shape %R, but the result has shape %R",
                tuple_of(c.shape).get(), tuple_of(shape).get());
  }
  bool overlaps = false;
  for (const Array* input : {&a, &b}) {
    const bool in_place = request.operation == Operation::kElementwise &&
                          input->address == c.address && input->shape == c.shape &&
                          input->strides == c.strides;
    if (!overlaps && !in_place && !find_overlap(*input, c, overlaps)) return false;
  }
  return run_or_copy(request, {&a, &b, &c}, overlaps);
}

}  // namespace

Object compute(Operation operation, PyObject* a_object, PyObject* b_object, PyObject* out,
               PyObject* alpha, PyObject* beta) {
  Array a;
  Array b;
  Request request{operation, {}, {}};
  if (!read("a", a_object, a) || !read("b", b_object, b, &a) || !check_type(a, "b", b) ||
      !read_scalar(alpha, a, request.alpha) || !read_scalar(beta, a, request.beta)) {
    return nullptr;
  }
  Sizes shape;
  if (const char* misfit = find_result_shape(operation, a.shape, b.shape, shape)) {
    fail(PyExc_ValueError, "a has shape %R and b has shape %R, but %s", tuple_of(a.shape).get(),
         tuple_of(b.shape).get(), misfit);
    return nullptr;
  }
  if (out != Py_None) return into_out(request, a, b, shape, out) ? share(out) : nullptr;
  if (!request.beta.is_zero()) {
    fail(PyExc_ValueError, "beta = %R, but there is no out for it to scale", beta);
    return nullptr;
  }
  return into_new_array(request, a, b, shape);
}

}  // namespace gm::python
