/* What compile time knows of one number, and upstream's arithmetic on such knowledge. */
#ifndef QV_CATALYST_STAGE_SCALAR_H
#define QV_CATALYST_STAGE_SCALAR_H

#include "stage/facts.h"
#include "stage/formula.h"

typedef enum qv_scalar_kind {
  QV_SCALAR_UNKNOWN,
  QV_SCALAR_INTEGER, /* a constant, sign-extended from its width, so that true is -1 */
  QV_SCALAR_TRUTH,   /* an i1 that is no constant */
  QV_SCALAR_COUNT,   /* a wider integer that is made of truths */
  QV_SCALAR_REAL,    /* an f64, or a constant f32 */
  QV_SCALAR_COMPLEX,
  QV_SCALAR_ELEMENT, /* of a tensor whose type a circuit cannot read */
} qv_scalar_kind;

typedef struct qv_scalar {
  qv_scalar_kind kind;
  union {
    qv_formula formula; /* of a truth, a count, a real, or a complex number's real part */
    uint32_t node;      /* the tensor that holds an element */
  };
  union {
    int64_t integer;
    int64_t bound; /* on the magnitude of a count */
    qv_formula imaginary;
    int64_t index; /* of an element, in row-major order */
  };
} qv_scalar;

#define QV_UNKNOWN ((qv_scalar){.kind = QV_SCALAR_UNKNOWN})

static inline qv_scalar qv_scalar_real(qv_formula formula) {
  return (qv_scalar){.kind = QV_SCALAR_REAL, .formula = formula};
}
static inline qv_scalar qv_scalar_complex(qv_formula real, qv_formula imaginary) {
  return (qv_scalar){.kind = QV_SCALAR_COMPLEX, .formula = real, .imaginary = imaginary};
}

/* 0 unless the type is an index or an integer of at most 64 bits. */
unsigned qv_integer_width(MlirType type);

bool qv_is_complex_f64(MlirType type);

/* Wraps the number to an element type. */
qv_scalar qv_scalar_integer(uint64_t bits, MlirType type);

/* The number of an integer scalar of that type, if it is read as unsigned. */
uint64_t qv_scalar_unsigned(qv_scalar integer, MlirType type);

/* An i1 from a formula that is 0 or 1, and back. The way back gives QV_NONE if it is unknown. */
qv_scalar qv_scalar_from_truth(const qv_formulas *formulas, qv_formula truth);
qv_formula qv_scalar_truth(qv_formulas *formulas, qv_scalar boolean);

/* An element of a constant's attribute, whose element type is `type`. */
qv_scalar qv_scalar_of_attribute(qv_formulas *formulas, MlirAttribute constant, MlirType type,
                                 int64_t index);

qv_scalar qv_scalar_select(qv_formulas *formulas, qv_scalar condition, qv_scalar a, qv_scalar b,
                           MlirType type);

enum { QV_SCALAR_MAX_OPERANDS = 3 };

/* One element of the result of an op that acts on each element alone. Operands that it lacks are
 * QV_UNKNOWN. */
qv_scalar qv_scalar_apply(qv_formulas *formulas, MlirOperation op, qv_op_facts facts,
                          const qv_scalar operands[QV_SCALAR_MAX_OPERANDS]);

/* The parts of qv_scalar_apply. */
qv_scalar qv_scalar_apply_integer(qv_formulas *formulas, MlirOperation op, qv_integer_op which,
                                  qv_scalar a, qv_scalar b);
qv_scalar qv_scalar_apply_operator(qv_formulas *formulas, MlirOperation op, qv_operator which,
                                   qv_scalar a, qv_scalar b);
qv_scalar qv_scalar_apply_real(qv_formulas *formulas, MlirOperation op, qv_real_op which,
                               qv_scalar a, qv_scalar b);
qv_scalar qv_scalar_apply_complex(qv_formulas *formulas, MlirOperation op, qv_complex_op which,
                                  qv_scalar a, qv_scalar b);

/* scalar_count.c: the same two where integers depend on outcomes. */
qv_scalar qv_scalar_select_count(qv_formulas *formulas, qv_formula truth, qv_scalar a, qv_scalar b,
                                 MlirType type);
qv_scalar qv_scalar_apply_count(qv_formulas *formulas, MlirOperation op, qv_integer_op which,
                                qv_scalar a, qv_scalar b);

#endif
