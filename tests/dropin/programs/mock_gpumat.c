/* A libgpumat whose dgemm returns the status in MOCK_STATUS, and on success fills C as a GPU would.
 */
#include <stdlib.h>

#include "gpumat.h"

int gm_decline_host_work(int decline) { return 0; }
const char* gm_last_route(void) { return "gpu mock"; }
const char* gm_last_error(void) { return "gm_dgemm: a mock reason"; }

gm_status gm_dgemm(gm_layout layout, gm_transpose transa, gm_transpose transb, int64_t m, int64_t n,
                   int64_t k, double alpha, const double* a, int64_t lda, const double* b,
                   int64_t ldb, double beta, double* c, int64_t ldc) {
  const char* chosen = getenv("MOCK_STATUS");
  if (chosen != NULL) return (gm_status)atoi(chosen);
  for (int64_t i = 0; i < m * n; ++i) c[i] = alpha * (double)k + beta * c[i];
  return GM_SUCCESS;
}
