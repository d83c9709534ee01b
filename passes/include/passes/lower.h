/* The last step: a module that is one batched circuit becomes a program. LLVM takes no part. */
#ifndef QV_PASSES_LOWER_H
#define QV_PASSES_LOWER_H

#include "passes/dialect.h"
#include "qvmap/request.h"

#include <stdio.h>

typedef struct qv_input {
  const char *name; /* an array's elements are inputs of their own: "theta[0]" */
  qv_input_type type;
  uint32_t width; /* an integer's declared bits, or 0 */
  qv_location location;
} qv_input;

/* Consecutive qubits or bits under one name. */
typedef struct qv_register {
  const char *name; /* "$90" for a physical qubit */
  uint32_t size;
  bool indexed;            /* false for a lone qubit or bit */
  int64_t physical_number; /* -1 unless it is a physical qubit */
  qv_location location;
} qv_register;

/* It keeps nothing of the module or its context. Each list is in the program's order. */
typedef struct qv_lowered {
  qv_program *program;
  qv_request *request; /* NULL where the one result is a new request's */
  const qv_input *inputs;
  size_t input_count;
  const qv_register *qubit_registers;
  size_t qubit_register_count;
  const qv_register *bit_registers;
  size_t bit_register_count;
} qv_lowered;

/* Lowers a verified module, and writes each thing that the program gets to `listing` unless that is
 * NULL. Returns NULL after an error, which has then gone to the context's handlers. */
qv_lowered *qv_lower(MlirModule module, FILE *listing);

/* The same from this function, whatever others are public. */
qv_lowered *qv_lower_table_entry(MlirOperation function, FILE *listing);

/* The same for one circuit of any module. */
qv_lowered *qv_lower_circuit(MlirOperation circuit, FILE *listing);

/* Writes what the runtime gets for each circuit. False after an error. */
bool qv_list_circuits(MlirModule module, FILE *listing);

/* The function of that name or Catalyst's jit_NAME, or with NULL the module's only public one. Null
 * after an error. */
MlirOperation qv_find_entry(MlirModule module, const char *name);

/* Whether the function only batches a circuit with named inputs over its one argument. */
bool qv_is_table_entry(MlirOperation function);

/* Frees the program and the request too. Accepts NULL. */
void qv_lowered_destroy(qv_lowered *lowered);

#endif
