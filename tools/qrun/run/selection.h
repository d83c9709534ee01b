/* Which bits and outcomes a command asks for, by the circuit's names and as a request. */
#ifndef QV_QRUN_RUN_SELECTION_H
#define QV_QRUN_RUN_SELECTION_H

#include "driver/driver.h"
#include "flags/command.h"

typedef struct qv_selection {
  qv_request *request;
  bool is_of_qubits; /* and not of classical bits */
  size_t bit_count;
  char **bit_names; /* in the order of a label's digits, from the left */
  size_t outcome_count;
  char **outcomes; /* their labels, of bit_count digits */
} qv_selection;

/* Destroy it after a failure too. */
bool qv_selection_create(qv_selection *selection, const qv_command *command,
                         const qv_lowered *circuit, qv_diagnostic_sink sink);
void qv_selection_destroy(qv_selection *selection);

/* The name of qubit or bit `index` of these registers, such as "q[3]". The caller frees it. */
char *qv_registers_element_name(const qv_register *registers, uint32_t index);

#endif
