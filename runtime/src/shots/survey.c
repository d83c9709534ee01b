/* Groups terms into bases. An observable that fits one basis stays whole; the terms of the others
 * go, the widest first, each into the first basis that agrees on all its qubits. */
#include "base/error.h"
#include "shots/surveyor.h"

#include <stdlib.h>

static bool has_factor(const qv_survey_basis *basis, uint32_t factor) {
  for (size_t i = 0; i < basis->factors.count; i++)
    if (basis->factors.data[i] == factor) return true;
  return false;
}

static bool fits(const qv_surveyor *self, const qv_survey_basis *basis, const qv_ask *ask) {
  uint64_t theirs = basis->x | basis->z, own = ask->x | ask->z;
  if ((((basis->x ^ ask->x) | (basis->z ^ ask->z)) & theirs & own) || (own & basis->turned) ||
      (ask->turned & theirs))
    return false;
  for (uint32_t i = 0; i < ask->term.use_count; i++) {
    uint32_t number = self->survey->uses.data[ask->term.first_use + i];
    const qv_factor *factor = &self->survey->factors.data[number];
    for (uint32_t j = 0; j < factor->qubit_count; j++)
      if ((basis->turned >> factor->positions[j] & 1) && !has_factor(basis, number)) return false;
  }
  return true;
}

static void join(const qv_surveyor *self, qv_arena *arena, qv_survey_basis *basis,
                 const qv_ask *ask) {
  basis->x |= ask->x;
  basis->z |= ask->z;
  basis->turned |= ask->turned;
  for (uint32_t i = 0; i < ask->term.use_count; i++) {
    uint32_t factor = self->survey->uses.data[ask->term.first_use + i];
    if (self->turns.data[factor] && !has_factor(basis, factor))
      QV_PUSH(arena, basis->factors, factor);
  }
}

static bool share_a_basis(qv_surveyor *self, const qv_asks *asks) {
  qv_survey_basis basis = {0};
  for (size_t i = 0; i < asks->count; i++) {
    if (!fits(self, &basis, &asks->data[i])) return false;
    join(self, self->scratch, &basis, &asks->data[i]);
  }
  return true;
}

/* They agree with each other. */
static void seat(qv_surveyor *self, qv_ask *asks, size_t count) {
  qv_survey *survey = self->survey;
  size_t basis = 0;
  for (size_t fitting = 0; basis < survey->bases.count; basis++, fitting = 0) {
    while (fitting < count && fits(self, &survey->bases.data[basis], &asks[fitting])) fitting++;
    if (fitting == count) break;
  }
  if (basis == survey->bases.count) QV_PUSH(&survey->arena, survey->bases, (qv_survey_basis){0});
  for (size_t i = 0; i < count; i++) {
    join(self, &survey->arena, &survey->bases.data[basis], &asks[i]);
    asks[i].basis = (uint32_t)basis;
  }
}

static int compare(size_t a, size_t b) { return (a > b) - (a < b); }

static size_t width_of(const qv_ask *ask) {
  return (size_t)__builtin_popcountll(ask->x | ask->z | ask->turned);
}

static int widest_first(const void *left, const void *right) {
  const qv_ask *a = left, *b = right;
  int order = compare(width_of(b), width_of(a));
  return order ? order : compare(a->order, b->order);
}

static int by_basis_and_sum(const void *left, const void *right) {
  const qv_ask *a = left, *b = right;
  if (a->basis != b->basis) return compare(a->basis, b->basis);
  return a->sum != b->sum ? compare(a->sum, b->sum) : compare(a->order, b->order);
}

static void append(qv_surveyor *self, qv_asks *to, const qv_asks *from) {
  for (size_t i = 0; i < from->count; i++) {
    from->data[i].order = to->count;
    QV_PUSH(self->scratch, *to, from->data[i]);
  }
}

/* Constants stay out of the sums, where they would cost a variance its digits. */
static qv_estimate read_result(qv_surveyor *self, size_t result, qv_asks *out_asks) {
  const qv_requested *wanted = &self->order->results[result];
  qv_estimate estimate = {.kind = wanted->kind == QV_RESULT_EXPVAL     ? QV_ESTIMATE_MEAN
                                  : wanted->kind == QV_RESULT_VARIANCE ? QV_ESTIMATE_SPREAD
                                                                       : QV_ESTIMATE_NONE};
  out_asks->count = 0;
  for (size_t i = 0; i < wanted->observable.term_count; i++) {
    qv_ask ask = qv_ask_from(self, &wanted->observable.terms[i]);
    ask.sum = 2 * (uint32_t)result;
    if (width_of(&ask) == 0 && ask.term.weight.value == QV_WEIGHT_IS_CONSTANT)
      estimate.constant += ask.term.weight.factor;
    else if (ask.term.weight.factor != 0)
      QV_PUSH(self->scratch, *out_asks, ask);
  }
  return estimate;
}

static void write_tallies(qv_survey *survey, const qv_asks *asks) {
  for (size_t i = 0; i < asks->count; i++) {
    const qv_ask *ask = &asks->data[i];
    qv_survey_basis *basis = &survey->bases.data[ask->basis];
    if (i == 0 || ask[-1].basis != ask->basis || ask[-1].sum != ask->sum) {
      if (basis->tally_count++ == 0) basis->first_tally = (uint32_t)survey->tallies.count;
      bool squares = survey->estimates.data[ask->sum / 2].kind == QV_ESTIMATE_SPREAD;
      QV_PUSH(&survey->arena, survey->tallies, (qv_basis_tally){(uint32_t)i, 0, ask->sum, squares});
    }
    survey->tallies.data[survey->tallies.count - 1].term_count++;
    QV_PUSH(&survey->arena, survey->terms, ask->term);
  }
}

static qv_status run_steps(qv_surveyor *self) {
  qv_survey *survey = self->survey;
  const qv_survey_order *order = self->order;
  QV_TRY(qv_survey_place_qubits(self));
  qv_survey_import_values(self);
  qv_survey_basis first = {0};
  for (size_t i = 0; i < order->pinned_count; i++)
    if (survey->places[order->pinned[i]])
      first.z |= UINT64_C(1) << (survey->places[order->pinned[i]] - 1);
  QV_PUSH(&survey->arena, survey->bases, first);

  qv_asks own = {0}, seated = {0}, loose = {0};
  for (size_t i = 0; i < order->result_count; i++) {
    qv_estimate estimate = read_result(self, i, &own);
    bool is_whole = share_a_basis(self, &own);
    if (is_whole) {
      seat(self, own.data, own.count);
    } else if (estimate.kind == QV_ESTIMATE_SPREAD) {
      estimate.kind = QV_ESTIMATE_DIFFERENCE;
      QV_TRY(qv_asks_add_square(self, i, &own));
    }
    append(self, is_whole ? &seated : &loose, &own);
    QV_PUSH(&survey->arena, survey->estimates, estimate);
  }
  if (loose.count) qsort(loose.data, loose.count, sizeof *loose.data, widest_first);
  for (size_t i = 0; i < loose.count; i++) seat(self, &loose.data[i], 1);
  append(self, &seated, &loose);
  if (seated.count) qsort(seated.data, seated.count, sizeof *seated.data, by_basis_and_sum);
  write_tallies(survey, &seated);
  return qv_survey_place_factors(self);
}

/* Apart from its caller, so that no local that the jump could clobber is read after it. */
static __attribute__((noinline)) qv_status guard_steps(qv_surveyor *self, jmp_buf *out_of_memory) {
  if (setjmp(*out_of_memory)) return qv_status_out_of_memory();
  return run_steps(self);
}

qv_status qv_survey_create(const qv_survey_order *order, qv_survey **out_survey) {
  *out_survey = NULL;
  qv_survey *survey = malloc(sizeof *survey);
  if (!survey) return qv_status_out_of_memory();
  jmp_buf out_of_memory;
  qv_arena scratch = {.out_of_memory = &out_of_memory};
  *survey = (qv_survey){.arena = scratch};
  qv_surveyor self = {
      .scratch = &scratch, .survey = survey, .order = order, .factor_memo.arena = &scratch};
  qv_status status = guard_steps(&self, &out_of_memory);
  qv_arena_release(&scratch);
  survey->arena.out_of_memory = NULL;
  if (status == QV_OK)
    *out_survey = survey;
  else
    qv_survey_destroy(survey);
  return status;
}

void qv_survey_destroy(qv_survey *survey) {
  if (!survey) return;
  qv_arena_release(&survey->arena);
  free(survey);
}
