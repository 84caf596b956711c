/* Measures what the drop-in adds to a small call, by calling dgemm_ through it and in OpenBLAS
 * directly, in turn:
 *
 *   gpumat run -- ./small_call
 */
#include <dlfcn.h>
#include <stdio.h>
#include <time.h>

typedef void Dgemm(const char* transa, const char* transb, const int* m, const int* n, const int* k,
                   const double* alpha, const double* a, const int* lda, const double* b,
                   const int* ldb, const double* beta, double* c, const int* ldc);

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static double nanoseconds_per_call(Dgemm* dgemm) {
  const int n = 4, calls = 2000;
  const double alpha = 1, beta = 0, a[4 * 4] = {1, 2, 3};
  double c[4 * 4];
  const double start = now();
  for (int i = 0; i < calls; ++i) dgemm("N", "N", &n, &n, &n, &alpha, a, &n, a, &n, &beta, c, &n);
  return (now() - start) / calls;
}

int main(void) {
  void* openblas = dlopen("libopenblas.so.0", RTLD_NOW | RTLD_GLOBAL);
  if (openblas == NULL) {
    fprintf(stderr, "%s\n", dlerror());
    return 1;
  }
  Dgemm* routines[2];
  *(void**)&routines[0] = dlsym(openblas, "dgemm_");
  *(void**)&routines[1] = dlsym(RTLD_DEFAULT, "dgemm_");
  if (routines[0] == routines[1]) {
    fprintf(stderr, "The drop-in is not loaded. Use: gpumat run -- ./small_call\n");
    return 1;
  }
  double best[2] = {1e9, 1e9};
  for (int round = 0; round < 400; ++round) {
    const double time = nanoseconds_per_call(routines[round % 2]);
    if (time < best[round % 2]) best[round % 2] = time;
  }
  printf("dgemm 4^3: %.1f ns directly, %.1f ns through the drop-in, %.1f ns added\n", best[0],
         best[1], best[1] - best[0]);
  return 0;
}
