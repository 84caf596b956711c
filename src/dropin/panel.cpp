// Widens the panels of ScaLAPACK's p?gemm. Ranks that disagree would hang, so the width depends
// only on the global sizes, and not on whether this rank has a GPU.
#include "dropin/panel.h"

#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstdlib>

#include "dropin/own_blas.h"
#include "dropin/process.h"

namespace gm::dropin {
namespace {

constexpr int kScalapacksPanel = 32;
thread_local int panel = kScalapacksPanel;

int wanted_panel() {
  const char* typed = std::getenv(kPanelVariable);
  char other = 0;
  if (typed == nullptr || std::sscanf(typed, " %c", &other) != 1) return kDefaultPanel;
  int width = 0;
  if (std::sscanf(typed, "%9d %c", &width, &other) == 1 && width >= 1 && width <= kWidestPanel) {
    return width;
  }
  static_assert(kWidestPanel == 16384);
  warn_once("GPUMAT_PANEL is ignored, because it must be a whole number from 1 to 16384");
  return kDefaultPanel;
}

// ScaLAPACK counts a panel's bytes in an int. It rounds a width up to whole blocks, hence the 2.
int widest_safe_panel(int longest_side, int element_bytes) {
  return std::max(kScalapacksPanel, INT_MAX / 2 / element_bytes / std::max(longest_side, 1));
}

template <class... Rest>
void multiply(OwnBlas& own, const void* caller, int element_bytes, const char* transa,
              const char* transb, const int* m, const int* n, const int* k, Rest... rest) {
  void* routine = own.routine_for(caller);
  if (routine == nullptr) {
    warn_once("p?gemm was called, but the program has loaded no ScaLAPACK");
    std::abort();
  }
  panel = std::min(wanted_panel(), widest_safe_panel(std::max({*m, *n, *k}), element_bytes));
  reinterpret_cast<void (*)(const char*, const char*, const int*, const int*, const int*, Rest...)>(
      routine)(transa, transb, m, n, k, rest...);
  panel = kScalapacksPanel;
}

}  // namespace
}  // namespace gm::dropin

using namespace gm::dropin;

#define GM_PGEMM(symbol, element_bytes)                                                          \
  extern "C" [[gnu::visibility("default")]] void symbol(                                         \
      const char* transa, const char* transb, const int* m, const int* n, const int* k,          \
      void* alpha, void* a, void* ia, void* ja, void* desca, void* b, void* ib, void* jb,        \
      void* descb, void* beta, void* c, void* ic, void* jc, void* descc) {                       \
    static OwnBlas own(#symbol);                                                                 \
    multiply(own, __builtin_return_address(0), element_bytes, transa, transb, m, n, k, alpha, a, \
             ia, ja, desca, b, ib, jb, descb, beta, c, ic, jc, descc);                           \
  }
GM_PGEMM(psgemm_, 4)
GM_PGEMM(pdgemm_, 8)
GM_PGEMM(pcgemm_, 8)
GM_PGEMM(pzgemm_, 16)

// ScaLAPACK's hook for this tuning. It is 64 bits wide to suit either size of Fortran integer.
extern "C" [[gnu::visibility("default")]] long pilaenv_(const void* /*context*/,
                                                        const char* /*type*/) {
  return panel;
}
