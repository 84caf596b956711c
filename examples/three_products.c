/* Which product do I want? gemm is A * B, had is A .* B, and gedot is the sum of A .* B. */
#include "example.h"

int main(void) {
  enum { N = 2 };
  const float a[N * N] = {2, 2, 3, 3};
  float c[N * N];

  check(gm_sgemm(GM_ROW_MAJOR, GM_NO_TRANS, GM_NO_TRANS, N, N, N, 1, a, N, a, N, 0, c, N));
  printf("gemm ");
  print_matrix(1, N * N, c);

  check(gm_shad(GM_ROW_MAJOR, GM_NO_TRANS, GM_NO_TRANS, N, N, 1, a, N, a, N, 0, c, N));
  printf("had ");
  print_matrix(1, N * N, c);

  float sum = 0;
  check(gm_sgedot(GM_ROW_MAJOR, N, N, a, N, a, N, &sum));
  printf("gedot %g\n", sum);
  return 0;
}
