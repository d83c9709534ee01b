/* A seed of expectation values alone: lambda = H psi, as in apply_words of kernels/seed.cuh. */
#include "cuda/engine/ptx/writer.h"

enum { REGISTERS = QV_GPU_REGISTERS };

typedef struct seeder {
  qv_ptx_writer *w;
  const qv_gpu_step *step;
  qv_ptx scale; /* that gives psi a norm of 1 */
  qv_ptx factors[REGISTERS];
  qv_ptx_complex sums[REGISTERS];
} seeder;

static void fetch(const seeder *s, uint64_t partner, qv_ptx_complex *out) {
  qv_ptx_writer *w = s->w;
  const qv_gpu_map *map = qv_ptx_in_image(w, s->step->in);
  qv_ptx_linear function = qv_ptx_read_map(w, map);
  function.constant ^= partner;
  qv_ptx_addresses far =
      qv_ptx_find_addresses(w, &function, map->registers, qv_ptx_find_state(w, false));
  for (int k = 0; k < REGISTERS; k++)
    out[k] = qv_ptx_load(w, "ld.global.cg", w->real, qv_ptx_address(w, &far, k, 0));
}

static void put_in_tile(const seeder *s, uint32_t tile, const qv_ptx_complex *values) {
  qv_ptx_writer *w = s->w;
  qv_ptx_addresses near = qv_ptx_in_tile(w, s->step, s->step->first, 0);
  for (int k = 0; k < REGISTERS; k++)
    qv_ptx_store(w, "st.shared", w->real, qv_ptx_address(w, &near, k, w->shape.tile_offset + tile),
                 values[k]);
}

static void add_partners(seeder *s, const qv_gpu_word *word) {
  qv_ptx_writer *w = s->w;
  qv_ptx_complex partners[REGISTERS];
  if (word->flags & QV_WORD_IS_FAR)
    fetch(s, word->partner, partners);
  else
    qv_ptx_read_tile(w, s->step, word->partner, partners);
  for (int k = 0; k < REGISTERS; k++) {
    qv_ptx_complex p, *sum = &s->sums[k];
    p.re = QV_REAL(w, "mul.rn.$", partners[k].re, s->scale);
    p.im = QV_REAL(w, "mul.rn.$", partners[k].im, s->scale);
    if (word->flags & QV_WORD_IMAGINARY) p = (qv_ptx_complex){p.im, QV_REAL(w, "neg.$", p.re)};
    sum->re = QV_REAL(w, "fma.rn.$", s->factors[k], p.re, sum->re);
    sum->im = QV_REAL(w, "fma.rn.$", s->factors[k], p.im, sum->im);
    s->factors[k] = qv_ptx_real(w, w->real, 0);
  }
}

static void apply_words(seeder *s, const qv_gpu_term *term) {
  qv_ptx_writer *w = s->w;
  const qv_gpu_word *words = qv_ptx_in_image(w, term->list);
  qv_ptx outer = qv_ptx_scaled_cell(w, term->factor, term->cell), weight = DOUBLE(0);
  for (const qv_gpu_word *word = words; word < words + term->count; word++) {
    weight = QV_F64(w, "add.rn.f64", weight, qv_ptx_signed_weight(w, word));
    if (!(word->flags & QV_WORD_ENDS_SIGNS)) continue;
    qv_ptx own = qv_ptx_narrow(w, QV_F64(w, "mul.rn.f64", weight, outer));
    for (uint32_t k = 0; k < REGISTERS; k++)
      s->factors[k] = QV_REAL(w, qv_parity(k & word->register_form) ? "sub.rn.$" : "add.rn.$",
                              s->factors[k], own);
    weight = DOUBLE(0);
    if (word->flags & QV_WORD_ENDS) add_partners(s, word);
  }
}

void qv_ptx_write_seed(qv_ptx_writer *w, const qv_gpu_step *step) {
  seeder s = {.w = w, .step = step};
  if (step->flags & QV_GROUP_FETCHES) {
    fetch(&s, 0, s.sums);
    put_in_tile(&s, 0, s.sums);
  }
  QV_DO(w, "bar.sync", "0");
  s.scale = step->flags & QV_STEP_NORMALISES ? qv_ptx_read_scale(w) : qv_ptx_real(w, w->real, 1);
  for (int k = 0; k < REGISTERS; k++)
    s.factors[k] = s.sums[k].re = s.sums[k].im = qv_ptx_real(w, w->real, 0);
  const qv_gpu_seed *seed = qv_ptx_in_image(w, step->list);
  for (const qv_gpu_term *term = qv_ptx_in_image(w, (uint32_t)seed->terms);
       term->kind != QV_TERM_END; term++)
    apply_words(&s, term);
  put_in_tile(&s, w->job->tile_bytes, s.sums);
}
