// Checks of a call's arguments, worded in the caller's own layout and names.
#pragma once
#include <cstddef>
#include <cstring>

#include "core/failure.h"
#include "core/view.h"

namespace gm {

// How messages name an array and the arguments that describe it.
struct ArrayNames {
  const char *matrix, *pointer, *ld, *stride;
};
constexpr ArrayNames kNamesA{"A", "a", "lda", "stride_a"};
constexpr ArrayNames kNamesB{"B", "b", "ldb", "stride_b"};
constexpr ArrayNames kNamesC{"C", "c", "ldc", "stride_c"};
constexpr ArrayNames kNamesX{"x", "x", "incx", ""};
constexpr ArrayNames kNamesY{"y", "y", "incy", ""};
constexpr ArrayNames kNamesResult{"result", "result", "", ""};

// C callers can pass any int for an enum, so these take ints.
inline bool is_row_major(int layout) {
  if (layout != GM_ROW_MAJOR && layout != GM_COL_MAJOR) {
    fail(GM_INVALID_ARGUMENT, "layout = ", layout,
         ", but it must be GM_ROW_MAJOR (101) or GM_COL_MAJOR (102)");
  }
  return layout == GM_ROW_MAJOR;
}

inline gm_transpose checked_transpose(const char* name, int transpose) {
  if (transpose < GM_NO_TRANS || transpose > GM_CONJ_TRANS) {
    fail(GM_INVALID_ARGUMENT, name, " = ", transpose,
         ", but it must be GM_NO_TRANS (111), GM_TRANS (112) or GM_CONJ_TRANS (113)");
  }
  return static_cast<gm_transpose>(transpose);
}

inline Region checked_triangle(int uplo, bool hermitian) {
  if (uplo != GM_UPPER && uplo != GM_LOWER) {
    fail(GM_INVALID_ARGUMENT, "uplo = ", uplo, ", but it must be GM_UPPER (121) or GM_LOWER (122)");
  }
  return uplo == GM_UPPER ? Region::upper(hermitian) : Region::lower(hermitian);
}

// A complex scalar, which the caller passes by address.
template <class T>
T checked_scalar(const char* name, const void* address) {
  if (address == nullptr)
    fail(GM_INVALID_ARGUMENT, name, " = NULL, but it must point to a complex number");
  T scalar;
  std::memcpy(&scalar, address, sizeof scalar);
  return scalar;
}

inline void check_not_negative(const char* name, int64_t value) {
  if (value < 0) fail(GM_INVALID_ARGUMENT, name, " = ", value, ", but it must be >= 0");
}

// The elements from the first to the last of `count` runs of `length` that lie `step` apart.
// `name` is the argument that gave the step.
template <class T>
int64_t checked_extent(const ArrayNames& names, const char* name, int64_t step, int64_t count,
                       int64_t length) {
  if (count == 0 || length == 0) return 0;
  uint64_t extent = step < 0 ? -static_cast<uint64_t>(step) : step;
  if (__builtin_mul_overflow(extent, static_cast<uint64_t>(count - 1), &extent) ||
      __builtin_add_overflow(extent, static_cast<uint64_t>(length), &extent) ||
      extent > PTRDIFF_MAX / sizeof(T)) {
    fail(GM_INVALID_ARGUMENT, name, " = ", step, ", so ", names.matrix, " (", count, " runs of ",
         length, ") would overflow the limit of 2^63 - 1 bytes");
  }
  return static_cast<int64_t>(extent);
}

// The view of op(X), which is rows x cols.
template <class T>
View<T> checked_matrix(const ArrayNames& names, bool row_major, gm_transpose op, int64_t rows,
                       int64_t cols, T* data, int64_t ld, int64_t stride = 0, int64_t batch = 1) {
  const bool transposed = op != GM_NO_TRANS;
  const bool contiguous_rows = row_major != transposed;
  const int64_t length = contiguous_rows ? cols : rows;
  if (ld < length || ld < 1) {
    fail(GM_INVALID_ARGUMENT, names.ld, " = ", ld, ", but a ", row_major ? "row" : "column",
         "-major ", transposed ? cols : rows, " x ", transposed ? rows : cols, " ", names.matrix,
         " needs ", names.ld, " >= ", length < 1 ? 1 : length);
  }
  check_not_negative(names.stride, stride);
  const int64_t extent =
      checked_extent<T>(names, names.ld, ld, contiguous_rows ? rows : cols, length);
  checked_extent<T>(names, names.stride, stride, batch, extent);
  return {data,
          rows,
          cols,
          contiguous_rows ? ld : 1,
          contiguous_rows ? 1 : ld,
          batch > 1 ? stride : 0,
          {},
          kIsComplex<T> && op == GM_CONJ_TRANS};
}

// The view of op(X), where X has an ld of 0.
template <class T>
View<T> checked_repeats(const ArrayNames& names, bool row_major, gm_transpose op, int64_t rows,
                        int64_t cols, T* data) {
  const bool contiguous_rows = row_major == (op == GM_NO_TRANS);
  checked_extent<T>(names, names.ld, 0, 1, contiguous_rows ? cols : rows);
  return {data,
          rows,
          cols,
          contiguous_rows ? 0 : 1,
          contiguous_rows ? 1 : 0,
          0,
          {},
          kIsComplex<T> && op == GM_CONJ_TRANS};
}

// The view of a vector, as a column.
template <class T>
View<T> checked_vector(const ArrayNames& names, int64_t length, T* lowest, int64_t increment) {
  if (increment == 0) fail(GM_INVALID_ARGUMENT, names.ld, " = 0, but an increment must not be 0");
  const int64_t extent = checked_extent<T>(names, names.ld, increment, length, 1);
  const bool backwards = increment < 0 && lowest != nullptr && extent > 0;
  return {backwards ? lowest + (extent - 1) : lowest, length, 1, length > 1 ? increment : 1, 1};
}

// For an array that the call will touch.
template <class T>
void check_pointer(const ArrayNames& names, const View<T>& view) {
  if (view.data == nullptr) {
    fail(GM_INVALID_ARGUMENT, names.pointer, " = NULL, but this call needs ", view.size(),
         " elements there");
  }
  if (reinterpret_cast<uintptr_t>(view.data) % alignof(T) != 0) {
    fail(GM_INVALID_ARGUMENT, names.pointer, " = ", static_cast<const void*>(view.lowest()),
         ", but its elements need an address that is a multiple of ", alignof(T));
  }
}

}  // namespace gm
