/* The gates that need no definition: the built-in ones, and those of the well-known includes. */
#ifndef QV_QASM_LIBRARY_H
#define QV_QASM_LIBRARY_H

#include "circuit/circuit.h"
#include "support/names.h"

#define QV_QASM_BRAKET_INCLUDE "braket_gates.inc"

typedef struct qv_qasm_gate {
  const char *name;
  uint32_t parameter_count;
  uint32_t qubit_count;
  /* A library gate is `kind` on its last qubits, controlled by the others, unless it has `expand`.
   */
  qv_gate_kind kind;
  void (*expand)(qv_qasm_circuit *circuit, const uint32_t *qubits, const qv_qasm_real *angles);
  /* A program's own gate has these instead. */
  const struct qv_qasm_statement *definition;
  double least_steps; /* that a call takes; it lets an exponential one fail at once */
} qv_qasm_gate;

void qv_qasm_library_install_builtins(qv_qasm_unit *unit, int version);

/* False if `file` names no library. The program's own definitions stay. */
bool qv_qasm_library_include(qv_qasm_unit *unit, const char *file);

/* NULL unless every include would bring that name. */
const qv_qasm_gate *qv_qasm_library_find(const char *name);
/* For another name, the include that would bring it, or NULL. */
const char *qv_qasm_library_vendor_include(const char *name);

/* Whether a text of version 3 is written for Amazon Braket, whose gates need no include. */
bool qv_qasm_library_suits_braket(const char *text, size_t length);

/* Whether 2 pi more in a library gate's first angle changes more than the global phase. */
bool qv_qasm_gate_shows_a_turn(const qv_qasm_gate *gate, bool is_controlled);

void qv_qasm_library_apply(qv_qasm_circuit *circuit, const qv_qasm_gate *gate,
                           const uint32_t *qubits, const qv_qasm_real *angles);

#endif
