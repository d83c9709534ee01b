/* Layout: REGISTERS amplitudes of psi in a thread's registers, and then as many of lambda.
 * Bound by: the FMA units, at eight operations an amplitude for a rotation with its tap. */
#ifndef QV_CUDA_ENGINE_KERNELS_UNDO_CUH
#define QV_CUDA_ENGINE_KERNELS_UNDO_CUH

#include "cuda/engine/kernels/taps.cuh"

#define FOR_BOTH_STATES UNROLL for (int k = 0; k < 2 * REGISTERS; k++)

/* A rotation turns a pair of amplitudes in two real planes. This calls visit(a, b) for each. */
template <bool IS_Y, class T, class Visit>
DEVICE void visit_planes(complex<T> &low, complex<T> &high, Visit visit) {
  if (IS_Y) {
    visit(low.re, high.re);
    visit(low.im, high.im);
  } else {
    visit(low.im, high.re);
    visit(high.im, low.re);
  }
}

/* Adds Re <lambda|K psi> of a pair to two sums. */
template <bool IS_Y, class T> DEVICE void tap_pair(const complex<T> *v, int k, int p, T *sums) {
  const complex<T> *l = v + REGISTERS;
  if (IS_Y) {
    sums[0] = fused(l[p].re, v[k].re, fused(-l[k].re, v[p].re, sums[0]));
    sums[1] = fused(l[p].im, v[k].im, fused(-l[k].im, v[p].im, sums[1]));
  } else {
    sums[0] = fused(l[p].re, v[k].im, fused(-l[k].im, v[p].re, sums[0]));
    sums[1] = fused(l[k].re, v[p].im, fused(-l[p].im, v[k].re, sums[1]));
  }
}

template <class T> DEVICE void tap_nothing(const op_context<T> &c) {
  if (c.op.slots >> 16 & QV_UNDO_TAPS) put_tap(line_of(c), (T)0);
}

enum rotation_trait { ABOUT_Y = 1, BY_SHEARS = 2, BY_REGISTER = 4 };

/* It runs backwards if `backwards` is odd, or BY_REGISTER in the registers of that mask. Three
 * shears take a quarter less than a cosine and a sine, and unlike a tangent they keep the norm. */
template <int TARGET, int TRAITS, class T>
DEVICE void undo_rotation(complex<T> *v, const op_context<T> &c, uint32_t active,
                          uint32_t backwards) {
  constexpr bool IS_Y = TRAITS & ABOUT_Y, VARIES = TRAITS & BY_REGISTER;
  if (c.op.slots >> 16 & QV_UNDO_TAPS) {
    T sums[4] = {};
    FOR_PAIRS(TARGET) if (active >> k & 1) {
      T *own = sums + 2 * ((k ^ k >> 1 ^ k >> 2 ^ k >> 3) & 1), pair[2] = {};
      tap_pair<IS_Y>(v, k, p, VARIES ? pair : own);
      if (VARIES) *own += negate_if(backwards >> k, pair[0] + pair[1]);
    }
    put_tap(line_of(c),
            negate_if(VARIES ? 0 : backwards, (sums[0] + sums[1]) + (sums[2] + sums[3])));
    if (c.op.slots >> 16 & QV_UNDO_ONLY_TAPS) return;
  }
  FOR_PAIRS(TARGET) if (active >> k & 1) {
    uint32_t sign = VARIES ? backwards >> k : backwards;
    T first = TRAITS & BY_SHEARS ? negate_if(sign, c.by.re) : c.by.re;
    T sine = negate_if(sign, c.by.im);
    UNROLL for (int state = 0; state <= REGISTERS; state += REGISTERS)
        visit_planes<IS_Y>(v[state + k], v[state + p], [&](T &a, T &b) {
          if (TRAITS & BY_SHEARS)
            shear(a, b, first, sine);
          else
            rotate(a, b, first, sine);
        });
  }
}

template <int TARGET, class T> DEVICE void undo_x(complex<T> *v, const op_context<T> &c) {
  undo_rotation<TARGET, BY_SHEARS>(v, c, ~0U, 0);
}

template <int TARGET, class T> DEVICE void undo_y(complex<T> *v, const op_context<T> &c) {
  undo_rotation<TARGET, ABOUT_Y | BY_SHEARS>(v, c, ~0U, parity(c.op.a & c.place));
}

template <int TARGET, class T> DEVICE void undo_y_signed(complex<T> *v, const op_context<T> &c) {
  undo_rotation<TARGET, ABOUT_Y | BY_SHEARS | BY_REGISTER>(
      v, c, ~0U, c.op.b ^ (0U - parity(c.op.a & c.place)));
}

template <int TARGET, class T> DEVICE void undo_x_some(complex<T> *v, const op_context<T> &c) {
  undo_rotation<TARGET, 0>(v, c, active_registers(c.call, c.place, c.op, 0), 0);
}

template <int TARGET, class T> DEVICE void undo_y_some(complex<T> *v, const op_context<T> &c) {
  undo_rotation<TARGET, ABOUT_Y | BY_REGISTER>(v, c, active_registers(c.call, c.place, c.op, 1),
                                               holds_in(c.call, c.place, c.op.b, 0));
}

DEVICE constexpr uint32_t registers_with(int bit) {
  return bit == 0 ? 0xaaaa : bit == 1 ? 0xcccc : bit == 2 ? 0xf0f0 : 0xff00;
}

template <int CONTROL, int TARGET, class T>
DEVICE void undo_controlled_y(complex<T> *v, const op_context<T> &c) {
  if (parity(c.op.b & c.place))
    undo_rotation<TARGET, ABOUT_Y>(v, c, CONTROL == TARGET ? ~0U : registers_with(CONTROL),
                                   parity(c.op.a & c.place));
  else
    tap_nothing(c);
}

template <class T> DEVICE void flush(const complex<T> *, const op_context<T> &c) {
  flush_taps<T>(c.call, c.call.shape.tile_offset, c.op.a, c.op.b);
}

/* For the ops that tap nothing. */
#define CASE_FOR_EACH(code, ...)                                                                   \
  case code:                                                                                       \
    fetch_next<code>(next, list);                                                                  \
    __VA_ARGS__(v, c);                                                                             \
    __VA_ARGS__(v + REGISTERS, c);                                                                 \
    continue;
#define UNDO_PAIR(control, target)                                                                 \
  CASE(QV_DO_CY + BITS * (control) + (target), undo_controlled_y<control, target>)                 \
  CASE_FOR_EACH(QV_DO_CX + BITS * (control) + (target), controlled_x<control, target>)
#define UNDO_TARGET(target)                                                                        \
  CASE_FOR_EACH(QV_DO_PHASE + (target), phase<target>)                                             \
  CASE(QV_DO_X + (target), undo_x<target>)                                                         \
  CASE(QV_DO_Y + (target), undo_y<target>)                                                         \
  CASE(QV_DO_Y_SIGNED + (target), undo_y_signed<target>)                                           \
  CASE(QV_DO_X_SOME + (target), undo_x_some<target>)                                               \
  CASE(QV_DO_Y_SOME + (target), undo_y_some<target>)                                               \
  CASE_FOR_EACH(QV_DO_FLIP_SOME + (target), flip_some<target>)                                     \
  UNDO_PAIR(0, target) UNDO_PAIR(1, target) UNDO_PAIR(2, target) UNDO_PAIR(3, target)

template <class T> DEVICE void undo_ops(complex<T> *v, op_context<T> c, const qv_gpu_op *list) {
  ROLLED for (qv_gpu_op next = c.op;;) {
    c.op = {next.code, copy_here(c.call, next.slots), copy_here(c.call, next.a),
            copy_here(c.call, next.b)};
    read_slot(c.by, c.slots + (next.slots & 0xffff));
    switch (c.op.code) {
      CASE(QV_DO_TABLE, apply_table<false, 2>)
      CASE(QV_DO_PHASE_SOME, phase_some<2>)
      CASE(QV_DO_TAP_SIGNS, tap_signs)
      CASE(QV_DO_TAP_SOME, tap_some)
      CASE(QV_DO_FLUSH, flush)
      UNDO_TARGET(0)
      UNDO_TARGET(1)
      UNDO_TARGET(2)
      UNDO_TARGET(3)
    default:
      return;
    }
  }
}

/* Returns the next step. Memory gets only the amplitudes that the next pass covers. */
template <class T>
DEVICE uint32_t store_both(const qv_gpu_call &call, const qv_gpu_step *step, uint32_t byte,
                           const complex<T> *v) {
  step_head head = read_head(step);
  seat at = find_seat(call);
  uint32_t flags = at.member < head.members ? head.flags : 0;
  /* Other warps may still need the tally. */
  if (head.flags & QV_GROUP_TAPS && head.flags & QV_GROUP_KEEPS) __syncthreads();
  if (flags & QV_GROUP_KEEPS)
    walk(byte, step->last, [&](int k, uint32_t near) {
      in_tile<T>(call, near) = v[k];
      in_lambda<T>(call, near) = v[REGISTERS + k];
    });
  if (flags & QV_GROUP_SAVES) {
    char *psi = find_state<T>(call, call.to, at.row);
    char *lambda = lambda_in_memory(call, at.row);
    walk_map(call, step->out, at, [&](int k, uint64_t far) {
      if (far >> QV_GPU_PADDING_SHIFT) return;
      if (!(flags & QV_GROUP_DROPS_PSI)) *(complex<T> *)(psi + far) = v[k];
      *(complex<T> *)(lambda + far) = v[REGISTERS + k];
    });
  }
  return head.next;
}

template <class T>
DEVICE uint32_t undo_group(const qv_gpu_call &call, const qv_gpu_step *step, const seat &at,
                           group_start start) {
  uint32_t flags = start.head.flags;
  const qv_gpu_op *list = in_image<qv_gpu_op>(call, start.head.list);
  op_context<T> c = {
      call, at.place, slot_address(at.lane_row * (uint32_t)sizeof(complex<T>)), *list, {}};
  __syncthreads();

  complex<T> v[2 * REGISTERS];
  if (at.member >= start.head.members) {
    FOR_BOTH_STATES set_to_zero(v[k]);
  } else if (flags & QV_GROUP_FETCHES) {
    const char *psi = find_state<T>(call, call.from, at.row);
    const char *lambda = lambda_in_memory(call, at.row);
    walk_map(call, step->in, at, [&](int k, uint64_t far) {
      v[k] = stream_in<T>(psi + far);
      v[REGISTERS + k] = stream_in<T>(lambda + far);
    });
  } else {
    walk(start.byte, start.basis, [&](int k, uint32_t near) {
      v[k] = in_tile<T>(call, near);
      v[REGISTERS + k] = in_lambda<T>(call, near);
    });
  }
  if (start.slot_count) bring_slots<T>(call, step, at);
  if (start.slot_count || flags & QV_GROUP_TAPS) __syncthreads();
  if (flags & QV_STEP_NORMALISES) {
    T factor = (T)read_cell(call, at, call.binding.norm_cell).re;
    FOR_REGISTERS {
      scale(v[k].re, factor);
      scale(v[k].im, factor);
    }
  }
  if (warp_takes_part(call, start.head.members)) undo_ops(v, c, list);
  return store_both(call, step, start.byte, v);
}

#endif
