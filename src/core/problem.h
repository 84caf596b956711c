// The normal forms that every call is turned into. In all of them C is column-major and not empty.
#pragma once
#include "core/view.h"

namespace gm {

template <class T>
struct Operands {
  using Element = T;
  T alpha;
  View<const T> a, b;
  T beta;
  View<T> c;
  int64_t batch = 1;

  GM_HOST_DEVICE int64_t m() const { return c.rows; }
  GM_HOST_DEVICE int64_t n() const { return c.cols; }
  // With alpha 0 a problem only scales C, and its A and B must not be touched.
  GM_HOST_DEVICE bool reads_inputs() const { return alpha != T(0); }
  GM_HOST_DEVICE bool reads_output() const { return beta != T(0); }
  // Stores alpha * value + beta * entry in an entry of C.
  GM_HOST_DEVICE void update(T& entry, T value) const {
    entry = reads_output() ? alpha * value + beta * entry : alpha * value;
  }
};

// C = alpha A B + beta C. A matrix-vector product is the case m = 1 or n = 1.
template <class T>
struct Product : Operands<T> {
  GM_HOST_DEVICE int64_t k() const { return this->a.cols; }

  // The part that adds terms [l, l + depth) to a block of C. Only the first part applies beta.
  Product block(int64_t i, int64_t j, int64_t l, int64_t height, int64_t width,
                int64_t depth) const {
    return {{this->alpha, this->a.block(i, l, height, depth), this->b.block(l, j, depth, width),
             l == 0 ? this->beta : T(1), this->c.block(i, j, height, width), this->batch}};
  }
  Product items(int64_t first, int64_t count) const {
    return {{this->alpha, this->a.item(first), this->b.item(first), this->beta, this->c.item(first),
             count}};
  }
  // The same product as C' = B' A'. Its C is row-major, so this is not a normal form.
  GM_HOST_DEVICE Product transposed() const {
    return {{this->alpha, this->b.transposed(), this->a.transposed(), this->beta,
             this->c.transposed(), this->batch}};
  }
  bool is_matrix_vector() const { return this->m() == 1 || this->n() == 1; }
  // For a matrix-vector product: the form in which B and C are columns, and A has a valid ld.
  // Both forms of a 1 x 1 result have columns, but a vector that runs backwards is no matrix.
  bool has_column_vectors() const { return this->n() == 1 && this->a.ld() > 0; }
  Product with_column_vectors() const { return has_column_vectors() ? *this : transposed(); }
};

// C = alpha (A .* B) + beta C.
template <class T>
struct Hadamard : Operands<T> {
  Hadamard block(int64_t i, int64_t j, int64_t height, int64_t width) const {
    return {{this->alpha, this->a.block(i, j, height, width), this->b.block(i, j, height, width),
             this->beta, this->c.block(i, j, height, width)}};
  }
};

// C = alpha sum(A .* B) + beta C, where C is 1 x 1 and A and B are column-major.
template <class T>
struct Dot : Operands<T> {
  Dot block(int64_t i, int64_t j, int64_t height, int64_t width) const {
    return {{this->alpha, this->a.block(i, j, height, width), this->b.block(i, j, height, width),
             i == 0 && j == 0 ? this->beta : T(1), this->c}};
  }
};

// C = beta C: what any problem becomes when alpha is 0 or there are no terms. Its alpha is 0.
template <class T>
struct Scale : Operands<T> {};

}  // namespace gm

// Applies a macro to each problem type, for explicit instantiations.
#define GM_FOR_EACH_PROBLEM(apply)                                                            \
  apply(Product<float>) apply(Product<double>) apply(Hadamard<float>) apply(Hadamard<double>) \
      apply(Dot<float>) apply(Dot<double>) apply(Scale<float>) apply(Scale<double>)
