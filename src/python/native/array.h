// Reads and makes the arrays of any library, with the help of _arrays.py.
#pragma once
#include "python/native/object.h"
#include "python/native/plan.h"

namespace gm::python {

// In the order of _arrays.DTYPES.
enum class Type : uint8_t { kFloat, kDouble, kComplexFloat, kComplexDouble };
inline bool is_complex(Type type) { return type >= Type::kComplexFloat; }

// A cudaStream_t, or one of these.
using Stream = intptr_t;
constexpr Stream kUnknownStream = -1;  // of a GPU array that names none
constexpr Stream kOnHost = -2;

struct Array : Layout {
  char* address = nullptr;
  Type type{};
  Stream stream = kOnHost;
  bool writable = true;
  Object owner;   // the array itself, or what its library converted it to
  Object loan;    // what else keeps the memory alive
  Object family;  // the _arrays.Family that makes arrays like the owner
};

// Call this first.
bool import_arrays();

// `name` is for messages. An `earlier` array of the same call may spare a question.
bool read(const char* name, PyObject* object, Array& array, const Array* earlier = nullptr);

// A new dense array of the library, type and place of another.
bool make_like(const Array& like, const Sizes& shape, bool fortran_order, Array& array);

bool is_numpys(const Array& array);
PyObject* dtype_of(const Array& array);

// Sets `shared` to whether they may have an element in common.
bool find_overlap(const Array& x, const Array& y, bool& shared);

}  // namespace gm::python
