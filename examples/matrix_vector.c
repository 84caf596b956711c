/* How do I multiply a matrix from MATLAB or Fortran by a vector? Say GM_COL_MAJOR; the ld is the
 * length of a column. */
#include "example.h"

int main(void) {
  enum { M = 3, N = 4 };
  const double a[M * N] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}; /* reshape(1:12, 3, 4) */
  const double x[N] = {1, 2, 3, 4};
  double y[M];
  check(gm_dgemv(GM_COL_MAJOR, GM_NO_TRANS, M, N, 1, a, M, x, 1, 0, y, 1));
  printf("%g %g %g\n", y[0], y[1], y[2]);
  return 0;
}
