/* How do I load the library at run time, as another language would? Only its types are needed. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { COL_MAJOR = 102, NO_TRANS = 111 };

static void* found(void* address) {
  if (address != NULL) return address;
  fprintf(stderr, "%s\n", dlerror());
  exit(EXIT_FAILURE);
}

int main(void) {
  int (*dgemv)(int layout, int trans, int64_t m, int64_t n, double alpha, const double* a,
               int64_t lda, const double* x, int64_t incx, double beta, double* y, int64_t incy);
  const char* (*last_error)(void);
  void* library = found(dlopen("libgpumat.so.0", RTLD_NOW | RTLD_LOCAL));
  /* ISO C has no cast from void* to a function pointer. */
  *(void**)&dgemv = found(dlsym(library, "gm_dgemv"));
  *(void**)&last_error = found(dlsym(library, "gm_last_error"));

  const double a[2 * 2] = {1, 2, 3, 4};
  const double x[2] = {10, 100};
  double y[2];
  if (dgemv(COL_MAJOR, NO_TRANS, 2, 2, 1, a, 2, x, 1, 0, y, 1) != 0) {
    fprintf(stderr, "%s\n", last_error());
    return EXIT_FAILURE;
  }
  printf("%g %g\n", y[0], y[1]);
  return dlclose(library);
}
