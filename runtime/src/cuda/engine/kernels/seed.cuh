/* Layout: the finished psi in the first tile, and lambda growing in the second.
 * Bound by: shared memory at a load an amplitude for each flip, or the memory for a far one. */
#ifndef QV_CUDA_ENGINE_KERNELS_SEED_CUH
#define QV_CUDA_ENGINE_KERNELS_SEED_CUH

#include "cuda/engine/kernels/readout.cuh"
#include "cuda/engine/kernels/taps.cuh"

template <class T> struct seed_context {
  const qv_gpu_call &call;
  const qv_gpu_step *step;
  const seat &at;
  uint32_t byte;
  T scale;        /* that gives psi a norm of 1 */
  uint64_t round; /* within the seed */
};

template <class T> DEVICE complex<T> times(complex<T> z, T factor) {
  return {z.re * factor, z.im * factor};
}

template <class T>
DEVICE double cotangent(const seed_context<T> &s, const qv_gpu_term &term, uint64_t column) {
  if (term.first_cotangent == QV_GPU_NO_SUM) return column == s.round;
  return *find_parameter(s.call, s.at.row, term.first_cotangent + column);
}

template <class T>
DEVICE double picked_cotangent(const seed_context<T> &s, const qv_gpu_term &term, uint64_t key) {
  const qv_gpu_pick *picks = in_image<qv_gpu_pick>(s.call, term.list);
  double total = 0;
  ROLLED for (uint32_t i = find_pick(picks, term.count, key); i < term.count && picks[i].key == key;
              i++) total += cotangent(s, term, picks[i].number);
  return total;
}

/* Calls visit(byte, what the term's map gives) for each of the thread's amplitudes. */
template <class T, class Visit>
DEVICE void visit_columns(const seed_context<T> &s, const qv_gpu_term &term, Visit visit) {
  const qv_gpu_map *map = in_image<qv_gpu_map>(s.call, term.map);
  uint64_t first = map_place(s.call, map, s.at.place);
  ROLLED for (int k = 0; k < REGISTERS; k++)
      visit(combine<BITS>(s.byte, s.step->first, k), combine<BITS>(first, map->registers, k));
}

/* Where one table has all the cotangents, their loads can be in flight together. */
template <class T> DEVICE bool add_plain_probs(const seed_context<T> &s, const qv_gpu_term &term) {
  if (term.kind != QV_TERM_PROBS || term.first_cotangent == QV_GPU_NO_SUM) return false;
  qv_gpu_buffer table = find_table(s.call, term.first_cotangent);
  if (table.end_column < term.first_cotangent + term.columns) return false;
  const double *row = find_parameter(s.call, s.at.row, term.first_cotangent);
  double factors[REGISTERS];
  walk_map(s.call, term.map, s.at, [&](int k, uint64_t column) {
    factors[k] = row[(int64_t)column * table.column_stride];
  });
  walk(s.byte, s.step->first, [&](int k, uint32_t near) {
    complex<T> &l = in_lambda<T>(s.call, near), v = times(in_tile<T>(s.call, near), s.scale);
    l = {fma((T)factors[k], v.re, l.re), fma((T)factors[k], v.im, l.im)};
  });
  return true;
}

template <class T> DEVICE void add_columns(const seed_context<T> &s, const qv_gpu_term &term) {
  if (add_plain_probs(s, term)) return;
  visit_columns(s, term, [&](uint32_t near, uint64_t column) {
    complex<T> &l = in_lambda<T>(s.call, near), more = {};
    if (term.kind != QV_TERM_STATE) {
      double factor = term.kind == QV_TERM_PICKS ? picked_cotangent(s, term, column)
                                                 : cotangent(s, term, column);
      more = times(times(in_tile<T>(s.call, near), s.scale), (T)factor);
    } else if (!(column >> QV_GPU_PADDING_SHIFT)) {
      cell phase = read_cell(s.call, s.at, term.cell);
      cell own = {cotangent(s, term, 2 * column), cotangent(s, term, 2 * column + 1)};
      more = convert<T>(multiply(own, {phase.re / 2, -phase.im / 2}));
    }
    l = {l.re + more.re, l.im + more.im};
  });
}

/* Each sum takes the term, negated where the form of its register's number is 1. */
template <class T> DEVICE void add_with_signs(T *sums, T term, uint32_t form) {
  T lows[4], highs[4];
  UNROLL for (uint32_t i = 0; i < 4; i++) {
    lows[i] = negate_if((i & form) ^ (i & form) >> 1, term);
    highs[i] = negate_if((i & form >> 2) ^ (i & form >> 2) >> 1, (T)1);
  }
  FOR_REGISTERS sums[k] = fma(lows[k % 4], highs[k / 4], sums[k]);
}

/* Words with the same partner add up to one factor for each amplitude, and those that also have the
 * same signs among the registers first to one number. */
template <class T>
DEVICE void apply_words(const seed_context<T> &s, const qv_gpu_term &term, complex<T> *sums) {
  const qv_gpu_call &call = s.call;
  bool is_again = term.kind == QV_TERM_AGAIN;
  T scale = is_again ? 1 : s.scale, factors[REGISTERS] = {};
  double outer = scaled_cell(call, s.at, term.factor, term.cell), weight = 0;
  const qv_gpu_word *list = in_image<qv_gpu_word>(call, term.list);
  ROLLED for (const qv_gpu_word *end = list + term.count; list < end;) {
    qv_gpu_word word = *list++;
    weight += signed_weight(call, s.at, word);
    if (!(word.flags & QV_WORD_ENDS_SIGNS)) continue;
    add_with_signs(factors, (T)(weight * outer), word.register_form);
    weight = 0;
    if (!(word.flags & QV_WORD_ENDS)) continue;

    auto add = [&](int k, complex<T> p) {
      p = times(p, scale);
      if (word.flags & QV_WORD_IMAGINARY) p = {p.im, -p.re};
      sums[k] = {fused(factors[k], p.re, sums[k].re), fused(factors[k], p.im, sums[k].im)};
      factors[k] = 0;
    };
    if (word.flags & QV_WORD_IS_FAR) {
      const char *psi = find_state<T>(call, call.from, s.at.row);
      walk_map(call, s.step->in, s.at,
               [&](int k, uint64_t far) { add(k, stream_in<T>(psi + (far ^ word.partner))); });
    } else {
      uint32_t byte = s.byte ^ (uint32_t)word.partner ^ (is_again ? call.adjoint.tile_bytes : 0);
      walk(byte, s.step->first, [&](int k, uint32_t near) { add(k, in_tile<T>(call, near)); });
    }
  }
}

template <class T> DEVICE double find_mean(const seed_context<T> &s, const qv_gpu_term &term) {
  const double *sums = in_record<double>(s.call, s.at.row, s.call.sum_offset);
  double mean = 0;
  ROLLED for (uint32_t i = 0; i < term.mean_count; i++) mean +=
      sums[in_image<uint64_t>(s.call, term.means)[i]];
  return mean;
}

/* Takes a term that applies words, and after QV_TERM_SHIFT also the QV_TERM_AGAIN that follows it.
 * Returns the last that it took. */
template <class T>
DEVICE const qv_gpu_term *add_words(const seed_context<T> &s, const qv_gpu_term *term) {
  const qv_gpu_call &call = s.call;
  complex<T> sums[REGISTERS] = {};
  if (term->kind == QV_TERM_ADD) {
    walk(s.byte, s.step->first, [&](int k, uint32_t near) { sums[k] = in_lambda<T>(call, near); });
  } else if (term->kind == QV_TERM_SHIFT) {
    T shift = (T)(-2 * find_mean(s, *term));
    walk(s.byte, s.step->first, [&](int k, uint32_t near) {
      sums[k] = times(times(in_tile<T>(call, near), s.scale), shift);
    });
  }
  ROLLED for (;; term++) {
    apply_words(s, *term, sums);
    if (term->kind == QV_TERM_AGAIN) __syncthreads();
    bool goes_on = term[1].kind == QV_TERM_AGAIN;
    walk(s.byte, s.step->first, [&](int k, uint32_t near) {
      complex<T> own = sums[k];
      if (goes_on) sums[k] = in_lambda<T>(call, near);
      in_lambda<T>(call, near) = own;
    });
    if (!goes_on) return term;
    __syncthreads();
  }
}

DEVICE qv_gpu_seed find_seed(const qv_gpu_call &call, const qv_gpu_step *step, uint64_t round) {
  const qv_gpu_seed *seeds = in_image<qv_gpu_seed>(call, step->list);
  ROLLED for (uint32_t count = step->count; count > 1; count -= count / 2) {
    if (seeds[count / 2].first_round <= round) seeds += count / 2;
  }
  return *seeds;
}

/* Copies the thread's amplitudes from a state in memory to the tile at `offset`. */
template <class T>
DEVICE void fetch_tile(const seed_context<T> &s, const char *state, uint32_t offset) {
  complex<T> v[REGISTERS];
  walk_map(s.call, s.step->in, s.at,
           [&](int k, uint64_t far) { v[k] = stream_in<T>(state + far); });
  walk(s.byte ^ offset, s.step->first,
       [&](int k, uint32_t near) { in_tile<T>(s.call, near) = v[k]; });
}

template <class T>
DEVICE void run_seed(const qv_gpu_call &call, const qv_gpu_step *step, const seat &at) {
  uint64_t round = call.adjoint.first_round + blockIdx.z;
  qv_gpu_seed seed = find_seed(call, step, round);
  seed_context<T> s = {call, step, at, tile_byte<T>(call, step, at), 1, round - seed.first_round};
  if (step->flags & QV_GROUP_FETCHES) fetch_tile(s, find_state<T>(call, call.from, at.row), 0);
  __syncthreads();
  if (step->flags & QV_STEP_NORMALISES) s.scale = (T)read_cell(call, at, call.binding.norm_cell).re;

  const qv_gpu_term *term = in_image<qv_gpu_term>(call, (uint32_t)seed.terms);
  ROLLED for (; term->kind != QV_TERM_END; term++) {
    if (term->kind == QV_TERM_CLEAR)
      walk(s.byte, step->first, [&](int, uint32_t near) { in_lambda<T>(call, near) = {}; });
    else if (term->kind == QV_TERM_FETCH)
      fetch_tile(s, lambda_in_memory(call, at.row), call.adjoint.tile_bytes);
    else if (term->kind <= QV_TERM_STATE)
      add_columns(s, *term);
    else
      term = add_words(s, term);
  }
  if (!(step->flags & QV_GROUP_SAVES)) return;
  complex<T> v[REGISTERS];
  char *state = find_state<T>(call, call.to, at.row);
  walk(s.byte, step->first, [&](int k, uint32_t near) { v[k] = in_lambda<T>(call, near); });
  walk_map(call, step->in, at, [&](int k, uint64_t far) { *(complex<T> *)(state + far) = v[k]; });
}

#endif
