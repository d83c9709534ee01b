/* One call of qv_executable_map. */
#ifndef QV_HOST_MAP_H
#define QV_HOST_MAP_H

#include "host/layout.h"

typedef struct qv_map {
  qv_executable *executable;
  qv_executable_info info;
  const qv_mapped_view *inputs, *results;
  size_t input_count, result_count;
  qv_batch_shape batch;
  qv_randomness randomness;
  qv_work_counts *counts;
} qv_map;

/* Checks the views against each other and the executable, and fills in the batch but its rank. */
qv_status qv_map_check(qv_map *map);

/* Returns `status`, in the same place but with another row, or with -1 none. */
qv_status qv_status_with_row(qv_status status, int64_t row);

static inline size_t qv_columns_per_element(qv_dtype dtype) {
  return dtype == QV_DTYPE_COMPLEX128 || dtype == QV_DTYPE_COMPLEX64 ? 2 : 1;
}

#endif
