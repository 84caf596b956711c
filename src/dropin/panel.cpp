#include "dropin/panel.h"

#include <cstdio>
#include <cstdlib>

#include "dropin/process.h"

using namespace gm::dropin;

// ScaLAPACK's hook for this tuning. Ranks that disagree would hang, so the answer must not depend
// on whether this one has a GPU. It is 64 bits wide to suit either size of Fortran integer.
extern "C" [[gnu::visibility("default")]] long pilaenv_(const void* /*context*/,
                                                        const char* /*type*/) {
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
