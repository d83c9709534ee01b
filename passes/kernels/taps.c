/* The ops that add products of two states to bins, as in runtime/src/cpu/kernels/taps.h. */
#include "kernels/emitter.h"

typedef struct tap {
  qv_emitter *emitter;
  qv_operands *operands;
  const qv_complex *psi, *lambda;
  bool about_y;
} tap;

static MlirValue plus(const tap *t, MlirValue a, MlirValue b) {
  return qv_kernel_binary(t->emitter, "arith.addf", a, b);
}

/* sum + a b or sum - a b. A null sum is none. */
static MlirValue add_term(const tap *t, MlirValue sum, MlirValue a, MlirValue b, bool minus) {
  if (minus) a = qv_kernel_negate(t->emitter, a);
  return sum.ptr ? qv_kernel_fma(t->emitter, a, b, sum)
                 : qv_kernel_binary(t->emitter, "arith.mulf", a, b);
}

/* Adds the real part of conj(v) p about Y, and else its imaginary part. */
static MlirValue add_product(const tap *t, MlirValue sum, qv_complex v, qv_complex p, bool minus) {
  sum = add_term(t, sum, v.re, t->about_y ? p.re : p.im, minus);
  return add_term(t, sum, v.im, t->about_y ? p.im : p.re, t->about_y == minus);
}

static MlirValue add_half(const tap *t, MlirValue sum, int k) {
  const qv_sketch_op *op = t->operands->op;
  qv_complex partner = qv_kernel_partner(t->emitter, t->psi[k ^ op->flip], op->lane_flip);
  return add_product(t, sum, t->lambda[k], partner, false);
}

static MlirValue add_pair(const tap *t, MlirValue sum, int k) {
  const qv_sketch_op *op = t->operands->op;
  sum = add_half(t, sum, k);
  if (!op->flip) return sum;
  qv_complex partner = qv_kernel_partner(t->emitter, t->lambda[k ^ op->flip], op->lane_flip);
  return add_product(t, sum, partner, t->psi[k], t->about_y);
}

static bool is_active(const tap *t, int k) { return t->operands->op->active >> k & 1; }

static MlirValue add_in_two_chains(const tap *t, MlirValue first) {
  MlirValue sums[2] = {first};
  for (int k = 0, count = 0; k < t->emitter->set_size; k++) {
    if (!is_active(t, k)) continue;
    sums[count % 2] = add_pair(t, sums[count % 2], k);
    count++;
  }
  return sums[1].ptr ? plus(t, sums[0], sums[1]) : sums[0];
}

static qv_complex sum_of_twins(const tap *t, const qv_complex *set, int k) {
  qv_complex a = set[k], b = set[k ^ t->operands->op->flip];
  MlirValue re = plus(t, a.re, b.re);
  return (qv_complex){re, plus(t, a.im, b.im)};
}

static MlirValue add_twins(const tap *t, MlirValue sum) {
  int other = t->operands->op->flip == 1 ? 2 : 1;
  MlirValue halves[2];
  for (int i = 0; i < 2; i++) {
    qv_complex v = sum_of_twins(t, t->lambda, i ? other : 0);
    halves[i] = add_product(t, (MlirValue){0}, v, sum_of_twins(t, t->psi, i ? 0 : other), false);
  }
  return plus(t, sum, plus(t, halves[0], halves[1]));
}

static MlirValue add_each(const tap *t, MlirValue sum) {
  qv_op_kind kind = t->operands->op->kind;
  for (int k = 0; k < t->emitter->set_size; k++) {
    if (!is_active(t, k)) continue;
    if (kind == QV_OP_TAP_SOME_HALVES) {
      sum = add_pair(t, sum, k);
      continue;
    }
    bool is_half = kind == QV_OP_TAP_X_SOME || kind == QV_OP_TAP_Y_SOME;
    MlirValue term = (is_half ? add_half : add_pair)(t, (MlirValue){0}, k);
    sum = add_term(t, sum, term, qv_operands_real(t->emitter, t->operands, k), false);
  }
  return sum;
}

/* Registers with the same entry share a bin, and others never do. */
static void add_to_bins(const tap *t) {
  const qv_sketch_op *op = t->operands->op;
  for (int entry = 0; entry < op->entry_count; entry++) {
    MlirValue bin = {0}, sum = {0};
    for (int k = 0; k < t->emitter->set_size; k++) {
      if (op->entries[k] != entry) continue;
      if (!bin.ptr) {
        bin = qv_operands_bin(t->emitter, t->operands, k);
        sum = qv_kernel_load(t->emitter, t->emitter->vector, bin);
      }
      sum = add_half(t, sum, k);
    }
    if (bin.ptr) qv_kernel_store(t->emitter, sum, bin);
  }
}

void qv_kernel_tap(qv_emitter *self, qv_operands *operands, const qv_complex *psi,
                   const qv_complex *lambda) {
  qv_op_kind kind = operands->op->kind;
  const tap t = {self, operands, psi, lambda, kind >= QV_OP_TAP_Y && kind != QV_OP_TAP_BINS};
  if (kind == QV_OP_TAP_BINS) {
    add_to_bins(&t);
    return;
  }
  MlirValue bin = qv_operands_bin(self, operands, 0);
  MlirValue sum = qv_kernel_load(self, self->vector, bin);
  if (kind == QV_OP_TAP_X || kind == QV_OP_TAP_Y_HALVES)
    sum = add_in_two_chains(&t, sum);
  else
    sum = kind == QV_OP_TAP_X_TWINS ? add_twins(&t, sum) : add_each(&t, sum);
  qv_kernel_store(self, sum, bin);
}
