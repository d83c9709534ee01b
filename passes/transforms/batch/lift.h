/* The parts of qv_batch_loop. Each takes a loop that has no effect. */
#ifndef QV_PASSES_TRANSFORMS_BATCH_LIFT_H
#define QV_PASSES_TRANSFORMS_BATCH_LIFT_H

#include "transforms/batch/rows.h"
#include "transforms/batch/site.h"

typedef struct qv_lifter {
  qv_callees *callees;
  qv_rows rows;
  /* The rows of a temporary. It is the same for all chunks, so that they can share one buffer. */
  qv_index capacity;
  /* For each carried value, whether a step reads and writes only its own row of it. */
  bool *is_row_wise;
  /* What has been done: the sites taken out, and the size of their temporaries, which saturates. */
  size_t site_count;
  int64_t row_bytes;
} qv_lifter;

/* What a value of the body is in all rows: row r's is at r along `axis` of `tensor`. */
typedef struct qv_stack {
  MlirValue tensor;
  int64_t axis;
} qv_stack;

/* lift.c: takes out each site whose inputs depend on no carried value. Needs the rows' count. */
void qv_lift_sites(qv_lifter *lifter);

/* hoist.c: moves before the loop what is the same in all rows, and sets `is_row_wise`. Unless the
 * loop surely has a row, it moves only what cannot fail. */
void qv_hoist_invariants(qv_lifter *lifter, bool has_a_row);

/* carried.c */

/* Gives the uses of a carried value that no step changes to its initial value. */
void qv_forward_unchanged(MlirOperation loop);

/* The caller frees the result. */
bool *qv_find_row_wise(const qv_rows *rows);

/* A site that needs its own row of a carried tensor, as it was, gets it from the initial value. */
void qv_forward_own_rows(const qv_lifter *lifter);

/* The op that writes a step's row of a row-wise tensor, if nothing reads the row before it. */
MlirOperation qv_first_write(const qv_lifter *lifter, size_t carried);

/* Replaces an initial value that the steps wholly overwrite by a tensor.empty. */
void qv_drop_dead_initials(const qv_lifter *lifter);

/* Erases what the loop no longer needs, and the loop itself if it then computes nothing. */
void qv_shrink_loop(MlirOperation loop);

/* views.c: rows that are windows of a tensor, perhaps reshaped, and so need no temporary. */

bool qv_is_row_view(const qv_rows *rows, MlirValue value);
qv_stack qv_emit_view_stack(const qv_rows *rows, MlirValue value);

/* A result that goes straight into a carried tensor. `write` is null if there is none. */
typedef struct qv_outlet {
  MlirOperation write;
  size_t carried;
  qv_row_window row;
} qv_outlet;

qv_outlet qv_find_outlet(const qv_lifter *lifter, MlirValue result);

/* The destination for all rows of `result`. */
qv_stack qv_open_outlet(const qv_rows *rows, qv_outlet *outlet, MlirValue result);

/* Makes the filled destination a part of the initial value, and erases the write. */
void qv_close_outlet(const qv_rows *rows, const qv_outlet *outlet, MlirValue result,
                     MlirValue filled);

/* fission.c: rows that need a temporary. */

bool qv_is_storable(MlirValue value);
qv_stack qv_emit_temporary(qv_lifter *lifter, MlirValue value);

/* Gives the uses of a value of the body to the current row of `stack`. */
void qv_read_from_stack(const qv_rows *rows, MlirValue value, qv_stack stack);

/* Computes storable values of the body, which depend on no carried one, in a loop of their own
 * before it. The body then reads them, and what else it shares with that loop, from temporaries. */
void qv_split_off(qv_lifter *lifter, const qv_value_list *values, qv_stack *out_stacks);

#endif
