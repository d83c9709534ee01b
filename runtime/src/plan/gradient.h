/* The part of a plan that gives derivatives, by the adjoint method. docs/gradients.md explains it.
 *
 * The forward passes leave a state psi, here taken with their norm divided out. A *seed* makes a
 * second state lambda, such that the number L to differentiate changes by 2 Re <lambda|d psi>. The
 * backward passes undo the circuit on both, and *tap* dL/dv into the *adjoint* of each value v that
 * a gate takes. Edges then carry the adjoints to the parameters. Each round starts from adjoints of
 * 0 and from the same psi.
 */
#ifndef QV_PLAN_GRADIENT_H
#define QV_PLAN_GRADIENT_H

#include "plan/actions.h"
#include "plan/outputs.h"

/* A gate of the circuit, already inverted, for both states. Forms, flips and groups are as in a
 * qv_action. With a = `angle`, it is exp(aK) where its conditions hold, for K = i (a phase), -iX or
 * -iY. A tap adds -2 angle.factor Re <lambda|K psi>, summed where the conditions hold, to the
 * adjoint of angle.value; that is the same before the gate and after it.
 *
 * A rotation without conditions also takes the sign of its cosine, as the forward passes' did. Only
 * the derivatives by a prepared state can tell. */
typedef struct qv_undo {
  qv_primitive primitive;
  bool starts_group;
  bool joins_table; /* this phase and the one before it have few forms between them */
  bool taps;
  bool only_taps; /* nothing later needs it undone; undoing it does no harm */
  uint32_t condition_count, target_count; /* a phase may have neither */
  const qv_form *forms;
  const uint64_t *flips;
  qv_scaled angle;
  const uint32_t *entries; /* of the inverse matrix, as a qv_action's */
  /* A matrix's taps, in the order of the circuit's own entries; QV_NO_VALUE for none. With psi
   * undone and lambda not yet, let c be the sum of lambda(row) conj(psi(column)) where the
   * conditions hold. The adjoints of that entry's two parts gain 2 Re c and 2 Im c. */
  const uint32_t *tapped;
} qv_undo;

/* What one result, or all expectation values together, add to lambda. */
typedef struct qv_seed_term {
  /* EXPVAL    H psi, for H the sum of the words. Their weights include the cotangents.
   * VARIANCE  scale H (H psi - 2 m psi), where m is the forward passes' sum number `mean`.
   * PROBS     c psi, where c is the cotangent of the amplitude's column.
   * STATE     (c + i c') conj(f) / 2, for the cotangents of the amplitude's two columns, and the
   *           factor f of the plan's `phase`. It is 0 where an index has a bit outside `measured`.
   */
  qv_result_kind kind;
  const qv_pauli_word *words; /* those with the same `x` are neighbours */
  size_t word_count;
  qv_scaled scale;
  uint32_t mean;
  /* In a VJP, column k's cotangent is column `first_cotangent` + k of the tables. In a Jacobian it
   * is 1 in round k of the seed, and else 0. */
  size_t first_cotangent, columns;
  /* As a readout's. With picks, an amplitude has the column of every pick that it agrees with. */
  uint64_t first_column, measured, bit_columns[QV_MAX_DIMENSIONS];
  bool has_picks;
  const qv_pick *picks; /* by `index`; only that and `column` are set */
  size_t pick_count;
} qv_seed_term;

/* What an observable's own value adds to its adjoint: `scale` times two of the forward passes'
 * sums, where QV_NO_VALUE stands for 1. */
typedef struct qv_direct_term {
  uint32_t value;
  qv_scaled scale;
  uint32_t sums[2];
} qv_direct_term;

/* A VJP has one seed of one round. A Jacobian has a seed for each value result, with a round for
 * each of its columns. Without terms, lambda is 0 and no backward pass need run. */
typedef struct qv_seed {
  size_t first_round, round_count; /* a round's number counts through all seeds */
  const qv_seed_term *terms;
  const qv_direct_term *directs;
  size_t term_count, direct_count;
  /* Unless the geometry lists actions, these make lambda. If there is a `joined` one it comes last,
   * and has the tiles of the first backward pass, which runs it on each of them. */
  const struct qv_pass *passes, *joined;
  size_t pass_count;
} qv_seed;

/* The joined one too. */
static inline size_t qv_seed_passes(const qv_seed *seed) {
  return seed->pass_count + (seed->joined != NULL);
}

/* adjoint[to] += slope adjoint[from], unless adjoint[from] is 0: the slope may not be finite. */
typedef struct qv_edge {
  uint32_t from, to;
  qv_scaled slope;
} qv_edge;

#define QV_NO_PART UINT64_MAX

/* The derivative by one parameter is the sum of these two. */
typedef struct qv_partial {
  uint32_t value; /* whose adjoint it is, or QV_NO_VALUE */
  /* Or QV_NO_PART. Twice the real (even) or imaginary (odd) part of lambda after the last backward
   * pass, at index `source_origin` ^ the `source_flips` that the bits of part / 2 pick. */
  uint64_t part;
} qv_partial;

/* Round r writes the columns from r * count on. */
typedef struct qv_derivative {
  size_t result, count;
  const qv_partial *partials;
} qv_derivative;

typedef struct qv_gradient {
  bool has_cotangents; /* it is a VJP */
  const qv_seed *seeds;
  size_t seed_count, round_count;
  /* In the order that they run. The first covers the whole state. Later ones may cover less: psi is
   * 0 elsewhere by then, and lambda is not needed there. There are none if no seed has a term. */
  const struct qv_pass *passes;
  size_t pass_count;
  const qv_edge *edges; /* in an order in which each adjoint is complete before it is read */
  size_t edge_count;
  const qv_derivative *derivatives;
  size_t derivative_count;
  bool reaches_source; /* some partial has a part */
  uint64_t source_origin, source_flips[QV_MAX_DIMENSIONS];
} qv_gradient;

#endif
