/* Expectation values, added up in the order of kernels/measure.cuh. */
#include "cuda/engine/ptx/writer.h"

enum { REGISTERS = QV_GPU_REGISTERS };

qv_ptx qv_ptx_scaled_cell(qv_ptx_writer *w, double factor, uint32_t cell) {
  if (cell == QV_GPU_NONE) return QV_F64(w, "mov.f64", DOUBLE(factor));
  return QV_F64(w, "mul.rn.f64", qv_ptx_read_cell(w, cell).re, DOUBLE(factor));
}

qv_ptx qv_ptx_signed_weight(qv_ptx_writer *w, const qv_gpu_word *word) {
  return qv_ptx_signed(w, QV_PTX_F64, word->form, qv_ptx_scaled_cell(w, word->factor, word->cell));
}

void qv_ptx_read_tile(qv_ptx_writer *w, const qv_gpu_step *step, uint64_t partner,
                      qv_ptx_complex *out) {
  qv_ptx_addresses near = qv_ptx_in_tile(w, step, step->first, partner);
  for (int k = 0; k < REGISTERS; k++)
    out[k] =
        qv_ptx_load(w, "ld.shared", w->real, qv_ptx_address(w, &near, k, w->shape.tile_offset));
}

static void read_in_f64(qv_ptx_writer *w, const qv_gpu_step *step, uint64_t partner,
                        qv_ptx_complex *out) {
  qv_ptx_read_tile(w, step, partner, out);
  for (int k = 0; w->real == QV_PTX_F32 && k < REGISTERS; k++) {
    out[k].re = QV_F64(w, "cvt.f64.f32", out[k].re);
    out[k].im = QV_F64(w, "cvt.f64.f32", out[k].im);
  }
}

static qv_ptx_sums find_products(qv_ptx_writer *w, const qv_gpu_step *step, const qv_gpu_word *word,
                                 const qv_ptx_complex *own) {
  qv_ptx_sums sums = {.type = QV_PTX_F64, .order = {8, 4, 2, 1}};
  qv_ptx_complex partners[REGISTERS];
  if (word->partner) read_in_f64(w, step, word->partner, partners);
  for (int k = 0; k < REGISTERS; k++) {
    qv_ptx_complex v = own[k], p = word->partner ? partners[k] : v;
    bool is_imaginary = word->flags & QV_WORD_IMAGINARY;
    qv_ptx rest = QV_F64(w, "mul.rn.f64", v.im, is_imaginary ? p.re : p.im);
    if (is_imaginary) rest = QV_F64(w, "neg.f64", rest);
    sums.known[0][k] = QV_F64(w, "fma.rn.f64", v.re, is_imaginary ? p.im : p.re, rest);
  }
  return sums;
}

static void add_over_team(qv_ptx_writer *w, qv_ptx value) {
  const qv_gpu_shape *shape = &w->shape;
  qv_ptx tally = QV_U32(w, "mad.lo.u32", w->thread, NUMBER(sizeof(double)), w->shared);
  for (uint32_t done = 0; done < shape->team_bits; done += 4) {
    uint64_t terms = QV_BIT(QV_MIN(shape->team_bits - done, 4));
    QV_DO(w, "bar.sync", "0");
    QV_DO(w, "st.shared.f64", qv_ptx_at(w, tally, shape->tally_offset), value);
    QV_DO(w, "bar.sync", "0");
    qv_ptx low = QV_U32(w, "and.b32", w->member, NUMBER((terms << done) - 1));
    qv_ptx end = qv_ptx_if(w, QV_TEST(w, "setp.eq.u32", low, "0"));
    for (uint64_t i = 1; i < terms; i++) {
      qv_ptx other = qv_ptx_at(
          w, tally, shape->tally_offset + (sizeof(double) * i << (done + shape->row_bits)));
      QV_DO(w, "add.rn.f64", value, value, QV_F64(w, "ld.shared.f64", other));
    }
    qv_ptx_label(w, end);
  }
}

static qv_ptx sum_address(qv_ptx_writer *w, qv_ptx more, uint64_t number) {
  qv_ptx record = qv_ptx_in_record(w, offsetof(qv_gpu_call, records));
  qv_ptx first =
      QV_U64(w, "add.u64", record, NUMBER(w->outline->sum_offset + number * sizeof(double)));
  return qv_ptx_at(w, more ? QV_U64(w, "mad.wide.u32", w->tile, more, first) : first, 0);
}

void qv_ptx_add_means(qv_ptx_writer *w, const qv_gpu_step *step) {
  const qv_gpu_word *words = qv_ptx_in_image(w, step->list);
  qv_ptx_complex v[REGISTERS];
  qv_ptx_sums sums = {0};
  qv_ptx total = DOUBLE(0);
  uint64_t part = step->measure.first_part;
  QV_DO(w, "bar.sync", "0");
  read_in_f64(w, step, 0, v);
  for (const qv_gpu_word *word = words; word < words + step->count; word++) {
    if (word->flags & QV_WORD_STARTS) sums = find_products(w, step, word, v);
    qv_ptx weight = qv_ptx_signed_weight(w, word);
    qv_ptx sum = qv_ptx_signed_sum(w, &sums, QV_GPU_REGISTER_BITS, word->register_form);
    total = QV_F64(w, "fma.rn.f64", weight, sum, total);
    if (!(word->flags & QV_WORD_ENDS)) continue;
    qv_ptx norm = QV_F64(w, "abs.f64", qv_ptx_read_cell(w, w->job->binding.norm_cell).im);
    total = QV_F64(w, "div.rn.f64", total, norm);
    add_over_team(w, total);
    qv_ptx to = sum_address(w, NUMBER(step->measure.parts * sizeof(double)), part++);
    qv_ptx_line(w, qv_ptx_is_among(w, 1), "st.global.f64", (qv_ptx[]){to, total, NULL});
    total = DOUBLE(0);
  }
}

/* The first member, which wrote the sums, takes all. */
void qv_ptx_write_observables(qv_ptx_writer *w, const qv_gpu_step *step) {
  const qv_gpu_observable *list = qv_ptx_in_image(w, step->list);
  qv_ptx end = qv_ptx_if(w, qv_ptx_is_among(w, 1));
  for (const qv_gpu_observable *o = list; o < list + step->count; o++) {
    const uint64_t *numbers = qv_ptx_in_image(w, o->list);
    qv_ptx mean = DOUBLE(0);
    for (uint32_t i = 0; i < o->count; i++)
      mean = QV_F64(w, "add.rn.f64", QV_F64(w, "ld.global.f64", sum_address(w, NULL, numbers[i])),
                    mean);
    mean = QV_F64(w, "add.rn.f64", qv_ptx_scaled_cell(w, o->factor, o->cell), mean);
    mean = qv_ptx_narrow(w, mean);
    QV_DO(w, "st.global.$", qv_ptx_at(w, qv_ptx_buffer_row(w, o->result, qv_ptx_real_bytes(w)), 0),
          mean);
  }
  qv_ptx_label(w, end);
}
