/* The passes that make lambda. Words go into sweeps and tiles as they do for a measurement. */
#include "plan/planner.h"

static void add_pass(qv_planner *planner, const qv_tiling *tiling, qv_seeding seeding,
                     double operations) {
  qv_seeding *kept = qv_arena_copy(&planner->plan->arena, &seeding, 1, sizeof seeding);
  qv_pass *pass = qv_add_plain_pass(planner, tiling);
  pass->seeding = kept;
  pass->operations = operations;
}

static void add_sweeps(qv_planner *planner, const qv_tiling *tiling, qv_word_runs runs,
                       qv_seeding seeding) {
  qv_sweep *sweeps = QV_NEW(&planner->plan->arena, qv_sweep, runs.count);
  double operations = 0;
  for (size_t i = 0; i < runs.count; i++) {
    sweeps[i] = qv_encode_sweep(planner, tiling, runs.data[i], &operations);
    seeding.max_bins = QV_MAX(seeding.max_bins, qv_sweep_bins(&sweeps[i]));
  }
  seeding.sweeps = sweeps;
  seeding.sweep_count = runs.count;
  add_pass(planner, tiling, seeding, operations);
}

/* The words that fit the tiles `last`, which may be NULL, come last. Returns whether any do. */
static bool add_word_passes(qv_planner *planner, qv_seeding seeding, const qv_tiling *last) {
  const qv_pauli_word *words = seeding.term->words;
  qv_word_runs waiting = {0}, joined = {0};
  for (size_t first = 0, end = 0; first < seeding.term->word_count; first = end) {
    while (end < seeding.term->word_count && words[end].x == words[first].x) end++;
    QV_PUSH(planner->scratch, waiting, (qv_word_run){&words[first], end - first});
  }
  if (last) joined = qv_take_runs(planner, last, &waiting);
  for (; waiting.count; seeding.clears = false) {
    qv_tiling tiling;
    qv_tile_around_runs(planner, &waiting, &tiling);
    add_sweeps(planner, &tiling, qv_take_runs(planner, &tiling, &waiting), seeding);
  }
  if (joined.count) add_sweeps(planner, last, joined, seeding);
  return joined.count > 0;
}

static uint64_t column_of(const qv_seed_term *term, uint64_t index) {
  return term->has_picks ? index & term->measured : qv_combine(term->bit_columns, index);
}

static void add_column_pass(qv_planner *planner, qv_seeding seeding, const qv_tiling *tiling) {
  enum { GATHER_OPERATIONS = 8 };
  qv_plan *plan = planner->plan;
  qv_cursor *steps = QV_NEW(&plan->arena, qv_cursor, (size_t)tiling->tile_bits + 1), sum = {0};
  uint64_t *of_tiles =
      QV_NEW(&plan->arena, uint64_t, (size_t)(tiling->all.rank - tiling->tile_bits));
  for (int i = 0; i < tiling->all.rank; i++) {
    uint64_t column = column_of(seeding.term, tiling->all.basis[i] << plan->lane_qubits);
    sum.address ^= qv_address(planner, tiling->all.basis[i]);
    sum.selector ^= column;
    if (i < tiling->tile_bits)
      steps[i] = sum;
    else
      of_tiles[i - tiling->tile_bits] = column;
  }
  for (unsigned lane = 0; lane < QV_MAX_LANES; lane++)
    seeding.lane_columns[lane] =
        seeding.term->first_column ^ column_of(seeding.term, qv_lane_part(planner, lane));
  seeding.steps = steps;
  seeding.tile_columns = of_tiles;
  add_pass(planner, tiling, seeding, GATHER_OPERATIONS);
}

static void encode_seed(qv_planner *planner, qv_seed *seed, const qv_tiling *first_backward) {
  bool joins = false;
  planner->passes.count = 0;
  for (size_t i = 0; i < seed->term_count; i++) {
    const qv_seed_term *term = &seed->terms[i];
    bool has_halves = term->kind == QV_RESULT_VARIANCE;
    qv_seeding seeding = {.term = term, .clears = i == 0, .from_spare = has_halves};
    joins = i + 1 == seed->term_count;
    if (has_halves)
      add_word_passes(planner, (qv_seeding){.term = term, .clears = true, .to_spare = true}, NULL);
    if (qv_is_observable(term->kind))
      joins = add_word_passes(planner, seeding, joins ? first_backward : NULL);
    else
      add_column_pass(planner, seeding, first_backward);
  }
  seed->passes = QV_KEEP(&planner->plan->arena, planner->passes);
  seed->pass_count = planner->passes.count - joins;
  seed->joined = joins ? &seed->passes[seed->pass_count] : NULL;
}

void qv_encode_seeds(qv_planner *planner, const qv_tiling *first_backward) {
  for (size_t i = 0; i < planner->gradient->seed_count; i++)
    encode_seed(planner, &planner->seeds[i], first_backward);
}
