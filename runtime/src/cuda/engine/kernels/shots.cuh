/* Layout: a thread for each item of each row, as shots/steps.h has them; neighbours share a row.
 * Bound by: the first cache, which a draw asks for one node of the urn on each level. */
#ifndef QV_CUDA_ENGINE_KERNELS_SHOTS_CUH
#define QV_CUDA_ENGINE_KERNELS_SHOTS_CUH

#include "cuda/engine/kernels/bind.cuh"
#include "cuda/engine/shot_call.h"

static_assert(sizeof(qv_shot_argument) == sizeof(qv_gpu_call), "a launch has no room for it");

template <class Run> DEVICE void for_each_shot_item(const qv_gpu_call &bytes, Run run) {
  const qv_shot_call &call = reinterpret_cast<const qv_shot_call &>(bytes);
  uint64_t items = call.step.items, stride = (uint64_t)gridDim.x * blockDim.x;
  ROLLED for (uint64_t i = (uint64_t)blockIdx.x * blockDim.x + threadIdx.x; i < call.rows * items;
              i += stride) run(call, i / items, i % items);
}

DEVICE double read_shot_parameter(const qv_shot_call &call, uint64_t row, uint64_t column) {
  const qv_shot_buffer *table = call.tables;
  uint64_t first = 0;
  for (; table->end_column <= column; table++) first = table->end_column;
  return *(const double *)(qv_shot_row(*table, row) +
                           (int64_t)(column - first) * table->column_stride);
}

DEVICE void compute_shot_values(const qv_shot_call &call, uint64_t row) {
  const qv_shot_job &job = call.job;
  double *values = job.records + row * job.layout.length + job.layout.values;
  ROLLED for (uint32_t i = 0; i < call.node_count; i++) {
    qv_shot_node node = call.nodes[i];
    if (node.operation == QV_SHOT_CONSTANT)
      values[i] = node.constant;
    else if (node.operation == QV_SHOT_PARAMETER)
      values[i] = read_shot_parameter(call, row, node.a);
    else
      values[i] = operate(node.operation, values[node.a], values[node.b]);
  }
  ROLLED for (uint32_t i = 0; i < call.factor_count; i++) {
    if (job.tables.factors[i].varies) qv_factor_solve(&job.tables, &job.tables.factors[i], values);
  }
}

/* Three kernels, so that the light steps do not take the registers of the heavy ones. The bounds
 * only limit those. */
KERNEL(qv_shot_plain, 1024) {
  for_each_shot_item(call, [](const qv_shot_call &own, uint64_t row, uint64_t item) {
    if (own.list)
      own.list[item] = own.buffers[item];
    else if (!qv_plain_step_run(&own.job, &own.step, row, item, item + 1))
      atomicMin((unsigned long long *)own.fault, own.first_fault + row);
  });
}

KERNEL(qv_shot_arithmetic, 768) {
  for_each_shot_item(call, [](const qv_shot_call &own, uint64_t row, uint64_t item) {
    if (own.step.kind == QV_SHOT_VALUES)
      compute_shot_values(own, row);
    else
      qv_deal_step_run(&own.job, &own.step, row, item, item + 1);
  });
}

KERNEL(qv_shot_tally, 512) {
  for_each_shot_item(call, [](const qv_shot_call &own, uint64_t row, uint64_t item) {
    qv_tally_step_run(&own.job, &own.step, row, item, item + 1);
  });
}

#endif
