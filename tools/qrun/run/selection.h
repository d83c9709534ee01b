/* What a command asks of a circuit, by the circuit's names and as a request. */
#ifndef QV_QRUN_RUN_SELECTION_H
#define QV_QRUN_RUN_SELECTION_H

#include "output/result.h"

typedef struct qv_selection {
  qv_request *request;
  qv_quantity quantity;
  bool is_of_qubits; /* and not of classical bits */
  size_t bit_count;
  char **bit_names; /* in the order of a label's digits, from the left */
  size_t outcome_count;
  char **outcomes; /* their labels, of bit_count digits */
  size_t observable_count;
  char **observables; /* their names; NULL if there are none */
  size_t gradient_count;
  uint32_t *gradient_inputs;
  qv_program *prepared; /* the circuit from an initial state; NULL without one */
  size_t prepared_qubits;
} qv_selection;

/* Destroy it after a failure too. */
bool qv_selection_create(qv_selection *selection, const qv_command *command,
                         const qv_lowered *circuit, qv_diagnostic_sink sink);
void qv_selection_destroy(qv_selection *selection);

/* How to ask for a result that takes less room. */
const char *qv_selection_advice(const qv_selection *selection);

/* The name of qubit or bit `index` of these registers, such as "q[3]". The caller frees it. */
char *qv_registers_element_name(const qv_register *registers, uint32_t index);

#endif
