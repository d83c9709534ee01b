/* Arithmetic as a circuit can hold it: constants, columns of its arguments, and qv_operators. */
#ifndef QV_CATALYST_STAGE_FORMULA_H
#define QV_CATALYST_STAGE_FORMULA_H

#include "qvmap/operator.h"
#include "support/array.h"
#include "support/ir.h"
#include "support/map.h"

/* An index into qv_formulas. Equal formulas have one index, which is above their operands'. */
typedef uint32_t qv_formula;

typedef struct qv_formula_entry {
  enum { QV_FORMULA_CONSTANT, QV_FORMULA_COLUMN, QV_FORMULA_OPERATION, QV_FORMULA_OUTCOME } kind;
  qv_operator op;
  uint32_t newest_node; /* among those whose columns it reads, or 0 */
  union {
    double constant;
    struct {
      uint32_t node; /* of the trace */
      int64_t column;
    };
    qv_formula operands[2];
  };
  MlirLocation location;
} qv_formula_entry;

/* Zero is empty. */
typedef struct qv_formulas {
  QV_ARRAY(qv_formula_entry) entries;
  qv_map index;
  size_t outcome_count;
  MlirLocation location; /* of the formulas that are made next */
} qv_formulas;

void qv_formulas_clear(qv_formulas *formulas);

qv_formula qv_formula_constant(qv_formulas *formulas, double constant);
qv_formula qv_formula_column(qv_formulas *formulas, uint32_t node, int64_t column);

/* A truth that equals no other. */
qv_formula qv_formula_outcome(qv_formulas *formulas);

/* These fold only where the result keeps every bit. */
qv_formula qv_formula_binary(qv_formulas *formulas, qv_operator op, qv_formula a, qv_formula b);
static inline qv_formula qv_formula_unary(qv_formulas *formulas, qv_operator op, qv_formula a) {
  return qv_formula_binary(formulas, op, a, a);
}

bool qv_formula_match_constant(const qv_formulas *formulas, qv_formula a, double *out_constant);

/* By its bits, so that 0 is not -0. */
bool qv_formula_is(const qv_formulas *formulas, qv_formula a, double constant);

/* A truth is a formula that is always 0 or 1. */
qv_formula qv_formula_not(qv_formulas *formulas, qv_formula truth);
qv_formula qv_formula_and(qv_formulas *formulas, qv_formula a, qv_formula b);
qv_formula qv_formula_or(qv_formulas *formulas, qv_formula a, qv_formula b);

/* Exactly `a` or `b`, whatever the other is. */
qv_formula qv_formula_select(qv_formulas *formulas, qv_formula truth, qv_formula a, qv_formula b);

#endif
