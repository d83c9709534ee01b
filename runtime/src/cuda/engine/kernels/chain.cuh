/* Layout: a row's sums and cells in its record; neighbouring threads take neighbouring links.
 * Bound by: the latency of the second cache, which many rows hide. */
#ifndef QV_CUDA_ENGINE_KERNELS_CHAIN_CUH
#define QV_CUDA_ENGINE_KERNELS_CHAIN_CUH

#include "cuda/engine/kernels/taps.cuh"

/* Copies cells that the chain rule reads from shared memory to the row's record. */
DEVICE void export_cells(const qv_gpu_call &call, const qv_gpu_step *step, const seat &at) {
  ROLLED for (uint32_t i = at.member; i < step->count; i += 1U << call.shape.team_bits)
      in_record<cell>(call, at.row, call.cell_offset)[step->list + i] =
          read_cell(call, at, step->list + i);
}

DEVICE double *find_sum(const qv_gpu_call &call, uint64_t row, uint64_t number) {
  return in_record<double>(call, row, call.sum_offset) + number +
         (number < call.adjoint.first_own_sum ? 0 : round_shift(call));
}

DEVICE double evaluate_share(const qv_gpu_call &call, uint64_t row, qv_gpu_share share) {
  if (share.round != QV_GPU_NO_SUM && share.round != call.adjoint.first_round + blockIdx.z)
    return 0;
  double total = share.first == QV_GPU_NO_SUM;
  const double *parts = find_sum(call, row, share.first);
  for (uint32_t i = 0; i < share.count; i++) total += parts[(uint64_t)i * share.stride];
  if (total == 0) return 0;
  if (share.cell != QV_GPU_NONE)
    total *= in_record<cell>(call, row, call.cell_offset)[share.cell].re;
  if (share.other != QV_GPU_NO_SUM) total *= *find_sum(call, row, share.other);
  return total * share.factor;
}

DEVICE void evaluate_link(const qv_gpu_call &call, uint64_t row, qv_gpu_link link) {
  double total = 0;
  ROLLED for (uint32_t i = 0; i < link.share_count; i++) total +=
      evaluate_share(call, row, in_image<qv_gpu_share>(call, link.shares)[i]);
  if (link.part != QV_GPU_NO_SUM) {
    const char *lambda = lambda_in_memory(call, row);
    total += 2 * (call.is_f32 ? (double)((const float *)lambda)[link.part]
                              : ((const double *)lambda)[link.part]);
  }
  uint64_t round = call.adjoint.first_round + blockIdx.z;
  if (link.result == QV_GPU_NONE)
    *find_sum(call, row, link.column) = total;
  else
    write_result(call, link.result, row, round * link.columns_per_round + link.column, total);
}

/* A row has several blocks, in place of tiles, only in a launch of one level. */
DEVICE void run_chain(const qv_gpu_call &call) {
  const qv_gpu_shape &shape = call.shape;
  uint32_t team = 1U << shape.team_bits, block = blockIdx.x & ((1U << shape.tile_number_bits) - 1);
  uint64_t row = ((uint64_t)blockIdx.x >> shape.tile_number_bits << shape.row_bits) +
                 (threadIdx.x >> shape.team_bits);
  const qv_gpu_link *links = in_image<qv_gpu_link>(call, call.adjoint.links);
  const uint32_t *ends = in_image<uint32_t>(call, call.adjoint.level_ends);
  ROLLED for (uint32_t first = 0; *ends; first = *ends++) {
    if (first) __syncthreads();
    ROLLED for (uint32_t i = first + block * team + (threadIdx.x & (team - 1));
                row < call.rows && i < *ends; i += team << shape.tile_number_bits)
        evaluate_link(call, row, links[i]);
  }
}

#endif
