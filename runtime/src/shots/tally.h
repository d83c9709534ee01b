/* From outcomes to the estimates of observables, for C and for the GPU's kernels. survey.h makes
 * the tables. A row has *values*, which its coefficients and matrices come from, and two *sums* for
 * each result: over its shots, of the observable less its constant, and of the square of that. */
#ifndef QV_SHOTS_TALLY_H
#define QV_SHOTS_TALLY_H

#include "shots/eigen.h"
#include "shots/urn.h"

#define QV_WEIGHT_IS_CONSTANT UINT32_MAX

/* `factor`, times one of the row's values unless that is QV_WEIGHT_IS_CONSTANT. */
typedef struct qv_weight {
  double factor;
  uint32_t value;
} qv_weight;

/* A matrix of an observable. Bit i of an index is bit positions[i] of an outcome. */
typedef struct qv_factor {
  uint8_t positions[8];
  uint32_t qubit_count;
  uint32_t varies;
  uint32_t eigenvalues, gate; /* the first of each: among the row's values, or else the constants */
  uint32_t entries, scratch;  /* if it varies: among the weights, and among the row's values */
} qv_factor;

/* On an outcome it is its weight, a sign for each 1 in `signs`, and each factor's eigenvalue. */
typedef struct qv_term {
  qv_weight weight;
  uint64_t signs;
  uint32_t first_use, use_count;
} qv_term;

/* Terms that add to one sum in one basis. With `squares`, their total's square adds to the next. */
typedef struct qv_basis_tally {
  uint32_t first_term, term_count, sum, squares;
} qv_basis_tally;

typedef enum qv_estimate_kind {
  QV_ESTIMATE_NONE, /* the result is not of an observable */
  QV_ESTIMATE_MEAN,
  QV_ESTIMATE_SPREAD,     /* the variance of the shots of one basis */
  QV_ESTIMATE_DIFFERENCE, /* <H^2> - <H>^2, from several */
} qv_estimate_kind;

typedef struct qv_estimate {
  double constant;
  uint32_t kind;
} qv_estimate;

typedef struct qv_tally_tables {
  const qv_basis_tally *tallies;
  const qv_term *terms;
  const uint32_t *uses; /* numbers of factors */
  const qv_factor *factors;
  const qv_weight *weights;
  const double *constants;
  const qv_estimate *estimates; /* for each result */
} qv_tally_tables;

QV_EVERYWHERE double qv_weight_of(qv_weight weight, const double *values) {
  return weight.value == QV_WEIGHT_IS_CONSTANT ? weight.factor
                                               : weight.factor * values[weight.value];
}

QV_EVERYWHERE uint32_t qv_odd_bits(uint64_t bits) {
#ifdef __CUDA_ARCH__
  return __popcll(bits) & 1;
#else
  return (uint32_t)__builtin_parityll(bits);
#endif
}

/* Puts a varying factor's gate and eigenvalues among the row's values. */
QV_EVERYWHERE void qv_factor_solve(const qv_tally_tables *tables, const qv_factor *factor,
                                   double *values) {
  uint64_t size = (uint64_t)1 << factor->qubit_count;
  for (uint64_t i = 0; i < 2 * size * size; i++)
    values[factor->scratch + i] = qv_weight_of(tables->weights[factor->entries + i], values);
  qv_diagonalize(values + factor->scratch, size, values + factor->gate,
                 values + factor->eigenvalues);
}

QV_EVERYWHERE double qv_eigenvalues_of(const qv_tally_tables *tables, const qv_term *term,
                                       const double *values, uint64_t outcome) {
  double product = 1;
  for (uint32_t use = term->first_use; use < term->first_use + term->use_count; use++) {
    const qv_factor *factor = &tables->factors[tables->uses[use]];
    uint64_t index = 0;
    for (uint32_t i = 0; i < factor->qubit_count; i++)
      index |= (outcome >> factor->positions[i] & 1) << i;
    product *= (factor->varies ? values : tables->constants)[factor->eigenvalues + index];
  }
  return product;
}

/* Outcomes, and how many shots had each. Unused places have none. */
typedef struct qv_handful {
  uint64_t outcomes[QV_URN_HANDFUL];
  double shots[QV_URN_HANDFUL];
} qv_handful;

/* Adds to sums[0], and if the tally squares to sums[1]. */
QV_EVERYWHERE void qv_tally_add(const qv_tally_tables *tables, const qv_basis_tally *tally,
                                const double *values, const qv_handful *handful, double *sums) {
  double totals[QV_URN_HANDFUL] = {0};
  const qv_term *term = tables->terms + tally->first_term;
  for (const qv_term *end = term + tally->term_count; term < end; term++) {
    double weight = qv_weight_of(term->weight, values);
    uint64_t weight_bits, signs = term->signs;
    memcpy(&weight_bits, &weight, sizeof weight);
    double parts[QV_URN_HANDFUL];
    for (uint32_t i = 0; i < QV_URN_HANDFUL; i++) {
      uint64_t bits = weight_bits ^ (uint64_t)qv_odd_bits(handful->outcomes[i] & signs) << 63;
      memcpy(&parts[i], &bits, sizeof bits);
    }
    if (term->use_count)
      for (uint32_t i = 0; i < QV_URN_HANDFUL; i++)
        parts[i] *= qv_eigenvalues_of(tables, term, values, handful->outcomes[i]);
    for (uint32_t i = 0; i < QV_URN_HANDFUL; i++) totals[i] += parts[i];
  }
  double sum = 0, squares = 0;
  for (uint32_t i = 0; i < QV_URN_HANDFUL; i++) {
    sum += handful->shots[i] * totals[i];
    squares += handful->shots[i] * totals[i] * totals[i];
  }
  sums[0] += sum;
  if (tally->squares) sums[1] += squares;
}

/* From the result's two sums, after `shots` shots in each basis. */
QV_EVERYWHERE double qv_estimate_of(qv_estimate estimate, const double *sums, double shots) {
  double mean = sums[0] / shots, variance = sums[1] / shots - mean * mean;
  if (estimate.kind == QV_ESTIMATE_MEAN) return estimate.constant + mean;
  return estimate.kind == QV_ESTIMATE_SPREAD && variance < 0 ? 0 : variance;
}

#endif
