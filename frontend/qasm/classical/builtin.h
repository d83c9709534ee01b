/* The built-in functions and constants. A program may reuse their names. */
#ifndef QV_QASM_BUILTIN_H
#define QV_QASM_BUILTIN_H

#include "classical/value.h"

enum { QV_QASM_MAX_FUNCTION_ARGUMENTS = 2 };

typedef struct qv_qasm_function {
  const char *name;
  uint32_t least_arguments, most_arguments;
  /* An argument that was left out is of KIND_NONE. */
  qv_qasm_value (*apply)(qv_qasm_memory *memory, const struct qv_qasm_function *function,
                         const qv_qasm_value *arguments);
  qv_operator op;
  double _Complex (*on_complex)(double _Complex); /* optional */
} qv_qasm_function;

void qv_qasm_builtins_install(qv_qasm_unit *unit);

#endif
