/* Reads the ops and types of Catalyst's quantum dialect, which are unregistered here. */
#ifndef QV_CATALYST_QUANTUM_H
#define QV_CATALYST_QUANTUM_H

#include "support/graph.h"

/* The most wires whose basis states an int64_t counts. */
#define QV_MAX_DENSE_WIRES 62

/* The ops in `root`, and itself, that `is_wanted` picks, each before those inside it. */
qv_op_list qv_catalyst_collect(MlirOperation root, bool (*is_wanted)(MlirOperation op));

/* The sorts of value that quantum ops take. The letters spell their signatures. */
typedef enum qv_sort {
  QV_SORT_QUBIT = 'q',
  QV_SORT_REGISTER = 'r',
  QV_SORT_OBSERVABLE = 'o',
  QV_SORT_REAL = 'f',
  QV_SORT_INTEGER = 'i',
  QV_SORT_BIT = 'b',
  QV_SORT_TENSOR = 't',
  QV_SORT_OTHER = '-',
} qv_sort;

qv_sort qv_sort_of(MlirValue value);

size_t qv_count_operands(MlirOperation op, qv_sort sort);

bool qv_is_quantum_type(MlirType type);

/* Whether it is of the quantum dialect, or has an operand or a result of one of its types. */
bool qv_is_quantum_op(MlirOperation op);

/* Whether a function takes or returns quantum values. */
bool qv_is_subroutine(MlirOperation function);

/* The block of a quantum.adjoint, or null. qv_text_parse may put an empty region before it. */
MlirBlock qv_adjoint_body(MlirOperation adjoint);

/* Null unless the op has a string by that name. */
const char *qv_string_named(MlirOperation op, const char *name);

/* False unless the value is a constant integer, or an element of a constant of equal ones. */
bool qv_match_integer(MlirValue value, int64_t *out_constant);

#endif
