/* Layout: a tile in shared memory, and a coset of it in each thread's registers.
 * Bound by: shared memory, where a load and a store take as long as 16 FMAs; or by the memory. */
#ifndef QV_CUDA_ENGINE_KERNELS_GROUP_CUH
#define QV_CUDA_ENGINE_KERNELS_GROUP_CUH

#include "cuda/engine/kernels/ops.cuh"

struct step_head {
  uint32_t kind, flags, next, members, list;
};

DEVICE step_head read_head(const qv_gpu_step *step) {
  return {early(step->kind), early(step->flags), early(step->next), early(step->members),
          early(step->list)};
}

/* Calls visit(k, address) for each register k. */
template <class Address, class Basis, class Visit>
DEVICE void walk(Address address, const Basis *basis, Visit visit) {
  Address steps[BITS];
  UNROLL for (int i = 0; i < BITS; i++) steps[i] = (Address)basis[i];
  UNROLL for (int i = 0; i < REGISTERS; i++) {
    visit(gray(i), address);
    address ^= steps[changed_bit(i)];
  }
}

template <int COUNT, class Address, class Basis>
DEVICE Address combine(Address address, const Basis *basis, int k) {
  UNROLL for (int bit = 0; bit < COUNT; bit++) address ^= k >> bit & 1 ? basis[bit] : 0;
  return address;
}

template <class Visit>
DEVICE void walk_map(const qv_gpu_call &call, uint32_t offset, const seat &at, Visit visit) {
  const qv_gpu_map *map = in_image<qv_gpu_map>(call, offset);
  walk(map_place(call, map, at.place), map->registers, visit);
}

template <class T>
DEVICE void bring_slots(const qv_gpu_call &call, const qv_gpu_step *step, const seat &at) {
  const complex<T> *slots =
      in_record<complex<T>>(call, at.row, call.cell_offset) + step->group.first_slot;
  complex<T> *copy = &in_shared<complex<T>>(0) + at.lane_row;
  uint32_t count = step->group.slot_count;
  ROLLED for (uint32_t i = at.member; i < count; i += 1U << call.shape.team_bits)
      copy[i << call.shape.row_bits] = slots[i];
}

DEVICE void bring_constants(const qv_gpu_call &call, const qv_gpu_step *step) {
  enum { AT_ONCE = 4 };
  const cell *constants = in_image<cell>(call, step->group.constants);
  uint32_t count = step->count;
  cell *copy = &in_shared<cell>(call.shape.tally_offset) - count;
  ROLLED for (uint32_t first = hardware_thread(); first < count; first += AT_ONCE * blockDim.x) {
    cell some[AT_ONCE];
    UNROLL for (uint32_t i = 0; i < AT_ONCE; i++) some[i] =
        constants[first + i * blockDim.x < count ? first + i * blockDim.x : first];
    UNROLL for (uint32_t i = 0; i < AT_ONCE; i++) if (first + i * blockDim.x < count)
        copy[first + i * blockDim.x] = some[i];
  }
}

template <class T>
DEVICE void write_probabilities(const qv_gpu_call &call, const qv_gpu_step *step, const seat &at,
                                const complex<T> *v) {
  T scale = (T)read_cell(call, at, call.binding.norm_cell).re;
  char *row = (char *)result_row<T>(call, step->result, at.row);
  walk_map(call, step->columns, at, [&](int k, uint64_t byte) {
    /* In f32 the square of a stored amplitude may overflow. */
    T re = sizeof(T) == 4 ? v[k].re * scale : v[k].re,
      im = sizeof(T) == 4 ? v[k].im * scale : v[k].im;
    T square = fused(re, re, im * im);
    __stcs((T *)(row + byte), sizeof(T) == 4 ? square : square * (scale * scale));
  });
}

/* Returns the next step. */
template <class T>
DEVICE uint32_t store_group(const qv_gpu_call &call, const qv_gpu_step *step, uint32_t byte,
                            complex<T> *v) {
  step_head head = read_head(step);
  uint32_t basis[BITS];
  UNROLL for (int i = 0; i < BITS; i++) basis[i] = early(step->last[i]);
  seat at = find_seat(call);
  uint32_t flags = at.member < head.members ? head.flags : 0;
  if (flags & QV_GROUP_KEEPS)
    walk(byte, basis, [&](int k, uint32_t near) { in_tile<T>(call, near) = v[k]; });
  if (flags & QV_GROUP_SAVES_NORMAL) {
    T factor = (T)read_cell(call, at, call.binding.norm_cell).re;
    FOR_REGISTERS {
      scale(v[k].re, factor);
      scale(v[k].im, factor);
    }
  }
  if (flags & QV_GROUP_SAVES) {
    char *state = find_state<T>(call, call.to, at.row);
    walk_map(call, step->out, at,
             [&](int k, uint64_t far) { *(complex<T> *)(state + far) = v[k]; });
  }
  if (flags & QV_GROUP_WRITES) write_probabilities(call, step, at, v);
  return head.next;
}

/* What a group needs first. It is read before a step's kind is known, to save a wait for the cache.
 */
struct group_start {
  step_head head;
  uint32_t byte, basis[BITS], quick_list, slot_count;
};

template <class T>
DEVICE group_start read_group_start(const qv_gpu_call &call, const qv_gpu_step *step,
                                    const seat &at) {
  group_start start = {read_head(step),
                       early(tile_byte<T>(call, step, at)),
                       {},
                       early(step->group.quick_list),
                       early(step->group.slot_count)};
  UNROLL for (int i = 0; i < BITS; i++) start.basis[i] = early(step->first[i]);
  return start;
}

template <class T, bool FORKS>
DEVICE uint32_t run_group(const qv_gpu_call &call, const qv_gpu_step *step, const seat &at,
                          group_start start) {
  uint32_t flags = start.head.flags, from = start.byte;
  uint32_t row_byte = at.lane_row * (uint32_t)sizeof(complex<T>);
  bool takes_part = at.member < start.head.members;
  if (flags & QV_GROUP_SPREADS) {
    const qv_gpu_map *map = in_image<qv_gpu_map>(call, step->in);
    from = (uint32_t)map_place(call, map, at.place) + row_byte;
    UNROLL for (int i = 0; i < BITS; i++) start.basis[i] = (uint32_t)map->registers[i];
  }
  const qv_gpu_op *list = in_image<qv_gpu_op>(call, start.quick_list);
  op_context<T> c = {call, at.place, slot_address(row_byte), *list, {}};
  __syncthreads();
  double norm = read_cell(call, at, call.binding.norm_cell).im;
  if (flags & QV_GROUP_BRINGS_CONSTANTS) bring_constants(call, step);

  complex<T> v[REGISTERS];
  if (!takes_part || flags & QV_GROUP_CREATES) {
    FOR_REGISTERS set_to_one(v[k]);
  } else if (flags & QV_GROUP_FETCHES) {
    const char *state = find_state<T>(call, call.from, at.row);
    walk_map(call, step->in, at,
             [&](int k, uint64_t far) { v[k] = *(const complex<T> *)(state + far); });
  } else {
    walk(from, start.basis, [&](int k, uint32_t near) { v[k] = in_tile<T>(call, near); });
  }
  if (start.slot_count) bring_slots<T>(call, step, at);
  if (start.slot_count || flags & (QV_GROUP_SPREADS | QV_GROUP_BRINGS_CONSTANTS)) __syncthreads();
  if (!takes_part) return start.head.next;

  if (norm < 0) {
    list = in_image<qv_gpu_op>(call, start.head.list);
    c.op = *list;
  }
  run_ops<FORKS>(v, c, list);
  return store_group(call, step, start.byte, v);
}

/* Each amplitude is a row of the matrix times its partners, which are read from the tile. */
template <class T>
DEVICE void run_matrix(const qv_gpu_call &call, const qv_gpu_step *step, const seat &at) {
  uint32_t byte = tile_byte<T>(call, step, at);
  uint32_t active = at.member < step->members
                        ? active_registers(call, at.place, {0, 0, step->count, step->list}, 0)
                        : 0;
  const qv_gpu_map *map = in_image<qv_gpu_map>(call, step->in);
  uint32_t diagonal = (uint32_t)map_place(call, map, at.place), shift = 0;
  const cell *entries = in_image<cell>(call, step->matrix.entries);
  if (step->flags & QV_MATRIX_VARIES) {
    shift = call.shape.row_bits * call.binds_in_place;
    entries = call.binds_in_place ? &in_shared<cell>(0) + at.lane_row
                                  : in_record<cell>(call, at.row, call.cell_offset);
    entries += step->matrix.entries << shift;
  }
  __syncthreads();

  complex<T> v[REGISTERS] = {};
  ROLLED for (uint32_t d = 0; active && d < step->matrix.size; d++) {
    uint32_t near = byte ^ in_image<uint32_t>(call, step->matrix.flips)[d], entry = diagonal ^ d;
    UNROLL for (int i = 0; i < REGISTERS; i++) {
      complex<T> m = convert<T>(entries[entry << shift]), p = in_tile<T>(call, near);
      complex<T> &sum = v[gray(i)];
      sum = {fma(m.re, p.re, fma(-m.im, p.im, sum.re)), fma(m.re, p.im, fma(m.im, p.re, sum.im))};
      near ^= step->first[changed_bit(i)];
      entry ^= (uint32_t)map->registers[changed_bit(i)];
    }
  }
  __syncthreads();
  walk(byte, step->first, [&](int k, uint32_t near) {
    if (active >> k & 1) in_tile<T>(call, near) = v[k];
  });
}

#endif
