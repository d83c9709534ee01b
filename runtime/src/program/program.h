/* The inside of a program. */
#ifndef QV_PROGRAM_PROGRAM_H
#define QV_PROGRAM_PROGRAM_H

#include "base/array.h"
#include "qvmap/program.h"

/* Of qubits, and of classical bits. */
#define QV_PROGRAM_MAX_WIDTH (UINT32_C(1) << 26)

typedef enum qv_node_kind {
  QV_NODE_CONSTANT,
  QV_NODE_PARAMETER,
  QV_NODE_OPERATION,
  QV_NODE_BIT, /* what an event read or measured; only a dynamic program has one, so no plan does */
} qv_node_kind;

/* A value. Its operands come before it, and an operation on constants is stored as its result. */
typedef struct qv_node {
  qv_node_kind kind;
  qv_operator op;
  uint32_t a, b; /* the operands; a parameter's column is `a` */
  double constant;
} qv_node;

/* A gate whose lists are ranges of the program's pools. */
typedef struct qv_stored_gate {
  qv_gate_kind kind;
  uint32_t target_count, control_count, operand_count;
  size_t first_target, first_control, first_operand;
  qv_location location;
} qv_stored_gate;

typedef enum qv_event_kind {
  QV_EVENT_MEASURE, /* `qubit` into `bit` */
  QV_EVENT_OUTCOME, /* `qubit` into `value` */
  QV_EVENT_RESET,   /* `qubit` */
  QV_EVENT_READ,    /* `bit` into `value` */
  QV_EVENT_WRITE,   /* `value` into `bit` */
  QV_EVENT_IF,      /* on `value` */
  QV_EVENT_END_IF,
} qv_event_kind;

/* Whatever a program does that is not a gate. */
typedef struct qv_program_event {
  qv_event_kind kind;
  uint32_t qubit, bit;
  qv_value value;
  size_t gates_before;
  qv_location location;
} qv_program_event;

typedef struct qv_qubit_state {
  bool measured;
  bool is_used; /* a gate or the prepared state has it, so a reset changes something */
  bool in_gate; /* set only while a gate is checked for repeated qubits */
} qv_qubit_state;

/* The state that some qubits start in. */
typedef struct qv_preparation {
  uint32_t *qubits; /* NULL if the program has none */
  uint32_t qubit_count, first_column;
  qv_location location;
} qv_preparation;

/* A value that must be finite although no gate has it. The texts are static. */
typedef struct qv_check {
  qv_value value;
  const char *role, *owner; /* "the condition" of "if" */
  qv_location location;
} qv_check;

struct qv_program {
  uint32_t qubit_count, bit_count, parameter_count;
  QV_ARRAY(qv_node) nodes;
  QV_ARRAY(qv_stored_gate) gates;
  QV_ARRAY(uint32_t) targets;
  QV_ARRAY(qv_control) controls;
  QV_ARRAY(qv_value) operands;
  QV_ARRAY(char *) files;
  qv_preparation preparation;
  qv_qubit_state *qubits;
  uint32_t *bit_sources; /* the qubit plus one, or 0 */
  bool *written_bits;
  QV_ARRAY(qv_program_event) events;
  QV_ARRAY(qv_check) checks;
  size_t open_ifs;
  /* It is more than gates and then measurements, which is all that the planner takes. */
  bool is_dynamic;
};

qv_status qv_program_add_node(qv_program *program, qv_node node, qv_value *out_value);

qv_status qv_program_add_check(qv_program *program, qv_check check);

/* Replaces the name of the file by the program's own copy. */
qv_status qv_program_keep_location(qv_program *program, qv_location *location);

/* On a failure, the caller destroys what was made. */
qv_status qv_program_copy(const qv_program *program, qv_program **out_copy);

/* A view that lasts until the program is added to. */
qv_gate qv_program_gate(const qv_program *program, size_t index);

/* All that qv_program_add_gate demands of a gate. */
qv_status qv_program_check_gate(qv_program *program, const qv_gate *gate);

/* That the gate's qubits exist and are distinct. */
qv_status qv_program_check_qubits(qv_program *program, const qv_gate *gate);

#endif
