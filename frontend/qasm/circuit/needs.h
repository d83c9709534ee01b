/* What of a finished circuit has to be emitted, and where. */
#ifndef QV_QASM_NEEDS_H
#define QV_QASM_NEEDS_H

#include "circuit/circuit.h"

typedef struct qv_qasm_needs {
  bool *is_read; /* by node number */
  /* By event: it stays in its place. Any other is a terminal measurement, and goes to the end. */
  bool *is_early;
  const qv_qasm_result_bit *
      *destination;             /* by event: the first that ends as its outcome, or NULL */
  const qv_qasm_event **source; /* by result bit: the reverse, for each of them */
} qv_qasm_needs;

/* Warns of each measurement that has no effect. */
qv_qasm_needs qv_qasm_find_needs(const qv_qasm_circuit *circuit);

#endif
