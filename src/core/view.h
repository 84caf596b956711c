// A matrix, or a batch of them, described by steps. Layouts, transposes and increments are all
// just steps, so nothing past the argument checks knows about them.
#pragma once
#include "core/element.h"
#include "core/region.h"

namespace gm {

// Element (i, j) of matrix `item` is data[i * row_step + j * col_step + item * batch_step].
// In a matrix one of the two steps is 1 and the other is positive. A vector (one row or one column)
// may have any step but 0, and its step along the size of 1 means nothing. Only an input of a
// Hadamard product may repeat one row or column, with a step of 0.
template <class T>
struct View {
  T* data;
  int64_t rows, cols;
  int64_t row_step, col_step;
  int64_t batch_step = 0;
  Region region = {};       // only an output may be a triangle
  bool conjugated = false;  // only a complex input may be

  GM_HOST_DEVICE T& operator()(int64_t i, int64_t j) const {
    return data[i * row_step + j * col_step];
  }
  // What the element stands for.
  GM_HOST_DEVICE std::remove_const_t<T> value(int64_t i, int64_t j) const {
    return conjugate_if(conjugated, (*this)(i, j));
  }
  GM_HOST_DEVICE View transposed() const {
    return {data, cols, rows, col_step, row_step, batch_step, region.transposed(), conjugated};
  }
  GM_HOST_DEVICE View block(int64_t i, int64_t j, int64_t height, int64_t width) const {
    return {&(*this)(i, j),
            height,
            width,
            row_step,
            col_step,
            batch_step,
            region.of_block(i, j, height, width),
            conjugated};
  }
  GM_HOST_DEVICE View item(int64_t index) const {
    return {
        data + index * batch_step, rows, cols, row_step, col_step, batch_step, region, conjugated};
  }
  GM_HOST_DEVICE View<const T> as_const() const {
    return {data, rows, cols, row_step, col_step, batch_step, region, conjugated};
  }
  GM_HOST_DEVICE int64_t size() const { return rows * cols; }

  // Whether each column is contiguous. If not, each row is.
  GM_HOST_DEVICE bool column_major() const { return rows == 1 || row_step == 1; }
  // The same elements with contiguous columns: itself or its transpose.
  GM_HOST_DEVICE View stored() const { return column_major() ? *this : transposed(); }
  // The leading dimension that a column-major BLAS wants for stored().
  GM_HOST_DEVICE int64_t ld() const {
    if (!column_major()) return row_step;
    return cols == 1 ? rows : col_step;
  }

  // For a vector: the step between its elements.
  GM_HOST_DEVICE int64_t increment() const {
    if (rows > 1) return row_step;
    return cols > 1 ? col_step : 1;
  }
  // The element at the lowest address, which is the last one in a vector that runs backwards.
  GM_HOST_DEVICE T* lowest() const {
    return data + (row_step < 0 ? (rows - 1) * row_step : 0) +
           (col_step < 0 ? (cols - 1) * col_step : 0);
  }
};

// Whether two views of equal width lie on the same elements, conjugated or not.
template <class T>
bool have_same_elements(const View<T>& x, const View<T>& y) {
  return x.data == y.data && x.rows == y.rows && x.row_step == y.row_step &&
         x.col_step == y.col_step && x.batch_step == y.batch_step;
}

}  // namespace gm
