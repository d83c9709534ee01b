/* A circuit as rotations about Pauli words, with X and CX folded into the words. */
#ifndef QV_PLAN_REWRITE_TURNS_H
#define QV_PLAN_REWRITE_TURNS_H

#include "plan/rewrite/rewriter.h"

enum { QV_MAX_TURN_CONDITIONS = 5 };

typedef enum qv_turn_kind {
  QV_TURN_PLAIN,
  QV_TURN_CONTROLLED, /* several that were merged */
  QV_TURN_OTHER,      /* an op that is no such rotation, and stays as it is */
  QV_TURN_GONE,
} qv_turn_kind;

/* exp(-i angle W), for the word W = X^x Z^z on the bits of the starting index, times i if x and z
 * share an odd number of bits. */
typedef struct qv_pauli_turn {
  uint64_t x, z;
  qv_angle angle;
  /* A controlled turn's conditions, which must be 1; or another op's flips and then its forms. */
  const uint64_t *masks;
  uint8_t kind, flip_count, form_count;
  int8_t eighths; /* its angle in units of pi/4, modulo 8; or -1 if it is no such plain turn */
  bool is_changed;
  bool is_leading; /* it goes into the product state, for nothing */
} qv_pauli_turn;

typedef QV_ARRAY(qv_pauli_turn) qv_pauli_turns;

/* One for each op that is not linear. */
qv_pauli_turns qv_turns_of_wires(const qv_rewriter *self, qv_wire_ops ops);
/* `ops`, with the turns that have changed in the place of theirs. */
qv_wire_ops qv_wires_of_turns(const qv_rewriter *self, qv_wire_ops ops, const qv_pauli_turn *turns);

#endif
