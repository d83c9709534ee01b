/* The angles of merged rotations, kept as a constant plus multiples of distinct values. So a term
 * cancels wherever its opposite comes, and rounding does not build up over a long run of gates. */
#ifndef QV_PASSES_TRANSFORMS_SIMPLIFY_SUMS_H
#define QV_PASSES_TRANSFORMS_SIMPLIFY_SUMS_H

#include "transforms/simplify/angles.h"

/* A number with the rounding error of the additions that made it. */
typedef struct qv_compensated {
  double rounded, error;
} qv_compensated;

typedef struct qv_sum {
  qv_compensated constant;
  double largest; /* in magnitude, of the constants and scales added */
  double largest_constant;
  uint32_t last_term;
  uint32_t live_terms; /* those whose scale is not 0 */
  bool may_fail;
} qv_sum;

typedef struct qv_sum_term {
  qv_compensated scale;
  MlirValue base;
  uint32_t previous;
} qv_sum_term;

/* Starts zeroed but for `angles`. A sum is named by its index. */
typedef struct qv_sums {
  qv_angles *angles;
  QV_ARRAY(qv_sum) sums;
  QV_ARRAY(qv_sum_term) terms;
  qv_map term_by_base;
} qv_sums;

uint32_t qv_sums_start(qv_sums *sums, qv_term first);

/* Refuses, and changes nothing, where the sum would lose digits or hide which gate failed. */
bool qv_sums_add(qv_sums *sums, uint32_t index, qv_term term);

/* False if the sum depends on the row. */
bool qv_sums_match_constant(const qv_sums *sums, uint32_t index, double *out_constant);

MlirValue qv_sums_build(const qv_sums *sums, uint32_t index, MlirLocation location);

/* Forgets every sum, and frees their memory. */
void qv_sums_clear(qv_sums *sums);

#endif
