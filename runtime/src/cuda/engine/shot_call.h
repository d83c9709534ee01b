/* The argument of the kernels of shots. It travels in the bytes of a qv_gpu_call. */
#ifndef QV_CUDA_ENGINE_SHOT_CALL_H
#define QV_CUDA_ENGINE_SHOT_CALL_H

#include "cuda/engine/image.h"
#include "shots/steps.h"

enum { QV_SHOT_CALL_BUFFERS = 8, QV_SHOT_THREADS = 128 };

/* With its row, the fault of a state that has nothing to draw from. It is above all others. */
#define QV_UNSOUND_FAULT (UINT64_C(1) << 63)

enum { QV_SHOT_CONSTANT = 0xfffe, QV_SHOT_PARAMETER };

/* A value: a constant, column `a` of the tables, or a qv_operator on values `a` and `b`. */
typedef struct qv_shot_node {
  double constant;
  uint32_t operation, a, b;
} qv_shot_node;

typedef struct qv_shot_call {
  qv_shot_job job;
  qv_shot_step step;
  uint64_t rows;
  uint64_t *fault, first_fault;
  const qv_shot_node *nodes;
  uint32_t node_count, factor_count;
  const qv_shot_buffer *tables; /* those that have columns */
  /* With a list, the launch only copies `step.items` of these buffers to it. */
  qv_shot_buffer *list;
  qv_shot_buffer buffers[QV_SHOT_CALL_BUFFERS];
} qv_shot_call;

typedef union qv_shot_argument {
  qv_shot_call own;
  qv_gpu_call bytes;
} qv_shot_argument;

#endif
