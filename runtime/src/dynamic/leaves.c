/* Adds what the last segment gives for each branch to its row's results. */
#include "base/error.h"
#include "dynamic/walk.h"

#include <string.h>

static void *row_of(const qv_walker *walker, size_t result, size_t row) {
  const qv_outlet *sink = &walker->sinks[result];
  return (uint64_t *)sink->data + (ptrdiff_t)row * sink->row_stride;
}

static double *sums_of(const qv_walker *walker, size_t row) {
  return walker->sums.data + 2 * row * walker->tree->results.count;
}

/* The bits of an outcome that the branch knows. They last until the next call. */
static const uint64_t *known_bits(qv_walker *walker, const qv_leaf_result *result, size_t branch) {
  const uint64_t *bits = walker->bits.data + branch * walker->words;
  uint64_t *words = walker->scratch.data;
  for (size_t i = 0; i < result->words; i++) words[i] = 0;
  for (size_t i = 0; i < result->known.count; i++) {
    qv_known_bit known = result->known.data[i];
    words[known.position / 64] |= (uint64_t)qv_bit_at(bits, known.slot) << known.position % 64;
  }
  return words;
}

static bool may_be_pick(const qv_leaf_result *result, size_t pick, const uint64_t *known) {
  return memcmp(known, result->pick_rests + pick * result->words, result->words * sizeof *known) ==
         0;
}

static void add_probabilities(const qv_leaf_result *result, const uint64_t *known,
                              const double *own, double *row) {
  if (result->pick_indices) {
    for (size_t pick = 0; pick < result->columns; pick++)
      if (may_be_pick(result, pick, known)) row[pick] += own[result->pick_indices[pick]];
    return;
  }
  /* A step to the next index flips its lowest bits, and so their masks. */
  uint64_t steps[QV_MAX_DIMENSIONS + 1] = {0}, column = *known;
  for (size_t i = 0; i < result->wire_count; i++)
    steps[i] = (i ? steps[i - 1] : 0) ^ result->masks[i];
  for (uint64_t i = 0; i < QV_BIT(result->wire_count); column ^= steps[__builtin_ctzll(++i)])
    row[column] += own[i];
}

static void add_exact(qv_walker *walker, size_t number, size_t branch) {
  const qv_leaf_result *result = &walker->tree->results.data[number];
  const qv_slice *source = &walker->slices.data[result->source];
  const double *own = (const double *)source->data + branch * source->columns;
  size_t row = walker->batch.data[branch].row;
  if (result->kind == QV_RESULT_PROBS) {
    add_probabilities(result, known_bits(walker, result, branch), own, row_of(walker, number, row));
  } else if (result->kind == QV_RESULT_STATE) {
    memcpy(row_of(walker, number, row), own, result->columns * sizeof *own);
  } else {
    double *sums = sums_of(walker, row) + 2 * number;
    sums[0] += *own;
    if (result->kind == QV_RESULT_VARIANCE)
      sums[1] += ((const double *)source[1].data)[branch] + *own * *own;
  }
}

static qv_status read_batch(qv_walker *walker, size_t number) {
  const qv_executable *executable = walker->tree->executables.data[number];
  size_t count = walker->batch.count, columns = 0;
  for (size_t i = 0; i < executable->results.count; i++)
    columns += executable->results.data[i].columns;
  QV_TRY(qv_room_reserve(walker, &walker->readings, QV_MEMORY_PINNED,
                         count * columns * sizeof(double)));
  if (!QV_RESIZE(walker->slices, executable->results.count)) return qv_status_out_of_memory();
  double *next = (double *)walker->readings.data;
  for (size_t i = 0; i < executable->results.count; i++, next += count * columns) {
    columns = executable->results.data[i].columns;
    walker->slices.data[i] = (qv_slice){next, count, columns, (ptrdiff_t)columns};
  }
  return qv_walker_execute(walker, number);
}

static uint64_t word_of(const qv_leaf_result *result, const uint64_t *known, uint64_t index,
                        size_t word) {
  uint64_t bits = known[word];
  for (; index; index &= index - 1)
    bits |= result->masks[(size_t)__builtin_ctzll(index) * result->words + word];
  return bits;
}

/* Walkers on other stretches of the row add to the same counts. */
static void add_count(const qv_walker *walker, double *count, uint64_t shots) {
  if (!walker->stretch.end) {
    *count += (double)shots;
    return;
  }
  double seen, sum;
  __atomic_load(count, &seen, __ATOMIC_RELAXED);
  do sum = seen + (double)shots;
  while (!__atomic_compare_exchange(count, &seen, &sum, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
}

static void add_hits(qv_walker *walker, size_t number, size_t branch) {
  const qv_leaf_result *result = &walker->tree->results.data[number];
  const uint64_t *known = known_bits(walker, result, branch);
  void *row = row_of(walker, number, walker->batch.data[branch].row);
  size_t words = result->words, shot = walker->batch.data[branch].first_shot;
  for (const qv_hit *hit = walker->hits.data; hit < walker->hits.data + walker->hits.count;
       shot += hit++->shots)
    if (result->kind == QV_RESULT_SAMPLES) {
      uint64_t *samples = (uint64_t *)row + shot * words;
      for (size_t i = 0; i < words; i++) samples[i] = word_of(result, known, hit->outcome, i);
      for (size_t i = words; i < hit->shots * words; i++) samples[i] = samples[i - words];
    } else if (result->pick_indices) {
      for (size_t pick = 0; pick < result->columns; pick++)
        if (result->pick_indices[pick] == hit->outcome && may_be_pick(result, pick, known))
          add_count(walker, (double *)row + pick, hit->shots);
    } else {
      add_count(walker, (double *)row + word_of(result, known, hit->outcome, 0), hit->shots);
    }
}

static void tally_hits(qv_walker *walker, const qv_survey_basis *basis, size_t branch) {
  const qv_survey *survey = walker->tree->survey;
  qv_tally_tables tables = qv_survey_tables(survey);
  double *sums = walker->leaf_sums.data + 2 * branch * walker->tree->results.count;
  for (size_t first = 0; first < walker->hits.count; first += QV_URN_HANDFUL) {
    qv_handful handful = {0};
    for (size_t i = 0; i < QV_MIN(walker->hits.count - first, QV_URN_HANDFUL); i++) {
      handful.outcomes[i] = walker->hits.data[first + i].outcome;
      handful.shots[i] = (double)walker->hits.data[first + i].shots;
    }
    for (uint32_t i = 0; i < basis->tally_count; i++) {
      const qv_basis_tally *tally = &tables.tallies[basis->first_tally + i];
      qv_tally_add(&tables, tally, walker->values.data + branch * survey->value_count, &handful,
                   sums + tally->sum);
    }
  }
}

static qv_status evaluate_survey(qv_walker *walker) {
  const qv_survey *survey = walker->tree->survey;
  size_t count = walker->batch.count, inputs = qv_last_segment(walker->tree)->inputs.count;
  if (!QV_RESIZE(walker->values, count * survey->value_count)) return qv_status_out_of_memory();
  for (size_t branch = 0; survey->value_count && branch < count; branch++) {
    double *values = walker->values.data + branch * survey->value_count;
    for (size_t i = 0; i < survey->inputs.count; i++)
      values[survey->inputs.data[i].value] =
          walker->inputs.data[branch * inputs + walker->tree->survey_inputs[i]];
    qv_survey_evaluate(survey, values);
  }
  walker->tables.data[walker->tables.count++] =
      (qv_table){walker->values.data + survey->first_gate_value, count, survey->gate_values,
                 (ptrdiff_t)survey->value_count, 1};
  return QV_OK;
}

/* Each basis gets all of a branch's shots. The first gives the samples and frequencies. */
static qv_status sample_basis(qv_walker *walker, size_t number) {
  const qv_tree *tree = walker->tree;
  const qv_survey_basis *basis = &tree->survey->bases.data[number];
  QV_TRY(read_batch(walker, qv_last_segment(tree)->executable + number));
  uint32_t bits = tree->survey->qubit_count;
  for (size_t i = 0; i < walker->batch.count; i++) {
    const qv_branch *branch = &walker->batch.data[i];
    QV_TRY(qv_deal_shots(walker, branch, qv_name_below(branch->name, number),
                         (const double *)walker->readings.data + (i << bits), bits));
    for (size_t result = 0; number == 0 && result < tree->results.count; result++)
      if (qv_is_of_outcomes(tree->results.data[result].kind)) add_hits(walker, result, i);
    if (basis->tally_count) tally_hits(walker, basis, i);
  }
  return QV_OK;
}

/* A leaf's sums over all bases join its row's together, in an order that no batch changes. */
static qv_status sample_leaves(qv_walker *walker) {
  size_t count = 2 * walker->tree->results.count;
  if (!QV_RESIZE(walker->leaf_sums, walker->batch.count * count)) return qv_status_out_of_memory();
  memset(walker->leaf_sums.data, 0, walker->leaf_sums.count * sizeof(double));
  QV_TRY(evaluate_survey(walker));
  for (size_t basis = 0; basis < walker->tree->survey->bases.count; basis++)
    QV_TRY(sample_basis(walker, basis));
  for (size_t branch = 0; branch < walker->batch.count; branch++) {
    double *sums = sums_of(walker, walker->batch.data[branch].row);
    for (size_t i = 0; i < count; i++) sums[i] += walker->leaf_sums.data[branch * count + i];
  }
  return QV_OK;
}

qv_status qv_add_leaves(qv_walker *walker) {
  const qv_tree *tree = walker->tree;
  walker->counts.leaves += walker->batch.count;
  if (tree->survey) return sample_leaves(walker);
  QV_TRY(read_batch(walker, qv_last_segment(tree)->executable));
  for (size_t result = 0; result < tree->results.count; result++)
    for (size_t branch = 0; branch < walker->batch.count; branch++)
      add_exact(walker, result, branch);
  return QV_OK;
}

/* Samples come sorted by their branches. All of a row's results get the same new order. */
static void shuffle(const qv_walker *walker, size_t row, uint64_t *samples, size_t words) {
  qv_draws draws = walker->growths.data[row].draws;
  qv_random_bits pair = {0};
  for (uint64_t shot = 0; shot < walker->shots; shot++) {
    if (shot % 2 == 0) pair = qv_pair_bits(draws, shot / 2);
    uint64_t other =
        (uint64_t)((unsigned __int128)(shot % 2 ? pair.high : pair.low) * (shot + 1) >> 64);
    for (size_t i = 0; i < words; i++) {
      uint64_t moved = samples[shot * words + i];
      samples[shot * words + i] = samples[other * words + i];
      samples[other * words + i] = moved;
    }
  }
}

static double value_of(const qv_walker *walker, size_t number, const double *sums) {
  const qv_tree *tree = walker->tree;
  if (tree->survey)
    return qv_estimate_of(tree->survey->estimates.data[number], sums, (double)walker->shots);
  if (tree->results.data[number].kind == QV_RESULT_EXPVAL) return sums[0];
  /* Only rounding makes it negative, unless a prepared state's norm is above 1. */
  double variance = sums[1] - sums[0] * sums[0];
  return variance < 0 && !tree->is_prepared ? 0 : variance;
}

void qv_finish_results(qv_walker *walker) {
  for (size_t number = 0; number < walker->tree->results.count; number++) {
    const qv_leaf_result *result = &walker->tree->results.data[number];
    for (size_t row = 0; row < walker->rows; row++) {
      void *out = row_of(walker, number, row);
      if (qv_is_observable(result->kind))
        *(double *)out = value_of(walker, number, sums_of(walker, row) + 2 * number);
      else if (result->kind == QV_RESULT_SAMPLES)
        shuffle(walker, row, out, result->words);
      else
        for (size_t i = 0; walker->shots && i < result->columns; i++)
          ((double *)out)[i] /= (double)walker->shots;
    }
  }
}
