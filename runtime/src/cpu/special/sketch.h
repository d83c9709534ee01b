/* What the CPU back end and its generator agree on. A sketch is the code for a group of ops, apart
 * from some numbers, its *words*. Groups that differ only in those share one kernel. */
#ifndef QV_CPU_SPECIAL_SKETCH_H
#define QV_CPU_SPECIAL_SKETCH_H

#include "format/bytes.h"
#include "plan/op_kinds.h"

/* Object files hold kernels under the bytes of their plan. So its version must rise with any change
 * to this file, to qv_op_kind, or to what the first tier computes for an op. */
#define QV_CPU_PLAN_MAGIC "\x89QVC\r\n\x1a\n"
extern const qv_format qv_cpu_plan_format;

/* An op's words follow those of the op before it: a test's mask and value, the selector's shift and
 * mask and the table's address, a bin, and last the entries. */
typedef struct qv_sketch_op {
  uint8_t kind; /* a qv_op_kind, and never a rescale or the end */
  uint8_t flip, lane_flip, active, meeting;
  bool is_tested, is_indexed;
  /* Each entry is a slot's address, or where the op is indexed or has no table, an offset. */
  uint8_t entry_count;
  uint8_t entries[QV_MAX_REGISTERS]; /* for each register that has one */
} qv_sketch_op;

static inline bool qv_is_tap(qv_op_kind kind) { return kind >= QV_OP_TAP_X; }

static inline size_t qv_sketch_op_words(const qv_sketch_op *op) {
  return (size_t)(2 * op->is_tested + 3 * op->is_indexed + qv_is_tap(op->kind) + op->entry_count);
}

/* A word that all of a kernel's groups agree on is a constant of its code. */
typedef struct qv_sketch_word {
  bool varies;
  uint64_t value;
} qv_sketch_word;

/* Backward groups run their ops on two states in turn, with a meeting or a switch between. */
enum {
  QV_MAX_SKETCH_OPS = 4 * QV_MAX_GROUP_OPS + 2,
  QV_MAX_SKETCH_WORDS = QV_MAX_REGISTERS + QV_MAX_SKETCH_OPS * (6 + QV_MAX_REGISTERS),
};

/* The first words are the addresses of a set's registers after the first. */
typedef struct qv_sketch {
  bool is_backward, creates, fetches;
  size_t op_count, word_count;
  qv_sketch_op *ops;
  qv_sketch_word *words;
} qv_sketch;

typedef struct qv_sketch_target {
  int vector_bytes, real_bytes; /* 32 bytes are AVX2, and 64 are AVX-512 */
} qv_sketch_target;

static inline int qv_sketch_set_size(qv_sketch_target target, bool is_backward) {
  return is_backward || target.vector_bytes == 32 ? 1 << QV_BACKWARD_SET_BITS : QV_MAX_REGISTERS;
}

/* A plan is a frame with a target, a count, and that many sketches. */
size_t qv_begin_sketches(qv_sink *sink, qv_sketch_target target, size_t count, size_t *out_section);
void qv_put_sketch(qv_sink *sink, const qv_sketch *sketch);
qv_sketch_target qv_take_sketch_target(qv_byte_source *source, size_t *out_count);
/* Its two lists have room for the most. */
void qv_take_sketch(qv_byte_source *source, qv_sketch_target target, qv_sketch *sketch);

enum { QV_LINE_BYTES = 64, QV_FETCHED_BYTES = 4 * QV_LINE_BYTES };

/* Brings in what comes next a little at a time, so that memory works while the FMA units do. */
typedef struct qv_fetcher {
  const char *base; /* a backward kernel also fetches the same of lambda */
  const uint64_t *steps;
  uint64_t address, next, count;
  uint64_t due,
      rate; /* in 256ths of a run of those bytes; `rate` falls due for each set of registers */
} qv_fetcher;

/* What all of a tile's kernels work on. */
typedef struct qv_sweep_frame {
  char *state, *lambda;
  const char *slots;
  void *bins;
  qv_fetcher fetcher;
} qv_sweep_frame;

/* Runs so many sets, from the cursor on. It and each step are an address and a selector, as in a
 * group. */
typedef void (*qv_special_kernel)(qv_sweep_frame *frame, const uint64_t *words, const void *steps,
                                  const void *cursor, uint64_t sets);

/* The generator's code starts with this. It runs at any address that is a multiple of 64, and calls
 * nothing outside itself. */
typedef struct qv_code_directory {
  uint32_t count;
  uint32_t offsets[]; /* of each sketch's kernel, from the directory's start */
} qv_code_directory;

#endif
