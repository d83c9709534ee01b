/* OpenBLAS is slow to load, so the first product that suits it loads it. */
#include "call/product.h"

#include <cblas.h>
#include <dlfcn.h>
#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/auxv.h>

/* NOLINTBEGIN(readability-redundant-parentheses): typeof needs them */
struct qv_blas {
  bool is_loaded;
  __typeof__(openblas_set_num_threads) *set_threads;
  __typeof__(cblas_sgemm) *sgemm;
  __typeof__(cblas_dgemm) *dgemm;
  __typeof__(cblas_cgemm) *cgemm, *zgemm;
  __typeof__(cblas_sgemv) *sgemv;
  __typeof__(cblas_dgemv) *dgemv;
  __typeof__(cblas_cgemv) *cgemv, *zgemv;
};
/* NOLINTEND(readability-redundant-parentheses) */

static void *find(qv_blas *blas, void *library, const char *name) {
  void *symbol = dlsym(library, name);
  if (!symbol) blas->is_loaded = false;
  return symbol;
}

/* It would start a spinning thread for each CPU that it sees, whatever the quota, the other ranks
 * and the context's threads. Shown one CPU, it starts only those that it is later asked for. */
static void *open_without_threads(void) {
  cpu_set_t all[8], one[8] = {0};
  int cpu = sched_getcpu();
  bool is_bound = cpu >= 0 && sched_getaffinity(0, sizeof all, all) == 0;
  if (is_bound) CPU_SET_S((size_t)cpu, sizeof one, one);
  is_bound = is_bound && sched_setaffinity(0, sizeof one, one) == 0;
  void *library = dlopen("libopenblas.so.0", RTLD_LAZY | RTLD_LOCAL);
  if (!library) library = dlopen(QV_OPENBLAS_LIBRARY, RTLD_LAZY | RTLD_LOCAL);
  if (is_bound) (void)sched_setaffinity(0, sizeof all, all);
  return library;
}

/* It is never unloaded, since its threads may be running. */
qv_blas *qv_blas_load(void) {
  qv_blas *blas = calloc(1, sizeof *blas);
  /* A static executable has no loader, and OpenBLAS would start threads in a second C library. */
  if (!blas || !getauxval(AT_BASE)) return blas;
  void *library = open_without_threads();
  if (!library) return blas;
  blas->is_loaded = true;
  blas->set_threads = find(blas, library, "openblas_set_num_threads");
  blas->sgemm = find(blas, library, "cblas_sgemm");
  blas->dgemm = find(blas, library, "cblas_dgemm");
  blas->cgemm = find(blas, library, "cblas_cgemm");
  blas->zgemm = find(blas, library, "cblas_zgemm");
  blas->sgemv = find(blas, library, "cblas_sgemv");
  blas->dgemv = find(blas, library, "cblas_dgemv");
  blas->cgemv = find(blas, library, "cblas_cgemv");
  blas->zgemv = find(blas, library, "cblas_zgemv");
  return blas;
}

static qv_matrix transposed(qv_matrix matrix) {
  return (qv_matrix){matrix.data, matrix.columns, matrix.rows, matrix.column_stride,
                     matrix.row_stride};
}

/* The same product, as C' += B' A'. */
static qv_product turned(qv_product product) {
  return (qv_product){product.dtype, transposed(product.b), transposed(product.a),
                      transposed(product.c)};
}

/* The distance between rows that are contiguous and apart, or else 0. */
static int row_distance(qv_matrix matrix) {
  int64_t distance = matrix.rows == 1 ? matrix.columns : matrix.row_stride;
  bool suits = (matrix.columns == 1 || matrix.column_stride == 1) && distance >= matrix.columns;
  return suits && distance <= INT_MAX && matrix.rows <= INT_MAX ? (int)distance : 0;
}

/* A matrix as a row-major call takes it. Its distance is 0 if no call does. */
typedef struct operand {
  void *data;
  CBLAS_TRANSPOSE transpose;
  int rows, columns, distance; /* as it is stored */
} operand;

static operand operand_of(qv_matrix matrix) {
  bool is_plain = row_distance(matrix) != 0;
  if (!is_plain) matrix = transposed(matrix);
  return (operand){matrix.data, is_plain ? CblasNoTrans : CblasTrans, (int)matrix.rows,
                   (int)matrix.columns, row_distance(matrix)};
}

static const float single_one[2] = {1, 0};
static const double double_one[2] = {1, 0};

static void call_gemv(const qv_blas *blas, qv_dtype dtype, operand a, operand x, operand y) {
  if (dtype == QV_DTYPE_FLOAT64)
    blas->dgemv(CblasRowMajor, a.transpose, a.rows, a.columns, 1, a.data, a.distance, x.data,
                x.distance, 1, y.data, y.distance);
  else if (dtype == QV_DTYPE_FLOAT32)
    blas->sgemv(CblasRowMajor, a.transpose, a.rows, a.columns, 1, a.data, a.distance, x.data,
                x.distance, 1, y.data, y.distance);
  else if (dtype == QV_DTYPE_COMPLEX128)
    blas->zgemv(CblasRowMajor, a.transpose, a.rows, a.columns, double_one, a.data, a.distance,
                x.data, x.distance, double_one, y.data, y.distance);
  else
    blas->cgemv(CblasRowMajor, a.transpose, a.rows, a.columns, single_one, a.data, a.distance,
                x.data, x.distance, single_one, y.data, y.distance);
}

static void call_gemm(const qv_blas *blas, qv_dtype dtype, operand a, operand b, operand c) {
  int sum = a.transpose == CblasTrans ? a.rows : a.columns;
  if (dtype == QV_DTYPE_FLOAT64)
    blas->dgemm(CblasRowMajor, a.transpose, b.transpose, c.rows, c.columns, sum, 1, a.data,
                a.distance, b.data, b.distance, 1, c.data, c.distance);
  else if (dtype == QV_DTYPE_FLOAT32)
    blas->sgemm(CblasRowMajor, a.transpose, b.transpose, c.rows, c.columns, sum, 1, a.data,
                a.distance, b.data, b.distance, 1, c.data, c.distance);
  else if (dtype == QV_DTYPE_COMPLEX128)
    blas->zgemm(CblasRowMajor, a.transpose, b.transpose, c.rows, c.columns, sum, double_one, a.data,
                a.distance, b.data, b.distance, double_one, c.data, c.distance);
  else
    blas->cgemm(CblasRowMajor, a.transpose, b.transpose, c.rows, c.columns, sum, single_one, a.data,
                a.distance, b.data, b.distance, single_one, c.data, c.distance);
}

bool qv_blas_set_threads(const qv_blas *blas, int threads) {
  if (!blas || !blas->is_loaded) return false;
  blas->set_threads(threads);
  return true;
}

void qv_blas_multiply_rows(const qv_blas *blas, const qv_row_product *product) {
  static const double zero[2] = {0};
  const qv_row_product *p = product;
  const void *one = p->is_single ? (const void *)single_one : double_one;
  (p->is_single ? blas->cgemm : blas->zgemm)(CblasRowMajor, CblasNoTrans, CblasTrans, p->rows,
                                             p->columns, p->terms, one, p->a, p->terms, p->b,
                                             p->terms, zero, p->c, p->distance);
}

bool qv_blas_multiply(qv_function *function, qv_product product) {
  /* A result that is a vector becomes a column, and any other gets contiguous rows. */
  if (product.c.columns > 1 && (product.c.rows == 1 || !row_distance(product.c)))
    product = turned(product);
  bool is_vector = product.c.columns == 1;
  operand a = operand_of(product.a);
  operand b = operand_of(product.b);
  operand c = operand_of(product.c);
  if (!a.distance || !b.distance || !c.distance) return false;
  if (!function->blas) function->blas = qv_blas_load();
  const qv_blas *blas = function->blas;
  if (!qv_blas_set_threads(blas, (int)function->threads)) return false;
  (is_vector ? call_gemv : call_gemm)(blas, product.dtype, a, b, c);
  return true;
}
