/* Turns the schedule into passes. encode.c keeps the structure, and the others write single ops. */
#ifndef QV_PLAN_ENCODER_H
#define QV_PLAN_ENCODER_H

#include "plan/slots.h"

enum { QV_SELECTOR_BITS = 64 };

/* What an op of a backward group stands for. */
typedef struct qv_op_note {
  const qv_frame_op *const *ops;
  size_t count;
  bool is_tap;
  qv_slot tangent; /* of a rotation that leaves its cosine out, or else 0 */
  size_t first_word, end_word;
} qv_op_note;

/* The group being written. */
typedef struct qv_encoder {
  qv_planner *planner;
  qv_slots slots;
  QV_ARRAY(qv_rescale) rescales;
  bool rescale_is_open; /* the last of them is of this group */
  double operations;
  qv_span registers;
  /* What tells its sets of registers apart: within a tile, and then in the state. */
  int direction_count;
  uint64_t directions[QV_MAX_DIMENSIONS];
  uint64_t selectors[QV_MAX_DIMENSIONS]; /* what each direction adds to the selector */
  int selector_bits;
  qv_op ops[QV_MAX_GROUP_OPS + 1];
  size_t op_count;
  const qv_dense *dense;
  /* Of a backward pass. */
  qv_op_note notes[QV_MAX_GROUP_OPS];
  size_t bin_count;
  qv_folds tap_folds;
  QV_ARRAY(qv_tap_word) tap_words;
} qv_encoder;

/* A form, as a table sees it. */
typedef struct qv_table_form {
  uint64_t entry_bits; /* it is inverted in entries with odd parity in these bits */
  unsigned lanes;      /* where it is 1 in entry 0 */
} qv_table_form;

/* What chooses an op's entry, and the conditions under which it runs at all. */
typedef struct qv_index {
  qv_span forms; /* their vector parts: bit i of an entry's number is the value of basis[i] */
  qv_table_form conditions[QV_MAX_DIMENSIONS];
  int condition_count;
  qv_form tests[QV_MAX_DIMENSIONS]; /* must be 0; they are the same in all registers and lanes */
  int test_count;
} qv_index;

qv_table_form qv_index_add_form(const qv_encoder *encoder, qv_index *index, qv_form form);

/* Starts an index with the op's conditions, of which as many as can be become tests. */
void qv_index_start(const qv_encoder *encoder, const qv_frame_op *op, qv_index *out_index);

/* The entry that a vector's index adds. */
uint64_t qv_index_entry(const qv_index *index, uint64_t vector);

/* Gives the index its bits of the group's selector, and `op` the fields that read them. */
void qv_index_install(qv_encoder *encoder, const qv_index *index, qv_op *op);

static inline unsigned qv_form_lanes(const qv_encoder *encoder, qv_table_form form, size_t entry) {
  return form.lanes ^ (qv_parity(form.entry_bits & entry) ? encoder->slots.all_lanes : 0);
}

/* The lanes of an entry in which all of `forms` are 1. */
static inline unsigned qv_active_lanes(const qv_encoder *encoder, const qv_table_form *forms,
                                       int count, size_t entry) {
  unsigned lanes = encoder->slots.all_lanes;
  for (int i = 0; i < count; i++) lanes &= qv_form_lanes(encoder, forms[i], entry);
  return lanes;
}

/* Appends `op`, with a table of these slots, or with NULL none. `cost` is its operations on an
 * amplitude that it changes; registers where every entry is `idle` are left out of its active ones.
 */
qv_op *qv_encoder_add_op(qv_encoder *encoder, const qv_index *index, qv_slot *table, qv_slot idle,
                         double cost);

static inline bool qv_acts_everywhere(const qv_encoder *encoder, const qv_op *op) {
  return op->active == QV_BIT(QV_BIT(encoder->registers.rank)) - 1 && !op->test_mask;
}

/* The slots of a gate with one target: `idle` where a condition fails, and else `one`, or `zero`
 * where a Y rotation's target is 0. */
qv_slot *qv_tabulate_gate(qv_encoder *encoder, const qv_frame_op *gate, qv_slot one, qv_slot zero,
                          qv_slot idle, qv_index *out_index);

/* Whether the lower registers of all active pairs have one offset. If so it moves to offsets[0]. */
bool qv_share_offset(qv_op *op, unsigned flip);

/* The slot for each entry of the index, which has no tests. */
qv_slot *qv_tabulate_phases(qv_encoder *encoder, const qv_frame_op *const *phases, size_t count,
                            qv_index *out_index);

void qv_encode_phases(qv_encoder *encoder, const qv_frame_op *const *phases, size_t count);
void qv_encode_gate(qv_encoder *encoder, const qv_frame_op *gate);
void qv_encode_matrix(qv_encoder *encoder, const qv_frame_op *gate);

/* Each appends one op to a backward group. A matrix has its tap with it. */
void qv_encode_phase_taps(qv_encoder *encoder, const qv_frame_op *const *phases, size_t count);
void qv_encode_gate_tap(qv_encoder *encoder, const qv_frame_op *gate);
void qv_add_tap_word(qv_encoder *encoder, qv_tap_word word);
/* Writes the lists of ops for the open group, and the taps for a finished pass. */
void qv_arrange_pair(qv_encoder *encoder, qv_group *group);
void qv_finish_taps(qv_encoder *encoder, qv_pass *pass);

#endif
