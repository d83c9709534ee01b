/* What follows from angles, as in kernels/angles.cuh and of_angle. */
#include "cuda/engine/angles.h"

#include "cuda/engine/ptx/round.h"

#include <string.h>

static qv_ptx polynomial(qv_ptx_writer *w, const double *terms, size_t count, qv_ptx x) {
  qv_ptx sum = DOUBLE(terms[0]);
  for (size_t i = 1; i < count; i++) sum = QV_F64(w, "fma.rn.f64", x, sum, DOUBLE(terms[i]));
  return sum;
}

static qv_ptx negate_by_bit_1(qv_ptx_writer *w, qv_ptx bits, qv_ptx value) {
  qv_ptx sign = QV_U64(w, "shl.b64", QV_U64(w, "and.b64", bits, "2"), "62");
  return QV_F64(w, "xor.b64", value, sign);
}

static qv_ptx_complex cis_of_small(qv_ptx_writer *w, qv_ptx angle) {
  static const double parts[] = QV_GPU_QUARTER_PARTS, sines[] = QV_GPU_SINE_TERMS,
                      cosines[] = QV_GPU_COSINE_TERMS;
  qv_ptx rounder = DOUBLE(QV_GPU_ROUNDER), rest = angle;
  qv_ptx rounded = QV_F64(w, "fma.rn.f64", angle, DOUBLE(QV_GPU_QUARTERS_PER_RADIAN), rounder);
  qv_ptx quarters = QV_F64(w, "sub.rn.f64", rounded, rounder);
  for (size_t i = 0; i < QV_LENGTH(parts); i++)
    rest = QV_F64(w, "fma.rn.f64", quarters, DOUBLE(parts[i]), rest);
  qv_ptx square = QV_F64(w, "mul.rn.f64", rest, rest), cube = QV_F64(w, "mul.rn.f64", square, rest);
  qv_ptx cosine = polynomial(w, cosines, QV_LENGTH(cosines), square);
  qv_ptx sine = QV_F64(w, "fma.rn.f64", polynomial(w, sines, QV_LENGTH(sines), square), cube, rest);
  qv_ptx is_odd = QV_TEST(w, "setp.ne.u64", QV_U64(w, "and.b64", rounded, "1"), "0");
  qv_ptx next = QV_U64(w, "add.u64", rounded, "1");
  qv_ptx re = negate_by_bit_1(w, next, QV_F64(w, "selp.f64", sine, cosine, is_odd));
  return (qv_ptx_complex){re,
                          negate_by_bit_1(w, rounded, QV_F64(w, "selp.f64", cosine, sine, is_odd))};
}

static void redo_large(qv_ptx_writer *w, qv_ptx angle, qv_ptx_complex cis) {
  const char *opening = "{\n.param .align 16 .b8 cis[16];\n";
  qv_ptx_append(w, w->text, opening, strlen(opening));
  QV_DO(w, "call", "(cis)", "qv_part_cis", qv_ptx_format(w, "(%s)", angle));
  QV_DO(w, "ld.param.v2.f64", qv_ptx_format(w, "{%s, %s}", cis.re, cis.im), "[cis+0]");
  qv_ptx_append(w, w->text, "}\n", 2);
}

void qv_ptx_find_cis(const qv_ptx_binder *b, qv_ptx_round *rounds, size_t count) {
  qv_ptx_writer *w = b->w;
  qv_ptx *angles = QV_NEW(w->arena, qv_ptx, count), are_small = NULL;
  for (size_t i = 0; i < count; i++) {
    if (b->tasks[rounds[i].first].kind > QV_TASK_COSINE_SIGN) continue;
    angles[i] = QV_F64(w, "mul.rn.f64", rounds[i].constants.re, rounds[i].operands[0].re);
    qv_ptx size = QV_F64(w, "abs.f64", angles[i]);
    are_small =
        qv_ptx_both(w, are_small, QV_TEST(w, "setp.lt.f64", size, DOUBLE(QV_GPU_MOST_ANGLE)));
    rounds[i].operands[0] = cis_of_small(w, angles[i]);
  }
  if (!are_small) return;
  qv_ptx back = qv_ptx_begin_rare(w, QV_TEST(w, "not.pred", are_small));
  for (size_t i = 0; i < count; i++)
    if (angles[i]) redo_large(w, angles[i], rounds[i].operands[0]);
  qv_ptx_end_rare(w, back);
}

static qv_ptx quotient(qv_ptx_writer *w, qv_ptx dividend, qv_ptx divisor) {
  qv_ptx rough = QV_F64(w, "rcp.approx.ftz.f64", divisor);
  qv_ptx error = QV_F64(w, "fma.rn.f64", QV_F64(w, "neg.f64", divisor), rough, DOUBLE(1));
  qv_ptx first = QV_F64(w, "mul.rn.f64", dividend, rough);
  return QV_F64(w, "fma.rn.f64", first, QV_F64(w, "fma.rn.f64", error, error, error), first);
}

qv_ptx_complex qv_ptx_of_angle(qv_ptx_writer *w, uint32_t kind, const qv_ptx_round *round,
                               qv_ptx zero) {
  qv_ptx_complex cis = round->operands[0];
  if (kind == QV_TASK_CIS) return cis;
  qv_ptx size = QV_F64(w, "abs.f64", cis.re), least = round->constants.im;
  if (kind == QV_TASK_TANGENT) {
    qv_ptx cosine = QV_F64(w, "selp.f64", QV_F64(w, "copysign.f64", cis.re, least), cis.re,
                           QV_TEST(w, "setp.lt.f64", size, least));
    qv_ptx tangent = quotient(w, cis.im, cosine);
    if (w->real == QV_PTX_F32) tangent = QV_F64(w, "cvt.f64.f32", qv_ptx_narrow(w, tangent));
    return (qv_ptx_complex){tangent, zero};
  }
  qv_ptx sign = QV_F64(w, "copysign.f64", cis.re, DOUBLE(1));
  if (kind == QV_TASK_COSINE_SIGN) return (qv_ptx_complex){sign, zero};
  qv_ptx sine = QV_F64(w, "mul.rn.f64", cis.im, sign);
  return (qv_ptx_complex){quotient(w, sine, QV_F64(w, "add.rn.f64", size, DOUBLE(1))), sine};
}
