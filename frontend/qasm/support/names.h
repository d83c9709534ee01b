/* Interned identifiers. A name points to all that it means, so no later stage hashes anything. */
#ifndef QV_QASM_NAMES_H
#define QV_QASM_NAMES_H

#include "support/unit.h"

typedef struct qv_qasm_name {
  /* Gates and subroutines have a name space apart from variables: `t` and `s` are often both. */
  const struct qv_qasm_gate *gate;
  const struct qv_qasm_statement *subroutine;
  const struct qv_qasm_function *function;
  struct qv_qasm_symbol *symbol; /* the innermost declaration */
  struct qv_qasm_symbol *global;
  double constant;  /* the value of a built-in constant, or 0 */
  uint32_t keyword; /* a qv_qasm_keyword */
  bool is_marked;   /* false between uses, for any stage that needs a set of names */
  uint64_t hash;
  size_t length;
  char text[];
} qv_qasm_name;

qv_qasm_name *qv_qasm_intern(qv_qasm_unit *unit, const char *text, size_t length);
qv_qasm_name *qv_qasm_intern_string(qv_qasm_unit *unit, const char *text);

/* The closest other name that `fits`, or NULL if none is close. */
const qv_qasm_name *qv_qasm_closest_name(const qv_qasm_unit *unit, const qv_qasm_name *name,
                                         bool (*fits)(const qv_qasm_name *));

/* "; did you mean 'x'?" for that name, or "". */
const char *qv_qasm_suggest(qv_qasm_unit *unit, const qv_qasm_name *name,
                            bool (*fits)(const qv_qasm_name *));

#endif
