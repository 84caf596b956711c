#include "host/host.h"

#include <sched.h>

#include "host/openblas.h"

namespace gm::host {
namespace {

template <class T>
void multiply_in_loops(const Product<T>& p) {
  for (int64_t j = 0; j < p.n(); ++j) {
    const auto [first, end] = p.c.region.rows_in(j, p.m());
    for (int64_t i = first; i < end; ++i) {
      T sum = 0;
      for (int64_t l = 0; l < p.k(); ++l) sum += p.a.value(i, l) * p.b.value(l, j);
      p.update_at(0, i, j, sum);
    }
  }
}

}  // namespace

template <class T>
void run(Kernel kernel, const Product<T>& p) {
  const auto multiply = kernel == Kernel::kOpenBlas ? openblas_multiply<T> : multiply_in_loops<T>;
  for (int64_t item = 0; item < p.batch; ++item) multiply(p.items(item, 1));
}

template <class T>
void run(Kernel /*kernel*/, const Hadamard<T>& p) {
  for (int64_t j = 0; j < p.n(); ++j) {
    for (int64_t i = 0; i < p.m(); ++i) p.update(p.c(i, j), p.a.value(i, j) * p.b.value(i, j));
  }
}

template <class T>
void run(Kernel /*kernel*/, const Dot<T>& p) {
  Wide<T> sum = 0;
  for (int64_t j = 0; j < p.a.cols; ++j) {
    for (int64_t i = 0; i < p.a.rows; ++i) sum += Wide<T>(p.a.value(i, j)) * Wide<T>(p.b(i, j));
  }
  p.update(*p.c.data, static_cast<T>(sum));
}

template <class T>
void run(Kernel /*kernel*/, const Scale<T>& p) {
  for (int64_t item = 0; item < p.batch; ++item) {
    const View<T> c = p.c.item(item);
    for (int64_t j = 0; j < p.n(); ++j) {
      T* column = &c(0, j);
      const auto [first, end] = c.region.rows_in(j, p.m());
      for (int64_t i = first; i < end; ++i)
        p.apply(column[i], kIsComplex<T> && c.region.is_real_at(i, j));
    }
  }
}

#define GM_INSTANTIATE(Problem) template void run(Kernel, const Problem&);
GM_FOR_EACH_PROBLEM(GM_INSTANTIATE)

int thread_count() {
  static const int count = [] {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : CPU_SETSIZE;
  }();
  return count;
}

}  // namespace gm::host
