/* How do I take the dot product of every row of X with every row of Y? That is X times Y
 * transposed. Nothing is moved: Y's ld is still the length of its stored rows. */
#include "example.h"

int main(void) {
  enum { X_ROWS = 5, Y_ROWS = 2, LENGTH = 2 };
  const float x[X_ROWS * LENGTH] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10};
  const float y[Y_ROWS * LENGTH] = {0, 0, 1, 1};
  float dots[X_ROWS * Y_ROWS];
  check(gm_sgemm(GM_ROW_MAJOR, GM_NO_TRANS, GM_TRANS, X_ROWS, Y_ROWS, LENGTH, 1, x, LENGTH, y,
                 LENGTH, 0, dots, Y_ROWS));
  print_matrix(X_ROWS, Y_ROWS, dots);
  return 0;
}
