/* How do I take one dot product for each column of A and B? Each is a 1 x 1 product with M terms,
 * and one batched call does them all. */
#include "example.h"

int main(void) {
  enum { M = 3, N = 2 };
  const float a[M * N] = {1, 2, 3, 4, 5, 6}; /* column-major, so columns lie M apart */
  const float b[M * N] = {1, 1, 1, 2, 2, 2};
  float dots[N];
  check(gm_sgemm_batch_strided(GM_COL_MAJOR, GM_TRANS, GM_NO_TRANS, 1, 1, M, 1, a, M, M, b, M, M, 0,
                               dots, 1, 1, N));
  print_matrix(1, N, dots);
  return 0;
}
