/* A group's ops, one after another. What only moves amplitudes renames their registers. */
#include "cuda/engine/ptx/writer.h"

enum { BITS = QV_GPU_REGISTER_BITS, REGISTERS = QV_GPU_REGISTERS, ALL = (1 << REGISTERS) - 1 };

/* The registers whose number has each bit. */
static const uint32_t registers_with[BITS] = {0xaaaa, 0xcccc, 0xf0f0, 0xff00};

static bool is_backward(const qv_ptx_group *g) { return g->count > REGISTERS; }

/* These three are those of kernels/in_place.cuh. */
static void turn(qv_ptx_writer *w, qv_ptx a, qv_ptx b, qv_ptx tangent) {
  qv_ptx old = QV_REAL(w, "mov.$", a);
  QV_DO(w, "fma.rn.$", a, QV_REAL(w, "neg.$", tangent), b, a);
  QV_DO(w, "fma.rn.$", b, tangent, old, b);
}

static void rotate(qv_ptx_writer *w, qv_ptx a, qv_ptx b, qv_ptx cosine, qv_ptx sine) {
  qv_ptx part = QV_REAL(w, "mul.rn.$", sine, a), rest = QV_REAL(w, "mul.rn.$", cosine, a);
  QV_DO(w, "fma.rn.$", a, QV_REAL(w, "neg.$", sine), b, rest);
  QV_DO(w, "fma.rn.$", b, cosine, b, part);
}

static void shear(qv_ptx_writer *w, qv_ptx a, qv_ptx b, qv_ptx tangent, qv_ptx sine) {
  qv_ptx minus = QV_REAL(w, "neg.$", tangent);
  QV_DO(w, "fma.rn.$", a, minus, b, a);
  QV_DO(w, "fma.rn.$", b, sine, a, b);
  QV_DO(w, "fma.rn.$", a, minus, b, a);
}

void qv_ptx_shift_phase(qv_ptx_writer *w, qv_ptx_complex v, qv_ptx_complex by) {
  rotate(w, v.re, v.im, by.re, by.im);
}

void qv_ptx_scale(qv_ptx_group *g, qv_ptx factor) {
  for (int k = 0; k < REGISTERS; k++) {
    QV_DO(g->w, "mul.rn.$", g->v[k].re, g->v[k].re, factor);
    QV_DO(g->w, "mul.rn.$", g->v[k].im, g->v[k].im, factor);
  }
}

static qv_ptx slot_of(const qv_ptx_group *g, qv_gpu_op op) {
  return qv_ptx_at(g->w, qv_ptx_first_slot(g, op), op.slots & (0xffff - QV_GPU_CONSTANT));
}

/* A loop of two rounds, which is half as long to compile. */
static void rescale(qv_ptx_group *g, qv_gpu_op op) {
  qv_ptx_writer *w = g->w;
  qv_ptx back = qv_ptx_begin_rare(w, w->rescales),
         factor = QV_REAL(w, "ld.shared.$", slot_of(g, op));
  qv_ptx again = QV_TEST(w, "setp.eq.$", factor, qv_ptx_real(w, w->real, 1));
  qv_ptx_line(w, again, "bra", (qv_ptx[]){back, NULL});
  qv_ptx top = qv_ptx_new_label(w);
  qv_ptx_label(w, top);
  qv_ptx_scale(g, factor);
  QV_DO(w, "not.pred", again, again);
  qv_ptx_line(w, again, "bra", (qv_ptx[]){top, NULL});
  qv_ptx_end_rare(w, back);
}

static qv_ptx_selection listed(qv_ptx_writer *w, qv_gpu_op op, uint32_t first) {
  const qv_gpu_condition *conditions = qv_ptx_in_image(w, op.b);
  qv_ptx_selection selection = {.registers = ALL};
  for (uint32_t i = first; i < op.a; i++) qv_ptx_require(w, &selection, conditions[i]);
  return selection;
}

static qv_ptx_selection where(qv_ptx_writer *w, uint32_t registers, uint32_t form) {
  qv_ptx_selection selection = {.registers = registers};
  qv_ptx_require(w, &selection, (qv_gpu_condition){.form = form});
  return selection;
}

static void shift_phases(qv_ptx_group *g, qv_gpu_op op, qv_ptx_selection selection) {
  qv_ptx_writer *w = g->w;
  qv_ptx end = qv_ptx_if(w, selection.test);
  qv_ptx_complex by = qv_ptx_load(w, "ld.shared", w->real, slot_of(g, op));
  for (int k = 0; k < g->count; k++) {
    w->guard = selection.own[k % REGISTERS];
    if (selection.registers >> k % REGISTERS & 1) qv_ptx_shift_phase(w, g->v[k], by);
  }
  w->guard = NULL;
  qv_ptx_label(w, end);
}

static void exchange_where(qv_ptx_writer *w, qv_ptx test, qv_ptx *a, qv_ptx *b) {
  qv_ptx old = *a;
  *a = test ? QV_REAL(w, "selp.$", *b, old, test) : *b;
  *b = test ? QV_REAL(w, "selp.$", old, *b, test) : old;
}

static void flip(qv_ptx_group *g, int target, qv_ptx_selection selection) {
  for (int k = 0; k < g->count; k++) {
    if (k >> target & 1 || !(selection.registers >> k % REGISTERS & 1)) continue;
    qv_ptx test = qv_ptx_both(g->w, selection.test, selection.own[k % REGISTERS]);
    exchange_where(g->w, test, &g->v[k].re, &g->v[k | 1 << target].re);
    exchange_where(g->w, test, &g->v[k].im, &g->v[k | 1 << target].im);
  }
}

static void rotate_plane(qv_ptx_group *g, const qv_ptx_rotation *r, qv_ptx a, qv_ptx b,
                         qv_ptx_complex by) {
  if (r->has_cosine)
    rotate(g->w, a, b, by.re, by.im);
  else if (is_backward(g))
    shear(g->w, a, b, by.re, by.im);
  else
    turn(g->w, a, b, by.re);
}

static qv_ptx_complex signed_by(qv_ptx_group *g, const qv_ptx_rotation *r, uint32_t form,
                                qv_ptx_complex by) {
  if (!r->has_cosine) by.re = qv_ptx_signed(g->w, g->w->real, form, by.re);
  if (by.im) by.im = qv_ptx_signed(g->w, g->w->real, form, by.im);
  return by;
}

static void rotate_pairs(qv_ptx_group *g, qv_gpu_op op, qv_ptx_rotation r) {
  qv_ptx_writer *w = g->w;
  if (is_backward(g) && op.slots >> 16 & QV_UNDO_TAPS) {
    qv_ptx_tap_rotation(g, op, &r);
    if (op.slots >> 16 & QV_UNDO_ONLY_TAPS) return;
  }
  qv_ptx end = qv_ptx_if(w, r.selection.test);
  qv_ptx_complex by = r.has_cosine || is_backward(g)
                          ? qv_ptx_load(w, "ld.shared", w->real, slot_of(g, op))
                          : (qv_ptx_complex){.re = QV_REAL(w, "ld.shared.$", slot_of(g, op))};
  by = signed_by(g, &r, r.sign.form, by);
  qv_ptx_complex backwards = signed_by(g, &r, QV_GPU_ONE, by);
  for (int i = 0; i < g->count; i++) {
    int k = i % REGISTERS;
    if (k >> r.target & 1 || !(r.selection.registers >> k & 1)) continue;
    qv_ptx_complex low = g->v[i], high = g->v[i | 1 << r.target];
    qv_ptx_complex own = r.sign.registers >> k & 1 ? backwards : by;
    w->guard = r.selection.own[k];
    rotate_plane(g, &r, r.is_y ? low.re : low.im, high.re, own);
    rotate_plane(g, &r, r.is_y ? low.im : high.im, r.is_y ? high.im : low.re, own);
  }
  w->guard = NULL;
  qv_ptx_label(w, end);
}

/* `which` is an op's distance from QV_DO_X. */
static void turn_pairs(qv_ptx_group *g, qv_gpu_op op, uint32_t which) {
  bool is_y = which >= BITS, varies = which >= 2 * BITS;
  rotate_pairs(g, op,
               (qv_ptx_rotation){.target = (int)(which % BITS),
                                 .is_y = is_y,
                                 .sign = {is_y ? op.a : 0, varies ? op.b : 0},
                                 .sign_varies = varies,
                                 .selection.registers = ALL});
}

static void rotate_some(qv_ptx_group *g, qv_gpu_op op, bool is_y) {
  qv_ptx_rotation r = {.target = (int)((op.code - QV_DO_X_SOME) % BITS),
                       .is_y = is_y,
                       .has_cosine = true,
                       .sign_varies = is_y,
                       .selection = listed(g->w, op, is_y)};
  if (is_y) r.sign = *(const qv_gpu_condition *)qv_ptx_in_image(g->w, op.b);
  rotate_pairs(g, op, r);
}

static void write_op_of_pair(qv_ptx_group *g, qv_gpu_op op) {
  uint32_t control = (op.code - QV_DO_CY) / BITS % BITS, target = (op.code - QV_DO_CY) % BITS;
  uint32_t registers = control == target ? ALL : registers_with[control];
  if (op.code < QV_DO_CX) {
    rotate_pairs(g, op,
                 (qv_ptx_rotation){.target = (int)target,
                                   .is_y = true,
                                   .has_cosine = true,
                                   .sign.form = op.a,
                                   .selection = where(g->w, registers, op.b)});
    return;
  }
  flip(g, (int)target, (qv_ptx_selection){.registers = registers_with[control]});
  if (op.code >= QV_DO_CX_Y) turn_pairs(g, op, 2 * BITS + control);
}

static void write_joined_y(qv_ptx_group *g, qv_gpu_op op) {
  qv_ptx_writer *w = g->w;
  uint32_t control = (op.code - QV_DO_CY_Y) / BITS, target = (op.code - QV_DO_CY_Y) % BITS;
  qv_ptx_selection active = where(w, ALL, op.b);
  qv_ptx t = QV_REAL(w, "ld.shared.$", slot_of(g, (qv_gpu_op){.slots = op.slots >> 16}));
  qv_ptx_complex cis = qv_ptx_load(w, "ld.shared", w->real, slot_of(g, op)), by;
  by.re = QV_REAL(w, "fma.rn.$", QV_REAL(w, "neg.$", t), cis.im, cis.re);
  by.im = QV_REAL(w, "fma.rn.$", t, cis.re, cis.im);
  if (!active.registers) by = (qv_ptx_complex){qv_ptx_real(w, w->real, 1), t};
  if (active.test) {
    by.re = QV_REAL(w, "selp.$", by.re, qv_ptx_real(w, w->real, 1), active.test);
    by.im = QV_REAL(w, "selp.$", by.im, t, active.test);
  }
  t = qv_ptx_signed(w, w->real, op.a, t);
  by.im = qv_ptx_signed(w, w->real, op.a, by.im);
  for (uint32_t k = 0; k < REGISTERS; k++) {
    if (k >> target & 1) continue;
    qv_ptx_complex low = g->v[k], high = g->v[k | 1U << target];
    if (control == target || k >> control & 1) {
      rotate(w, low.re, high.re, by.re, by.im);
      rotate(w, low.im, high.im, by.re, by.im);
    } else {
      turn(w, low.re, high.re, t);
      turn(w, low.im, high.im, t);
    }
  }
}

static void write_fork(qv_ptx_group *g, qv_gpu_op op) {
  qv_ptx_writer *w = g->w;
  uint32_t flip = 1U << (op.code - QV_DO_FORK), choices = op.slots >> 16;
  qv_ptx_selection inverts = where(w, ALL, op.b);
  qv_ptx_complex by = qv_ptx_load(w, "ld.shared", w->real, slot_of(g, op));
  if (inverts.registers) exchange_where(w, inverts.test, &by.re, &by.im);
  qv_ptx tangents[2][2];
  for (int holds = 0; holds < 2; holds++) {
    tangents[holds][0] = qv_ptx_signed(w, w->real, op.a, holds ? by.im : by.re);
    tangents[holds][1] = qv_ptx_signed(w, w->real, QV_GPU_ONE, tangents[holds][0]);
  }
  for (uint32_t k = 0; k < REGISTERS; k++) {
    if (k & flip) continue;
    qv_ptx own = tangents[choices >> (k | flip) & 1][choices >> k & 1];
    turn(w, g->v[k].re, g->v[k | flip].re, own);
    turn(w, g->v[k].im, g->v[k | flip].im, own);
  }
}

static void write_tap(qv_ptx_group *g, qv_gpu_op op) {
  if (op.code == QV_DO_TAP_SIGNS) {
    qv_ptx_tap_signs(g, op);
  } else if (op.code == QV_DO_TAP_SOME) {
    qv_ptx_selection selection = listed(g->w, op, 0);
    qv_ptx_tap_some(g, op, &selection);
  } else {
    qv_ptx_flush_taps(g->w, op.a, op.b);
  }
}

static void write_op(qv_ptx_group *g, qv_gpu_op op) {
  qv_ptx_writer *w = g->w;
  if (op.code == QV_DO_RESCALE) {
    rescale(g, op);
  } else if (op.code <= QV_DO_TABLE_SET) {
    qv_ptx_apply_table(g, op);
  } else if (op.code == QV_DO_PHASE_SOME) {
    shift_phases(g, op, listed(w, op, 0));
  } else if (op.code < QV_DO_X) {
    shift_phases(g, op, where(w, registers_with[op.code - QV_DO_PHASE], op.b));
  } else if (op.code < QV_DO_X_SOME) {
    turn_pairs(g, op, op.code - QV_DO_X);
  } else if (op.code < QV_DO_FLIP_SOME) {
    rotate_some(g, op, op.code >= QV_DO_Y_SOME);
  } else if (op.code < QV_DO_CY) {
    flip(g, (int)(op.code - QV_DO_FLIP_SOME), listed(w, op, 0));
  } else if (is_backward(g) && op.code >= QV_DO_TAP_SIGNS) {
    write_tap(g, op);
  } else if (op.code < QV_DO_TWO) {
    write_op_of_pair(g, op);
  } else if (op.code >= QV_DO_FORK) {
    write_fork(g, op);
  } else if (op.code >= QV_DO_CY_Y) {
    write_joined_y(g, op);
  } else {
    turn_pairs(g, op, (op.code - QV_DO_TWO) / (2 * BITS));
    turn_pairs(g, (qv_gpu_op){.slots = op.slots >> 16, .a = op.b},
               (op.code - QV_DO_TWO) % (2 * BITS));
  }
}

void qv_ptx_write_ops(qv_ptx_group *g, const qv_gpu_op *list) {
  for (; list->code != QV_DO_END; list++) write_op(g, *list);
}
