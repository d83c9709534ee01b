/* A two-dimensional array of real numbers of any type, read as doubles, some rows at a time. */
#ifndef QV_QRUN_INPUT_STORED_ARRAY_H
#define QV_QRUN_INPUT_STORED_ARRAY_H

#include "input/spool.h"

typedef struct qv_npy_type {
  char kind; /* NumPy's letter: 'f', 'i', 'u', 'b' or 'c' */
  size_t size;
  bool swapped; /* its byte order is not this machine's */
} qv_npy_type;

typedef struct qv_stored_array {
  qv_spool bytes;
  uint64_t offset; /* of the first element */
  qv_npy_type dtype;
  bool column_major;
  uint64_t rows;
  size_t columns;
} qv_stored_array;

bool qv_npy_type_is_real(qv_npy_type dtype);

/* One element of a real type, exactly. */
long double qv_npy_type_read(qv_npy_type dtype, const void *raw);

/* How many rows to read at a time: enough to hide the system calls, few enough to stay in cache. */
size_t qv_stored_array_block_rows(const qv_stored_array *array);

/* Writes `count` rows, one after another. False with errno set. */
bool qv_stored_array_read(const qv_stored_array *array, uint64_t first, size_t count,
                          double *out_rows);

#endif
