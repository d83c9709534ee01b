/* What the parts of the engine hand each other while they make an image. */
#ifndef QV_CUDA_ENGINE_BUILDER_H
#define QV_CUDA_ENGINE_BUILDER_H

#include "cuda/engine/engine.h"
#include "cuda/engine/image.h"

enum {
  QV_WARP_BITS = 5,
  QV_CELL_BYTES = 16,
  QV_MAX_SLOT_BYTES = 48 << 10, /* in a block; an op has 16 bits for a slot's byte */
  QV_MAX_LISTED_TABLES = 4096,
};

/* A linear function of an index. */
typedef struct qv_linear {
  uint64_t of_bit[QV_MAX_DIMENSIONS], constant;
} qv_linear;

/* One launch for the rows in flight. Offsets are into a row's record. */
typedef struct qv_job {
  qv_gpu_kernel kernel;
  qv_gpu_shape shape;
  uint32_t shared_bytes, first_step;
  uint32_t first_byte, end_byte; /* of its steps in the image, with their ops and tables */
  uint64_t from, to;
  bool reads_start; /* `from` is in the record of the start that all rows share */
  /* If not 0, in place of those two: a state between legs, by its size. */
  int taken_bits, handed_bits;
  qv_gpu_reduction reduction;
  qv_gpu_adjoint adjoint;
  bool is_of_one_round; /* the adjoint's first */
  qv_gpu_binding binding;
  bool binds_in_place;
} qv_job;

/* The start that all rows share, or all that follows it. */
typedef struct qv_course {
  QV_ARRAY(qv_job) jobs;
  size_t round_jobs; /* so many at the end run for each round of the derivatives */
} qv_course;

struct qv_engine {
  qv_arena arena;
  const qv_plan *plan;
  qv_card card;
  bool is_f32;
  bool is_resident; /* a state is one tile, and only a small stage's goes through memory */
  bool has_forks;
  uint64_t handed_amplitudes; /* in all such stages, so each has its own bit */
  QV_ARRAY(char) image;
  qv_course start, rest;
  /* A record has the state, the state before it grew, cells, and sums. */
  uint64_t small_state_offset, cell_offset, sum_offset, record_bytes;
  size_t max_tables;
  /* With derivatives, the two states of the backward passes lie over and after the smaller one. */
  uint64_t lambda_offset, undone_offset;
  uint64_t first_own_sum, sums_per_round, rounds_at_once;
  struct qv_shot_engine *shots; /* for a plan with shots, in place of all the above */
};

/* The cells of a leg, which is passes with one binding: the slots, those that are read to the end,
 * and those of the binding alone.
 */
typedef struct qv_cells {
  uint32_t slot_count;
  uint32_t kept_end, count;
  uint32_t widest_level;
  uint32_t phase_cell;
  uint32_t *value_cells;             /* for the values that observables and derivatives need */
  uint32_t first_slope, slope_count; /* those that the chain rule reads */
  struct qv_pass_cells {
    uint32_t first_slot, slot_count;
    uint32_t *slots; /* for each of the plan's, counted from `first_slot` */
    /* A forward action whose slots are all constant finds them here, once for all rows. */
    uint32_t *constant_slots;
    uint32_t constants, constant_bytes; /* in the image; a multiple of 16 */
    bool *is_constant;                  /* for each action */
    /* For each action: the slot of the rescale before it, or its matrix's first cell, or none. */
    uint32_t *extras;
  } *passes; /* by the plan's numbers */
} qv_cells;

/* A step, before it is written. An amplitude's index is `origin`, and the directions that its
 * thread's place picks, and the registers that its number picks. */
typedef struct qv_draft {
  qv_gpu_step_kind kind;
  unsigned flags;
  size_t pass;
  size_t first, end; /* of the pass's actions, or of its Pauli words */
  int lane_count;    /* the first directions, which suit the memory and must stay */
  bool keeps_order;  /* of all its directions */
  int summed_bits;
  const qv_seed_term *variance; /* that a seed's step takes alone */
  bool adds;                    /* to lambda in memory */
  uint64_t registers[QV_GPU_REGISTER_BITS], directions[QV_GPU_PLACE_BITS], origin;
} qv_draft;

typedef struct qv_sum_list {
  uint64_t *data;
  size_t count, capacity;
} qv_sum_list;

typedef struct qv_builder {
  qv_arena *scratch;
  qv_engine *engine;
  const qv_plan *plan;
  size_t end_pass;                    /* after the backward passes, which follow the plan's own */
  struct qv_adjoint_builder *adjoint; /* NULL without derivatives */
  int amplitude_bits;                 /* of the bytes in one */
  /* A record's sums start with the measurements' totals, and a launch's parts follow those. The
   * parts of a marginal lie at the start, as its launch comes before those that measure. */
  uint64_t sum_count, total_count, first_part, next_part;
  qv_sum_list *sums; /* where each of the plan's sums has its terms */
  qv_course *course;
  bool *is_checked; /* for each of the plan's uses, by an earlier leg */
  /* The leg being written. */
  qv_cells cells;
  qv_gpu_binding binding;
  bool binds_in_place;
  /* The launch being written. */
  qv_job job;
  QV_ARRAY(qv_draft) drafts;
  QV_ARRAY(qv_job) reductions; /* to follow it */
  qv_linear tile_bytes;        /* where an index is in shared memory */
  qv_linear fetched;           /* the byte of the state in memory that the launch loads for it */
  uint32_t last_step;
} qv_builder;

/* image.c. Each returns an offset. With NULL for `data`, the bytes are zeros. */
uint32_t qv_image_add(qv_builder *builder, const void *data, size_t count, size_t size);
/* The tables for a place whose bits add `images`. */
uint32_t qv_image_add_nibbles(qv_builder *builder, const uint64_t *images, uint32_t nibbles,
                              uint64_t constant);
uint32_t qv_image_add_map(qv_builder *builder, const qv_draft *draft, const qv_linear *function);
/* Completes a step with the draft's places in the tile, and links it to the launch's last. */
void qv_image_add_step(qv_builder *builder, const qv_draft *draft, qv_gpu_step step);

/* The function that takes basis[i] to images[i], or with NULL to bit i + shift of a number. */
qv_linear qv_linear_on(const uint64_t *basis, const uint64_t *images, int count, int shift);
/* The least basis of a pass's first `rank` dimensions. */
qv_span qv_sorted_span(const qv_pass *pass, int rank);
/* Reorders and mixes `vectors` so that their images are least, and ascend. */
void qv_sort_by_image(uint64_t *vectors, int count, const qv_linear *function);
/* The mask of a place, and of a register's number, whose parities add up to a form. */
uint32_t qv_place_form(const qv_draft *draft, qv_form form);
uint32_t qv_register_form(const qv_draft *draft, qv_form form);

/* cells.c: finds the builder's cells for these passes, and writes their binding. */
void qv_build_cells(qv_builder *builder, size_t first_pass, size_t end_pass);

/* shape.c. With `lanes` the first `count` directions are those; it fails if fewer than `needed`
 * are outside the registers that the draft's flips take. */
bool qv_shape_group(const qv_builder *builder, qv_draft *draft, const uint64_t *lanes, int count,
                    int needed);
/* From a basis of the tile: the registers first, and then the threads. */
void qv_shape_in_order(const qv_builder *builder, qv_draft *draft, const uint64_t *basis);
/* Chooses the tile's layout, and each draft's lanes, against bank conflicts. */
void qv_shape_layout(qv_builder *builder, const qv_pass *widest);

typedef struct qv_op_writer {
  qv_builder *builder;
  qv_draft *draft;
  const struct qv_pass_cells *cells;
  QV_ARRAY(qv_gpu_op) ops;
} qv_op_writer;

/* ops.c. An action's own op is the last that it adds. */
void qv_add_op(qv_op_writer *self, int code, uint32_t slots, uint32_t a, uint32_t b);
void qv_add_action(qv_op_writer *self, const qv_action *action);
qv_gpu_condition qv_condition_of(const qv_draft *draft, qv_form form);
/* Returns their count and list as an op's a and b. With `has_sign`, the target comes first. */
qv_gpu_op qv_list_conditions(qv_builder *builder, const qv_draft *draft, const qv_action *action,
                             bool has_sign);
/* These fill in a step; the first leaves the draft with the registers after its ops. */
void qv_write_ops(qv_builder *builder, qv_draft *draft, qv_gpu_step *step);
void qv_write_matrix(qv_builder *builder, const qv_draft *draft, qv_gpu_step *step);

/* fuse.c: returns the offset of a list that does the same with fewer ops. The quick one
 * lacks the rescales. */
uint32_t qv_add_fused_ops(qv_builder *builder, const qv_gpu_op *ops, size_t count,
                          uint32_t *out_quick_list);

/* readout.c */
qv_linear qv_readout_columns(const qv_builder *builder, const qv_readout *readout, int shift);
void qv_draft_prepare(qv_builder *builder, size_t number);
void qv_draft_readout(qv_builder *builder, size_t number);
void qv_write_prepare(qv_builder *builder, const qv_draft *draft, qv_gpu_step *step);
void qv_write_readout(qv_builder *builder, const qv_draft *draft, qv_gpu_step *step);
/* Follows the launch with a reduction. */
void qv_add_reduction(qv_builder *builder, qv_gpu_reduction reduction, uint32_t nibbles);

/* measure.c */
qv_gpu_word qv_encode_word(const qv_builder *builder, const qv_draft *draft, const qv_span *tile,
                           const qv_pauli_word *word);
void qv_draft_measurement(qv_builder *builder, size_t number);
void qv_write_measurement(qv_builder *builder, const qv_draft *draft, qv_gpu_step *step);
void qv_write_observables(qv_builder *builder, qv_gpu_step *step);
uint64_t qv_most_totals(const qv_plan *plan);

/* launch.c: adds the jobs for passes that share their tiles. The first and last say where the state
 * comes from and whether it is saved. */
void qv_build_launch(qv_builder *builder, size_t first_pass, size_t end_pass);
/* `arrival` says how the state gets to the first group, if it is not ready in the tile. */
void qv_draft_actions(qv_builder *builder, size_t number, unsigned arrival);
void qv_draft_save(qv_builder *builder, size_t number, unsigned flags);
/* Gives a draft the lanes that move whole runs of the state, if it can. */
bool qv_try_runs(const qv_builder *builder, qv_draft *draft);
/* Writes the drafts, and appends the job and its reductions. */
void qv_finish_job(qv_builder *builder);

/* course.c */
bool qv_has_same_tiles(const qv_pass *a, const qv_pass *b);
void qv_build_courses(qv_builder *builder);

/* states.c. The first returns a resident engine's `handed_amplitudes`. */
uint64_t qv_choose_handed_stages(const qv_plan *plan);
/* Whether a leg ends with this pass, and leaves the next a state whose norm is 1. */
bool qv_hands_over(const qv_builder *builder, size_t pass);
/* Of the rows that interleave a state that is handed over. */
int qv_woven_bits(const qv_engine *engine, int state_bits);
/* What a job loads or saves, but for the first row's address. */
qv_gpu_states qv_states_of(const qv_engine *engine, const qv_job *job, bool is_saved);
void qv_lay_out_states(qv_builder *builder);
/* Where a record has the state after a pass. */
uint64_t qv_state_offset(const qv_builder *builder, size_t pass);

static inline uint64_t qv_handed_bytes(const qv_engine *engine) {
  return engine->handed_amplitudes << engine->plan->geometry.vector_byte_bits;
}

static inline uint64_t qv_row_bytes(const qv_engine *engine) {
  return engine->record_bytes + qv_handed_bytes(engine);
}

static inline uint64_t qv_linear_step(const qv_linear *function, uint64_t vector) {
  return qv_combine(function->of_bit, vector);
}

static inline const qv_pass *qv_pass_of(const qv_builder *builder, const qv_draft *draft) {
  return &builder->plan->passes[draft->pass];
}

static inline bool qv_is_backward(const qv_builder *builder, size_t pass) {
  return pass >= builder->plan->pass_count;
}

static inline uint32_t qv_cell_of(const qv_builder *builder, qv_scaled weight) {
  return weight.value == QV_NO_VALUE ? QV_GPU_NONE : builder->cells.value_cells[weight.value];
}

static inline size_t qv_source_columns(const qv_plan *plan) {
  return plan->source ? plan->source->columns : 0;
}

/* A row's suspects are its prepared amplitudes' parts and then its uses, with two faults each. */
static inline uint64_t qv_faults_per_row(const qv_plan *plan) {
  return 2 * QV_MAX(qv_source_columns(plan) + plan->use_count, 1);
}

/* An even number, and at least 2, as the kernels look up two at a time. */
static inline uint32_t qv_nibbles(int bits) { return 2 * (uint32_t)QV_MAX((bits + 7) / 8, 1); }

#endif
