// The harness's work on arrays, as functions of an index. The host's threads or the GPU's run them.
#pragma once
#include "core/problem.h"
#include "harness/family.h"

namespace gm::harness {

// Writes one element of an operand. `lines` is A, or the transpose of B.
template <class T>
struct FillTask {
  Family family;
  Operand operand;
  uint64_t seed;
  View<T> lines;

  GM_HOST_DEVICE void operator()(int64_t index) const {
    // Neighbouring indices write neighbouring addresses.
    const bool by_columns = lines.column_major();
    const int64_t length = by_columns ? lines.rows : lines.cols;
    const int64_t item = index / lines.size();
    const int64_t run = index % lines.size() / length;
    const int64_t place = index - item * lines.size() - run * length;
    const int64_t line = by_columns ? place : run;
    const int64_t l = by_columns ? run : place;
    lines.item(item)(line, l) =
        Generator<T>{family, operand, lines.cols, Random(seed).at(item)}(line, l);
  }
};

struct Entry {
  int64_t item, i, j;
};

// `count` entries of an output: all of them if it has no more, and otherwise random ones, of which
// half lie in the first or last row or column. An entry outside a triangle stands for its mirror
// image.
struct Sample {
  int64_t rows, cols, batch, count;
  Region region = {};

  GM_HOST_DEVICE Entry operator[](int64_t index) const {
    const Entry entry = of_whole(index);
    return region.contains(entry.i, entry.j) ? entry : Entry{entry.item, entry.j, entry.i};
  }

 private:
  GM_HOST_DEVICE Entry of_whole(int64_t index) const {
    if (count == rows * cols * batch) {
      return {index / (rows * cols), index % rows, index / rows % cols};
    }
    if (index < 4) {
      return {index % 2 * (batch - 1), index % 2 * (rows - 1), index / 2 * (cols - 1)};
    }
    Random random = Random(0).at(index);
    Entry entry{random.below(batch), random.below(rows), random.below(cols)};
    const int64_t edge = index % 8;
    if (edge < 2) entry.i = edge * (rows - 1);
    if (edge >= 6) entry.j = (edge - 6) * (cols - 1);
    return entry;
  }
};

// Reads one sampled entry.
template <class T>
struct GatherTask {
  Sample sample;
  View<const T> c;
  T* values;

  GM_HOST_DEVICE void operator()(int64_t index) const {
    const Entry entry = sample[index];
    values[index] = c.item(entry.item)(entry.i, entry.j);
  }
};

// The modulus of any element.
template <class T>
GM_HOST_DEVICE double size_of(T x) {
  if constexpr (kIsComplex<T>) return std::hypot(double{x.re}, double{x.im});
  return std::fabs(double{real_part(x)});
}

struct DoubleDouble {
  double high = 0, low = 0;

  GM_HOST_DEVICE void add_product(double x, double y) {
    // A plain x * y could be fused into the additions below, which need the rounded product.
    const double product = std::fma(x, y, 0.0);
    add({product, std::fma(x, y, -product)});
  }
  GM_HOST_DEVICE void add(const DoubleDouble& other) {
    const double sum = high + other.high;
    const double taken = sum - high;
    low += ((high - (sum - taken)) + (other.high - taken)) + other.low;
    high = sum;
  }
  GM_HOST_DEVICE double distance_to(double x) const { return std::fabs((x - high) - low); }
};

// A sum of products in double-double, and the sum of their sizes.
struct ExactSum {
  DoubleDouble re, im;
  double magnitude = 0;

  template <class T>
  GM_HOST_DEVICE void add_product(T x, T y) {
    re.add_product(real_part(x), real_part(y));
    if constexpr (kIsComplex<T>) {
      re.add_product(-x.im, y.im);
      im.add_product(x.re, y.im);
      im.add_product(x.im, y.re);
    }
    magnitude += size_of(x) * size_of(y);
  }
  GM_HOST_DEVICE void add(const ExactSum& other) {
    re.add(other.re);
    im.add(other.im);
    magnitude += other.magnitude;
  }
};

// The two blocks whose elementwise product sums to an entry of C.
template <class T>
struct Factors {
  View<const T> a, b;
};
template <class T>
GM_HOST_DEVICE Factors<T> factors(const Product<T>& p, const Entry& e) {
  return {p.a.item(e.item).block(e.i, 0, 1, p.k()).transposed(),
          p.b.item(e.item).block(0, e.j, p.k(), 1)};
}
template <class T>
GM_HOST_DEVICE Factors<T> factors(const Hadamard<T>& p, const Entry& e) {
  return {p.a.block(e.i, e.j, 1, 1), p.b.block(e.i, e.j, 1, 1)};
}
template <class T>
GM_HOST_DEVICE Factors<T> factors(const Dot<T>& p, const Entry& /*entry*/) {
  return {p.a, p.b};
}

// Sums every `parts`-th term of one sampled entry, so that a few long sums still fill a GPU.
template <class Problem>
struct SumTask {
  Sample sample;
  Problem p;
  int64_t parts;
  ExactSum* sums;

  GM_HOST_DEVICE void operator()(int64_t index) const {
    const auto f = factors(p, sample[index / parts]);
    ExactSum sum;
    for (int64_t term = index % parts; term < f.a.size(); term += parts) {
      const int64_t j = f.a.cols == 1 ? 0 : term / f.a.rows;
      const int64_t i = term - j * f.a.rows;
      sum.add_product(f.a.value(i, j), f.b.value(i, j));
    }
    sums[index] = sum;
  }
};

}  // namespace gm::harness

// Applies a macro to each task, for explicit instantiations.
#define GM_FOR_EACH_TASK_OF(apply, T)                                                            \
  apply(FillTask<T>) apply(GatherTask<T>) apply(SumTask<Product<T>>) apply(SumTask<Hadamard<T>>) \
      apply(SumTask<Dot<T>>)
#define GM_FOR_EACH_TASK(apply)      \
  GM_FOR_EACH_TASK_OF(apply, float)  \
  GM_FOR_EACH_TASK_OF(apply, double) \
  GM_FOR_EACH_TASK_OF(apply, Complex<float>) GM_FOR_EACH_TASK_OF(apply, Complex<double>)
