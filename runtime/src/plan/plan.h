/* A program and a request, laid out for a device. docs/planner.md explains the method.
 *
 * A state is an array of complex vectors: the real parts of all lanes, then the imaginary parts.
 * Lanes are either rows or the lowest qubits. A pass visits tiles, and a group a tile's sets
 * of registers; each is a coset of a subspace of the vectors' indices, so a walk is a chain of
 * XORs.
 */
#ifndef QV_PLAN_PLAN_H
#define QV_PLAN_PLAN_H

#include "base/arena.h"
#include "plan/actions.h"
#include "plan/gradient.h"
#include "plan/op_kinds.h"
#include "plan/outputs.h"
#include "plan/pairs.h"
#include "plan/span.h"
#include "program/program.h"

/* All that the planner knows of a device. Sizes are base-2 logarithms, in complex vectors. */
typedef struct qv_geometry {
  int lane_bits;
  int vector_byte_bits;
  int register_bits;
  int tile_bits;  /* stays in the second cache */
  int whole_bits; /* a state of up to this size is one tile */
  int pair_bits;  /* if not 0, it caps both where there are derivatives */
  int backward_tile_bits, backward_whole_bits; /* if not 0, caps for the backward passes alone */
  int run_bits;                                /* adjacent in memory, within a tile */
  int first_set_bits, second_set_bits; /* of an address, that choose a set in those caches */
  int max_row_qubits;                  /* up to here, lanes are rows */
  uint64_t batch_rows;                 /* if not 0 and only a few, lanes are qubits there too */
  size_t slots_per_pass;               /* a pass ends once it has more coefficients */
  double pass_operations;              /* on a vector, that take as long as starting a pass */
  /* For a device without lanes that chooses its own registers and addresses: passes have actions in
   * place of groups, and measurements have Pauli words in place of sweeps. */
  bool lists_actions;
  int min_stage_bits;    /* a state of up to one more has no stages */
  int launch_stage_bits; /* if not 0, the last stage but one may be this small, in its own launch */
  int table_margin; /* with actions: a table of phases has this many bits fewer than its state */
} qv_geometry;

/* Coefficients. Each slot is a complex vector, computed for a pass from the rows' values. */
typedef enum qv_formula_kind {
  QV_FORMULA_CONSTANT,  /* x + iy */
  QV_FORMULA_VALUES,    /* value a + i value b */
  QV_FORMULA_CIS,       /* exp(ix value a) */
  QV_FORMULA_TANGENT,   /* t - it, for t = tan(x value a), or tan(x) with QV_NO_VALUE */
  QV_FORMULA_CONJUGATE, /* of slot a */
  QV_FORMULA_SUM,       /* of slots a and b */
  QV_FORMULA_PRODUCT,
  QV_FORMULA_TIMES_REAL, /* slot a times the real part of slot b */
  QV_FORMULA_TIMES_IMAG,
  QV_FORMULA_SELECT, /* slot a in `lanes`, slot b in the others */
} qv_formula_kind;

typedef struct qv_formula {
  uint16_t kind, lanes;
  uint32_t slot, a, b;
  double x, y;
} qv_formula;

static inline bool qv_is_angle(const qv_formula *f) {
  return f->kind == QV_FORMULA_TANGENT || f->kind == QV_FORMULA_CIS;
}

/* Rotations leave their cosines out. Before some of them, a power of two in `slot` takes back what
 * would overflow: the state is multiplied twice by the real part, if the imaginary part is not 0.
 */
typedef struct qv_rescale {
  uint32_t slot, count;
  uint32_t tangents[QV_ROTATIONS_PER_RESCALE];
} qv_rescale;

/* The partner of register k is register k ^ flip; with `across`, in lane l ^ lane_flip. */
#define QV_OP_CODE(kind, across, flip) ((((kind) * 2 + (across)) << QV_MAX_REGISTER_BITS) + (flip))

/* Register k's entry is at byte table[((selector >> shift) & mask) ^ offsets[k]] of the slots. */
typedef struct qv_op {
  uint16_t code;
  uint8_t shift, lane_flip;
  uint32_t mask;
  const uint32_t *table;
  uint16_t offsets[QV_MAX_REGISTERS];
  uint64_t test_mask, test_value; /* on the selector */
  uint32_t bin;
  uint8_t active, meeting;
  uint8_t flip; /* of a TAP_X_SOME or TAP_Y_SOME, whose code has none */
} qv_op;

/* A matrix on 2^rank vectors. Vector i becomes the sum over d < 2^target_count of the entry
 * table[(s << target_count) + d] times vector i ^ flips[d], in lane l ^ lane_flips[d], where s is
 * (selector & mask) ^ places[i].selector. */
typedef struct qv_dense {
  int rank, target_count;
  const qv_cursor *places;
  const uint8_t *flips, *lane_flips;
  const uint32_t *table;
  uint64_t mask, test_mask, test_value;
  /* Between psi and lambda, each entry's product of the two goes to two bins from here on. */
  bool taps;
  uint32_t bin;
} qv_dense;

/* Ops that run between one load and one store, or else a matrix. */
typedef struct qv_group {
  const qv_op *ops;
  const qv_dense *dense;
  bool creates;   /* it starts from amplitudes of 1, and loads nothing */
  int sweep_bits; /* sets of registers in a tile */
  uint64_t registers[QV_MAX_REGISTERS];
  /* Sets are numbered through the whole state; from i - 1 to i, XOR steps[ctz(i)]. The selector has
   * the bits that ops choose their entries by. */
  const qv_cursor *steps;
  /* In a backward pass `ops` has no rescales. These have, for rows that need one in this range. */
  const qv_op *rescaling_ops;
  uint32_t first_rescale, end_rescale;
} qv_group;

typedef struct qv_spread {
  uint64_t address;
  unsigned lane_flip;
  uint64_t flip; /* of an index */
} qv_spread;

/* Spreads that lie within a pass's tiles, so that each tile starts as copies of a part of itself.
 */
typedef struct qv_tile_growth {
  const qv_spread *spreads;
  int spread_count;
  const uint64_t *steps, *origins; /* of those parts, as a pass's of its tiles */
} qv_tile_growth;

typedef struct qv_pass {
  /* Those that are the same for all rows come first. With blocks, both parts start with their
   * angles, kind by kind. */
  const qv_formula *formulas;
  size_t formula_count, shared_formula_count;
  const qv_rescale *rescales;
  size_t rescale_count;
  const qv_group *groups;
  size_t group_count;
  const qv_action *actions;
  size_t action_count, slot_count;
  /* A backward pass has these in place of actions, and no slots. It covers the indices `origin` ^ j
   * for j in the span of its basis, and its forms read j. */
  const qv_undo *undos;
  size_t undo_count;
  uint64_t origin, origin_address;
  const qv_taps *taps; /* of a backward pass with groups */
  const qv_seeding *seeding;
  const uint64_t
      *basis;     /* of its indices: `tile_bits` span a tile, and the rest number the tiles */
  int state_bits; /* an early pass covers only a subspace of the state */
  int tile_bits;
  const uint64_t *tile_steps;   /* byte steps through a tile's vectors, as a group's */
  const uint64_t *tile_origins; /* the byte address that each bit of a tile's number adds */
  /* A finished tile is copied along each sum of these, into the part that later passes add. */
  const qv_spread *spreads;
  int spread_count;
  const qv_tile_growth *growth; /* or NULL; only a pass with groups has one */
  double operations;            /* on an amplitude of its subspace */
  bool leaves_headroom;         /* it rescales early, as the state's own norm is unknown */
  /* From the circuit's last pass on, at most one of these reads each finished tile. */
  const qv_readout *readout;
  const qv_measurement *measurement;
} qv_pass;

/* A prepared state, which the first pass loads into each tile before its ops. An amplitude's number
 * in the table is the XOR of what its tile, its place in the walk and its lane add. */
typedef struct qv_source {
  size_t first_column, columns;
  qv_location location;
  const qv_cursor *steps; /* the selector is the number */
  const uint64_t *tile_amplitudes;
  uint64_t bit_amplitudes[QV_MAX_DIMENSIONS]; /* what each bit of a vector's index adds */
  uint64_t lane_amplitudes[QV_MAX_LANES];
} qv_source;

/* The first use of a value, to blame when it is not finite. */
typedef struct qv_value_use {
  uint32_t value;
  const char *role, *gate; /* "an angle" and "rx"; an observable's has no gate */
  qv_location location;
} qv_value_use;

typedef struct qv_plan {
  qv_arena arena;
  qv_geometry geometry;
  uint32_t parameter_count; /* with a VJP's cotangents */
  int live_qubits;
  int lane_qubits;   /* 0 where lanes are rows */
  uint64_t few_rows; /* if not 0, lanes are qubits only for a batch of up to so many */
  int vector_bits;   /* of a state */
  uint64_t addresses[QV_MAX_DIMENSIONS]; /* the byte address of each bit of a vector's index */
  const qv_node *values;
  size_t value_count, input_count; /* the first `input_count` are parameters, by column */
  const qv_value_use *uses;
  size_t use_count;
  double first_norm; /* the squared norm that the state has before any rotation */
  const qv_pass *passes;
  size_t pass_count;
  size_t shared_pass_count; /* leading passes that are the same for all rows */
  size_t max_slots;
  const qv_source *source; /* NULL if all qubits start in |0> */
  qv_result *results; /* those that are written: the values, unless omitted, then the derivatives */
  size_t result_count, columns; /* the columns of all of them */
  size_t sum_count;
  bool has_amplitudes; /* only then is `phase` kept */
  qv_global_phase phase;
  bool rows_agree;              /* no parameter reaches a result */
  const qv_gradient *gradient;  /* NULL without derivatives */
  struct qv_sampling *sampling; /* NULL without shots; see shots/sampling.h */
} qv_plan;

/* The part of the state that a pass covers. */
static inline double qv_pass_share(const qv_plan *plan, size_t pass) {
  return 1 / (double)QV_BIT(plan->vector_bits - plan->passes[pass].state_bits);
}

/* On an amplitude of the whole state, for all rounds of the plan's derivatives. */
double qv_gradient_operations(const qv_plan *plan);

/* Pure: it reads nothing but its arguments. A state above `memory_limit` is refused unplanned. */
qv_status qv_plan_create(const qv_program *program, const qv_request *request,
                         const qv_geometry *geometry, uint64_t memory_limit, qv_plan **out_plan);

/* Whether a dynamic program is so only through resets, and each provably finds its qubit at 0. It
 * then runs as a static one. */
qv_status qv_plan_check_resets(const qv_program *program, bool *out_are_idle);

void qv_plan_destroy(qv_plan *plan);

#endif
