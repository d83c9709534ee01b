/* Layout: a finished tile in shared memory; products, sums and H psi in f64, in registers.
 * Bound by: shared memory, at a load an amplitude for each distinct flip. */
#ifndef QV_CUDA_ENGINE_KERNELS_MEASURE_CUH
#define QV_CUDA_ENGINE_KERNELS_MEASURE_CUH

#include "cuda/engine/kernels/group.cuh"

DEVICE double scaled_cell(const qv_gpu_call &call, const seat &at, double factor, uint32_t number) {
  return number == QV_GPU_NONE ? factor : factor * read_cell(call, at, number).re;
}

DEVICE double signed_weight(const qv_gpu_call &call, const seat &at, const qv_gpu_word &word) {
  return negate_if(parity(word.form & at.place), scaled_cell(call, at, word.factor, word.cell));
}

DEVICE void write_part(const qv_gpu_call &call, const qv_gpu_step *step, const seat &at,
                       uint32_t number, double value) {
  value = team_sum(call, call.shape.team_bits, value);
  uint64_t part = step->measure.first_part + (uint64_t)at.tile * step->measure.parts + number;
  if (at.member == 0) in_record<double>(call, at.row, call.sum_offset)[part] = value;
}

/* Each is negated where the form of its register's number is 1. */
template <int COUNT, class T> DEVICE T signed_sum(const T *terms, uint32_t form) {
  T sums[1 << COUNT];
  UNROLL for (int k = 0; k < 1 << COUNT; k++) sums[k] = terms[k];
  UNROLL for (int bit = COUNT - 1; bit >= 0; bit--) {
    T sign = negate_if(form >> bit, (T)1);
    FOR_REGISTERS if (k < 1 << bit) sums[k] = fma(sign, sums[k | 1 << bit], sums[k]);
  }
  return sums[0];
}

template <bool IMAGINARY, class T>
DEVICE void find_products(const qv_gpu_call &call, const complex<T> *own, uint32_t partner,
                          const uint32_t *basis, double *out) {
  walk(partner, basis, [&](int k, uint32_t near) {
    cell v = convert<double>(own[k]), p = convert<double>(in_tile<T>(call, near));
    out[k] = IMAGINARY ? fused(v.re, p.im, -(v.im * p.re)) : fused(v.re, p.re, v.im * p.im);
  });
}

/* Words that flip the same qubits share their products, and each adds them with its own signs. */
template <class T>
DEVICE void add_means(const qv_gpu_call &call, const qv_gpu_step *step, const seat &at) {
  uint32_t byte = tile_byte<T>(call, step, at), part = 0;
  double total = 0, products[REGISTERS] = {};
  const qv_gpu_word *list = in_image<qv_gpu_word>(call, step->list), *end = list + step->count;
  __syncthreads();
  complex<T> v[REGISTERS];
  walk(byte, step->first, [&](int k, uint32_t near) { v[k] = in_tile<T>(call, near); });
  ROLLED for (; list < end; list++) {
    qv_gpu_word word = *list;
    if (word.flags & QV_WORD_STARTS && word.flags & QV_WORD_IMAGINARY)
      find_products<true>(call, v, byte ^ (uint32_t)word.partner, step->first, products);
    else if (word.flags & QV_WORD_STARTS)
      find_products<false>(call, v, byte ^ (uint32_t)word.partner, step->first, products);
    total =
        fused(signed_weight(call, at, word), signed_sum<BITS>(products, word.register_form), total);
    if (!(word.flags & QV_WORD_ENDS)) continue;
    write_part(call, step, at, part++,
               total / fabs(read_cell(call, at, call.binding.norm_cell).im));
    total = 0;
  }
}

/* Makes H psi, a few amplitudes at a time, and adds up its products with psi and with itself. */
template <class T>
DEVICE void add_moments(const qv_gpu_call &call, const qv_gpu_step *step, const seat &at) {
  enum { PIECE_BITS = 3, PIECE = 1 << PIECE_BITS };
  const qv_gpu_map *map = in_image<qv_gpu_map>(call, step->in);
  /* A state of several tiles never interleaves, and find_state here makes the ops' loop spill. */
  const char *state = in_memory<char>(call, call.from.first + at.row * call.from.stride);
  uint32_t byte = tile_byte<T>(call, step, at);
  uint64_t far_byte = map_place(call, map, at.place);
  double scale = read_cell(call, at, call.binding.norm_cell).re, mean = 0, square = 0;
  __syncthreads();
  ROLLED for (int first = 0; first < REGISTERS; first += PIECE) {
    uint32_t near[PIECE];
    UNROLL for (int k = 0; k < PIECE; k++) near[k] = combine<BITS>(byte, step->first, first + k);
    uint64_t far = combine<BITS>(far_byte, map->registers, first);
    cell image[PIECE] = {};
    ROLLED for (uint32_t i = 0; i < step->count; i++) {
      qv_gpu_word word = in_image<qv_gpu_word>(call, step->list)[i];
      double weight = signed_weight(call, at, word) * scale;
      UNROLL for (int k = 0; k < PIECE; k++) {
        cell p = convert<double>(
            word.flags & QV_WORD_IS_FAR
                ? *(const complex<T> *)(state +
                                        combine<PIECE_BITS>(far ^ word.partner, map->registers, k))
                : in_tile<T>(call, near[k] ^ (uint32_t)word.partner));
        if (word.flags & QV_WORD_IMAGINARY) p = {p.im, -p.re};
        double own = negate_if(parity(word.register_form & (uint32_t)(first + k)), weight);
        image[k] = {fma(own, p.re, image[k].re), fma(own, p.im, image[k].im)};
      }
    }
    UNROLL for (int k = 0; k < PIECE; k++) {
      cell v = convert<double>(in_tile<T>(call, near[k]));
      mean += fused(v.re, image[k].re, v.im * image[k].im);
      square += fused(image[k].re, image[k].re, image[k].im * image[k].im);
    }
  }
  write_part(call, step, at, 0, mean * scale);
  write_part(call, step, at, 1, square);
}

DEVICE void write_observables(const qv_gpu_call &call, const qv_gpu_step *step, const seat &at) {
  const double *sums = in_record<double>(call, at.row, call.sum_offset);
  __syncthreads();
  ROLLED for (uint32_t i = at.member; i < step->count; i += 1U << call.shape.team_bits) {
    qv_gpu_observable observable = in_image<qv_gpu_observable>(call, step->list)[i];
    double mean = 0, square = 0;
    ROLLED for (uint32_t j = 0; j < observable.count; j++) {
      uint64_t number = in_image<uint64_t>(call, observable.list)[j];
      mean += sums[number];
      if (observable.is_variance) square += sums[number + 1];
    }
    double value = square - mean * mean;
    if (!observable.is_variance)
      value = mean + scaled_cell(call, at, observable.factor, observable.cell);
    else if (value < 0 && !observable.may_be_negative)
      value = 0;
    write_result(call, observable.result, at.row, 0, value);
  }
}

#endif
