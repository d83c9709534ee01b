/* Control flow that an input or a measurement decides.
 *
 * A *path* is the rows and outcomes that get to a statement. The cells hold the active path's
 * values, and the circuit's guard says where it is taken. Any other path waits at a join, and a
 * journal keeps what the cells held when it left. Where paths meet, a cell on which they differ
 * becomes a choice between their values. So a value stays a constant while it is one on its path.
 */
#ifndef QV_QASM_PATHS_H
#define QV_QASM_PATHS_H

#include "classical/value.h"

typedef struct qv_qasm_join {
  qv_qasm_real guard; /* of the paths that wait here, which are merged into one */
  size_t position;    /* in the journal, when they left */
  size_t arrivals;
  /* As they were when the join was opened. */
  size_t cells, outer_arrivals;
  qv_qasm_real entry;
} qv_qasm_join;

typedef struct qv_qasm_old_cell {
  qv_qasm_value value;
  uint32_t cell;
} qv_qasm_old_cell;

typedef struct qv_qasm_paths {
  qv_qasm_memory *memory;
  QV_QASM_VECTOR(qv_qasm_old_cell) journal;
  size_t arrivals;       /* at all joins */
  size_t latest;         /* the last position of any join */
  size_t lowest_written; /* of the cells, since its reader last raised it */
  size_t watched;        /* the most cells of any join */
} qv_qasm_paths;

/* False once the active path has jumped, and until another takes its place. */
static inline bool qv_qasm_is_reached(const qv_qasm_paths *paths) {
  return !qv_qasm_is_constant(paths->memory->circuit->guard, 0);
}

/* Its paths keep the cells that exist now, and all result bits. */
static inline qv_qasm_join qv_qasm_open_join(const qv_qasm_paths *paths) {
  return (qv_qasm_join){.cells = paths->memory->cells.count,
                        .outer_arrivals = paths->arrivals,
                        .entry = paths->memory->circuit->guard};
}

/* The only way to change a variable. */
void qv_qasm_write_cell(qv_qasm_paths *paths, uint32_t cell, qv_qasm_value value);

/* The active path goes on where `truth` holds. The rest waits at the new join. */
qv_qasm_join qv_qasm_split(qv_qasm_paths *paths, qv_qasm_real truth);
/* The active path waits at `join`: all of it, or the part where `truth` does not hold. */
void qv_qasm_jump(qv_qasm_paths *paths, qv_qasm_join *join);
void qv_qasm_jump_unless(qv_qasm_paths *paths, qv_qasm_join *join, qv_qasm_real truth);
/* What waits at `join` becomes part of the active path. */
void qv_qasm_rejoin(qv_qasm_paths *paths, qv_qasm_join *join);

#endif
