/* How do I multiply non-square C arrays? Say GM_ROW_MAJOR; each ld is the length of a row. */
#include "example.h"

int main(void) {
  enum { M = 2, N = 4, K = 3 };
  const float a[M * K] = {11, 12, 13, 14, 15, 16};
  const float b[K * N] = {11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22};
  float c[M * N];
  check(gm_sgemm(GM_ROW_MAJOR, GM_NO_TRANS, GM_NO_TRANS, M, N, K, 1, a, K, b, N, 0, c, N));
  print_matrix(M, N, c);
  return 0;
}
