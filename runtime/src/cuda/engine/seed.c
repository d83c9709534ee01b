/* The step that makes lambda: each seed as a list of terms. */
#include "cuda/engine/adjoint.h"

#include <stdlib.h>

typedef struct seed_writer {
  qv_builder *builder;
  const qv_draft *draft;
  QV_ARRAY(qv_gpu_term) terms; /* of one seed */
} seed_writer;

static qv_span first_tile(const qv_builder *builder) {
  const qv_pass *pass = &builder->plan->passes[builder->plan->pass_count];
  return qv_sorted_span(pass, pass->tile_bits);
}

bool qv_is_far_term(const qv_builder *builder, const qv_seed_term *term) {
  qv_span tile = first_tile(builder);
  for (size_t i = 0; i < term->word_count; i++)
    if (qv_span_reduce(&tile, term->words[i].x)) return true;
  return false;
}

static void add(seed_writer *self, qv_gpu_term term) {
  QV_PUSH(self->builder->scratch, self->terms, term);
}

static void start_from_zero(seed_writer *self) {
  if (self->terms.count == 0) add(self, (qv_gpu_term){.kind = QV_TERM_CLEAR});
}

static bool share_partners(const qv_gpu_word *a, const qv_gpu_word *b) {
  return a->partner == b->partner && a->flags == b->flags;
}

/* They point into one array, whose order settles ties. */
static int compare_words(const void *left, const void *right) {
  const qv_gpu_word *a = *(qv_gpu_word *const *)left, *b = *(qv_gpu_word *const *)right;
  if (a->flags != b->flags) return a->flags < b->flags ? -1 : 1;
  if (a->partner != b->partner) return a->partner < b->partner ? -1 : 1;
  if (a->register_form != b->register_form) return a->register_form < b->register_form ? -1 : 1;
  return (a > b) - (a < b);
}

static qv_gpu_term list_words(const seed_writer *self, const qv_seed_term *term) {
  qv_builder *builder = self->builder;
  size_t count = term->word_count;
  qv_span tile = first_tile(builder);
  qv_gpu_word *words = QV_NEW(builder->scratch, qv_gpu_word, 2 * count + 1), *list = words + count;
  qv_gpu_word **order = QV_NEW(builder->scratch, qv_gpu_word *, count + 1);
  for (size_t i = 0; i < count; i++) {
    words[i] = qv_encode_word(builder, self->draft, &tile, &term->words[i]);
    order[i] = &words[i];
  }
  qsort((void *)order, count, sizeof *order, compare_words);
  for (size_t i = 0; i < count; i++) {
    list[i] = *order[i];
    if (i + 1 == count || !share_partners(order[i], order[i + 1]))
      list[i].flags |= QV_WORD_ENDS | QV_WORD_ENDS_SIGNS;
    else if (order[i]->register_form != order[i + 1]->register_form)
      list[i].flags |= QV_WORD_ENDS_SIGNS;
  }
  return (qv_gpu_term){.kind = self->terms.count ? QV_TERM_ADD : QV_TERM_SET,
                       .list = qv_image_add(builder, list, count, sizeof *list),
                       .count = (uint32_t)count,
                       .cell = QV_GPU_NONE,
                       .factor = 1};
}

static qv_gpu_term shifted(const seed_writer *self, qv_gpu_term words, const qv_seed_term *term) {
  const qv_sum_list *sums = &self->builder->sums[term->mean];
  words.kind = QV_TERM_SHIFT;
  words.means = qv_image_add(self->builder, sums->data, sums->count, sizeof *sums->data);
  words.mean_count = (uint32_t)sums->count;
  return words;
}

static qv_gpu_term scaled(const seed_writer *self, qv_gpu_term words, const qv_seed_term *term) {
  words.factor = term->scale.factor;
  words.cell = qv_cell_of(self->builder, term->scale);
  return words;
}

static void add_variance(seed_writer *self, const qv_seed_term *term) {
  start_from_zero(self);
  qv_gpu_term words = list_words(self, term);
  add(self, shifted(self, words, term));
  words.kind = QV_TERM_AGAIN;
  add(self, scaled(self, words, term));
}

static void list_picks(const seed_writer *self, const qv_seed_term *term, qv_gpu_term *out) {
  qv_gpu_pick *picks = QV_NEW(self->builder->scratch, qv_gpu_pick, term->pick_count + 1);
  for (size_t i = 0; i < term->pick_count; i++)
    picks[i] =
        (qv_gpu_pick){.key = term->picks[i].index, .number = (uint32_t)term->picks[i].column};
  out->kind = QV_TERM_PICKS;
  out->list = qv_image_add(self->builder, picks, term->pick_count, sizeof *picks);
  out->count = (uint32_t)term->pick_count;
}

static void add_columns(seed_writer *self, const qv_seed_term *term) {
  qv_builder *builder = self->builder;
  qv_readout readout = {.of_amplitudes = term->kind == QV_RESULT_STATE,
                        .first_column = term->has_picks ? 0 : term->first_column,
                        .measured = term->measured};
  for (int i = 0; i < QV_MAX_DIMENSIONS; i++)
    readout.bit_columns[i] = term->has_picks ? term->measured & QV_BIT(i) : term->bit_columns[i];
  qv_linear columns = qv_readout_columns(builder, &readout, 0);
  qv_gpu_term out = {.kind = readout.of_amplitudes ? QV_TERM_STATE : QV_TERM_PROBS,
                     .cell = builder->cells.phase_cell,
                     .first_cotangent = builder->plan->gradient->has_cotangents
                                            ? term->first_cotangent
                                            : QV_GPU_NO_SUM,
                     .columns = term->columns,
                     .map = qv_image_add_map(builder, self->draft, &columns)};
  if (term->has_picks) list_picks(self, term, &out);
  start_from_zero(self);
  add(self, out);
}

static void add_seed(seed_writer *self, const qv_seed *seed) {
  for (size_t i = 0; i < seed->term_count && self->terms.count == 0; i++)
    if (seed->terms[i].kind == QV_RESULT_VARIANCE && qv_is_far_term(self->builder, &seed->terms[i]))
      add(self, (qv_gpu_term){.kind = QV_TERM_FETCH});
  for (size_t i = 0; i < seed->term_count; i++) {
    const qv_seed_term *term = &seed->terms[i];
    if (term->kind == QV_RESULT_EXPVAL)
      add(self, list_words(self, term));
    else if (term->kind != QV_RESULT_VARIANCE)
      add_columns(self, term);
    else if (!qv_is_far_term(self->builder, term))
      add_variance(self, term);
  }
  start_from_zero(self);
}

/* Either of the two launches of a far variance. */
static void add_half(seed_writer *self) {
  const qv_draft *draft = self->draft;
  if (draft->adds) add(self, (qv_gpu_term){.kind = QV_TERM_FETCH});
  qv_gpu_term words = list_words(self, draft->variance);
  add(self, (draft->flags & QV_STEP_NORMALISES ? shifted : scaled)(self, words, draft->variance));
}

void qv_write_seed(qv_builder *builder, const qv_draft *draft, qv_gpu_step *step) {
  const qv_gradient *gradient = builder->plan->gradient;
  seed_writer self = {.builder = builder, .draft = draft};
  size_t count = draft->variance ? 1 : gradient->seed_count;
  qv_gpu_seed *seeds = QV_NEW(builder->scratch, qv_gpu_seed, count);
  for (size_t i = 0; i < count; i++) {
    self.terms.count = 0;
    if (draft->variance)
      add_half(&self);
    else
      add_seed(&self, &gradient->seeds[i]);
    add(&self, (qv_gpu_term){.kind = QV_TERM_END});
    seeds[i].first_round = gradient->seeds[i].first_round;
    seeds[i].terms = qv_image_add(builder, self.terms.data, self.terms.count, sizeof(qv_gpu_term));
  }
  step->count = (uint32_t)count;
  step->list = qv_image_add(builder, seeds, count, sizeof *seeds);
  step->in = qv_image_add_map(builder, draft, &builder->fetched);
}
