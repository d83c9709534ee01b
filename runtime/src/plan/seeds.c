/* What each result gives the backward passes to start from, and the derivatives by an observable's
 * own coefficients, which are more expectation values. */
#include "base/error.h"
#include "plan/planner.h"

#include <stdlib.h>

enum { MAX_WORD_PAIRS = 1 << 24 };

typedef struct sower {
  qv_planner *planner;
  qv_pauli_words own; /* the observables' words, by result */
  qv_memo sums;
  /* Of the open seed. */
  qv_pauli_words means;
  QV_ARRAY(qv_seed_term) terms;
  QV_ARRAY(qv_direct_term) directs;
} sower;

static const qv_scaled one = {QV_NO_VALUE, 1};

static int compare_flips(const void *left, const void *right) {
  const qv_pauli_word *a = left, *b = right;
  if (a->x != b->x) return a->x < b->x ? -1 : 1;
  return (a->order > b->order) - (a->order < b->order);
}

static void add_word_term(sower *self, qv_seed_term term, qv_word_run run) {
  if (run.count == 0) return;
  qv_pauli_word *words =
      qv_arena_copy(&self->planner->plan->arena, run.words, run.count, sizeof *words);
  for (size_t i = 0; i < run.count; i++) {
    words[i].order = i;
    words[i].applies = true;
  }
  qsort(words, run.count, sizeof *words, compare_flips);
  term.words = words;
  term.word_count = run.count;
  QV_PUSH(self->planner->scratch, self->terms, term);
}

/* Measures `word` into the sum of a direct term. Those that agree but for that sum share one. */
static void measure_for(sower *self, const qv_result *result, qv_direct_term direct,
                        qv_pauli_word word) {
  qv_planner *planner = self->planner;
  uint32_t *sum =
      qv_memo_find(&self->sums, qv_digest_of(0, result->sum, direct.value, direct.sums[1], 0, 0));
  if (*sum == QV_MEMO_NONE) {
    direct.sums[0] = *sum = (uint32_t)planner->plan->sum_count++;
    QV_PUSH(planner->scratch, self->directs, direct);
  }
  word.sum = *sum;
  word.applies = false;
  QV_PUSH(planner->scratch, planner->words, word);
}

/* ab + ba, which is 0 or twice a word. */
static qv_pauli_word anticommutator(const qv_pauli_word *a, const qv_pauli_word *b) {
  qv_pauli_word word = {.x = a->x ^ b->x, .z = a->z ^ b->z};
  int quarter_turns = __builtin_popcountll(a->x & a->z) + __builtin_popcountll(b->x & b->z) +
                      2 * __builtin_popcountll(a->z & b->x) +
                      3 * __builtin_popcountll(word.x & word.z);
  double factor = quarter_turns & 1 ? 0 : quarter_turns & 2 ? -2 : 2;
  word.weight = qv_scaled_times(a->weight, factor * b->weight.factor);
  return word;
}

/* With D the derivative of H, that of <H> is <D>, and that of its variance <HD + DH> - 2 <H> <D>.
 */
static qv_status add_directs(sower *self, const qv_result *result, qv_word_run run,
                             qv_scaled scale) {
  qv_planner *planner = self->planner;
  bool is_variance = result->kind == QV_RESULT_VARIANCE;
  if (!is_variance && qv_tap_value(planner, result->offset.value))
    QV_PUSH(planner->scratch, self->directs,
            (qv_direct_term){result->offset.value,
                             qv_scaled_times(scale, result->offset.factor),
                             {QV_NO_VALUE, QV_NO_VALUE}});
  size_t tapped = 0;
  for (size_t i = 0; i < run.count; i++) tapped += qv_tap_value(planner, run.words[i].weight.value);
  if (is_variance && tapped * run.count > MAX_WORD_PAIRS)
    return qv_status_create(QV_CODE_UNSUPPORTED,
                            "the derivative of a variance by the coefficients of %zu of its %zu "
                            "Pauli words takes more than %d products of two; ask for fewer at once",
                            tapped, run.count, MAX_WORD_PAIRS);
  for (const qv_pauli_word *word = run.words; word < run.words + run.count; word++) {
    uint32_t value = word->weight.value;
    if (!qv_tap_value(planner, value)) continue;
    qv_direct_term plain = {value, scale, {QV_NO_VALUE, QV_NO_VALUE}};
    qv_direct_term times_mean = {value, qv_scaled_times(scale, -2), {QV_NO_VALUE, result->sum}};
    qv_pauli_word bare = *word;
    bare.weight.value = QV_NO_VALUE;
    measure_for(self, result, is_variance ? times_mean : plain, bare);
    for (size_t i = 0; is_variance && i < run.count; i++) {
      qv_pauli_word product = anticommutator(&run.words[i], &bare);
      if (product.weight.factor != 0) measure_for(self, result, plain, product);
    }
  }
  return QV_OK;
}

static qv_status add_observable(sower *self, const qv_result *result, qv_word_run run,
                                size_t cotangent) {
  qv_planner *planner = self->planner;
  qv_scaled scale = planner->gradient->has_cotangents ? qv_scaled_input(planner, cotangent) : one;
  /* An omitted variance is still needed for its mean. */
  for (size_t i = 0; i < run.count; i++) {
    qv_pauli_word word = run.words[i];
    word.applies &= !planner->request->omits_values;
    if (!planner->request->omits_values || result->kind == QV_RESULT_VARIANCE)
      QV_PUSH(planner->scratch, planner->words, word);
    if (result->kind == QV_RESULT_VARIANCE || !planner->sweeps_back) continue;
    word.weight = qv_scaled_product(planner, word.weight, scale);
    QV_PUSH(planner->scratch, self->means, word);
  }
  if (result->kind == QV_RESULT_VARIANCE && planner->sweeps_back)
    add_word_term(self, (qv_seed_term){.kind = result->kind, .scale = scale, .mean = result->sum},
                  run);
  return add_directs(self, result, run, scale);
}

static void add_columns(sower *self, const qv_requested *wanted, size_t cotangent, size_t columns) {
  qv_seed_term term = {
      .kind = wanted->kind, .scale = one, .first_cotangent = cotangent, .columns = columns};
  qv_find_seed_columns(self->planner, wanted, &term);
  QV_PUSH(self->planner->scratch, self->terms, term);
}

static void close_seed(sower *self, qv_seed *seed) {
  qv_arena *arena = &self->planner->plan->arena;
  add_word_term(self, (qv_seed_term){.kind = QV_RESULT_EXPVAL, .scale = one},
                (qv_word_run){self->means.data, self->means.count});
  seed->terms = QV_KEEP(arena, self->terms);
  seed->term_count = self->terms.count;
  seed->directs = QV_KEEP(arena, self->directs);
  seed->direct_count = self->directs.count;
  self->means.count = self->terms.count = self->directs.count = 0;
}

qv_status qv_plan_seeds(qv_planner *planner) {
  qv_gradient *gradient = planner->gradient;
  gradient->seed_count = gradient->has_cotangents ? 1 : planner->wanted_count;
  gradient->seeds = planner->seeds = QV_NEW(&planner->plan->arena, qv_seed, gradient->seed_count);
  sower self = {.planner = planner, .own = planner->words, .sums = {.arena = planner->scratch}};
  planner->words = (qv_pauli_words){0};
  for (size_t i = 0, column = 0, next = 0; i < planner->wanted_count; i++) {
    const qv_result *result = &planner->results[i];
    size_t cotangent = planner->program->parameter_count + column, first = next;
    if (qv_is_observable(result->kind)) {
      while (next < self.own.count && self.own.data[next].sum == result->sum) next++;
      qv_word_run run = {next > first ? &self.own.data[first] : NULL, next - first};
      QV_TRY(add_observable(&self, result, run, cotangent));
    } else if (planner->sweeps_back) {
      add_columns(&self, &planner->wanted[i], cotangent, result->columns);
    }
    if (!gradient->has_cotangents) {
      planner->seeds[i] = (qv_seed){.first_round = column, .round_count = result->columns};
      close_seed(&self, &planner->seeds[i]);
    }
    column += result->columns;
  }
  if (gradient->has_cotangents) {
    planner->seeds->round_count = 1;
    close_seed(&self, planner->seeds);
  }
  bool has_terms = false;
  for (size_t i = 0; i < gradient->seed_count; i++) has_terms |= planner->seeds[i].term_count > 0;
  planner->sweeps_back = has_terms;
  return QV_OK;
}
