/* Layout: REGISTERS amplitudes in a thread's registers; targets and controls are constants.
 * Bound by: the FMA units, at two operations an amplitude for a rotation and four for a table. */
#ifndef QV_CUDA_ENGINE_KERNELS_OPS_CUH
#define QV_CUDA_ENGINE_KERNELS_OPS_CUH

#include "cuda/engine/kernels/in_place.cuh"

#define FOR_REGISTERS UNROLL for (int k = 0; k < REGISTERS; k++)
/* Over each register k that is the lower of a pair (k, p). */
#define FOR_PAIRS(target)                                                                          \
  UNROLL for (int k = 0, p = 1 << (target); k < REGISTERS; k++, p = k | 1 << (target)) if (k != p)

/* What an op needs beside its registers. */
template <class T> struct op_context {
  const qv_gpu_call &call;
  uint32_t place, slots; /* `slots` is the address of the row's first */
  qv_gpu_op op;
  complex<T> by; /* its slot */
};

/* A constant's address lacks the row's part, which is in the lowest bits. */
template <class T> DEVICE uint32_t first_slot(const op_context<T> &c, uint32_t half) {
  return c.slots & ~((half & QV_GPU_CONSTANT) * (SHARED_ALIGNMENT - 1));
}

/* For either half of an op's `slots`. */
template <class T> DEVICE uint32_t find_slot(const op_context<T> &c, uint32_t half) {
  return first_slot(c, half) + (half & (0xffff - QV_GPU_CONSTANT));
}

DEVICE uint32_t holds_in(const qv_gpu_call &call, uint32_t place, uint32_t list, uint32_t number) {
  qv_gpu_condition condition = in_image<qv_gpu_condition>(call, list)[number];
  return condition.registers ^ (0U - parity(condition.form & place));
}

DEVICE uint32_t active_registers(const qv_gpu_call &call, uint32_t place, qv_gpu_op conditions,
                                 uint32_t first) {
  uint32_t active = (1U << REGISTERS) - 1;
  ROLLED for (uint32_t i = first; i < conditions.a; i++) active &=
      holds_in(call, place, conditions.b, i);
  return active;
}

template <class T> DEVICE void shift_phase(complex<T> &v, complex<T> by) {
  rotate(v.re, v.im, by.re, by.im);
}

template <class T> DEVICE void exchange(complex<T> &a, complex<T> &b) {
  swap(a.re, b.re);
  swap(a.im, b.im);
}

template <class T> DEVICE void rescale(complex<T> *v, const op_context<T> &c) {
  T factor = c.by.re;
  if (factor == 1) return;
  ROLLED for (int twice = 0; twice < 2; twice++) FOR_REGISTERS {
    scale(v[k].re, factor);
    scale(v[k].im, factor);
  }
}

/* The slots of eight registers. Threads of one class share them, and classes are neighbours. */
struct alignas(16) slot_octet {
  uint32_t pairs[4];
};

template <bool SETS, int STATES, class T>
DEVICE void apply_table(complex<T> *v, const op_context<T> &c) {
  struct alignas(16) form_quad {
    uint32_t forms[4];
  };
  const form_quad *quad = in_image<form_quad>(c.call, c.op.a);
  uint32_t shift = c.op.slots >> 16, forms = shift == QV_GPU_BY_FORMS ? c.op.b : 0;
  uint32_t number = forms ? 0 : c.place >> (shift & 31) & ((1U << c.op.b) - 1);
  ROLLED for (uint32_t bit = 0; bit < forms; bit += 4) {
    form_quad four = *quad++;
    UNROLL for (int i = 0; i < 4; i++) number |= parity(four.forms[i] & c.place) << i << bit;
  }
  slot_octet octets[REGISTERS / 8];
  UNROLL for (uint32_t i = 0; i < REGISTERS / 8; i++) octets[i] =
      ((const slot_octet *)quad)[(i << c.op.b) + number];
  uint32_t first = STATES > 1 ? c.slots : first_slot(c, c.op.slots);
  FOR_REGISTERS {
    uint32_t pair = octets[k / 8].pairs[k % 8 / 2];
    complex<T> entry;
    read_slot(entry, first + (k & 1 ? pair >> 16 : pair & 0xffff));
    if (SETS)
      v[k] = entry;
    else
      UNROLL for (int i = 0; i < STATES; i++) shift_phase(v[i * REGISTERS + k], entry);
  }
}

template <int STATES, class T> DEVICE void phase_some(complex<T> *v, const op_context<T> &c) {
  complex<T> by = c.by;
  uint32_t active = active_registers(c.call, c.place, c.op, 0);
  if (!active) return;
  UNROLL for (int k = 0; k < STATES * REGISTERS; k++) if (active >> k % REGISTERS & 1)
      shift_phase(v[k], by);
}

template <int TARGET, class T> DEVICE void phase(complex<T> *v, const op_context<T> &c) {
  complex<T> by = c.by;
  if (!parity(c.op.b & c.place)) return;
  FOR_PAIRS(TARGET) shift_phase(v[p], by);
}

/* WHICH is an op's distance from QV_DO_X. */
template <int WHICH, class T> DEVICE void turn_by(complex<T> *v, T t, uint32_t backwards) {
  if constexpr (WHICH < BITS) {
    FOR_REGISTERS turn(v[k].im, v[k ^ 1 << WHICH].re, t);
  } else {
    t = negate_if(parity(backwards), t);
    FOR_PAIRS(WHICH - BITS) {
      turn(v[k].re, v[p].re, t);
      turn(v[k].im, v[p].im, t);
    }
  }
}

template <int WHICH, class T> DEVICE void turn_one(complex<T> *v, const op_context<T> &c) {
  turn_by<WHICH>(v, c.by.re, c.op.a & c.place);
}

template <int FIRST, int SECOND, class T>
DEVICE void turn_two(complex<T> *v, const op_context<T> &c) {
  if constexpr (FIRST % BITS < SECOND % BITS) {
    T other;
    read_slot(other, find_slot(c, c.op.slots >> 16));
    turn_one<FIRST>(v, c);
    turn_by<SECOND>(v, other, c.op.b & c.place);
  }
}

template <int TARGET, class T> DEVICE void turn_y_signed(complex<T> *v, const op_context<T> &c) {
  T t = negate_if(parity(c.op.a & c.place), c.by.re);
  FOR_PAIRS(TARGET) {
    T own = negate_if(c.op.b >> k, t);
    turn(v[k].re, v[p].re, own);
    turn(v[k].im, v[p].im, own);
  }
}

template <int TARGET, class T> DEVICE void turn_fork(complex<T> *v, const op_context<T> &c) {
  uint32_t lower = 0, choices = c.op.slots >> 16;
  FOR_PAIRS(TARGET) lower |= 1U << k;
  choices ^= parity(c.op.a & c.place) * lower ^ parity(c.op.b & c.place) * (lower << (1 << TARGET));
  FOR_PAIRS(TARGET) {
    T own = negate_if(choices >> k, choices >> p & 1 ? c.by.im : c.by.re);
    turn(v[k].re, v[p].re, own);
    turn(v[k].im, v[p].im, own);
  }
}

template <int TARGET, class T> DEVICE void rotate_x_some(complex<T> *v, const op_context<T> &c) {
  complex<T> by = c.by;
  uint32_t active = active_registers(c.call, c.place, c.op, 0);
  if (!active) return;
  FOR_PAIRS(TARGET) if (active >> k & 1) {
    rotate(v[k].im, v[p].re, by.re, by.im);
    rotate(v[p].im, v[k].re, by.re, by.im);
  }
}

template <int TARGET, class T> DEVICE void rotate_y_some(complex<T> *v, const op_context<T> &c) {
  complex<T> by = c.by;
  uint32_t backwards = holds_in(c.call, c.place, c.op.b, 0),
           active = active_registers(c.call, c.place, c.op, 1);
  if (!active) return;
  FOR_PAIRS(TARGET) if (active >> k & 1) {
    T sine = negate_if(backwards >> k, by.im);
    rotate(v[k].re, v[p].re, by.re, sine);
    rotate(v[k].im, v[p].im, by.re, sine);
  }
}

template <int TARGET, class T> DEVICE void flip_some(complex<T> *v, const op_context<T> &c) {
  uint32_t active = active_registers(c.call, c.place, c.op, 0);
  if (!active) return;
  FOR_PAIRS(TARGET) if (active >> k & 1) exchange(v[k], v[p]);
}

template <int CONTROL, int TARGET, class T>
DEVICE void controlled_y(complex<T> *v, const op_context<T> &c) {
  complex<T> by = c.by;
  if (!parity(c.op.b & c.place)) return;
  T sine = negate_if(parity(c.op.a & c.place), by.im);
  FOR_PAIRS(TARGET) if (p >> CONTROL & 1) {
    rotate(v[k].re, v[p].re, by.re, sine);
    rotate(v[k].im, v[p].im, by.re, sine);
  }
}

/* The product has the tangent's norm, so the halves stay in proportion. */
template <int CONTROL, int TARGET, class T>
DEVICE void controlled_y_y(complex<T> *v, const op_context<T> &c) {
  T t;
  read_slot(t, find_slot(c, c.op.slots >> 16));
  complex<T> by = {fused(-t, c.by.im, c.by.re), fused(t, c.by.re, c.by.im)};
  if (!parity(c.op.b & c.place)) by = {1, t};
  uint32_t backwards = parity(c.op.a & c.place);
  t = negate_if(backwards, t);
  by.im = negate_if(backwards, by.im);
  FOR_PAIRS(TARGET) {
    if (p >> CONTROL & 1) {
      rotate(v[k].re, v[p].re, by.re, by.im);
      rotate(v[k].im, v[p].im, by.re, by.im);
    } else {
      turn(v[k].re, v[p].re, t);
      turn(v[k].im, v[p].im, t);
    }
  }
}

/* It changes the registers' basis, so that the next op flips one bit of their number. */
template <int CONTROL, int TARGET, class T>
DEVICE void controlled_x(complex<T> *v, const op_context<T> &) {
  FOR_PAIRS(TARGET) if (k >> CONTROL & 1) exchange(v[k], v[p]);
}

template <int CONTROL, int TARGET, class T>
DEVICE void controlled_x_y(complex<T> *v, const op_context<T> &c) {
  if constexpr (CONTROL != TARGET) {
    controlled_x<CONTROL, TARGET>(v, c);
    turn_y_signed<CONTROL>(v, c);
  }
}

#define CASE(code, ...)                                                                            \
  case code:                                                                                       \
    fetch_next<code>(next, list);                                                                  \
    __VA_ARGS__(v, c);                                                                             \
    continue;
#define CASE_OF_TWO(first, second)                                                                 \
  CASE(QV_DO_TWO + 2 * BITS * (first) + (second), turn_two<first, second>)
#define CASES_OF_PAIR(control, target)                                                             \
  CASE(QV_DO_CY + BITS * (control) + (target), controlled_y<control, target>)                      \
  CASE(QV_DO_CX + BITS * (control) + (target), controlled_x<control, target>)                      \
  CASE(QV_DO_CX_Y + BITS * (control) + (target), controlled_x_y<control, target>)                  \
  CASE(QV_DO_CY_Y + BITS * (control) + (target), controlled_y_y<control, target>)                  \
  CASE_OF_TWO(control, target)                                                                     \
  CASE_OF_TWO(control, BITS + (target))                                                            \
  CASE_OF_TWO(BITS + (control), target) CASE_OF_TWO(BITS + (control), BITS + (target))
#define FORK(target)                                                                               \
  case QV_DO_FORK + (target):                                                                      \
    if (!FORKS) return;                                                                            \
    fetch_next<QV_DO_FORK + (target)>(next, list);                                                 \
    turn_fork<target>(v, c);                                                                       \
    continue;
#define CASES_OF_TARGET(target)                                                                    \
  CASE(QV_DO_PHASE + (target), phase<target>)                                                      \
  CASE(QV_DO_X + (target), turn_one<target>)                                                       \
  CASE(QV_DO_Y + (target), turn_one<BITS + (target)>)                                              \
  CASE(QV_DO_Y_SIGNED + (target), turn_y_signed<target>)                                           \
  FORK(target)                                                                                     \
  CASE(QV_DO_X_SOME + (target), rotate_x_some<target>)                                             \
  CASE(QV_DO_Y_SOME + (target), rotate_y_some<target>)                                             \
  CASE(QV_DO_FLIP_SOME + (target), flip_some<target>)                                              \
  CASES_OF_PAIR(0, target)                                                                         \
  CASES_OF_PAIR(1, target)                                                                         \
  CASES_OF_PAIR(2, target) CASES_OF_PAIR(3, target)

/* Each op is fetched while the one before it runs; one more follows the list's end for that. Its
 * slot is read during the jump. */
template <bool FORKS, class T>
DEVICE void run_ops(complex<T> *v, op_context<T> c, const qv_gpu_op *list) {
  ROLLED for (qv_gpu_op next = c.op;;) {
    c.op = next;
    read_slot(c.by, find_slot(c, c.op.slots));
    switch (c.op.code) {
      CASE(QV_DO_RESCALE, rescale)
      CASE(QV_DO_TABLE, apply_table<false, 1>)
      CASE(QV_DO_TABLE_SET, apply_table<true, 1>)
      CASE(QV_DO_PHASE_SOME, phase_some<1>)
      CASES_OF_TARGET(0)
      CASES_OF_TARGET(1)
      CASES_OF_TARGET(2)
      CASES_OF_TARGET(3)
    default:
      return;
    }
  }
}

#endif
