/* The functions that generated kernels call. nvcc compiles this file to PTX, from which each kernel
 * takes those that it needs, and the emulator includes it. */
#define QV_JOINS_BLOCKS

#include "cuda/engine/kernels/bind.cuh"
#include "cuda/engine/kernels/chain.cuh"
#include "cuda/engine/kernels/seed.cuh"

template <class T, qv_gpu_part WHICH>
DEVICE void run_part(const qv_gpu_call &call, uint32_t number) {
  seat at = find_seat(call);
  const qv_gpu_step *step = in_image<qv_gpu_step>(call, number);
  row_cells cells = {shared_memory, call.shape.row_bits, at.lane_row};
  if (!call.binds_in_place) cells = {in_record<char>(call, at.row, call.cell_offset), 0, 0};
  if constexpr (WHICH == QV_PART_BIND) bind<T, true>(call, at, cells);
  if constexpr (WHICH == QV_PART_PARAMETERS) read_parameters(call, at, cells);
  if constexpr (WHICH == QV_PART_TASK)
    run_task<T, true>(call, at, cells, in_image<qv_gpu_task>(call, call.binding.tasks)[number]);
  if constexpr (WHICH == QV_PART_NORM) track_norm<T>(call, cells);
  if constexpr (WHICH == QV_PART_MATRIX) run_matrix<T>(call, step, at);
  if constexpr (WHICH == QV_PART_PREPARE) prepare<T>(call, step, at);
  if constexpr (WHICH == QV_PART_AMPLITUDES) write_amplitudes<T>(call, step, at);
  if constexpr (WHICH == QV_PART_MARGINAL) write_marginal<T>(call, step, at);
  if constexpr (WHICH == QV_PART_MEANS) add_means<T>(call, step, at);
  if constexpr (WHICH == QV_PART_MOMENTS) add_moments<T>(call, step, at);
  if constexpr (WHICH == QV_PART_OBSERVABLES) write_observables(call, step, at);
  if constexpr (WHICH == QV_PART_SEED) run_seed<T>(call, step, at);
  if constexpr (WHICH == QV_PART_TAP_MATRIX) tap_matrix<T>(call, step, at);
  if constexpr (WHICH == QV_PART_EXPORT) export_cells(call, step, at);
}

#define DEFINE_PART(which, name)                                                                   \
  PART void qv_part_##name##_f64(const qv_gpu_call &__restrict__ call, uint32_t number) {          \
    run_part<double, which>(call, number);                                                         \
  }                                                                                                \
  PART void qv_part_##name##_f32(const qv_gpu_call &__restrict__ call, uint32_t number) {          \
    run_part<float, which>(call, number);                                                          \
  }
QV_GPU_PARTS(DEFINE_PART)

PART cell qv_part_cis(double angle) { return cis_of(angle); }
