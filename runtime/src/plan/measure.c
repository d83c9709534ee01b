/* Shares the observables' sweeps among passes. A tile must hold both ends of a sweep's flip, so the
 * circuit's last pass takes those that fit it, and passes that only read take the rest. */
#include "plan/planner.h"

#include <stdlib.h>

typedef QV_ARRAY(qv_word_run) run_list;

typedef struct measurer {
  qv_planner *planner;
  run_list means, applied; /* those that wait; `applied` is by observable */
  qv_pauli_words listed;   /* for the open pass */
} measurer;

/* A total order, so that the sums' order does not depend on the sort. */
static int compare_words(const void *left, const void *right) {
  const qv_pauli_word *a = left, *b = right;
  if (a->applies != b->applies) return a->applies ? 1 : -1;
  if (a->applies && a->sum != b->sum) return a->sum < b->sum ? -1 : 1;
  if (a->x != b->x) return a->x < b->x ? -1 : 1;
  return (a->order > b->order) - (a->order < b->order);
}

static void find_runs(measurer *self) {
  qv_planner *planner = self->planner;
  qv_pauli_word *words = planner->words.data;
  size_t count = planner->words.count;
  for (size_t i = 0; i < count; i++) words[i].order = i;
  qsort(words, count, sizeof *words, compare_words);
  for (size_t first = 0, end = 0; first < count; first = end) {
    const qv_pauli_word *a = &words[first];
    while (end < count && words[end].x == a->x && words[end].applies == a->applies &&
           (!a->applies || words[end].sum == a->sum))
      end++;
    run_list *list = a->applies ? &self->applied : &self->means;
    QV_PUSH(planner->scratch, *list, (qv_word_run){a, end - first});
  }
}

static bool holds(const qv_planner *planner, const qv_tiling *tiling, qv_word_run run) {
  uint64_t flip = qv_vector_part(planner, run.words->x);
  return qv_tile_holds(tiling, flip);
}

static const qv_sweep *encode_runs(measurer *self, const qv_tiling *tiling, const qv_word_run *runs,
                                   size_t count, qv_measurement *into, qv_pass *pass) {
  qv_planner *planner = self->planner;
  if (planner->plan->geometry.lists_actions) {
    for (const qv_word_run *run = runs; run < runs + count; run++) {
      for (size_t i = 0; i < run->count; i++)
        QV_PUSH(planner->scratch, self->listed, run->words[i]);
      pass->operations += 7 + (double)run->count;
    }
    return NULL;
  }
  qv_sweep *sweeps = QV_NEW(&planner->plan->arena, qv_sweep, count);
  for (size_t i = 0; i < count; i++) {
    sweeps[i] = qv_encode_sweep(planner, tiling, runs[i], &pass->operations);
    into->max_bins = QV_MAX(into->max_bins, QV_BIT(sweeps[i].bin_bits + sweeps[i].has_imaginary));
  }
  return sweeps;
}

static void take_means(measurer *self, const qv_tiling *tiling, qv_measurement *into,
                       qv_pass *pass) {
  run_list taken = {0};
  size_t kept = 0;
  for (size_t i = 0; i < self->means.count; i++) {
    if (holds(self->planner, tiling, self->means.data[i]))
      QV_PUSH(self->planner->scratch, taken, self->means.data[i]);
    else
      self->means.data[kept++] = self->means.data[i];
  }
  self->means.count = kept;
  into->sweeps = encode_runs(self, tiling, taken.data, taken.count, into, pass);
  into->sweep_count = taken.count;
}

/* An observable is applied whole. Only a pass that changes nothing can reach into other tiles. */
static void take_applications(measurer *self, const qv_tiling *tiling, bool only_reads,
                              qv_measurement *into, qv_pass *pass) {
  qv_planner *planner = self->planner;
  QV_ARRAY(qv_application) taken = {0};
  qv_word_run *runs = self->applied.data;
  size_t kept = 0;
  for (size_t first = 0, end = 0; first < self->applied.count; first = end) {
    uint32_t sum = runs[first].words->sum;
    bool fits = true;
    for (; end < self->applied.count && runs[end].words->sum == sum; end++)
      fits = fits && (only_reads || holds(planner, tiling, runs[end]));
    if (!fits) {
      while (first < end) runs[kept++] = runs[first++];
      continue;
    }
    const qv_sweep *sweeps = encode_runs(self, tiling, runs + first, end - first, into, pass);
    QV_PUSH(planner->scratch, taken, (qv_application){sweeps, end - first, sum});
    pass->operations += 4;
  }
  self->applied.count = kept;
  into->applications = QV_KEEP(&planner->plan->arena, taken);
  into->application_count = taken.count;
}

static void measure_in(measurer *self, const qv_tiling *tiling, bool only_reads, qv_pass *pass) {
  qv_planner *planner = self->planner;
  uint64_t addresses[QV_MAX_DIMENSIONS] = {0};
  for (int i = 0; i < tiling->tile_bits; i++)
    addresses[i] = qv_address(planner, tiling->all.basis[i]);
  qv_measurement measurement = {.steps = qv_plan_steps(planner, addresses, tiling->tile_bits),
                                .part_bits =
                                    QV_MIN(tiling->all.rank - tiling->tile_bits, QV_MIN_PART_BITS)};
  take_means(self, tiling, &measurement, pass);
  take_applications(self, tiling, only_reads, &measurement, pass);
  measurement.paulis = QV_KEEP(&planner->plan->arena, self->listed);
  measurement.pauli_count = self->listed.count;
  self->listed.count = 0;
  if (measurement.sweep_count || measurement.application_count)
    pass->measurement = qv_arena_copy(&planner->plan->arena, &measurement, 1, sizeof measurement);
}

/* Around the flips that wait first. */
static void choose_tiling(const measurer *self, qv_tiling *out_tiling) {
  uint64_t flips[QV_MAX_DIMENSIONS];
  qv_span seen;
  seen.rank = 0;
  const run_list *list = self->means.count ? &self->means : &self->applied;
  for (size_t i = 0; i < list->count && seen.rank < self->planner->plan->vector_bits; i++) {
    uint64_t flip = qv_vector_part(self->planner, list->data[i].words->x);
    if (qv_span_add(&seen, flip)) flips[seen.rank - 1] = flip;
  }
  qv_tile_around(self->planner, NULL, (qv_basis){seen.rank, flips}, 0, out_tiling);
}

void qv_plan_measurements(qv_planner *planner, const qv_tiling *last) {
  if (planner->words.count == 0) return;
  measurer self = {.planner = planner};
  find_runs(&self);
  if (last) {
    qv_tiling tiling = *last;
    qv_sort_tile(&tiling);
    measure_in(&self, &tiling, false, &planner->passes.data[planner->passes.count - 1]);
  }
  while (self.means.count || self.applied.count) {
    qv_tiling tiling;
    choose_tiling(&self, &tiling);
    measure_in(&self, &tiling, true, qv_add_plain_pass(planner, &tiling));
  }
}
