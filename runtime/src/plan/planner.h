/* The planner's steps, in order, and what they hand each other. */
#ifndef QV_PLAN_PLANNER_H
#define QV_PLAN_PLANNER_H

#include "base/memo.h"
#include "plan/plan.h"
#include "program/gate_table.h"

enum {
  QV_MAX_TABLE_PHASES = 64,
  QV_MAX_TABLE_CONDITIONS = 8, /* a phase with more has a table to itself */
  QV_MAX_TABLE_BITS = 11,
  QV_SHORT_CIRCUIT = 2000,    /* in a longer one, a wider search for a schedule does not repay */
  QV_MAX_SHRINKING_BITS = 12, /* of range, that forks may take from an amplitude at a time */
  QV_MAX_LANE_BITS = 4,
  QV_MIN_PART_BITS = 6, /* a sum over many tiles has enough parts for all threads */
};

typedef qv_scaled qv_angle;

/* A primitive on qubits. A phase has controls and no target. */
typedef struct qv_wire_op {
  qv_primitive primitive;
  uint32_t target_count, control_count;
  bool shared; /* it belongs to the start that all rows have in common */
  const uint32_t *targets;
  const qv_control *controls;
  qv_angle angle;
  const uint32_t *entries; /* a matrix's values */
  /* Among the inverses, as in a qv_undo. */
  bool taps;
  const uint32_t *tapped;
} qv_wire_op;

typedef QV_ARRAY(qv_wire_op) qv_wire_ops;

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
  const qv_wire_op *start_ops;
  uint32_t start_op_count;
  bool start;
  /* A Y rotation that `forks` has one condition, and turns by the other angle where that fails. A
   * phase that `shrinks` belongs to the next of those, and its angle's factor is a real multiplier.
   */
  bool forks, shrinks;
  bool carries; /* a controlled Y rotation that also turns all amplitudes by the other angle */
  qv_angle other_angle;
  /* In the backward passes. An op that `stays` need not be undone. */
  bool taps, stays;
  const uint32_t *tapped;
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
  uint64_t origin; /* as a backward pass's */
} qv_stage;

typedef QV_ARRAY(qv_stage) qv_stages;
typedef QV_ARRAY(qv_pass) qv_passes;

/* For each bit of a lane's number, the form on a vector's index that inverts it; see twists.c. */
typedef struct qv_twist {
  uint64_t forms[QV_MAX_LANE_BITS];
} qv_twist;

/* One entry of the schedule: a gate, or phases that share a table. Neighbours with the same
 * `registers` form a group, and with the same `tile` a pass. */
typedef struct qv_task {
  const qv_basis *tile, *registers;
  const qv_frame_op *gate;
  const qv_frame_op **phases;
  size_t phase_count;
  const qv_stage *stage;
  const qv_twist *twist, *next_twist; /* of its group and after it; NULL if the plan has none */
} qv_task;

typedef QV_ARRAY(qv_task) qv_tasks;

/* The first `tile_bits` of the basis span a tile, and the others number the tiles. */
typedef struct qv_tiling {
  qv_span all;
  int tile_bits;
} qv_tiling;

typedef QV_ARRAY(qv_pauli_word) qv_pauli_words;

/* Words that share a sweep. */
typedef struct qv_word_run {
  const qv_pauli_word *words;
  size_t count;
} qv_word_run;

typedef QV_ARRAY(qv_word_run) qv_word_runs;
typedef QV_ARRAY(qv_fold) qv_folds;

typedef enum qv_qubit_value { QV_QUBIT_ZERO, QV_QUBIT_ONE, QV_QUBIT_UNKNOWN } qv_qubit_value;

typedef struct qv_planner {
  qv_arena *scratch;
  qv_plan *plan;
  const qv_program *program;
  const qv_request *request;
  qv_requested *wanted; /* for each result that is a value, with its qubits filled in */
  size_t wanted_count;
  qv_result *results; /* of these, omitted or not, and then of the derivatives */
  /* The state, or else the widest probabilities, or NULL. The circuit's last pass writes it. */
  const qv_requested *lead;
  QV_ARRAY(qv_node) values;
  qv_memo value_memo;
  const uint32_t *node_values; /* the plan's value for a program's node */
  uint8_t *qubit_values;       /* a qv_qubit_value for each, at the end */
  uint32_t *originals;         /* NULL, or for each qubit 0 or one more than the one it copies */
  int *positions;              /* each qubit's bit in an index, or -1 if it is not in the state */
  int measured_qubits;         /* of the lead; they have the lowest positions */
  int max_stage_bits;          /* of any stage but the last */
  bool keeps_phases;           /* some result depends on those at the end */
  bool weights_vary;           /* an observable depends on the row */
  qv_pauli_words words;
  QV_ARRAY(qv_angle) omitted_angles, omitted_cosines;
  qv_wire_ops wire_ops;
  qv_op_list shared_ops, row_ops;
  qv_form start_values[QV_MAX_DIMENSIONS]; /* of each qubit, before the first op */
  uint64_t start_flips[QV_MAX_DIMENSIONS];
  qv_stages stages;
  qv_tasks tasks;
  qv_passes passes;

  qv_gradient *gradient; /* the plan's, and NULL without derivatives */
  qv_seed *seeds;
  uint32_t *parameter_stamps; /* not 0 for a parameter that a derivative is by */
  /* For the first `tappable_count` values: whether such a parameter moves it, and whether anything
   * adds to its adjoint. */
  bool *tapped, *has_adjoint;
  size_t tappable_count;
  qv_wire_ops inverses; /* of the wire ops, in their order */
  bool sweeps_back;     /* there are backward passes */
  int stage_cost;       /* on a GPU, in gates, of a backward stage's way through memory; or 0 */
  bool is_backward;     /* this copy of the planner plans them */
} qv_planner;

/* Which qubits the results are of, and how many columns they take. */
qv_status qv_plan_results(qv_planner *planner, uint64_t memory_limit);
/* The arithmetic from parameters to operands, with each distinct value once. */
void qv_plan_values(qv_planner *planner);
/* Gates to primitives. Qubits that stay in a basis state never enter the state.
 * In a dynamic program, a reset that may change something becomes a QV_PRIMITIVE_END. */
void qv_plan_lower(qv_planner *planner);
/* Its last step: a variance applies its observable, which may flip a qubit that no gate did. */
void qv_enter_flipped_qubits(qv_planner *planner);
/* Drops what cannot change the results, and returns how many qubits are left. */
size_t qv_plan_prune(qv_planner *planner);
/* Replaces ops by cheaper ones with the same product. It takes and returns the number of qubits. */
size_t qv_plan_rewrite(qv_planner *planner, size_t qubits);
/* Observables to Pauli words. It may add values. */
qv_status qv_plan_paulis(qv_planner *planner);
/* Marks the start that all rows share, if it is long enough to repay keeping a state. */
void qv_plan_share(qv_planner *planner);
void qv_plan_frame(qv_planner *planner);
void qv_reverse_order(qv_op_list *list);
/* Joins neighbouring rotations, for forward passes with groups. */
void qv_plan_forks(qv_planner *planner);
void qv_plan_stages(qv_planner *planner);
void qv_plan_schedule(qv_planner *planner);
/* Chooses addresses that spread each set of registers and each tile over the sets of the caches. */
void qv_plan_layout(qv_planner *planner);
/* For a prepared state. It adds a pass of its own if the first one's tiles do not suit the table.
 */
void qv_plan_source(qv_planner *planner);
void qv_plan_encode(qv_planner *planner);
/* In its place, where the geometry lists actions. */
void qv_plan_actions(qv_planner *planner);
/* The lead takes the circuit's `last` pass, and each other result a pass that only reads. */
void qv_plan_readouts(qv_planner *planner, const qv_tiling *last);
/* `last` is NULL if the circuit's last pass is taken. */
void qv_plan_measurements(qv_planner *planner, const qv_tiling *last);
void qv_plan_global_phase(qv_planner *planner);

/* The steps that derivatives add. The first is a part of qv_plan_results, the next five follow
 * qv_plan_paulis and may add values, and the rest follow the forward passes. */
qv_status qv_plan_derivatives(qv_planner *planner, size_t count);
void qv_plan_partials(qv_planner *planner);
void qv_find_tapped_values(qv_planner *planner);
void qv_plan_inverses(qv_planner *planner);
qv_status qv_plan_seeds(qv_planner *planner);
void qv_plan_chain(qv_planner *planner);
void qv_plan_backward(qv_planner *forward);
/* Its steps: the stages in the order that they are undone, and for a GPU those with their tasks. */
void qv_plan_backward_stages(qv_planner *planner);
void qv_plan_launches(qv_planner *planner);
/* Schedules each stage from the end that costs less, and returns the sum of the costs. */
typedef double qv_stage_cost(const qv_task *tasks, size_t count);
double qv_schedule_from_either_end(qv_planner *planner, qv_stage_cost *cost_of);
/* Where the geometry lists actions. */
void qv_plan_undos(qv_planner *planner);
/* Where it does not. */
void qv_encode_seeds(qv_planner *planner, const qv_tiling *first_backward);

void qv_find_seed_columns(qv_planner *planner, const qv_requested *wanted, qv_seed_term *term);

/* Whether a derivative needs the adjoint of the value, which the caller must then add to. */
static inline bool qv_tap_value(qv_planner *planner, uint32_t value) {
  if (value >= planner->tappable_count || !planner->tapped[value]) return false;
  return planner->has_adjoint[value] = true;
}

/* Arithmetic on the plan's values, with constants folded. */
qv_scaled qv_scale_node(const qv_planner *planner, qv_value node, double factor);
qv_scaled qv_scaled_sum(qv_planner *planner, qv_scaled a, qv_scaled b);
qv_scaled qv_scaled_product(qv_planner *planner, qv_scaled a, qv_scaled b);
qv_scaled qv_scaled_operation(qv_planner *planner, qv_operator op, qv_scaled a, qv_scaled b);
qv_scaled qv_scaled_of_value(const qv_planner *planner, uint32_t value);
/* For a column that qv_plan_values has listed. */
qv_scaled qv_scaled_input(qv_planner *planner, size_t column);
uint32_t qv_value_of(qv_planner *planner, qv_scaled x);

static inline qv_scaled qv_scaled_times(qv_scaled x, double factor) {
  return (qv_scaled){x.value, x.factor * factor};
}

/* With a copy of the file's name that lasts as long as the plan. */
qv_location qv_plan_keep_location(qv_planner *planner, qv_location location);

/* The passes leave exp(i angle), or the sign of cos(angle), out of all amplitudes. */
void qv_omit_phase(qv_planner *planner, qv_angle angle);
void qv_omit_cosine(qv_planner *planner, qv_angle angle);

/* The backward passes run a fork as two rotations. */
static inline bool qv_gains_from_forks(const qv_planner *planner) { return !planner->gradient; }
/* Whether rotations by these angles would join. */
bool qv_makes_a_fork(double angle, double other);
const qv_frame_op *qv_shrinking_of(qv_planner *planner, const qv_frame_op *fork);

/* Splits `ops` into parts of up to `rank` dimensions, `given` among them. It looks `window` ops
 * ahead, and tries up to `starts` first choices for each part. */
typedef struct qv_partitioner qv_partitioner;
qv_partitioner *qv_partitioner_create(qv_planner *planner, size_t window, size_t starts);
void qv_partition(qv_partitioner *self, qv_part whole, qv_basis given, int rank,
                  qv_parts *out_parts);

/* Joins ops of a forward group that has no actions. */
void qv_carry_rotations(qv_planner *planner, qv_part *group);

/* For each stage's gates, before they have tables. The second rewrites the finished schedule. */
void qv_choose_twists(qv_planner *planner, const qv_tasks *of_stages);
void qv_apply_twists(qv_planner *planner);
qv_form qv_twisted_form(const qv_planner *planner, const qv_twist *twist, qv_form form);
/* How the lanes of a register flip at the end of the task's group. */
unsigned qv_untwisting_lanes(const qv_task *task, uint64_t vector);

/* Appends `gates` to the schedule, with tables among them for `phases`. Phase i stood before gate
 * places[i]. Unless `more_follows`, phases that no gate depends on are dropped. */
void qv_place_phases(qv_planner *planner, const qv_tasks *gates, const qv_op_list *phases,
                     const size_t *places, bool more_follows);

/* For a GPU, once the stages are known. */
void qv_narrow_tiles(qv_planner *planner);
/* The rank of a stage's tiles. */
int qv_tile_rank(const qv_planner *planner, int stage_rank);
/* A task's tile extended to its stage: tiles that add into the same results are numbered together.
 */
void qv_tile_of_task(const qv_planner *planner, const qv_task *task, qv_tiling *out_tiling);
/* Tiles of a stage, or with NULL of the whole state, that hold as many of `wanted` as fit. Those
 * that agree in the `measured` bits of a vector's index are numbered together. */
void qv_tile_around(const qv_planner *planner, const qv_stage *stage, qv_basis wanted,
                    uint64_t measured, qv_tiling *out_tiling);
/* For a vector of the tiled subspace. */
bool qv_tile_holds(const qv_tiling *tiling, uint64_t vector);
/* Gives the tile its least basis, and keeps the tiles' numbers. */
void qv_sort_tile(qv_tiling *tiling);
/* Appends a pass without ops. The pointer lasts until the next is added. */
qv_pass *qv_add_plain_pass(qv_planner *planner, const qv_tiling *tiling);
void qv_add_spreads(qv_planner *planner, const qv_stage *stage, qv_pass *pass);
/* Moves those that the tiles hold from the pass before to this one's growth. */
void qv_take_over_spreads(qv_planner *planner, const qv_tiling *tiling, qv_pass *before,
                          qv_pass *pass);

/* Around the flips that wait first. */
void qv_tile_around_runs(const qv_planner *planner, const qv_word_runs *waiting,
                         qv_tiling *out_tiling);
/* Moves out those whose flips the tiles hold. */
qv_word_runs qv_take_runs(qv_planner *planner, const qv_tiling *tiling, qv_word_runs *waiting);

/* Appends the part of a Walsh-Hadamard transform over 2^bits bins from `first` on that gives those
 * in `bins`, which it sorts. Returns how many bins the folds touch. */
size_t qv_add_folds(qv_planner *planner, uint32_t *bins, size_t count, int bits, uint32_t first,
                    qv_folds *folds);

/* Adds what the sweep spends on an amplitude to `operations`. */
qv_sweep qv_encode_sweep(qv_planner *planner, const qv_tiling *tiling, qv_word_run run,
                         double *operations);

/* Steps for a walk: each is the XOR of `vectors` up to it, and one more pads the end. */
const uint64_t *qv_plan_steps(qv_planner *planner, const uint64_t *vectors, int count);

/* Of the sets that a group's ops run on. */
static inline int qv_set_bits(const qv_planner *planner) {
  const qv_geometry *geometry = &planner->plan->geometry;
  return planner->is_backward && !geometry->lists_actions ? QV_BACKWARD_SET_BITS
                                                          : geometry->register_bits;
}

static inline bool qv_is_prepared(const qv_planner *planner) {
  return planner->program->preparation.qubits != NULL;
}

static inline bool qv_picks_outcomes(const qv_planner *planner) {
  const qv_request *request = planner->request;
  return request->picks_amplitudes ||
         (request->outcome_count > 0 && !qv_request_lists_values(request));
}

/* The qubit that a bit of a column's number is. */
static inline uint32_t qv_column_qubit(const qv_planner *planner, const qv_requested *wanted,
                                       size_t bit) {
  bool reversed = planner->request->bit_order == QV_BIT_ORDER_MSB;
  return wanted->qubits[reversed ? wanted->qubit_count - 1 - bit : bit];
}

/* Multiples of a rounded pi/2 give exact zeros, so that products of them come back to 1. */
static inline double qv_snap(double sine) { return sine > -4e-16 && sine < 4e-16 ? 0 : sine; }

/* The part of a form or flip that concerns a vector's index, and not its lanes. */
static inline uint64_t qv_vector_part(const qv_planner *planner, uint64_t bits) {
  return (bits & ~QV_FORM_NOT) >> planner->plan->lane_qubits;
}

static inline unsigned qv_lane_part(const qv_planner *planner, uint64_t bits) {
  return (unsigned)(bits & (QV_BIT(planner->plan->lane_qubits) - 1));
}

static inline uint64_t qv_address(const qv_planner *planner, uint64_t vector) {
  return qv_combine(planner->plan->addresses, vector);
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
