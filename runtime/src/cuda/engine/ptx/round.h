/* A round of a binding: tasks of one kind, angles, or inputs, for neighbouring members of a team.
 */
#ifndef QV_CUDA_ENGINE_PTX_ROUND_H
#define QV_CUDA_ENGINE_PTX_ROUND_H

#include "cuda/engine/ptx/writer.h"

typedef struct qv_ptx_binder {
  qv_ptx_writer *w;
  const qv_gpu_task *tasks;
  qv_ptx cells;             /* the row's first */
  const char *load, *store; /* the opcodes' starts for their space */
} qv_ptx_binder;

/* A number of the thread's task: a register, or NULL for 0, plus a constant. */
typedef struct qv_ptx_field {
  qv_ptx own;
  uint32_t constant;
} qv_ptx_field;

enum { QV_PTX_MAX_FIELDS = 2 + QV_GPU_GROWTH_TANGENTS };

/* Members without a task repeat the last one's, and store nothing. */
typedef struct qv_ptx_round {
  uint32_t first, count, operand_count;
  qv_ptx index, is_active; /* NULL if all are */
  qv_ptx_field fields[QV_PTX_MAX_FIELDS];
  qv_ptx_complex operands[QV_GPU_GROWTH_TANGENTS], constants;
} qv_ptx_round;

/* Of the job's binding. It is 0 if they are so many that a loop is better, or if their numbers have
 * over 16 bits. */
size_t qv_ptx_count_rounds(qv_gpu_image image, const qv_gpu_job *job);

qv_ptx_round qv_ptx_start_round(qv_ptx_writer *w, uint32_t first, uint32_t count,
                                uint32_t first_member);
/* `numbers` has `width` for each task. */
void qv_ptx_find_fields(qv_ptx_writer *w, qv_ptx_round *round, const uint32_t *numbers,
                        size_t width);
qv_ptx qv_ptx_field_value(qv_ptx_writer *w, qv_ptx_field field);
qv_ptx qv_ptx_cell(const qv_ptx_binder *b, qv_ptx_field number);
qv_ptx qv_ptx_real_part(const qv_ptx_binder *b, qv_ptx_field number);
/* Their tasks must not depend on each other. */
void qv_ptx_run_rounds(const qv_ptx_binder *b, qv_ptx_round *rounds, size_t count);

/* angles.c. The first replaces the operand x of each round that takes an angle by exp(ix). */
void qv_ptx_find_cis(const qv_ptx_binder *b, qv_ptx_round *rounds, size_t count);
qv_ptx_complex qv_ptx_of_angle(qv_ptx_writer *w, uint32_t kind, const qv_ptx_round *round,
                               qv_ptx zero);

#endif
