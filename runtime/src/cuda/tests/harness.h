/* What the cases of qvmap-conformance share. They run on any driver, real or mock. */
#ifndef QV_CUDA_TESTS_HARNESS_H
#define QV_CUDA_TESTS_HARNESS_H

#include "conformance.h"
#include "helpers.h"

typedef struct harness_options {
  bool is_quick, is_large;
  qv_jit jit;
  uint64_t gpus;
  int left_out; /* by the options, so far */
} harness_options;

extern harness_options harness;

extern const test_case size_cases[], call_cases[], kernel_cases[], derivative_cases[],
    gpu_shot_cases[], piece_cases[];

/* Two contexts that last, as creating one takes long. The second stages through tiny pieces. */
qv_context *harness_context(bool is_tight);

#endif
