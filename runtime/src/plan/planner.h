/* The planner's steps, in order, and what they hand each other. */
#ifndef QV_PLAN_PLANNER_H
#define QV_PLAN_PLANNER_H

#include "plan/plan.h"
#include "program/gate_table.h"

enum {
  QV_MAX_TABLE_PHASES = 64,
  QV_MAX_TABLE_CONDITIONS = 8, /* a phase with more has a table to itself */
  QV_MAX_TABLE_BITS = 11,
};

/* `factor` times a value of the plan, or `factor` alone. */
typedef struct qv_angle {
  uint32_t value;
  double factor;
} qv_angle;

/* A primitive on qubits. A phase has controls and no target. */
typedef struct qv_wire_op {
  qv_primitive primitive;
  uint32_t target_count, control_count;
  bool shared; /* it belongs to the start that all rows have in common */
  const uint32_t *targets;
  const qv_control *controls;
  qv_angle angle;
  const uint32_t *entries; /* a matrix's values */
} qv_wire_op;

typedef QV_ARRAY(qv_wire_op) qv_wire_ops;

/* An amplitude's index is its qubits' values at the end of the circuit. Earlier, a qubit's value is
 * a form: the parity of the index's bits in the form, inverted if it has QV_FORM_NOT. */
typedef uint64_t qv_form;
#define QV_FORM_NOT QV_BIT(63)

/* A primitive on indices. X, CX and SWAP have gone into the forms and flips. */
typedef struct qv_frame_op {
  qv_primitive primitive;
  uint32_t target_count, condition_count, read_count;
  const uint64_t *flips; /* for each target, what flipping it does to an index */
  /* The conditions, which must all be 1, then each target's value. It depends on the first
   * `read_count` of them: a flip or an X rotation does not read its target. */
  const qv_form *forms;
  uint64_t all_flips, all_reads; /* ORed, to rule out most conflicts at once */
  qv_angle angle;
  const uint32_t *entries;
  /* A phase with `start` is no gate but a factor of the product state that the circuit starts
   * from: its condition is a qubit, and these gates make that qubit's two amplitudes. */
  bool start;
  uint32_t start_op_count;
  const qv_wire_op *start_ops;
} qv_frame_op;

typedef struct qv_op_list {
  const qv_frame_op **data;
  size_t count, capacity;
} qv_op_list;

typedef struct qv_basis {
  int rank;
  const uint64_t *vectors;
} qv_basis;

/* Ops whose flips all lie in one subspace of the vectors' indices. */
typedef struct qv_part {
  qv_basis basis;
  const qv_frame_op **ops;
  size_t op_count;
} qv_part;

typedef QV_ARRAY(qv_part) qv_parts;

/* Ops that run on a subspace, outside of which the state only repeats. */
typedef struct qv_stage {
  qv_basis basis;
  qv_op_list ops;
  bool shared; /* by all rows */
  /* The flips along which its state is copied, to fill the next stage's subspace. */
  int spread_count;
  uint64_t spreads[QV_MAX_DIMENSIONS];
} qv_stage;

/* One entry of the schedule: a gate, or phases that share a table. Neighbours with the same
 * `registers` form a group, with the same `block` a block, and with the same `tile` a pass. */
typedef struct qv_task {
  const qv_basis *tile, *block, *registers;
  const qv_frame_op *gate;
  const qv_frame_op **phases;
  size_t phase_count;
  const qv_stage *stage;
} qv_task;

typedef QV_ARRAY(qv_task) qv_tasks;

typedef enum qv_qubit_value { QV_QUBIT_ZERO, QV_QUBIT_ONE, QV_QUBIT_UNKNOWN } qv_qubit_value;

typedef struct qv_planner {
  qv_arena *scratch;
  qv_plan *plan;
  const qv_program *program;
  const qv_request *request;
  const uint32_t *result_qubits; /* for each result bit */
  const uint32_t *node_values;   /* the plan's value for a program's node */
  uint8_t *qubit_values;         /* a qv_qubit_value for each, at the end */
  int *positions;                /* each qubit's bit in an index, or -1 if it is not in the state */
  int measured_qubits;           /* they have the lowest positions */
  qv_wire_ops wire_ops;
  qv_op_list shared_ops, row_ops;
  qv_form start_values[QV_MAX_DIMENSIONS]; /* of each qubit, before the first op */
  uint64_t start_flips[QV_MAX_DIMENSIONS];
  QV_ARRAY(qv_stage) stages;
  qv_tasks tasks;
  uint64_t addresses[QV_MAX_DIMENSIONS]; /* the byte address of each bit of a vector's index */
} qv_planner;

/* Which qubits the results are of, and how many columns they take. */
qv_status qv_plan_results(qv_planner *planner, uint64_t memory_limit);
/* The arithmetic from parameters to operands, with each distinct value once. */
void qv_plan_values(qv_planner *planner);
/* Gates to primitives. Qubits that stay in a basis state never enter the state. */
void qv_plan_lower(qv_planner *planner);
/* Drops what cannot change the results, and returns how many qubits are left. */
size_t qv_plan_prune(qv_planner *planner);
/* Marks the start that all rows share, if it is long enough to repay keeping a state. */
void qv_plan_share(qv_planner *planner);
void qv_plan_frame(qv_planner *planner);
void qv_plan_stages(qv_planner *planner);
void qv_plan_schedule(qv_planner *planner);
/* Chooses addresses that spread each block and tile over the sets of the caches. */
void qv_plan_layout(qv_planner *planner);
void qv_plan_encode(qv_planner *planner);

/* Splits `ops` into parts of up to `rank` dimensions, `given` among them. It looks `window` ops
 * ahead, and tries up to `starts` first choices for each part. */
typedef struct qv_partitioner qv_partitioner;
qv_partitioner *qv_partitioner_create(qv_planner *planner, size_t window, size_t starts);
void qv_partition(qv_partitioner *self, qv_part whole, qv_basis given, int rank,
                  qv_parts *out_parts);

/* Appends `gates` to the schedule, with tables among them for `phases`. Phase i stood before gate
 * places[i]. Unless `more_follows`, phases that no gate depends on are dropped. */
void qv_place_phases(qv_planner *planner, const qv_tasks *gates, const qv_op_list *phases,
                     const size_t *places, bool more_follows);

/* A task's tile extended to its stage: tiles that add into the same results are numbered together.
 */
void qv_span_all_tiles(const qv_planner *planner, const qv_task *task, qv_span *out_span);
void qv_plan_readout(qv_planner *planner, const qv_task *last);

/* Steps for a walk: each is the XOR of `vectors` up to it, and one more pads the end. */
const uint64_t *qv_plan_steps(qv_planner *planner, const uint64_t *vectors, int count);

/* The bit of a column's number that a result bit is. */
static inline size_t qv_column_bit(const qv_planner *planner, size_t result_bit) {
  bool reversed = planner->request->bit_order == QV_BIT_ORDER_MSB;
  return reversed ? planner->plan->readout.result_bits - 1 - result_bit : result_bit;
}

/* The part of a form or flip that concerns a vector's index, and not its lanes. */
static inline uint64_t qv_vector_part(const qv_planner *planner, uint64_t bits) {
  return (bits & ~QV_FORM_NOT) >> planner->plan->lane_qubits;
}

static inline unsigned qv_lane_part(const qv_planner *planner, uint64_t bits) {
  return (unsigned)(bits & (QV_BIT(planner->plan->lane_qubits) - 1));
}

static inline uint64_t qv_address(const qv_planner *planner, uint64_t vector) {
  return qv_combine(planner->addresses, vector);
}

static inline bool qv_reads_flip_of(const qv_frame_op *reader, const qv_frame_op *flipper) {
  if (!(reader->all_reads & flipper->all_flips)) return false;
  for (uint32_t i = 0; i < reader->read_count; i++)
    for (uint32_t j = 0; j < flipper->target_count; j++)
      if (qv_parity(reader->forms[i] & flipper->flips[j])) return true;
  return false;
}

/* False only if they commute. */
static inline bool qv_ops_conflict(const qv_frame_op *a, const qv_frame_op *b) {
  return qv_reads_flip_of(a, b) || qv_reads_flip_of(b, a);
}

#endif
