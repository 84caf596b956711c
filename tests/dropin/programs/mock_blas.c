/* A BLAS that says its NAME, and gives the answer that caller.c expects if C is still untouched. */
#include <stdint.h>
#include <stdio.h>

#ifndef NAME
#define NAME "own"
#endif
#ifndef DGEMM
#define DGEMM dgemm_
#endif

void DGEMM(const char* transa, const char* transb, const int32_t* m, const int32_t* n,
           const int32_t* k, const double* alpha, const double* a, const int32_t* lda,
           const double* b, const int32_t* ldb, const double* beta, double* c, const int32_t* ldc) {
  printf("%s %c%c ", NAME, *transa, *transb);
  for (int i = 0; i < *m * *n; ++i) c[i] = *alpha * *a * *b * *k + *beta * c[i];
}
