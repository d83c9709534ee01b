/* Layout: a tile in shared memory on one side, and the caller's rows or a row's sums on the other.
 * Bound by: the memory. */
#ifndef QV_CUDA_ENGINE_KERNELS_READOUT_CUH
#define QV_CUDA_ENGINE_KERNELS_READOUT_CUH

#include "cuda/engine/kernels/device.cuh"

/* Waits for the tile, and then calls visit(i, amplitude, what the map gives) for each of the
 * thread's amplitudes. The lowest bits of a register's number change first. */
template <class T, class Visit>
DEVICE void visit_tile(const qv_gpu_call &call, const qv_gpu_step *step, uint32_t map_offset,
                       const seat &at, Visit visit) {
  const qv_gpu_map *map = in_image<qv_gpu_map>(call, map_offset);
  uint64_t far = map_place(call, map, at.place);
  uint32_t near = tile_byte<T>(call, step, at);
  __syncthreads();
  if (at.member >= step->members) return;
  ROLLED for (int first = 0; first < REGISTERS; first += 4) {
    UNROLL for (int i = 0; i < 4; i++) {
      visit(first + i, in_tile<T>(call, near), far);
      int bit = i < 3 ? changed_bit(i) : changed_bit(first + 3);
      near ^= step->first[bit];
      far ^= map->registers[bit];
    }
  }
}

template <class T>
DEVICE void prepare(const qv_gpu_call &call, const qv_gpu_step *step, const seat &at) {
  uint64_t first_column = step->prepare.first_column;
  visit_tile<T>(call, step, step->in, at, [&](int, complex<T> &v, uint64_t number) {
    cell z = {*find_parameter(call, at.row, first_column + 2 * number),
              *find_parameter(call, at.row, first_column + 2 * number + 1)};
    check_finite(call, at.row, 2 * number, z.re);
    check_finite(call, at.row, 2 * number + 1, z.im);
    v = convert<T>(z);
  });
}

/* The first whose key is not less. */
DEVICE uint32_t find_pick(const qv_gpu_pick *picks, uint32_t count, uint64_t key) {
  uint32_t low = 0;
  for (uint32_t high = count; low < high;) {
    uint32_t middle = low + (high - low) / 2;
    if (picks[middle].key < key)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

template <class T>
DEVICE void write_amplitudes(const qv_gpu_call &call, const qv_gpu_step *step, const seat &at) {
  T *row = result_row<T>(call, step->result, at.row);
  bool is_aligned = (uint64_t)row % sizeof(complex<T>) == 0;
  /* The two are applied apart, as their product may underflow. */
  T scale = (T)read_cell(call, at, call.binding.norm_cell).re;
  complex<T> phase = convert<T>(read_cell(call, at, step->amplitudes.phase_cell));
  if (step->flags & QV_MARGINAL_PICKS) {
    const qv_gpu_pick *picks = in_image<qv_gpu_pick>(call, step->list);
    visit_tile<T>(call, step, step->columns, at, [&](int, complex<T> v, uint64_t key) {
      v = multiply(complex<T>{v.re * scale, v.im * scale}, phase);
      ROLLED for (uint32_t i = find_pick(picks, step->count, key);
                  i < step->count && picks[i].key == key; i++) {
        row[2 * (uint64_t)picks[i].number] = v.re;
        row[2 * (uint64_t)picks[i].number + 1] = v.im;
      }
    });
    return;
  }
  visit_tile<T>(call, step, step->columns, at, [&](int, complex<T> v, uint64_t column) {
    if (column >> QV_GPU_PADDING_SHIFT) return;
    v = multiply(complex<T>{v.re * scale, v.im * scale}, phase);
    if (is_aligned) {
      ((complex<T> *)row)[column] = v;
    } else {
      row[2 * column] = v.re;
      row[2 * column + 1] = v.im;
    }
  });
}

/* The totals lie in the tile, in place of their first amplitudes. */
template <class T>
DEVICE void write_picks(const qv_gpu_call &call, const qv_gpu_step *step, seat at) {
  const qv_gpu_pick *picks = in_image<qv_gpu_pick>(call, step->list);
  at.place ^= at.member;
  uint64_t key = map_place(call, in_image<qv_gpu_map>(call, step->in), at.place);
  uint64_t part = map_place(call, in_image<qv_gpu_map>(call, step->columns), at.place);
  uint32_t origin = tile_byte<T>(call, step, at), low = find_pick(picks, step->count, key);
  __syncthreads();
  for (uint32_t i = low + at.member; i < step->count && picks[i].key == key; i += step->members) {
    double total = in_shared<double>(call.shape.tile_offset + (origin ^ picks[i].offset));
    if (step->flags & QV_MARGINAL_IN_PARTS)
      in_record<double>(call, at.row, call.sum_offset)[part * step->count + picks[i].number] =
          total;
    else
      write_result(call, step->result, at.row, picks[i].number, total);
  }
}

template <class T>
DEVICE void write_marginal(const qv_gpu_call &call, const qv_gpu_step *step, const seat &at) {
  uint32_t flags = step->flags, bits = step->marginal.summed_bits;
  T *row = result_row<T>(call, step->result, at.row);
  double *parts = in_record<double>(call, at.row, call.sum_offset);
  T scale = (T)read_cell(call, at, call.binding.norm_cell).re;
  double total = 0;
  complex<T> *first = nullptr;
  uint64_t column = 0;
  auto write = [&] {
    if (flags & QV_MARGINAL_PICKS)
      memcpy(first, &total, sizeof total);
    else if (flags & QV_MARGINAL_IN_PARTS)
      parts[column] = total;
    else
      row[column] = (T)total;
    total = 0;
  };
  int last_term = (1 << bits) - 1;
  visit_tile<T>(call, step, step->columns, at, [&](int i, complex<T> &v, uint64_t far) {
    T re = v.re * scale, im = v.im * scale;
    total += fused(re, re, im * im);
    if ((gray(i) & last_term) == 0) first = &v;
    column = far;
    if ((i & last_term) == last_term) write();
  });
  if (bits > BITS) {
    total = team_sum(call, bits - BITS, total);
    if ((at.member & last_term >> BITS) == 0) write();
  }
  if (flags & QV_MARGINAL_PICKS) write_picks<T>(call, step, at);
}

#endif
