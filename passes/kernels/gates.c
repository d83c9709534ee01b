/* The ops that change a set of registers, as in runtime/src/cpu/kernels/ops.h. */
#include "kernels/emitter.h"

static MlirValue product(qv_emitter *self, MlirValue a, MlirValue b) {
  return qv_kernel_binary(self, "arith.mulf", a, b);
}

static qv_complex multiply(qv_emitter *self, qv_complex a, qv_complex b) {
  MlirValue cross = product(self, a.re, b.im), straight = product(self, a.re, b.re);
  MlirValue re = qv_kernel_fma(self, qv_kernel_negate(self, a.im), b.im, straight);
  return (qv_complex){re, qv_kernel_fma(self, a.im, b.re, cross)};
}

/* (a, b) becomes (a + s b, b + minus_t a), where each partner's lanes are flipped first. */
static void turn(qv_emitter *self, MlirValue *a, MlirValue *b, MlirValue s, MlirValue minus_t,
                 unsigned lane_flip) {
  MlirValue old_a = qv_kernel_permute(self, *a, lane_flip);
  *a = qv_kernel_fma(self, s, qv_kernel_permute(self, *b, lane_flip), *a);
  *b = qv_kernel_fma(self, minus_t, old_a, *b);
}

static void rotate_x(qv_emitter *self, qv_operands *operands, qv_complex *set) {
  const qv_sketch_op *op = operands->op;
  MlirValue t = qv_operands_real(self, operands, 0), minus_t = qv_kernel_negate(self, t);
  for (int k = 0; k < self->set_size; k++)
    turn(self, &set[k].re, &set[k ^ op->flip].im, t, minus_t, op->lane_flip);
}

static void rotate_y(qv_emitter *self, qv_operands *operands, qv_complex *set, int k) {
  const qv_sketch_op *op = operands->op;
  MlirValue t = qv_operands_real(self, operands, k);
  qv_complex *low = &set[k], *high = &set[k ^ op->flip];
  if (!op->flip) {
    low->re = qv_kernel_fma(self, t, qv_kernel_permute(self, low->re, op->lane_flip), low->re);
    low->im = qv_kernel_fma(self, t, qv_kernel_permute(self, low->im, op->lane_flip), low->im);
    return;
  }
  MlirValue other = qv_kernel_negate(self, qv_kernel_permute(self, t, op->lane_flip));
  turn(self, &low->re, &high->re, t, other, op->lane_flip);
  turn(self, &low->im, &high->im, t, other, op->lane_flip);
}

/* re(e) a + im(e) b, where b's lanes are flipped first. */
static MlirValue blend(qv_emitter *self, MlirValue a, MlirValue b, qv_complex e,
                       unsigned lane_flip) {
  MlirValue kept = product(self, a, e.re);
  return qv_kernel_fma(self, e.im, qv_kernel_permute(self, b, lane_flip), kept);
}

static void blend_pair(qv_emitter *self, MlirValue *a, MlirValue *b, qv_complex e, qv_complex f,
                       bool minus, unsigned lane_flip) {
  MlirValue from_a = product(self, f.im, qv_kernel_permute(self, *a, lane_flip));
  *a = blend(self, *a, *b, e, lane_flip);
  *b = qv_kernel_fma(self, *b, f.re, minus ? qv_kernel_negate(self, from_a) : from_a);
}

static void mix(qv_emitter *self, qv_operands *operands, qv_complex *set, int k) {
  const qv_sketch_op *op = operands->op;
  qv_complex *low = &set[k], *high = &set[k ^ op->flip], e = qv_operands_entry(self, operands, k);
  unsigned lanes = op->lane_flip;
  if (op->kind == QV_OP_MIX_IMAG) {
    qv_complex f = op->flip ? qv_kernel_partner(self, e, lanes) : e;
    blend_pair(self, &low->re, &high->im, e, f, true, lanes);
    if (op->flip) blend_pair(self, &high->re, &low->im, f, e, true, lanes);
  } else if (op->flip) {
    bool halves = op->kind == QV_OP_MIX_HALVES;
    qv_complex f = halves ? qv_kernel_partner(self, e, lanes)
                          : qv_operands_entry(self, operands, k ^ op->flip);
    blend_pair(self, &low->re, &high->re, e, f, halves, lanes);
    blend_pair(self, &low->im, &high->im, e, f, halves, lanes);
  } else {
    low->re = blend(self, low->re, low->re, e, lanes);
    low->im = blend(self, low->im, low->im, e, lanes);
  }
}

void qv_kernel_gate(qv_emitter *self, qv_operands *operands, qv_complex *set) {
  qv_op_kind kind = operands->op->kind;
  if (kind == QV_OP_ROTATE_X) {
    rotate_x(self, operands, set);
    return;
  }
  for (int k = 0; k < self->set_size; k++) {
    if (!(operands->op->active >> k & 1)) continue;
    if (kind == QV_OP_PHASE || kind == QV_OP_PHASE_SOME)
      set[k] = multiply(self, set[k], qv_operands_entry(self, operands, k));
    else if (kind == QV_OP_ROTATE_Y || kind == QV_OP_ROTATE_Y_HALVES)
      rotate_y(self, operands, set, k);
    else if (kind == QV_OP_TWIST)
      set[k] = qv_kernel_partner(self, set[k], operands->op->lane_flip);
    else
      mix(self, operands, set, k);
  }
}
