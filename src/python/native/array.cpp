#include "python/native/array.h"

#include <utility>

#include "python/native/dlpack.h"

namespace gm::python {
namespace {

constexpr std::array kElementBytes{4, 8, 8, 16};  // of each Type

// The fields of _arrays.Family.
enum Field : uint8_t { kView, kEmpty, kAddress, kExchange, kCurrentStream };

// These last as long as the process.
struct {
  PyObject *family_of, *share_memory, *dtypes, *ndarray;
} imported;
struct {
  PyObject *array_struct, *requires_grad, *is_neg, *is_conj, *ptr, *c_order, *fortran_order;
} words;

// NumPy's PyArrayInterface.
struct ArrayStruct {
  static constexpr int kNativeBytes = 0x200, kWritable = 0x400;
  int two, axes;
  char kind;
  int element_bytes, flags;
  const Py_ssize_t *shape, *strides;
  char* data;
};

// False, with no exception, if there is no such Type.
bool find_type(bool complex, int bytes, Array& array) {
  for (size_t i = 0; i < kElementBytes.size(); ++i) {
    array.type = static_cast<Type>(i);
    array.element_bytes = kElementBytes[i];
    if (is_complex(array.type) == complex && array.element_bytes == bytes) return true;
  }
  return false;
}

bool refuse_dtype(const char* name, const Object& dtype) {
  return fail(PyExc_TypeError,
              "%s has dtype %S, but it must be one of float32, float64, complex64, complex128",
              name, dtype.get());
}

bool check_axes(const char* name, Py_ssize_t count) {
  return (count >= 0 && count <= kMostAxes) ||
         fail(PyExc_ValueError, "%s has %zd axes, but the most is %d", name, count, kMostAxes);
}

void set_dense_strides(Array& array, bool fortran_order = false) {
  array.strides = array.shape;
  int64_t stride = array.element_bytes;
  for (int i = 0; i < array.shape.size(); ++i) {
    const int axis = fortran_order ? i : -1 - i;
    array.strides[axis] = std::exchange(stride, stride * array.shape[axis]);
  }
}

PyObject* field(const Array& array, Field which) {
  return PyTuple_GetItem(array.family.get(), which);
}

bool read_ndarray(const char* name, PyObject* ndarray, Array& array) {
  const Object capsule(PyObject_GetAttr(ndarray, words.array_struct));
  if (!capsule) return false;
  const auto* from = static_cast<ArrayStruct*>(PyCapsule_GetPointer(capsule.get(), nullptr));
  if (from == nullptr || !check_axes(name, from->axes)) return false;
  if ((from->kind != 'f' && from->kind != 'c') || (from->flags & from->kNativeBytes) == 0 ||
      !find_type(from->kind == 'c', from->element_bytes, array)) {
    return refuse_dtype(name, Object(PyObject_GetAttrString(ndarray, "dtype")));
  }
  array.shape = {from->shape, from->axes};
  array.strides = {from->strides, from->axes};
  array.address = from->data;
  array.writable &= (from->flags & from->kWritable) != 0;
  return true;
}

bool read_dlpack(const char* name, const dlpack::Tensor& from, Array& array) {
  if ((from.code != dlpack::kFloat && from.code != dlpack::kComplex) || from.lanes != 1 ||
      !find_type(from.code == dlpack::kComplex, from.bits / 8, array)) {
    constexpr std::array kNames{"int", "uint", "float", "opaque", "bfloat", "complex", "bool"};
    const char* kind = from.code < kNames.size() ? kNames[from.code] : "opaque";
    return refuse_dtype(name, Object(PyUnicode_FromFormat(from.lanes == 1 ? "%s%d" : "%s%dx%d",
                                                          kind, from.bits, from.lanes)));
  }
  if (!check_axes(name, from.axes)) return false;
  array.address = from.data + from.byte_offset;
  array.shape = {from.shape, from.axes};
  if (from.strides == nullptr) {
    set_dense_strides(array);
  } else {
    array.strides = {from.strides, from.axes};
    for (int64_t& stride : array.strides) stride *= array.element_bytes;
  }
  return true;
}

// The capsule is never marked as used, so its own destructor gives the memory back.
bool read_capsule(const char* name, PyObject* capsule, Array& array) {
  constexpr const char* kVersioned = "dltensor_versioned";
  if (PyCapsule_IsValid(capsule, kVersioned) != 0) {
    const auto* from =
        static_cast<dlpack::VersionedTensor*>(PyCapsule_GetPointer(capsule, kVersioned));
    array.writable &= (from->flags & dlpack::kReadOnlyOrCopied) == 0;
    return read_dlpack(name, from->tensor, array);
  }
  const auto* from = static_cast<dlpack::Tensor*>(PyCapsule_GetPointer(capsule, "dltensor"));
  return from != nullptr && read_dlpack(name, *from, array);
}

bool read_sizes(const char* name, PyObject* tuple, Sizes& sizes) {
  const Py_ssize_t count = PyTuple_Size(tuple);
  if (!check_axes(name, count)) return false;
  for (Py_ssize_t i = 0; i < count; ++i) sizes.push(PyLong_AsLongLong(PyTuple_GetItem(tuple, i)));
  return PyErr_Occurred() == nullptr;
}

// An _arrays.Description.
bool read_description(const char* name, PyObject* description, Array& array) {
  PyObject *dtype = nullptr, *shape = nullptr, *strides = nullptr, *address = nullptr;
  if (PyArg_UnpackTuple(description, name, 4, 4, &dtype, &shape, &strides, &address) == 0) {
    return false;
  }
  // Comparing dtypes is slow, and they are nearly always NumPy's own objects.
  Py_ssize_t type = kElementBytes.size() - 1;
  while (type >= 0 && PyTuple_GetItem(imported.dtypes, type) != dtype) --type;
  if (type < 0) type = PySequence_Index(imported.dtypes, dtype);
  if (type < 0) {
    PyErr_Clear();
    return refuse_dtype(name, share(dtype));
  }
  array.type = static_cast<Type>(type);
  array.element_bytes = kElementBytes[type];
  array.address = static_cast<char*>(PyLong_AsVoidPtr(address));
  if (!read_sizes(name, shape, array.shape)) return false;
  if (strides == Py_None) {
    set_dense_strides(array);
    return true;
  }
  return read_sizes(name, strides, array.strides) &&
         (array.strides.size() == array.shape.size() ||
          fail(PyExc_ValueError, "%s has shape %R but strides %R", name, shape, strides));
}

bool read_flag(PyObject* answer, bool& flag) {
  flag = Object(answer).get() == Py_True;
  return answer != nullptr;
}

// PyTorch keeps these apart from the memory. False if there is any but a conjugation.
bool read_flags(PyObject* tensor, Array& array) {
  const auto ask = [&](PyObject* method, bool& flag) {
    return read_flag(PyObject_CallMethodObjArgs(tensor, method, nullptr), flag);
  };
  bool unusual = false;
  return read_flag(PyObject_GetAttr(tensor, words.requires_grad), unusual) && !unusual &&
         ask(words.is_neg, unusual) && !unusual &&
         (!is_complex(array.type) || ask(words.is_conj, array.conjugated));
}

// The quick way to read an ordinary PyTorch tensor. Any other is left to the family's view.
bool read_through_exchange(PyObject* capsule, PyObject* tensor, Array& array) {
  const auto* exchange =
      static_cast<dlpack::Exchange*>(PyCapsule_GetPointer(capsule, "dlpack_exchange_api"));
  dlpack::Tensor from{};
  if (exchange == nullptr || exchange->major != 1 || exchange->describe == nullptr ||
      exchange->describe(tensor, &from) != 0 || !read_dlpack("", from, array)) {
    return false;
  }
  if (from.device_type != dlpack::kCuda) return from.device_type == dlpack::kCpu;
  void* stream = nullptr;
  const int failed = exchange->current_stream(from.device_type, from.device, &stream);
  array.stream = reinterpret_cast<Stream>(stream);
  return failed == 0;
}

bool is_ndarray(PyObject* object) {
  return PyObject_TypeCheck(object, reinterpret_cast<PyTypeObject*>(imported.ndarray)) != 0;
}

// An _arrays.View.
bool read_view(const char* name, Object view, Array& array) {
  PyObject *owner = nullptr, *source = nullptr, *stream = nullptr, *writable = nullptr;
  if (!view ||
      PyArg_UnpackTuple(view.get(), name, 4, 4, &owner, &source, &stream, &writable) == 0) {
    return false;
  }
  array.loan = std::move(view);
  array.owner = share(owner);
  array.writable = writable == Py_True;
  array.stream = stream == Py_None ? kOnHost : PyLong_AsSsize_t(stream);
  if (PyErr_Occurred() != nullptr) return false;
  if (PyTuple_Check(source)) return read_description(name, source, array);
  return (is_ndarray(source) ? read_ndarray : read_capsule)(name, source, array);
}

// Programs mostly pass one class, and asking Python takes a tenth of a small call.
Object family_of(PyObject* object) {
  static PyObject *last_class = nullptr, *last_family = nullptr;
  auto* type = reinterpret_cast<PyObject*>(Py_TYPE(object));
  if (type == last_class) return share(last_family);
  Object family = call(imported.family_of, type);
  if (!family) return nullptr;
  const Object old_class(std::exchange(last_class, Py_NewRef(type)));
  const Object old_family(std::exchange(last_family, Py_NewRef(family.get())));
  return family;
}

// For a family whose arrays are all on its current stream.
bool read_on_current_stream(const char* name, const Array* earlier, Array& array) {
  const Object description = call(field(array, kView), array.owner.get());
  if (!description || !read_description(name, description.get(), array)) return false;
  if (earlier != nullptr && earlier->family == array.family) {
    array.stream = earlier->stream;
    return true;
  }
  const Object stream = call(field(array, kCurrentStream));
  const Object handle(stream ? PyObject_GetAttr(stream.get(), words.ptr) : nullptr);
  if (handle) array.stream = PyLong_AsSsize_t(handle.get());
  return PyErr_Occurred() == nullptr;
}

// The addresses that an array may touch.
struct Span {
  const char *first, *end;

  explicit Span(const Array& array) : first(array.address), end(first + array.element_bytes) {
    for (int axis = 0; axis < array.shape.size(); ++axis) {
      const int64_t reach = (array.shape[axis] - 1) * array.strides[axis];
      (reach < 0 ? first : end) += reach;
    }
  }
};

Object description_of(const Array& array) {
  return Object(Py_BuildValue("ONNN", dtype_of(array), tuple_of(array.shape).release(),
                              tuple_of(array.strides).release(),
                              PyLong_FromVoidPtr(array.address)));
}

}  // namespace

bool import_arrays() {
  const Object module(PyImport_ImportModule("gpumat._arrays"));
  const auto get = [&](const char* name, PyObject*& to) {
    return (to = PyObject_GetAttrString(module.get(), name)) != nullptr;
  };
  const auto intern = [](const char* text, PyObject*& to) {
    return (to = PyUnicode_InternFromString(text)) != nullptr;
  };
  return module && get("family_of", imported.family_of) &&
         get("share_memory", imported.share_memory) && get("DTYPES", imported.dtypes) &&
         get("ndarray", imported.ndarray) && intern("__array_struct__", words.array_struct) &&
         intern("requires_grad", words.requires_grad) && intern("is_neg", words.is_neg) &&
         intern("is_conj", words.is_conj) && intern("ptr", words.ptr) &&
         intern("C", words.c_order) && intern("F", words.fortran_order);
}

bool read(const char* name, PyObject* object, Array& array, const Array* earlier) {
  array.owner = share(object);
  array.family = family_of(object);
  if (!array.family) return false;
  if (field(array, kView) == Py_None) return read_ndarray(name, object, array);
  if (field(array, kCurrentStream) != Py_None) return read_on_current_stream(name, earlier, array);
  if (PyObject* exchange = field(array, kExchange); exchange != Py_None) {
    if (read_through_exchange(exchange, object, array) && read_flags(object, array)) return true;
    PyErr_Clear();
    static_cast<Layout&>(array) = {};
  }
  return read_view(name, call(field(array, kView), object), array);
}

bool make_like(const Array& like, const Sizes& shape, bool fortran_order, Array& array) {
  const Object sizes = tuple_of(shape);
  if (!sizes) return false;
  array.owner = call(field(like, kEmpty), like.owner.get(), sizes.get(), dtype_of(like),
                     fortran_order ? words.fortran_order : words.c_order);
  if (!array.owner) return false;
  if (field(like, kAddress) == Py_None) return read("a new array", array.owner.get(), array);
  array.family = share(like.family.get());
  const Object address = call(field(like, kAddress), array.owner.get());
  if (address) array.address = static_cast<char*>(PyLong_AsVoidPtr(address.get()));
  array.type = like.type;
  array.element_bytes = like.element_bytes;
  array.stream = like.stream;
  array.shape = shape;
  set_dense_strides(array, fortran_order);
  return PyErr_Occurred() == nullptr;
}

bool is_numpys(const Array& array) { return is_ndarray(array.owner.get()); }

PyObject* dtype_of(const Array& array) {
  return PyTuple_GetItem(imported.dtypes, static_cast<int>(array.type));
}

bool find_overlap(const Array& x, const Array& y, bool& shared) {
  const Span x_span(x);
  const Span y_span(y);
  shared = x_span.first < y_span.end && y_span.first < x_span.end && !x.is_empty() && !y.is_empty();
  if (!shared) return true;
  const Object x_description = description_of(x);
  const Object y_description = x_description ? description_of(y) : nullptr;
  if (!y_description) return false;
  const Object answer = call(imported.share_memory, x_description.get(), y_description.get());
  shared = answer.get() != Py_False;
  return answer != nullptr;
}

}  // namespace gm::python
