/* A module that calls dgemm under one name, DGEMM, with integers of type INT. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef DGEMM
#define DGEMM dgemm_
#endif
#ifndef INT
#define INT int32_t
#endif

void DGEMM(const char* transa, const char* transb, const INT* m, const INT* n, const INT* k,
           const double* alpha, const double* a, const INT* lda, const double* b, const INT* ldb,
           const double* beta, double* c, const INT* ldc);

/* C = A A + 2 C on n x n matrices of ones, so each entry must be n + 2. */
void multiply(int size) {
  const INT n = size;
  const double alpha = 1, beta = 2;
  const size_t count = (size_t)size * size;
  double* a = malloc(2 * count * sizeof(double));
  double* c = a + count;
  for (size_t i = 0; i < 2 * count; ++i) a[i] = 1;
  DGEMM("n", "T", &n, &n, &n, &alpha, a, &n, a, &n, &beta, c, &n);
  size_t right = 0;
  for (size_t i = 0; i < count; ++i) right += c[i] == size + 2;
  puts(right == count ? "right" : "wrong");
  fflush(stdout);
  free(a);
}
