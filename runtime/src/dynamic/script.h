/* A dynamic program and its request without bits, resets or nesting.
 *
 * A *wire* is a qubit from the gate that first needs it until it is measured or reset, which
 * *closes* it. Nothing acts on a closed wire, so its outcome may be taken at once or at the end.
 * Between two wires a qubit is classical: an expression of the outcomes so far. */
#ifndef QV_DYNAMIC_SCRIPT_H
#define QV_DYNAMIC_SCRIPT_H

#include "dynamic/expressions.h"
#include "program/request.h"

#define QV_NO_WIRE UINT32_MAX

typedef enum qv_line_kind { QV_LINE_GATE, QV_LINE_CHECK, QV_LINE_CLOSE } qv_line_kind;

/* A gate on wires, a check that the gate's one operand is finite, or the next closing. */
typedef struct qv_line {
  qv_line_kind kind;
  qv_value condition;
  qv_gate gate;
  const char *role, *owner; /* of a check */
} qv_line;

/* Closing number n has outcome number n. */
typedef struct qv_closing {
  uint32_t wire, qubit;
  bool is_reset;
  qv_location location;
} qv_closing;

/* What a qubit or a bit holds: the wire's state at the end, or without a wire a bit's value. */
typedef struct qv_tap {
  uint32_t wire;
  qv_value value;
} qv_tap;

/* A result that is no derivative. */
typedef struct qv_goal {
  qv_result_kind kind;
  size_t columns;
  bool is_of_bits; /* and not of a list of qubits */
  const qv_tap *taps;
  size_t tap_count;
  qv_observable observable; /* on wires, with expressions for values */
} qv_goal;

typedef struct qv_script {
  qv_arena *arena;
  const qv_program *program;
  const qv_request *request;
  qv_expressions pool;
  uint32_t wire_count; /* those of the prepared state come first */
  QV_ARRAY(qv_line) lines;
  QV_ARRAY(qv_closing) closings;
  QV_ARRAY(qv_goal) goals;
  bool has_plain_goal;      /* that of a new request, which may pick outcomes */
  const qv_tap *state_taps; /* all qubits, as wires, if a goal is the state */
  /* These are for reading the program. A wire is stored plus one, so that all zeros is |0>. */
  qv_tap *qubits, *bits;
  qv_value *values;
  size_t value_count;
} qv_script;

/* script.c. The script lives in the arena, and points into the program and the request. */
void qv_script_read(qv_script *script, qv_arena *arena, const qv_program *program,
                    const qv_request *request);
qv_value qv_script_value(qv_script *script, qv_value of_program);
/* Opens one if the qubit is classical. */
uint32_t qv_script_wire(qv_script *script, uint32_t qubit);

/* terminal.c: for each event, whether it is a terminal measurement. */
const bool *qv_find_terminal_measurements(qv_arena *arena, const qv_program *program);

/* goals.c. It checks the request against the program. */
qv_status qv_script_add_goals(qv_script *script, uint64_t memory_limit);

static inline bool qv_is_of_outcomes(qv_result_kind kind) {
  return kind == QV_RESULT_PROBS || kind == QV_RESULT_SAMPLES;
}

/* The wire of a tap that holds a bare outcome, if that is number `first` or a later one. */
static inline uint32_t qv_closed_wire_of(const qv_script *script, qv_tap tap, uint32_t first) {
  qv_node node = script->pool.all.data[tap.value].node;
  return node.kind == QV_NODE_BIT && node.a >= first ? script->closings.data[node.a].wire
                                                     : QV_NO_WIRE;
}

static inline qv_tap qv_tap_of(qv_tap stored) { return (qv_tap){stored.wire - 1, stored.value}; }

static inline size_t qv_wires_of(const qv_gate *gate) {
  return gate->target_count + gate->control_count;
}

static inline uint32_t qv_wire_of(const qv_gate *gate, size_t i) {
  return i < gate->target_count ? gate->targets[i] : gate->controls[i - gate->target_count].qubit;
}

#endif
