/* What the steps that make a survey share. */
#ifndef QV_SHOTS_SURVEYOR_H
#define QV_SHOTS_SURVEYOR_H

#include "base/memo.h"
#include "shots/survey.h"

/* A term before it has a basis. Masks are as a basis's; `z` also has the diagonal factors. */
typedef struct qv_ask {
  qv_term term;
  uint64_t x, z, turned;
  uint32_t sum, basis;
  size_t order;
} qv_ask;

typedef QV_ARRAY(qv_ask) qv_asks;

typedef struct qv_surveyor {
  qv_arena *scratch;
  qv_survey *survey;
  const qv_survey_order *order;
  uint32_t *node_values; /* for each of the program's nodes that an observable needs */
  qv_memo factor_memo;
  QV_ARRAY(const qv_hermitian *) matrices; /* for each factor */
  QV_ARRAY(bool) turns;                    /* likewise: it is not diagonal */
} qv_surveyor;

/* weights.c: the arithmetic on a row's values. */
void qv_survey_import_values(qv_surveyor *self);
qv_weight qv_weight_from(const qv_surveyor *self, qv_real real);
qv_weight qv_weight_sum(qv_surveyor *self, qv_weight a, qv_weight b);
qv_weight qv_weight_product(qv_surveyor *self, qv_weight a, qv_weight b);

/* asks.c: observables by positions. A term's matrices become factors. */
qv_status qv_survey_place_qubits(qv_surveyor *self);
qv_ask qv_ask_from(qv_surveyor *self, const qv_observable_term *term);
qv_status qv_survey_place_factors(qv_surveyor *self);

/* square.c: for a variance whose terms share no basis. It replaces them by Pauli words, and adds
 * those of their square, for the next sum. */
qv_status qv_asks_add_square(qv_surveyor *self, size_t result, qv_asks *asks);

#endif
