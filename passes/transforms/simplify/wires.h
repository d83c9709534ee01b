/* A run of gates as a list for each qubit, to find the earlier gate that a new one can meet. */
#ifndef QV_PASSES_TRANSFORMS_SIMPLIFY_WIRES_H
#define QV_PASSES_TRANSFORMS_SIMPLIFY_WIRES_H

#include "transforms/simplify/angles.h"

/* How many gates on one qubit a gate may pass. This bound keeps the pass linear. */
#define QV_LOOK_BACK 64

/* A pin's role is a target's position (0 for each target of a symmetric gate), or one of these. */
enum { QV_ROLE_CONTROL = QV_MATRIX_MAX_TARGETS, QV_ROLE_NEGATED_CONTROL };

/* Where a gate meets a qubit. */
typedef struct qv_pin {
  uint32_t qubit;
  uint32_t node;           /* QV_NONE for the pin that closes a qubit's ring, and for a fence */
  uint32_t previous, next; /* on the same qubit */
  char axis;               /* as in qv_gate_info */
  uint8_t role;
} qv_pin;

typedef struct qv_node {
  MlirOperation op;
  qv_term term; /* its op's first operand, or else the angle of a fixed phase */
  qv_gate_kind kind;
  uint32_t first_pin, pin_count; /* by ascending qubit */
  uint32_t sum;                  /* QV_NONE while its angle is its op's */
  uint32_t scope, stage;         /* as in conditions.h and stages.h */
  bool merged, removed;
} qv_node;

/* Zero is empty. Nodes and pins are named by their indices. */
typedef struct qv_wires {
  QV_ARRAY(qv_node) nodes;
  QV_ARRAY(qv_pin) pins;
  qv_map ring_by_qubit;
  QV_ARRAY(uint32_t) behind_gaps; /* nodes that a removed one stood shortly before, some twice */
} qv_wires;

/* A phase gate multiplies the states in which its target and controls all hold, so its target is
 * one more control: CZ a, b and CZ b, a get the same pins. */
uint32_t qv_wires_append(qv_wires *wires, MlirOperation op, const qv_circuit_gate *gate,
                         bool is_phase);

/* A later gate on this qubit meets an earlier one only if it acts along `axis`, or never for '-'.
 */
void qv_wires_fence(qv_wires *wires, uint32_t qubit, char axis);

void qv_wires_remove(qv_wires *wires, uint32_t node);

/* Whether both have the same qubits in the same roles, under the same conditions. */
bool qv_wires_alike(const qv_wires *wires, uint32_t a, uint32_t b);

/* Whether the pin `later` commutes with each one between it and `earlier`, on their qubit. */
bool qv_wires_pin_reaches(const qv_wires *wires, uint32_t later, uint32_t earlier);

/* Offers `accept` each earlier node that is alike and that `node` commutes its way to, the nearest
 * first, until it returns true. */
bool qv_wires_meet(const qv_wires *wires, uint32_t node,
                   bool (*accept)(void *user, uint32_t earlier, uint32_t later), void *user);

/* Frees the lists, which are then empty. */
void qv_wires_clear(qv_wires *wires);

#endif
