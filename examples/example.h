/* What the examples share. */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <gpumat.h>
#include <stdio.h>
#include <stdlib.h>

static inline void check(gm_status status) {
  if (status == GM_SUCCESS) return;
  fprintf(stderr, "%s\n", gm_last_error());
  exit(EXIT_FAILURE);
}

/* Prints a row-major matrix. */
static inline void print_matrix(int rows, int cols, const float* matrix) {
  for (int i = 0; i < rows * cols; ++i) printf("%g%c", matrix[i], (i + 1) % cols ? ' ' : '\n');
}

#endif
