/* A runtime that is built without OpenBLAS's headers multiplies by loops. */
#include "call/product.h"

bool qv_blas_multiply(qv_function *function, qv_product product) {
  (void)function;
  (void)product;
  return false;
}
