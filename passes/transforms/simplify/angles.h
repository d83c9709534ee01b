/* The arithmetic of one block's angles: folded, shared, and dropped when nothing uses it. */
#ifndef QV_PASSES_TRANSFORMS_SIMPLIFY_ANGLES_H
#define QV_PASSES_TRANSFORMS_SIMPLIFY_ANGLES_H

#include "support/near.h"
#include "transforms/simplify/stages.h"

/* Starts zeroed but for `ops`. */
typedef struct qv_angles {
  qv_ops *ops;
  qv_stages stages; /* where new arithmetic goes */
  /* These lead into `values`. An expression is listed under an operand that has none yet, and only
   * where both have is it hashed. */
  qv_near_map by_number, by_operand;
  qv_map by_definition;
  qv_map fallible;            /* 1 for the values that qv_angles_may_fail is true of */
  QV_ARRAY(MlirValue) values; /* each after its operands, and null once erased */
} qv_angles;

/* scale * base, or the constant `scale` if `base` is null. */
typedef struct qv_term {
  double scale;
  MlirValue base;
} qv_term;

/* Takes a constant or an operation, and erases it if a known value can stand for it. */
void qv_angles_adopt(qv_angles *angles, MlirOperation op);

MlirValue qv_angles_constant(qv_angles *angles, double constant, MlirLocation location);
/* A unary operator ignores `b`. */
MlirValue qv_angles_apply(qv_angles *angles, qv_operator op, MlirValue a, MlirValue b,
                          MlirLocation location);
MlirValue qv_angles_scale(qv_angles *angles, double scale, MlirValue base, MlirLocation location);

/* Whether finite inputs may make it NaN or infinite, other than by a sum or product that overflows.
 * A run reports such an angle at its gate, so that gate must stay. */
bool qv_angles_may_fail(const qv_angles *angles, MlirValue value);

/* Takes constant factors out of a value. One that may fail is its own base. */
qv_term qv_angles_term(const qv_angles *angles, MlirValue value);

void qv_angles_erase_unused(qv_angles *angles);

/* Forgets every value, and frees the tables. */
void qv_angles_clear(qv_angles *angles);

#endif
