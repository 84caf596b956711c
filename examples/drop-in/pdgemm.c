/* Multiplies two N x N matrices with ScaLAPACK, times it, and checks every entry of the result.
 * It knows nothing of libgpumat:
 *
 *   mpirun -n 4 gpumat run --report -- ./pdgemm [N [REPEATS]]
 */
#include <float.h>
#include <math.h>
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/* ScaLAPACK has no header. */
void Cblacs_get(int context, int what, int* value);
void Cblacs_gridinit(int* context, const char* order, int rows, int cols);
void Cblacs_gridinfo(int context, int* rows, int* cols, int* my_row, int* my_col);
void Cblacs_gridexit(int context);
int numroc_(const int* n, const int* block, const int* mine, const int* first, const int* count);
void descinit_(int* descriptor, const int* m, const int* n, const int* mb, const int* nb,
               const int* first_row, const int* first_col, const int* context, const int* ld,
               int* info);
void pdgemm_(const char* transa, const char* transb, const int* m, const int* n, const int* k,
             const double* alpha, const double* a, const int* ia, const int* ja, const int* desca,
             const double* b, const int* ib, const int* jb, const int* descb, const double* beta,
             double* c, const int* ic, const int* jc, const int* descc);

static const int kBlock = 256, kZero = 0, kOne = 1;

/* This rank's rows, or its columns, of a block-cyclic matrix. */
typedef struct {
  int ranks, mine, length;
} Axis;

static int global_index(Axis axis, int local) {
  return (local / kBlock * axis.ranks + axis.mine) * kBlock + local % kBlock;
}

static double* allocate(size_t count) {
  double* memory = calloc(count + 1, sizeof(double));
  if (memory == NULL) {
    fprintf(stderr, "pdgemm: no memory for %zu numbers\n", count);
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  return memory;
}

/* Uniform in (-1, 1), from SplitMix64. */
static double next_random(uint64_t* state) {
  uint64_t bits = *state += 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return (double)(bits >> 11) * 0x1p-52 - 1;
}

static double* random_array(size_t count, uint64_t seed) {
  double* array = allocate(count);
  for (size_t i = 0; i < count; ++i) array[i] = next_random(&seed);
  return array;
}

/* The whole of `matrix` times `x`, on every rank, in plain loops that no BLAS has a part in. */
static double* times_vector(const double* matrix, Axis rows, Axis cols, const double* x, int n) {
  double* y = allocate(n);
  for (int j = 0; j < cols.length; ++j) {
    const double factor = x[global_index(cols, j)];
    for (int i = 0; i < rows.length; ++i) {
      y[global_index(rows, i)] += matrix[(size_t)j * rows.length + i] * factor;
    }
  }
  MPI_Allreduce(MPI_IN_PLACE, y, n, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return y;
}

/* Freivalds's check: the largest entry of C x - A (B x) for a random x, which any wrong entry of C
 * changes. The unit is the usual size of its rounding errors. */
static double residual(const double* a, const double* b, const double* c, Axis rows, Axis cols,
                       int n) {
  double* x = random_array(n, 0);
  double* bx = times_vector(b, rows, cols, x, n);
  double* abx = times_vector(a, rows, cols, bx, n);
  double* cx = times_vector(c, rows, cols, x, n);
  double largest = 0;
  for (int i = 0; i < n; ++i) {
    const double error = fabs(cx[i] - abx[i]);
    if (error > largest || isnan(error)) largest = error;
  }
  free(x);
  free(bx);
  free(abx);
  free(cx);
  return largest / (DBL_EPSILON * n * sqrt(n));
}

/* Returns 0 unless the word is a whole number from 1 to a million. */
static int count_in(const char* word) {
  int count = 0;
  char other = 0;
  return sscanf(word, "%8d %c", &count, &other) == 1 && count > 0 && count <= 1000000 ? count : 0;
}

int main(int argc, char** argv) {
  int rank = 0, ranks = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int n = argc > 1 ? count_in(argv[1]) : 4096;
  const int repeats = argc > 2 ? count_in(argv[2]) : 2; /* the first one also starts CUDA */
  if (argc > 3 || n == 0 || repeats == 0) {
    if (rank == 0) fprintf(stderr, "Usage: pdgemm [N [REPEATS]], each from 1 to 1000000\n");
    MPI_Finalize();
    return 2;
  }

  int grid[2] = {0, 0}, context = 0, descriptor[9], info = 0;
  Axis rows, cols;
  MPI_Dims_create(ranks, 2, grid);
  Cblacs_get(-1, 0, &context);
  Cblacs_gridinit(&context, "Row", grid[0], grid[1]);
  Cblacs_gridinfo(context, &rows.ranks, &cols.ranks, &rows.mine, &cols.mine);
  rows.length = numroc_(&n, &kBlock, &rows.mine, &kZero, &rows.ranks);
  cols.length = numroc_(&n, &kBlock, &cols.mine, &kZero, &cols.ranks);
  const int ld = rows.length > 1 ? rows.length : 1;
  descinit_(descriptor, &n, &n, &kBlock, &kBlock, &kZero, &kZero, &context, &ld, &info);

  const size_t count = (size_t)rows.length * cols.length;
  double* a = random_array(count, 3 * rank + 1);
  double* b = random_array(count, 3 * rank + 2);
  double* c = random_array(count, 3 * rank + 3);
  const double alpha = 1, beta = 0;
  for (int repeat = 0; repeat < repeats; ++repeat) {
    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    pdgemm_("N", "N", &n, &n, &n, &alpha, a, &kOne, &kOne, descriptor, b, &kOne, &kOne, descriptor,
            &beta, c, &kOne, &kOne, descriptor);
    MPI_Barrier(MPI_COMM_WORLD);
    const double seconds = MPI_Wtime() - start;
    if (rank == 0) {
      printf("pdgemm %d^3 on %d x %d ranks: %.3f s, %.0f GFLOP/s\n", n, grid[0], grid[1], seconds,
             2e-9 * n * n * n / seconds);
    }
  }

  const double error = residual(a, b, c, rows, cols, n);
  const int right = error < 4;
  if (rank == 0) printf("residual %.3f of at most 4: %s\n", error, right ? "PASSED" : "FAILED");
  free(a);
  free(b);
  free(c);
  Cblacs_gridexit(context);
  MPI_Finalize();
  return right ? 0 : 1;
}
