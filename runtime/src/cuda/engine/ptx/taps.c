/* The taps of a backward group, added up in the order of kernels/taps.cuh and kernels/undo.cuh. */
#include "cuda/engine/ptx/writer.h"

enum { REGISTERS = QV_GPU_REGISTERS, WARP = 1 << QV_WARP_BITS };

static qv_ptx zero(qv_ptx_writer *w) { return QV_REAL(w, "mov.$", qv_ptx_real(w, w->real, 0)); }
static qv_ptx add(qv_ptx_writer *w, qv_ptx a, qv_ptx b) { return QV_REAL(w, "add.rn.$", a, b); }
static qv_ptx minus(qv_ptx_writer *w, qv_ptx a) { return QV_REAL(w, "neg.$", a); }
static uint32_t line_bytes(const qv_ptx_writer *w) { return w->threads * qv_ptx_real_bytes(w); }

/* To the line that is `later` after the op's first. */
static void put_tap(qv_ptx_writer *w, qv_gpu_op op, uint32_t later, qv_ptx tap) {
  qv_ptx own = QV_U32(w, "mad.lo.u32", w->thread, NUMBER(qv_ptx_real_bytes(w)), w->shared);
  uint32_t line = (op.slots >> 16 & ~(uint32_t)QV_UNDO_FLAGS) + later * line_bytes(w);
  QV_DO(w, "st.shared.$", qv_ptx_at(w, own, w->shape.tile_offset + line), tap);
}

/* The sum takes a * b - c * d. */
static void add_difference(qv_ptx_writer *w, qv_ptx sum, qv_ptx a, qv_ptx b, qv_ptx c, qv_ptx d) {
  QV_DO(w, "fma.rn.$", sum, a, b, QV_REAL(w, "fma.rn.$", minus(w, c), d, sum));
}

static void tap_pair(qv_ptx_group *g, const qv_ptx_rotation *r, int k, const qv_ptx *sums) {
  const qv_ptx_complex *v = g->v, *l = v + REGISTERS;
  int p = k | 1 << r->target;
  if (r->is_y) {
    add_difference(g->w, sums[0], l[p].re, v[k].re, l[k].re, v[p].re);
    add_difference(g->w, sums[1], l[p].im, v[k].im, l[k].im, v[p].im);
  } else {
    add_difference(g->w, sums[0], l[p].re, v[k].im, l[k].im, v[p].re);
    add_difference(g->w, sums[1], l[k].re, v[p].im, l[p].im, v[k].re);
  }
}

void qv_ptx_tap_rotation(qv_ptx_group *g, qv_gpu_op op, const qv_ptx_rotation *r) {
  qv_ptx_writer *w = g->w;
  qv_ptx tap = zero(w), end = qv_ptx_if(w, r->selection.test), sums[4];
  for (int i = 0; i < 4; i++) sums[i] = zero(w);
  for (int k = 0; k < REGISTERS; k++) {
    if (k >> r->target & 1 || !(r->selection.registers >> k & 1)) continue;
    const qv_ptx *own = sums + (qv_parity((uint64_t)k) ? 2 : 0);
    w->guard = r->selection.own[k];
    if (r->sign_varies) {
      qv_ptx pair[2];
      for (int i = 0; i < 2; i++) pair[i] = zero(w);
      tap_pair(g, r, k, pair);
      uint32_t form = r->sign.form ^ (r->sign.registers >> k & 1 ? QV_GPU_ONE : 0);
      QV_DO(w, "add.rn.$", *own, *own, qv_ptx_signed(w, w->real, form, add(w, pair[0], pair[1])));
    } else {
      tap_pair(g, r, k, own);
    }
  }
  w->guard = NULL;
  qv_ptx first = add(w, sums[0], sums[1]), total = add(w, first, add(w, sums[2], sums[3]));
  QV_DO(w, "mov.$", tap, qv_ptx_signed(w, w->real, r->sign_varies ? 0 : r->sign.form, total));
  qv_ptx_label(w, end);
  put_tap(w, op, 0, tap);
}

static qv_ptx phase_product(qv_ptx_group *g, int k) {
  qv_ptx_complex v = g->v[k], l = g->v[REGISTERS + k];
  return QV_REAL(g->w, "fma.rn.$", l.im, v.re, minus(g->w, QV_REAL(g->w, "mul.rn.$", l.re, v.im)));
}

void qv_ptx_tap_signs(qv_ptx_group *g, qv_gpu_op op) {
  qv_ptx_writer *w = g->w;
  const qv_gpu_sign *signs = qv_ptx_in_image(w, op.a);
  qv_ptx_sums sums = {.type = w->real, .order = {1, 2, 8, 4}};
  size_t count = 1;
  while (!(signs[count - 1].flags & QV_SIGN_ENDS_LIST)) count++;
  /* Quarter by quarter, so that few products wait in registers. */
  for (int quarter = 0; quarter < REGISTERS; quarter += 4) {
    for (int k = quarter; k < quarter + 4; k++) sums.known[0][k] = phase_product(g, k);
    for (size_t i = 0; i < count; i++)
      qv_ptx_signed_sum(w, &sums, 2, (uint32_t)quarter + signs[i].register_form % 4U);
  }
  qv_ptx total = zero(w);
  uint32_t taps = 0;
  for (const qv_gpu_sign *sign = signs; sign < signs + count; sign++) {
    qv_ptx weight = QV_REAL(w, "mov.$", qv_ptx_real(w, w->real, sign->weight));
    weight = qv_ptx_signed(w, w->real, sign->form, weight);
    total = QV_REAL(w, "fma.rn.$", weight,
                    qv_ptx_signed_sum(w, &sums, QV_GPU_REGISTER_BITS, sign->register_form), total);
    if (!(sign->flags & QV_SIGN_ENDS_TAP)) continue;
    put_tap(w, op, taps++, total);
    total = zero(w);
  }
}

void qv_ptx_tap_some(qv_ptx_group *g, qv_gpu_op op, const qv_ptx_selection *selection) {
  qv_ptx_writer *w = g->w;
  qv_ptx sums[2];
  for (int i = 0; i < 2; i++) sums[i] = zero(w);
  qv_ptx end = qv_ptx_if(w, selection->test);
  for (int k = 0; k < REGISTERS; k++) {
    w->guard = selection->own[k];
    if (selection->registers >> k & 1)
      QV_DO(w, "add.rn.$", sums[k % 2], sums[k % 2], phase_product(g, k));
  }
  w->guard = NULL;
  qv_ptx_label(w, end);
  put_tap(w, op, 0, add(w, sums[0], sums[1]));
}

static qv_ptx from_other_lane(qv_ptx_writer *w, qv_ptx value, uint32_t distance) {
  const char *shuffle = "shfl.sync.bfly.b32";
  if (w->real == QV_PTX_F32)
    return QV_REAL(w, shuffle, value, NUMBER(distance), "31", "4294967295");
  qv_ptx halves[2];
  for (int i = 0; i < 2; i++) halves[i] = qv_ptx_register(w, QV_PTX_U32);
  QV_DO(w, "mov.b64", qv_ptx_format(w, "{%s, %s}", halves[0], halves[1]), value);
  for (int i = 0; i < 2; i++)
    halves[i] = QV_U32(w, shuffle, halves[i], NUMBER(distance), "31", "4294967295");
  return QV_REAL(w, "mov.b64", qv_ptx_format(w, "{%s, %s}", halves[0], halves[1]));
}

/* The warp's part, from the launch's tap number `first` on. */
static qv_ptx find_part(qv_ptx_writer *w, uint32_t first) {
  qv_ptx warp = QV_U32(w, "shr.u32", w->thread, NUMBER(QV_WARP_BITS));
  qv_ptx part = QV_U32(w, "mad.lo.u32", w->tile, NUMBER((w->threads + WARP - 1) / WARP), warp);
  qv_ptx sum = QV_U64(w, "mad.wide.u32", part, NUMBER(w->job->tap_count),
                      NUMBER(w->job->first_part + first));
  qv_ptx round = QV_U64(w, "cvt.u64.u32", QV_U32(w, "mov.u32", "%ctaid.z"));
  sum = QV_U64(w, "mad.lo.u64", round, NUMBER(w->outline->sums_per_round), sum);
  qv_ptx sums = QV_U64(w, "add.u64", qv_ptx_in_record(w, offsetof(qv_gpu_call, records)),
                       NUMBER(w->outline->sum_offset));
  return QV_U64(w, "mad.lo.u64", sum, NUMBER(sizeof(double)), sums);
}

void qv_ptx_flush_taps(qv_ptx_writer *w, uint32_t first, uint32_t count) {
  enum { LINES = 8 };
  uint32_t lanes = QV_MIN(w->threads, WARP), members = lanes >> w->shape.row_bits;
  uint32_t lines = QV_MIN(members, LINES), next = qv_ptx_real_bytes(w) << w->shape.row_bits;
  qv_ptx lane_mask = NUMBER(QV_BIT(lanes) - 1),
         line = QV_U32(w, "and.b32", w->member, NUMBER(lines - 1));
  qv_ptx own = QV_U32(w, "mul.lo.u32", w->thread, NUMBER(qv_ptx_real_bytes(w)));
  qv_ptx to = QV_U64(w, "mad.wide.u32", line, NUMBER(sizeof(double)), find_part(w, first));
  qv_ptx in_warp = QV_U32(w, "and.b32", w->member, NUMBER(members - 1));
  QV_DO(w, "bar.warp.sync", lane_mask);
  for (uint32_t done = 0; done < count; done += lines) {
    uint32_t left = QV_MIN(count - done, lines);
    qv_ptx start = QV_U32(w, "mad.lo.u32", QV_U32(w, "min.u32", line, NUMBER(left - 1)),
                          NUMBER(line_bytes(w)), own),
           terms[LINES] = {0};
    for (uint32_t i = 0; i < lines; i++) {
      qv_ptx byte =
          QV_U32(w, "add.u32", QV_U32(w, "xor.b32", start, NUMBER((uint64_t)i * next)), w->shared);
      terms[i] = QV_REAL(w, "ld.shared.$",
                         qv_ptx_at(w, byte, w->shape.tile_offset + done * line_bytes(w)));
    }
    for (uint32_t width = 1; width < lines; width *= 2)
      for (uint32_t i = 0; i < lines; i += 2 * width) terms[i] = add(w, terms[i], terms[i + width]);
    qv_ptx total = terms[0];
    for (uint32_t lane = LINES << w->shape.row_bits; lane < lanes; lane *= 2)
      total = add(w, total, from_other_lane(w, total, lane));
    if (w->real == QV_PTX_F32) total = QV_F64(w, "cvt.f64.f32", total);
    qv_ptx_line(w, QV_TEST(w, "setp.lt.u32", in_warp, NUMBER(left)), "st.global.f64",
                (qv_ptx[]){qv_ptx_at(w, to, done * sizeof(double)), total, NULL});
  }
  QV_DO(w, "bar.warp.sync", lane_mask);
}
