/* The little of cuBLAS that contractions use, by its documented meaning. QVMAP_CUBLAS names it. */
#include "state.h"

#include <complex.h>
#include <stdlib.h>

enum { SUCCESS, INVALID_VALUE = 7, EXECUTION_FAILED = 13 };

typedef struct library {
  CUstream stream;
} library;

/* Column-major, and read as it is or transposed. */
typedef struct matrix {
  const void *data;
  int is_transposed, distance;
  long long stride;
} matrix;

static double complex entry(const void *data, bool is_single, long long number) {
  return is_single ? ((const float complex *)data)[number] : ((const double complex *)data)[number];
}

static double complex at(matrix m, bool is_single, int batch, long long row, long long column) {
  long long within = m.is_transposed ? column + row * m.distance : row + column * m.distance;
  return entry(m.data, is_single, batch * m.stride + within);
}

#define GEMM_PARAMETERS                                                                            \
  void *handle, int a_operation, int b_operation, int m, int n, int k, const void *alpha,          \
      const void *a, int lda, long long a_stride, const void *b, int ldb, long long b_stride,      \
      const void *beta, void *c, int ldc, long long c_stride, int count
#define GEMM_ARGUMENTS                                                                             \
  handle, a_operation, b_operation, m, n, k, alpha, a, lda, a_stride, b, ldb, b_stride, beta, c,   \
      ldc, c_stride, count

static int gemm(bool is_single, GEMM_PARAMETERS) {
  if (a_operation > 1 || b_operation > 1 || lda < (a_operation ? k : m) ||
      ldb < (b_operation ? n : k) || ldc < m || entry(beta, is_single, 0) != 0)
    return INVALID_VALUE;
  if (cuStreamSynchronize(((library *)handle)->stream) != CUDA_SUCCESS) return EXECUTION_FAILED;
  matrix left = {a, a_operation, lda, a_stride}, right = {b, b_operation, ldb, b_stride};
  for (int batch = 0; batch < count; batch++)
    for (long long i = 0; i < (long long)m * n; i++) {
      double complex sum = 0;
      for (int term = 0; term < k; term++)
        sum += at(left, is_single, batch, i % m, term) * at(right, is_single, batch, term, i / m);
      long long place = batch * c_stride + i % m + i / m * ldc;
      if (is_single)
        ((float complex *)c)[place] = (float complex)(sum * entry(alpha, true, 0));
      else
        ((double complex *)c)[place] = sum * entry(alpha, false, 0);
    }
  return SUCCESS;
}

/* NOLINTBEGIN(misc-use-internal-linkage): found by name */
#pragma GCC visibility push(default)
int cublasCreate_v2(void **out_handle);
int cublasDestroy_v2(void *handle);
int cublasSetStream_v2(void *handle, CUstream stream);
int cublasCgemmStridedBatched(GEMM_PARAMETERS);
int cublasZgemmStridedBatched(GEMM_PARAMETERS);
#pragma GCC visibility pop
/* NOLINTEND(misc-use-internal-linkage) */

int cublasCreate_v2(void **out_handle) {
  *out_handle = calloc(1, sizeof(library));
  return *out_handle ? SUCCESS : EXECUTION_FAILED;
}

int cublasDestroy_v2(void *handle) {
  free(handle);
  return SUCCESS;
}

int cublasSetStream_v2(void *handle, CUstream stream) {
  ((library *)handle)->stream = stream;
  return SUCCESS;
}

int cublasCgemmStridedBatched(GEMM_PARAMETERS) { return gemm(true, GEMM_ARGUMENTS); }
int cublasZgemmStridedBatched(GEMM_PARAMETERS) { return gemm(false, GEMM_ARGUMENTS); }
