/* Layout: a line of the tally for each tap, with a number for each of the block's threads.
 * Bound by: shared memory, at a store and a load for each thread and tap. */
#ifndef QV_CUDA_ENGINE_KERNELS_TAPS_CUH
#define QV_CUDA_ENGINE_KERNELS_TAPS_CUH

#include "cuda/engine/kernels/measure.cuh"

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

/* Past the first cache, which beside three blocks has little more room than the image needs. */
template <class T> DEVICE complex<T> stream_in(const char *address) {
  if constexpr (sizeof(T) == sizeof(double)) {
    double2 z = __ldcg((const double2 *)address);
    return {z.x, z.y};
  } else {
    float2 z = __ldcg((const float2 *)address);
    return {z.x, z.y};
  }
}

/* A warp that has a member of a small stage goes through it whole, as all its lanes must flush. */
DEVICE bool warp_takes_part(const qv_gpu_call &call, uint32_t members) {
  return thread_number() / WARP * WARP >> call.shape.row_bits < members;
}

template <class T> DEVICE uint32_t tally_line_bytes() { return blockDim.x * (uint32_t)sizeof(T); }

template <class T> DEVICE void put_tap(uint32_t line, T tap) {
  in_shared<T>(line + thread_number() * (uint32_t)sizeof(T)) = tap;
}

/* The line of an op's first tap. */
template <class T> DEVICE uint32_t line_of(const op_context<T> &c) {
  return c.call.shape.tile_offset + (c.op.slots >> 16 & ~(uint32_t)QV_UNDO_FLAGS);
}

/* Adds up the warp's part of `count` lines, which are the launch's taps from `first` on. Eight
 * members take a line each, and read the eight columns that are theirs in different orders. */
template <class T>
DEVICE void flush_taps(const qv_gpu_call &call, uint32_t tally, uint32_t first, uint32_t count) {
  enum { LINES = 8 };
  seat at = find_seat(call);
  uint32_t row_bits = call.shape.row_bits, lanes = blockDim.x < WARP ? blockDim.x : WARP;
  uint32_t members = lanes >> row_bits, lines = members < LINES ? members : LINES;
  uint32_t part = at.tile * ((blockDim.x + WARP - 1) / WARP) + thread_number() / WARP;
  double *sums = in_record<double>(call, at.row, call.sum_offset) + round_shift(call) +
                 call.adjoint.first_part + (uint64_t)part * call.adjoint.tap_count + first;
  uint32_t own = thread_number() * (uint32_t)sizeof(T), next = (uint32_t)sizeof(T) << row_bits;
  __syncwarp();
  ROLLED for (uint32_t done = 0; done < count; done += lines) {
    uint32_t line = done + (at.member & (lines - 1));
    uint32_t start = tally + (line < count ? line : done) * tally_line_bytes<T>();
    auto term = [&](uint32_t i) { return in_shared<T>(start + (own ^ i * next)); };
    T total = term(0);
    if (lines >= 2) total += term(1);
    if (lines >= 4) total += term(2) + term(3);
    if (lines >= 8) total += (term(4) + term(5)) + (term(6) + term(7));
    ROLLED for (uint32_t lane = LINES << row_bits; lane < lanes; lane *= 2) total +=
        __shfl_xor_sync(~0U, total, (int)lane);
    if (line < count && (at.member & (members - 1)) < LINES) sums[line] = total;
  }
  __syncwarp();
}

/* Re <lambda|i psi> of one amplitude, which phases leave as it is. */
template <class T> DEVICE T phase_product(const complex<T> *v, int k) {
  return fused(v[REGISTERS + k].im, v[k].re, -(v[REGISTERS + k].re * v[k].im));
}

/* The products would not fit the registers, so they wait in lambda's tile, already added up with
 * each of the signs that the two lower bits of a register's number can give them. */
template <class T> DEVICE void tap_signs(const complex<T> *v, const op_context<T> &c) {
  const qv_gpu_sign *list = in_image<qv_gpu_sign>(c.call, c.op.a);
  uint32_t line_bytes = tally_line_bytes<T>(), line = line_of(c);
  uint32_t own =
      c.call.shape.tile_offset + c.call.adjoint.tile_bytes + thread_number() * (uint32_t)sizeof(T);
  UNROLL for (int k = 0; k < REGISTERS; k += 4) {
    T a = phase_product(v, k), b = phase_product(v, k + 1), sum = a + b, difference = a - b;
    a = phase_product(v, k + 2);
    b = phase_product(v, k + 3);
    in_shared<T>(own + k * line_bytes) = sum + (a + b);
    in_shared<T>(own + (k + 2) * line_bytes) = sum - (a + b);
    in_shared<T>(own + (k + 1) * line_bytes) = difference + (a - b);
    in_shared<T>(own + (k + 3) * line_bytes) = difference - (a - b);
  }
  T total = 0;
  ROLLED for (qv_gpu_sign sign = {}; !(sign.flags & QV_SIGN_ENDS_LIST);) {
    sign = *list++;
    T quarters[4];
    UNROLL for (uint32_t i = 0; i < 4; i++) quarters[i] =
        in_shared<T>(own + (4 * i + sign.register_form % 4) * line_bytes);
    total = fused(negate_if(parity(sign.form & c.place), (T)sign.weight),
                  signed_sum<2>(quarters, sign.register_form / 4U), total);
    if (!(sign.flags & QV_SIGN_ENDS_TAP)) continue;
    put_tap(line, total);
    line += line_bytes;
    total = 0;
  }
}

template <class T> DEVICE void tap_some(const complex<T> *v, const op_context<T> &c) {
  uint32_t active = active_registers(c.call, c.place, c.op, 0);
  T sums[2] = {};
  FOR_REGISTERS if (active >> k & 1) sums[k % 2] += phase_product(v, k);
  put_tap(line_of(c), sums[0] + sums[1]);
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
    put_tap(call.shape.tally_offset, total.re);
    put_tap(call.shape.tally_offset + tally_line_bytes<T>(), total.im);
    flush_taps<T>(call, call.shape.tally_offset, step->taps.first + 2 * i, 2);
  }
}

#endif
