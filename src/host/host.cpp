#include "host/host.h"

#include <sched.h>

#include "host/openblas.h"

namespace gm::host {
namespace {

template <class T>
void multiply_in_loops(const Product<T>& p) {
  for (int64_t j = 0; j < p.n(); ++j) {
    for (int64_t i = 0; i < p.m(); ++i) {
      T sum = 0;
      for (int64_t l = 0; l < p.k(); ++l) sum += p.a(i, l) * p.b(l, j);
      p.update(p.c(i, j), sum);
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
    for (int64_t i = 0; i < p.m(); ++i) p.update(p.c(i, j), p.a(i, j) * p.b(i, j));
  }
}

template <class T>
void run(Kernel /*kernel*/, const Dot<T>& p) {
  double sum = 0;
  for (int64_t j = 0; j < p.a.cols; ++j) {
    for (int64_t i = 0; i < p.a.rows; ++i) sum += double{p.a(i, j)} * p.b(i, j);
  }
  p.update(*p.c.data, static_cast<T>(sum));
}

template <class T>
void run(Kernel /*kernel*/, const Scale<T>& p) {
  for (int64_t item = 0; item < p.batch; ++item) {
    const View<T> c = p.c.item(item);
    for (int64_t j = 0; j < p.n(); ++j) {
      T* column = &c(0, j);
      for (int64_t i = 0; i < p.m(); ++i) column[i] = p.reads_output() ? p.beta * column[i] : T(0);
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
