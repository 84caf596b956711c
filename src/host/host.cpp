#include "host/host.h"

#include <sched.h>

#include <array>

#include "core/lasting.h"
#include "host/crew.h"
#include "host/openblas.h"

namespace gm::host {
namespace {

// kRows entries of a column of C. Their sums are independent, so their multiply-adds overlap.
template <int kRows, class T>
void multiply_entries(const Product<T>& p, int64_t i, int64_t j) {
  std::array<T, kRows> sums{};
  for (int64_t l = 0; l < p.k(); ++l) {
    for (int row = 0; row < kRows; ++row) sums[row] += p.a.value(i + row, l) * p.b.value(l, j);
  }
  for (int row = 0; row < kRows; ++row) p.update_at(0, i + row, j, sums[row]);
}

template <class T>
void multiply_in_loops(const Product<T>& p) {
  for (int64_t j = 0; j < p.n(); ++j) {
    auto [i, end] = p.c.region.rows_in(j, p.m());
    for (; i + 4 <= end; i += 4) multiply_entries<4>(p, i, j);
    if (end - i == 3) multiply_entries<3>(p, i, j);
    if (end - i == 2) multiply_entries<2>(p, i, j);
    if (end - i == 1) multiply_entries<1>(p, i, j);
  }
}

}  // namespace

template <class T>
void run(Kernel kernel, const Product<T>& p) {
  if (kernel == Kernel::kOpenBlas) {
    openblas_multiply(p);
    return;
  }
  const int64_t item_bytes = (p.a.size() + p.b.size() + p.c.size()) * int64_t{sizeof(T)};
  in_parallel(p.batch, item_bytes, [&](int64_t first, int64_t count) {
    for (int64_t item = first; item < first + count; ++item) multiply_in_loops(p.items(item, 1));
  });
}

#define GM_INSTANTIATE(T) template void run(Kernel, const Product<T>&);
GM_FOR_EACH_TYPE(GM_INSTANTIATE)

int thread_count() {
  struct Cores {
    cpu_set_t allowed{};
    int count =
        sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : CPU_SETSIZE;
  };
  return lasting<Cores>().count;
}

}  // namespace gm::host
