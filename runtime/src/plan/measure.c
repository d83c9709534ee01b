/* Shares the observables' sweeps among passes. A tile must hold both ends of a sweep's flip, so the
 * circuit's last pass takes those that fit it, and passes that only read take the rest. */
#include "plan/planner.h"

#include <stdlib.h>

typedef struct measurer {
  qv_planner *planner;
  qv_word_runs means, applied; /* those that wait; `applied` is by observable */
  qv_pauli_words listed;       /* for the open pass */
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
    qv_word_runs *list = a->applies ? &self->applied : &self->means;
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
    into->max_bins = QV_MAX(into->max_bins, qv_sweep_bins(&sweeps[i]));
  }
  return sweeps;
}

qv_word_runs qv_take_runs(qv_planner *planner, const qv_tiling *tiling, qv_word_runs *waiting) {
  qv_word_runs taken = {0};
  size_t kept = 0;
  for (size_t i = 0; i < waiting->count; i++) {
    if (holds(planner, tiling, waiting->data[i]))
      QV_PUSH(planner->scratch, taken, waiting->data[i]);
    else
      waiting->data[kept++] = waiting->data[i];
  }
  waiting->count = kept;
  return taken;
}

static void take_means(measurer *self, const qv_tiling *tiling, qv_measurement *into,
                       qv_pass *pass) {
  qv_word_runs taken = qv_take_runs(self->planner, tiling, &self->means);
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

void qv_tile_around_runs(const qv_planner *planner, const qv_word_runs *waiting,
                         qv_tiling *out_tiling) {
  qv_span seen;
  seen.rank = 0;
  for (size_t i = 0; i < waiting->count && seen.rank < planner->plan->vector_bits; i++)
    qv_span_add(&seen, qv_vector_part(planner, waiting->data[i].words->x));
  qv_tile_around(planner, NULL, (qv_basis){seen.rank, seen.basis}, 0, out_tiling);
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
    qv_tile_around_runs(planner, self.means.count ? &self.means : &self.applied, &tiling);
    measure_in(&self, &tiling, true, qv_add_plain_pass(planner, &tiling));
  }
}
