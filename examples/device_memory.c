/* How do I keep large matrices on the GPU, and see what ran? No CUDA header is needed. Where there
 * is no GPU, gm_malloc gives host memory and the same program runs there. */
#include <inttypes.h>

#include "example.h"

enum { M = 4096, N = 3072, K = 2048 };

static float a_at(size_t i, size_t l) { return (float)((7 * i + 3 * l) % 101) / 101; }
static float b_at(size_t l, size_t j) { return (float)((5 * l + 11 * j) % 103) / 103; }

static float* new_matrix(size_t rows, size_t cols) {
  void* matrix = NULL;
  check(gm_malloc(&matrix, rows * cols * sizeof(float)));
  return matrix;
}

static float* new_filled_matrix(size_t rows, size_t cols, float (*at)(size_t, size_t)) {
  float* host = malloc(rows * cols * sizeof(float));
  if (host == NULL) {
    perror("malloc");
    exit(EXIT_FAILURE);
  }
  for (size_t i = 0; i < rows * cols; ++i) host[i] = at(i / cols, i % cols);
  float* matrix = new_matrix(rows, cols);
  check(gm_copy(matrix, host, rows * cols * sizeof(float)));
  free(host);
  return matrix;
}

int main(void) {
  float* a = new_filled_matrix(M, K, a_at);
  float* b = new_filled_matrix(K, N, b_at);
  float* c = new_matrix(M, N);

  /* This only queues the product. gm_last_certificate and gm_copy wait for it. */
  check(gm_sgemm(GM_ROW_MAJOR, GM_NO_TRANS, GM_NO_TRANS, M, N, K, 1, a, K, b, N, 0, c, N));
  printf("route: %s\n", gm_last_route());
  gm_certificate certificate;
  check(gm_last_certificate(&certificate));
  printf("certificate: %" PRId64 " tiles checked, %" PRId64 " refused\n", certificate.tiles,
         certificate.refused);

  float last = 0;
  check(gm_copy(&last, c + (size_t)M * N - 1, sizeof last));
  double expected = 0;
  for (size_t l = 0; l < K; ++l) expected += (double)a_at(M - 1, l) * b_at(l, N - 1);
  printf("last entry: %.2f, expected %.2f\n", last, expected);

  check(gm_free(a));
  check(gm_free(b));
  check(gm_free(c));
  return 0;
}
