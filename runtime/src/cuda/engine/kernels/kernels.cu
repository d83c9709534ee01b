/* The kernels' entry points. nvcc compiles this file into the fatbin, and the emulator includes it.
 */
#include "cuda/engine/kernels/bind.cuh"
#include "cuda/engine/kernels/chain.cuh"
#include "cuda/engine/kernels/seed.cuh"
#include "cuda/engine/kernels/shots.cuh"
#include "cuda/engine/kernels/undo.cuh"

/* Without other warps to run meanwhile, each step and op would wait for the second cache. */
DEVICE void read_ahead(const qv_gpu_call &call) {
  enum { AT_ONCE = 8, SECTOR_BYTES = 32 };
  uint32_t stride = blockDim.x * SECTOR_BYTES, sum = 0;
  ROLLED for (uint32_t first = call.ahead + hardware_thread() * SECTOR_BYTES;
              first < call.ahead_end; first += AT_ONCE * stride)
      UNROLL for (uint32_t i = 0; i < AT_ONCE; i++) sum ^=
      *in_image<uint32_t>(call, first + i * stride < call.ahead_end ? first + i * stride : first);
  keep_alive(sum);
}

template <class T, bool UNDOES, bool IS_FULL = true>
DEVICE void run_tiles(const qv_gpu_call &call) {
  if (IS_FULL && call.ahead_end) read_ahead(call);
  if (call.binds_in_place) {
    seat at = find_seat(call);
    bind<T, UNDOES>(call, at, {shared_memory, call.shape.row_bits, at.lane_row});
  }
  ROLLED for (uint32_t offset = call.first_step; offset;) {
    const qv_gpu_step *step = in_image<qv_gpu_step>(call, offset);
    seat at = find_seat(call);
    group_start start = read_group_start<T>(call, step, at);
    uint32_t kind = start.head.kind;
    if (kind == QV_GPU_STEP_GROUP) {
      offset = run_group<T, IS_FULL>(call, step, at, start);
      continue;
    }
    if (UNDOES && kind == QV_GPU_STEP_UNDO) {
      offset = undo_group<T>(call, step, at, start);
      continue;
    }
    if (UNDOES && kind == QV_GPU_STEP_SEED)
      run_seed<T>(call, step, at);
    else if (UNDOES && kind == QV_GPU_STEP_TAP_MATRIX)
      tap_matrix<T>(call, step, at);
    else if (UNDOES && kind == QV_GPU_STEP_EXPORT)
      export_cells(call, step, at);
    else if (kind == QV_GPU_STEP_MATRIX)
      run_matrix<T>(call, step, at);
    else if (kind == QV_GPU_STEP_PREPARE)
      prepare<T>(call, step, at);
    else if (kind == QV_GPU_STEP_AMPLITUDES)
      write_amplitudes<T>(call, step, at);
    else if (kind == QV_GPU_STEP_MARGINAL)
      write_marginal<T>(call, step, at);
    else if (kind == QV_GPU_STEP_MEANS)
      add_means<T>(call, step, at);
    else if (kind == QV_GPU_STEP_MOMENTS)
      add_moments<T>(call, step, at);
    else
      write_observables(call, step, at);
    offset = step->next;
  }
}

/* The bounds leave a thread 128 and 80 registers, so that 16 and 24 warps fit a multiprocessor. */
KERNEL(qv_tiles_f64, 512) { run_tiles<double, false, false>(call); }
KERNEL(qv_tiles_f32, 768) { run_tiles<float, false, false>(call); }

/* These also run forks and read ahead. With that code in them, other ops take up to 5% longer. */
KERNEL(qv_full_tiles_f64, 512) { run_tiles<double, false>(call); }
KERNEL(qv_full_tiles_f32, 768) { run_tiles<float, false>(call); }

/* With two states, a thread has 168 and 128 registers. They run a resident row's forward steps too.
 */
KERNEL(qv_adjoint_f64, 384) { run_tiles<double, true>(call); }
KERNEL(qv_adjoint_f32, 512) { run_tiles<float, true>(call); }

KERNEL(qv_chain, QV_GPU_PLAIN_THREADS) { run_chain(call); }

/* A block for each row, whose cells are in its record. */
KERNEL(qv_bind, QV_GPU_PLAIN_THREADS) {
  seat at = find_seat(call);
  row_cells cells = {in_record<char>(call, at.row, call.cell_offset), 0, 0};
  if (call.is_f32)
    bind<float, true>(call, at, cells);
  else
    bind<double, true>(call, at, cells);
}

/* A team for each output, and in place of rows a block has neighbouring outputs. */
KERNEL(qv_reduce, QV_GPU_PLAIN_THREADS) {
  const qv_gpu_reduction &reduction = call.reduction;
  uint32_t bits = call.shape.row_bits, member = thread_number() >> bits;
  uint32_t blocks_per_row = (uint32_t)((reduction.outputs - 1) >> bits) + 1;
  uint32_t row = blockIdx.x / blocks_per_row;
  uint64_t output =
      ((uint64_t)(blockIdx.x % blocks_per_row) << bits) + thread_number() % (1U << bits);
  double *sums = in_record<double>(call, row, call.sum_offset), total = 0;
  uint64_t parts = output < reduction.outputs ? (uint64_t)1 << reduction.part_bits : 0;
  for (uint64_t part = member; part < parts; part += 1U << call.shape.team_bits)
    total += sums[reduction.first_part + part * reduction.outputs + output];
  total = team_sum(call, call.shape.team_bits, total);
  if (member > 0 || !parts) return;
  if (reduction.map)
    write_result(call, reduction.result, row,
                 look_up(in_image<uint64_t>(call, reduction.map), call.shape.nibbles, output),
                 total);
  else if (reduction.list)
    write_result(call, reduction.result, row, in_image<uint32_t>(call, reduction.list)[output],
                 total);
  else
    sums[reduction.first_total + output] = total;
}

/* Zeros, for a result with columns that cannot occur. */
KERNEL(qv_clear, QV_GPU_PLAIN_THREADS) {
  uint64_t columns = buffer_at(call, call.reduction.result).end_column;
  uint64_t first = (uint64_t)blockIdx.x * blockDim.x + threadIdx.x;
  uint64_t stride = (uint64_t)gridDim.x * blockDim.x;
  uint64_t row = first / columns, column = first % columns;
  for (uint64_t rows = stride / columns, more = stride % columns; row < call.rows;) {
    write_result(call, call.reduction.result, row, column, 0);
    column += more;
    row += rows + (column >= columns);
    column -= column >= columns ? columns : 0;
  }
}

/* Copies `table_count` of the call's buffers to a list that is too long for one call. */
KERNEL(qv_list_buffers, QV_GPU_PLAIN_THREADS) {
  if (threadIdx.x < call.table_count)
    in_memory<qv_gpu_buffer>(call, call.buffer_list)[threadIdx.x] = call.buffers[threadIdx.x];
}
