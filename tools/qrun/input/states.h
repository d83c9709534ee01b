/* The states of --initial-state, and which of them each row of a grid starts in. */
#ifndef QV_QRUN_INPUT_STATES_H
#define QV_QRUN_INPUT_STATES_H

#include "flags/command.h"
#include "input/complex_array.h"
#include "input/grid.h"

/* Zero is a closed one. */
typedef struct qv_states {
  qv_complex_array array; /* a row for each state */
  bool normalizes;
  uint64_t repeat; /* the rows of the grid that pass before the next state's turn */
} qv_states;

/* Opens states of this many qubits. Close it after a failure too. */
bool qv_states_open(qv_states *states, const qv_command *command, size_t qubit_count,
                    qv_diagnostic_sink sink);
void qv_states_close(qv_states *states);

/* Checks every amplitude and norm, so that a fault in the last state shows before any work. */
bool qv_states_check(const qv_states *states);

/* Pairs the states with a loaded grid's rows, or with those of one of its tables. They become an
 * axis of the grid if `crosses`, or if it has one row. */
bool qv_states_join(qv_states *states, qv_grid *grid, bool crosses);

/* The doubles of one state. */
static inline size_t qv_states_width(const qv_states *states) { return 2 * states->array.columns; }

static inline uint64_t qv_states_index(const qv_states *states, uint64_t row) {
  return row / states->repeat % states->array.rows;
}

/* Writes the states of `count` rows of the grid. */
bool qv_states_fill(const qv_states *states, uint64_t first, size_t count, double *out_rows);

#endif
