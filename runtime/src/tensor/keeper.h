/* Lets a caller keep the sums of a long row's finished slices, and go on from them in a later run.
 * Slices are added in one order, so the row's bits are those of an unbroken run. */
#ifndef QV_TENSOR_KEEPER_H
#define QV_TENSOR_KEEPER_H

#include "qvmap/executable.h"

typedef struct qv_slice_sums {
  uint64_t plan; /* a digest of the orders and the slices; sums of another plan are of no use */
  uint64_t tasks_done, task_count;
  double *sums;
  size_t count;
} qv_slice_sums;

/* Only a run of one row calls these. The caller knows which row that is. */
typedef struct qv_slice_keeper {
  void *user;
  /* If it has sums of this plan and count, it sets them and `tasks_done`. */
  void (*restore)(void *user, qv_slice_sums *sums);
  void (*save)(void *user, const qv_slice_sums *sums);
} qv_slice_keeper;

/* It is borrowed, and NULL removes it. Other methods ignore it. Of ranks that share the row, one at
 * most has a keeper, and after a restore only that one's results are right. */
void qv_tensor_set_keeper(qv_executable *executable, const qv_slice_keeper *keeper);

#endif
