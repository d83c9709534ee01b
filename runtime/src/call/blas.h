/* OpenBLAS, for those who bring their own threads. */
#ifndef QV_CALL_BLAS_H
#define QV_CALL_BLAS_H

#include <stdbool.h>

typedef struct qv_blas qv_blas;

/* The caller frees it. It may be NULL, or stand for a library that is not there. */
qv_blas *qv_blas_load(void);

/* The number is the process's, and others change it. False if the library is not there. */
bool qv_blas_set_threads(const qv_blas *blas, int threads);

/* C = A B', in complex numbers. All are row-major, and only C's rows are apart. */
typedef struct qv_row_product {
  bool is_single;
  const void *a, *b;
  void *c;
  int rows, columns, terms, distance;
} qv_row_product;

void qv_blas_multiply_rows(const qv_blas *blas, const qv_row_product *product);

#endif
