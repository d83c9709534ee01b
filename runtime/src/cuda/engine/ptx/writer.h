/* What the parts of the PTX writer share. They read a job's steps from the image, and write the
 * instructions that the first tier would run for them, with the same roundings in the same order.
 */
#ifndef QV_CUDA_ENGINE_PTX_WRITER_H
#define QV_CUDA_ENGINE_PTX_WRITER_H

#include "cuda/engine/builder.h"
#include "cuda/engine/ptx/ptx.h"

/* A register, a constant or an address, as it is written. In an opcode, $ is the state's type. */
typedef const char *qv_ptx;

typedef enum qv_ptx_type {
  QV_PTX_TEST,
  QV_PTX_U32,
  QV_PTX_U64,
  QV_PTX_F32,
  QV_PTX_F64,
  QV_PTX_TYPES,
} qv_ptx_type;

typedef struct qv_ptx_complex {
  qv_ptx re, im;
} qv_ptx_complex;

typedef struct qv_ptx_text {
  char *data;
  size_t count, capacity;
} qv_ptx_text;

typedef struct qv_ptx_writer {
  qv_arena *arena;
  qv_gpu_image image;
  const qv_gpu_outline *outline;
  const qv_gpu_job *job;
  qv_gpu_shape shape;
  uint32_t threads, amplitude_bits;
  qv_ptx_block block;
  qv_ptx_type real;

  qv_ptx_text body, rare, *text; /* rare code follows the body, out of its way */
  QV_ARRAY(uint16_t) lists;      /* numbers that threads look up, in the module's own memory */
  uint32_t registers[QV_PTX_TYPES], labels;
  qv_ptx guard; /* of the next instructions that define no new register, or NULL */

  /* The thread's seat. Its `place` lacks QV_GPU_ONE. */
  qv_ptx shared, thread, lane_row, member, tile, place, row;
  qv_ptx rescales;               /* whether the row does, once that is known */
  const qv_ptx_complex *fetched; /* the first group's amplitudes, until it takes them, or NULL */
} qv_ptx_writer;

/* A linear function of the place. */
typedef struct qv_ptx_linear {
  uint64_t of_bit[QV_GPU_PLACE_BITS], constant;
} qv_ptx_linear;

/* The registers that an op changes: those of the mask, where `test` and their own hold or are NULL.
 */
typedef struct qv_ptx_selection {
  uint32_t registers;
  qv_ptx test, own[QV_GPU_REGISTERS];
} qv_ptx_selection;

/* text.c */
void qv_ptx_append(qv_ptx_writer *w, qv_ptx_text *text, const char *data, size_t count);
__attribute__((format(printf, 2, 3))) qv_ptx qv_ptx_format(qv_ptx_writer *w, const char *format,
                                                           ...);
qv_ptx qv_ptx_number(qv_ptx_writer *w, uint64_t number);
qv_ptx qv_ptx_real(qv_ptx_writer *w, qv_ptx_type type, double number);
/* These two need a writer named w. */
#define NUMBER(number) qv_ptx_number(w, number)
#define DOUBLE(number) qv_ptx_real(w, QV_PTX_F64, number)
qv_ptx qv_ptx_at(qv_ptx_writer *w, qv_ptx base, uint64_t offset);
qv_ptx qv_ptx_register(qv_ptx_writer *w, qv_ptx_type type);
void qv_ptx_line(qv_ptx_writer *w, qv_ptx guard, const char *opcode, const qv_ptx *operands);
qv_ptx qv_ptx_define(qv_ptx_writer *w, qv_ptx_type type, const char *opcode,
                     const qv_ptx *operands);
/* An instruction, and one whose result is a new register. */
#define QV_DO(w, opcode, ...) qv_ptx_line(w, (w)->guard, opcode, (qv_ptx[]){__VA_ARGS__, NULL})
#define QV_LET(w, type, opcode, ...) qv_ptx_define(w, type, opcode, (qv_ptx[]){__VA_ARGS__, NULL})
#define QV_U32(w, ...) QV_LET(w, QV_PTX_U32, __VA_ARGS__)
#define QV_U64(w, ...) QV_LET(w, QV_PTX_U64, __VA_ARGS__)
#define QV_F64(w, ...) QV_LET(w, QV_PTX_F64, __VA_ARGS__)
#define QV_REAL(w, ...) QV_LET(w, (w)->real, __VA_ARGS__)
#define QV_TEST(w, ...) QV_LET(w, QV_PTX_TEST, __VA_ARGS__)
/* What lies between these two runs only where `test` holds. Each accepts NULL. */
qv_ptx qv_ptx_if(qv_ptx_writer *w, qv_ptx test);
void qv_ptx_label(qv_ptx_writer *w, qv_ptx label);
qv_ptx qv_ptx_new_label(qv_ptx_writer *w);
/* The same for what seldom runs, and has no such part itself. */
qv_ptx qv_ptx_begin_rare(qv_ptx_writer *w, qv_ptx test);
void qv_ptx_end_rare(qv_ptx_writer *w, qv_ptx label);
/* NULL stands for true. */
qv_ptx qv_ptx_both(qv_ptx_writer *w, qv_ptx a, qv_ptx b);
/* `opcode` names the space, as in "ld.shared". */
qv_ptx_complex qv_ptx_load(qv_ptx_writer *w, const char *opcode, qv_ptx_type type, qv_ptx address);
void qv_ptx_store(qv_ptx_writer *w, const char *opcode, qv_ptx_type type, qv_ptx address,
                  qv_ptx_complex value);

/* seat.c: a thread's place, and what it reaches through the call. */
void qv_ptx_find_seat(qv_ptx_writer *w);
qv_ptx qv_ptx_argument(qv_ptx_writer *w, qv_ptx_type type, size_t offset);
#define QV_ARGUMENT(w, type, field) qv_ptx_argument(w, type, offsetof(qv_gpu_call, field))
qv_ptx qv_ptx_buffer_field(qv_ptx_writer *w, uint32_t buffer, size_t offset);
qv_ptx qv_ptx_buffer_row(qv_ptx_writer *w, uint32_t buffer, uint32_t element_bytes);
/* The row's address, where the first row's is the argument at `offset`. */
qv_ptx qv_ptx_in_record(qv_ptx_writer *w, size_t offset);
/* The state that the launch loads, or saves. */
qv_ptx qv_ptx_find_state(qv_ptx_writer *w, bool is_saved);
qv_ptx qv_ptx_row_cells(qv_ptx_writer *w);
qv_ptx_complex qv_ptx_read_cell(qv_ptx_writer *w, uint32_t number);
/* What gives the state a norm of 1, in its type. */
qv_ptx qv_ptx_read_scale(qv_ptx_writer *w);
/* NULL if all of a team are among its first `count`. */
qv_ptx qv_ptx_is_among(qv_ptx_writer *w, uint32_t count);
void qv_ptx_call(qv_ptx_writer *w, qv_gpu_part part, qv_ptx number);

/* linear.c: functions of the place. */
qv_ptx_linear qv_ptx_read_map(const qv_ptx_writer *w, const qv_gpu_map *map);
/* Its 32 bits from `shift` on, without the constant. */
qv_ptx qv_ptx_evaluate(qv_ptx_writer *w, const qv_ptx_linear *function, int shift);
/* Each register's address: a base, and an offset to it. */
typedef struct qv_ptx_addresses {
  qv_ptx bases[QV_GPU_REGISTERS];
  uint64_t offsets[QV_GPU_REGISTERS];
} qv_ptx_addresses;
/* The function plus the register's `basis` vectors: in the row's part of shared memory, or with
 * `start` from there in the GPU's memory. */
qv_ptx_addresses qv_ptx_find_addresses(qv_ptx_writer *w, const qv_ptx_linear *function,
                                       const uint64_t *basis, qv_ptx start);
/* The same in the part of shared memory that a block's rows share. */
qv_ptx_addresses qv_ptx_find_constants(qv_ptx_writer *w, const qv_ptx_linear *function,
                                       const uint64_t *basis);
/* A step's amplitudes from the tile's start, or their partners across some bytes. */
qv_ptx_addresses qv_ptx_in_tile(qv_ptx_writer *w, const qv_gpu_step *step, const uint32_t *basis,
                                uint64_t partner);
qv_ptx qv_ptx_slots(qv_ptx_writer *w);
/* The value, negated where the form is 1. */
qv_ptx qv_ptx_signed(qv_ptx_writer *w, qv_ptx_type type, uint32_t form, qv_ptx value);
void qv_ptx_require(qv_ptx_writer *w, qv_ptx_selection *selection, qv_gpu_condition condition);

/* Sums of a term for each register, with the signs of register forms. Each is made once. */
typedef struct qv_ptx_sums {
  qv_ptx_type type;
  uint32_t
      order[QV_GPU_REGISTER_BITS]; /* in which the bits of a register's number are summed over */
  qv_ptx known[QV_GPU_REGISTER_BITS + 1][QV_GPU_REGISTERS]; /* the terms come first */
} qv_ptx_sums;
/* In `key`, the first `depth` of those bits are the form's, and the others the register's. */
qv_ptx qv_ptx_signed_sum(qv_ptx_writer *w, qv_ptx_sums *sums, int depth, uint32_t key);

/* measure.c and seed.c */
qv_ptx qv_ptx_scaled_cell(qv_ptx_writer *w, double factor, uint32_t cell);
qv_ptx qv_ptx_signed_weight(qv_ptx_writer *w, const qv_gpu_word *word);
void qv_ptx_read_tile(qv_ptx_writer *w, const qv_gpu_step *step, uint64_t partner,
                      qv_ptx_complex *out);
void qv_ptx_write_seed(qv_ptx_writer *w, const qv_gpu_step *step);
void qv_ptx_add_means(qv_ptx_writer *w, const qv_gpu_step *step);
void qv_ptx_write_observables(qv_ptx_writer *w, const qv_gpu_step *step);

/* estimate.c: the instructions of a step that is no group, or 0 if it is left to a part. */
size_t qv_ptx_estimate_step(qv_gpu_image image, const qv_gpu_step *step);

/* bind.c, with the barrier that ends each level. */
void qv_ptx_bind(qv_ptx_writer *w);

/* The registers of a group: psi's, and in a backward group then lambda's. */
typedef struct qv_ptx_group {
  qv_ptx_writer *w;
  int count;
  qv_ptx_complex v[2 * QV_GPU_REGISTERS];
  qv_ptx slots;
} qv_ptx_group;

/* A rotation turns the pairs across `target`. About Y it goes backwards where `sign` holds. */
typedef struct qv_ptx_rotation {
  int target;
  bool is_y, has_cosine;
  qv_gpu_condition sign;
  bool sign_varies; /* the first tier takes the sign register by register */
  qv_ptx_selection selection;
} qv_ptx_rotation;

/* ops.c, table.c and taps.c */
void qv_ptx_write_ops(qv_ptx_group *g, const qv_gpu_op *list);
void qv_ptx_scale(qv_ptx_group *g, qv_ptx factor);
void qv_ptx_shift_phase(qv_ptx_writer *w, qv_ptx_complex v, qv_ptx_complex by);
void qv_ptx_apply_table(qv_ptx_group *g, qv_gpu_op op);
void qv_ptx_tap_rotation(qv_ptx_group *g, qv_gpu_op op, const qv_ptx_rotation *rotation);
void qv_ptx_tap_signs(qv_ptx_group *g, qv_gpu_op op);
void qv_ptx_tap_some(qv_ptx_group *g, qv_gpu_op op, const qv_ptx_selection *selection);
void qv_ptx_flush_taps(qv_ptx_writer *w, uint32_t first, uint32_t count);

/* group.c: a forward or a backward group. */
/* Before a binding in place, so that the wait for the memory passes beside it. */
void qv_ptx_fetch_early(qv_ptx_writer *w);
void qv_ptx_write_group(qv_ptx_writer *w, const qv_gpu_step *step, bool is_first);

/* parts.c: the module's head, and the functions that the written code calls. */
void qv_ptx_copy_parts(qv_ptx_writer *w, qv_ptx_text *module);

static inline const void *qv_ptx_in_image(const qv_ptx_writer *w, uint32_t offset) {
  return w->image.data + offset;
}

static inline qv_ptx qv_ptx_address(qv_ptx_writer *w, const qv_ptx_addresses *addresses, int k,
                                    uint64_t more) {
  return qv_ptx_at(w, addresses->bases[k], addresses->offsets[k] + more);
}

static inline qv_ptx qv_ptx_first_slot(const qv_ptx_group *g, qv_gpu_op op) {
  return op.slots & QV_GPU_CONSTANT ? g->w->shared : g->slots;
}

/* From f64 to the state's type. */
static inline qv_ptx qv_ptx_narrow(qv_ptx_writer *w, qv_ptx value) {
  return w->real == QV_PTX_F32 ? QV_REAL(w, "cvt.rn.f32.f64", value) : value;
}

static inline uint32_t qv_ptx_real_bytes(const qv_ptx_writer *w) {
  return 1U << (w->amplitude_bits - 1);
}

#endif
