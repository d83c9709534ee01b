/* One product of matrices, C += A B, and the library that may compute it. */
#ifndef QV_CALL_PRODUCT_H
#define QV_CALL_PRODUCT_H

#include "call/blas.h"
#include "call/frame.h"

/* Strides count elements. */
typedef struct qv_matrix {
  char *data;
  int64_t rows, columns, row_stride, column_stride;
} qv_matrix;

typedef struct qv_product {
  qv_dtype dtype;
  qv_matrix a, b, c;
} qv_product;

/* Takes matrices that are not empty. False, with nothing done, where their strides do not suit
 * OpenBLAS or it is not installed. */
bool qv_blas_multiply(qv_function *function, qv_product product);

#endif
