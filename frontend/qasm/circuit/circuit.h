/* The unrolled circuit, flat and compact. The interpreter fills it, modifiers rewrite its tail, and
 * only a finished one becomes MLIR, so a program that passes a limit never costs an operation. */
#ifndef QV_QASM_CIRCUIT_H
#define QV_QASM_CIRCUIT_H

#include "passes/dialect.h"
#include "support/unit.h"

/* A constant if `node` is 0, and otherwise a function of inputs and outcomes. */
typedef struct qv_qasm_real {
  double constant;
  uint32_t node;
} qv_qasm_real;

/* An operation on reals. Inputs and outcomes are nodes too, whose `op` is QV_OPERATOR_COUNT. */
typedef struct qv_qasm_node {
  qv_operator op;
  qv_qasm_place place;
  qv_qasm_real a, b;
} qv_qasm_node;

/* A gate of the runtime's table. Its wires are its controls and then its targets. */
typedef struct qv_qasm_primitive {
  qv_gate_kind kind;
  qv_qasm_place place;
  uint32_t first_wire, control_count, target_count;
  uint32_t first_operand, operand_count;
  uint32_t guard; /* the node that is 1 where it acts, or 0 for everywhere */
} qv_qasm_primitive;

typedef struct qv_qasm_input {
  const char *name;
  qv_input_type type;
  uint32_t width;
  qv_qasm_place place;
  uint32_t node;
} qv_qasm_input;

typedef struct qv_qasm_register {
  const char *name;
  qv_qasm_place place;
  uint32_t first; /* a qubit, or for bits the interpreter's cell */
  uint32_t count;
  bool indexed;
  bool is_initialized;
  int64_t physical_number; /* or -1 */
} qv_qasm_register;

/* A measurement or a reset. */
typedef struct qv_qasm_event {
  qv_qasm_place place;
  uint32_t qubit, guard, gates_before;
  uint32_t node;        /* the outcome, or 0 for a reset */
  uint32_t nodes_until; /* how many there are with it */
  bool is_recorded;     /* the outcome has been in one of the circuit's bits */
} qv_qasm_event;

/* What a bit holds when the program ends. */
typedef struct qv_qasm_result_bit {
  uint32_t bit;
  qv_qasm_real value;
  qv_qasm_place place;
} qv_qasm_result_bit;

typedef struct qv_qasm_circuit {
  qv_qasm_unit *unit;
  qv_qasm_place place; /* given to whatever is added next */
  qv_qasm_real guard;  /* likewise; nothing may be added while it is the constant 0 */
  QV_QASM_VECTOR(qv_qasm_input) inputs;
  QV_QASM_VECTOR(qv_qasm_register) qubit_registers, bit_registers;
  QV_QASM_VECTOR(qv_qasm_node) nodes; /* node n is at n - 1 */
  QV_QASM_VECTOR(qv_qasm_primitive) gates;
  QV_QASM_VECTOR(qv_control) wires;
  QV_QASM_VECTOR(qv_qasm_real) operands;
  QV_QASM_VECTOR(qv_qasm_event) events;
  QV_QASM_VECTOR(qv_qasm_result_bit) result_bits;
  /* Those of the enclosing ctrl modifiers. Every gate that is added gets them first. */
  QV_QASM_VECTOR(qv_control) controls;

  /* A loop computes the same angle again and again; this lets it share the node. */
  struct qv_qasm_recent_node *recent;
  size_t recent_count;

  /* Past `keep_bytes` the circuit only counts, so that a runaway program fails in little memory.
   * One that then ends within the limits is run again without the cap. */
  size_t keep_bytes;
  bool is_dropping;
  size_t dropped_gates;
  uint32_t node_count;
  uint32_t open_modifiers; /* while there are any, the tail is still needed */
} qv_qasm_circuit;

void qv_qasm_circuit_destroy(qv_qasm_circuit *circuit);

static inline qv_qasm_real qv_qasm_constant(double constant) { return (qv_qasm_real){constant, 0}; }
static inline bool qv_qasm_is_constant(qv_qasm_real real, double constant) {
  return !real.node && real.constant == constant;
}

/* Its gates and events, with those that it has dropped. */
static inline size_t qv_qasm_circuit_length(const qv_qasm_circuit *circuit) {
  return circuit->dropped_gates + circuit->gates.count + circuit->events.count;
}

qv_qasm_real qv_qasm_circuit_add_input(qv_qasm_circuit *circuit, const char *name,
                                       qv_input_type type, uint32_t width);
/* Folds constants. A unary operator ignores `b`. */
qv_qasm_real qv_qasm_compute(qv_qasm_circuit *circuit, qv_operator op, qv_qasm_real a,
                             qv_qasm_real b);

/* Adds a gate of the table, but no matrix, under the circuit's controls. */
void qv_qasm_circuit_add(qv_qasm_circuit *circuit, qv_gate_kind kind, const uint32_t *targets,
                         const qv_qasm_real *angles);
void qv_qasm_circuit_add_phase(qv_qasm_circuit *circuit, qv_qasm_real angle);
void qv_qasm_circuit_add_matrix(qv_qasm_circuit *circuit, const uint32_t *targets,
                                uint32_t target_count, const double _Complex *matrix);
/* Returns the outcome. */
qv_qasm_real qv_qasm_circuit_add_measure(qv_qasm_circuit *circuit, uint32_t qubit);
void qv_qasm_circuit_add_reset(qv_qasm_circuit *circuit, uint32_t qubit);
/* The measurement whose outcome is `node`, or NULL. */
qv_qasm_event *qv_qasm_circuit_find_measure(const qv_qasm_circuit *circuit, uint32_t node);
/* By node number, whether an outcome goes into it. */
const bool *qv_qasm_circuit_trace_outcomes(const qv_qasm_circuit *circuit);
void qv_qasm_circuit_push_control(qv_qasm_circuit *circuit, uint32_t qubit, bool negated);
/* Fails unless there is room for `count` more gates. */
void qv_qasm_circuit_require_room(qv_qasm_circuit *circuit, double count);

/* The caller owns the module. */
MlirModule qv_qasm_circuit_emit(qv_qasm_circuit *circuit, MlirContext context);

#endif
