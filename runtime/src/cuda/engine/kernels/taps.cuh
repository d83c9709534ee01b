/* Layout: a line of the tally for each tap, with a number for each of the block's threads.
 * Bound by: shared memory, at a store and a load for each thread and tap. */
#ifndef QV_CUDA_ENGINE_KERNELS_TAPS_CUH
#define QV_CUDA_ENGINE_KERNELS_TAPS_CUH

#include "cuda/engine/kernels/group.cuh"

enum { WARP = 32 };

/* A round's own sums lie further than the first round's. */
DEVICE uint64_t round_shift(const qv_gpu_call &call) {
  return blockIdx.z * call.adjoint.sums_per_round;
}

DEVICE char *lambda_in_memory(const qv_gpu_call &call, uint64_t row) {
  return in_memory<char>(call, call.adjoint.lambda + row * call.record_bytes +
                                   round_shift(call) * sizeof(double));
}

template <class T> DEVICE complex<T> &in_lambda(const qv_gpu_call &call, uint32_t byte) {
  return in_tile<T>(call, call.adjoint.tile_bytes + byte);
}

/* A warp that has a member of a small stage goes through it whole, as all its lanes must flush. */
DEVICE bool warp_takes_part(const qv_gpu_call &call, uint32_t members) {
  return thread_number() / WARP * WARP >> call.shape.row_bits < members;
}

template <class T> DEVICE uint32_t tally_line_bytes() { return blockDim.x * (uint32_t)sizeof(T); }

template <class T> DEVICE uint32_t own_tally(const qv_gpu_call &call) {
  return call.shape.tally_offset + thread_number() * (uint32_t)sizeof(T);
}

/* Adds up the warp's part of the first `count` lines, which are the launch's taps from `first` on.
 * Each lane takes a line, and starts at another column so that it meets another bank. */
template <class T> DEVICE void flush_taps(const qv_gpu_call &call, uint32_t first, uint32_t count) {
  seat at = find_seat(call);
  uint32_t row_bits = call.shape.row_bits, warp = thread_number() / WARP;
  uint32_t members = (blockDim.x < WARP ? blockDim.x : WARP) >> row_bits;
  uint64_t part = (uint64_t)at.tile * ((blockDim.x + WARP - 1) / WARP) + warp;
  double *sums = in_record<double>(call, at.row, call.sum_offset) + round_shift(call) +
                 call.adjoint.first_part + part * call.adjoint.tap_count + first;
  uint32_t own = thread_number() * (uint32_t)sizeof(T), next = (uint32_t)sizeof(T) << row_bits;
  __syncwarp();
  ROLLED for (uint32_t line = at.member & (members - 1); line < count; line += members) {
    uint32_t start = call.shape.tally_offset + line * tally_line_bytes<T>();
    auto term = [&](uint32_t i) { return in_shared<T>(start + (own ^ i * next)); };
    auto four = [&](uint32_t i) { return (term(i) + term(i + 1)) + (term(i + 2) + term(i + 3)); };
    double total = 0;
    if (members < 16) {
      ROLLED for (uint32_t i = 0; i < members; i++) total += term(i);
    } else {
      ROLLED for (uint32_t i = 0; i < members; i += 16) total +=
          (four(i) + four(i + 4)) + (four(i + 8) + four(i + 12));
    }
    sums[line] = total;
  }
  __syncwarp();
}

template <class T> DEVICE T masked_sum(const T *terms, uint32_t mask) {
  T sums[4] = {};
  FOR_REGISTERS if (mask >> k & 1) sums[k % 4] += terms[k];
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/* Phases leave Re <lambda|i psi> of each amplitude as it is, so neighbours share those products. */
template <class T> DEVICE void tap_phases(const complex<T> *v, const op_context<T> &c) {
  const complex<T> *l = v + REGISTERS;
  const qv_gpu_phase *list = in_image<qv_gpu_phase>(c.call, c.op.a);
  qv_gpu_phase next = *list;
  T products[REGISTERS];
  FOR_REGISTERS products[k] = l[k].im * v[k].re - l[k].re * v[k].im;
  T all = masked_sum(products, ~0U), some = 0, total = 0;
  uint32_t tally = own_tally<T>(c.call) + (c.op.slots >> 16);
  ROLLED for (uint32_t left = c.op.b; left > 0; left--) {
    qv_gpu_phase phase = next;
    next = *++list;
    uint32_t mask = phase.registers, form = phase.form;
    if (phase.flags & QV_PHASE_IS_LISTED) {
      mask = active_registers(c.call, c.place, {0, 0, mask, form}, 0);
      form = 0;
    }
    if (phase.flags & QV_PHASE_SUMS) some = masked_sum(products, mask);
    total += (T)phase.weight * (parity(form & c.place) ? all - some : some);
    if (!(phase.flags & QV_PHASE_ENDS)) continue;
    in_shared<T>(tally) = total;
    tally += tally_line_bytes<T>();
    total = 0;
  }
}

/* For each listed entry, the sum of lambda(row) conj(psi(column)) where the conditions hold. */
template <class T>
DEVICE void tap_matrix(const qv_gpu_call &call, const qv_gpu_step *step, const seat &at) {
  const qv_gpu_map *map = in_image<qv_gpu_map>(call, step->in);
  uint32_t byte = tile_byte<T>(call, step, at), row = (uint32_t)map_place(call, map, at.place);
  uint32_t active = at.member < step->members
                        ? active_registers(call, at.place, {0, 0, step->count, step->list}, 0)
                        : 0;
  __syncthreads();
  if (!warp_takes_part(call, step->members)) return;
  ROLLED for (uint32_t i = 0; i < step->taps.entry_count; i++) {
    qv_gpu_entry entry = in_image<qv_gpu_entry>(call, step->taps.entries)[i];
    complex<T> total = {};
    ROLLED for (int k = 0; k < REGISTERS; k++) {
      uint32_t own_row = combine<BITS>(row, map->registers, k) / step->taps.size;
      if (!(active >> k & 1) || own_row != entry.row) continue;
      uint32_t near = combine<BITS>(byte, step->first, k);
      complex<T> p = in_tile<T>(call, near ^ entry.partner);
      complex<T> product = multiply(in_lambda<T>(call, near), {p.re, -p.im});
      total = {total.re + product.re, total.im + product.im};
    }
    uint32_t line = 2 * i % QV_GPU_TALLY_TAPS;
    in_shared<T>(own_tally<T>(call) + line * tally_line_bytes<T>()) = total.re;
    in_shared<T>(own_tally<T>(call) + (line + 1) * tally_line_bytes<T>()) = total.im;
    if (line + 2 == QV_GPU_TALLY_TAPS || i + 1 == step->taps.entry_count)
      flush_taps<T>(call, step->taps.first + 2 * i - line, line + 2);
  }
}

#endif
