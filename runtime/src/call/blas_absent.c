/* A runtime that is built without OpenBLAS's headers multiplies by loops. */
#include "call/product.h"

bool qv_blas_multiply(qv_function *function, qv_product product) {
  (void)function;
  (void)product;
  return false;
}

qv_blas *qv_blas_load(void) { return NULL; }

bool qv_blas_set_threads(const qv_blas *blas, int threads) {
  (void)blas;
  (void)threads;
  return false;
}

void qv_blas_multiply_rows(const qv_blas *blas, const qv_row_product *product) {
  (void)blas;
  (void)product;
}
