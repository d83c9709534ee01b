/* Layout: a tile of psi in, the same tile of lambda out; weights and cotangents in f64.
 * Bound by: the stores to the second cache, one for each vector and sweep. */
#ifndef QV_CPU_KERNELS_SEED_H
#define QV_CPU_KERNELS_SEED_H

#include "cpu/kernels/measure.h"

INLINE void put(char *to, uint64_t address, cwide v, bool clears) {
  cvec *place = (cvec *)(to + address);
  if (!clears) v = (cwide){v.re + widen(place->re), v.im + widen(place->im)};
  *place = (cvec){narrow(v.re), narrow(v.im)};
}

INLINE void put_partners(const qv_sweep *sweep, const qv_tile_work *work, const qv_seed_work *seed,
                         bool has_imaginary, bool across, bool clears) {
  ivec pattern = flip_pattern(sweep->lane_flip);
  const qv_cursor *steps = sweep->steps;
  const wide *bins = (const wide *)seed->bins;
  const char *from = work->state;
  char *to = seed->to;
  uint64_t count = QV_BIT(sweep->bin_bits), terms = QV_BIT(sweep->walk_bits - sweep->bin_bits);
  uint64_t address = qv_work_origin(work), flip = sweep->partner;
  for (uint64_t bin = 0, next = 1; bin < count; bin++) {
    cwide factor = {bins[bin], bins[has_imaginary ? count + bin : bin]};
    for (uint64_t end = next + terms; next < end; next++) {
      cwide p = load_wide(from, address ^ flip, across, pattern);
      cwide v = {factor.re * p.re, factor.re * p.im};
      if (has_imaginary) v = (cwide){v.re - factor.im * p.im, v.im + factor.im * p.re};
      put(to, address, v, clears);
      address ^= steps[__builtin_ctzll(next)].address;
    }
  }
}

static void seed_sweep(const qv_sweep *sweep, const qv_tile_work *work, const qv_seed_work *seed,
                       bool clears) {
  weigh_bins(sweep, (const wide *)seed->values, work->tile, (const wide *)seed->factor.lanes,
             (wide *)seed->bins);
  bool across = sweep->lane_flip;
  if (sweep->has_imaginary)
    put_partners(sweep, work, seed, true, across, clears);
  else if (across)
    put_partners(sweep, work, seed, false, true, clears);
  else if (clears)
    put_partners(sweep, work, seed, false, false, true);
  else
    put_partners(sweep, work, seed, false, false, false);
}

static void seed_multiple(const qv_tile_work *work, const qv_seed_work *seed) {
  const qv_pass *pass = work->pass;
  wide factor = *(const wide *)seed->own_factor.lanes;
  uint64_t address = qv_tile_origin(pass, work->tile);
  for (uint64_t next = 1; next <= QV_BIT(pass->tile_bits); next++) {
    cwide v = load_wide(work->state, address, false, (ivec){0});
    put(seed->to, address, (cwide){v.re * factor, v.im * factor}, true);
    address ^= pass->tile_steps[__builtin_ctzll(next)];
  }
}

/* A term's cotangents, for the row of each lane. */
typedef struct cotangents {
  const qv_seed_work *seed;
  const qv_seed_term *term;
  size_t rows[LANES];
  const double *firsts[LANES]; /* NULL unless one table holds them all */
  ptrdiff_t stride;
} cotangents;

static void find_cotangents(const qv_seed_work *seed, const qv_seed_term *term, cotangents *out) {
  *out = (cotangents){.seed = seed, .term = term};
  if (!seed->inputs) return;
  size_t column = term->first_cotangent;
  const qv_table *table = qv_inputs_find(seed->inputs, &column);
  out->stride = table->column_stride;
  for (size_t lane = 0; lane < LANES; lane++) {
    out->rows[lane] = seed->batch.first_row + QV_MIN(lane, seed->batch.rows - 1);
    if (column + term->columns <= table->columns)
      out->firsts[lane] = qv_table_entry(table, out->rows[lane], column);
  }
}

INLINE double cotangent_at(const cotangents *c, size_t lane, size_t column) {
  if (c->firsts[lane]) return c->firsts[lane][(ptrdiff_t)column * c->stride];
  if (!c->seed->inputs) return column == c->seed->round;
  return qv_inputs_read(c->seed->inputs, c->rows[lane], c->term->first_cotangent + column);
}

static double sum_picks(const cotangents *c, size_t lane, uint64_t index) {
  const qv_pick *pick = c->term->picks, *end = pick + c->term->pick_count;
  for (const qv_pick *high = end; pick < high;) {
    const qv_pick *middle = pick + (high - pick) / 2;
    if (middle->index < index)
      pick = middle + 1;
    else
      high = middle;
  }
  double sum = 0;
  for (; pick < end && pick->index == index; pick++) sum += cotangent_at(c, lane, pick->column);
  return sum;
}

INLINE void seed_columns(const qv_tile_work *work, const qv_seed_work *seed, bool of_amplitudes,
                         bool has_picks) {
  const qv_seeding *seeding = work->pass->seeding;
  cotangents c;
  find_cotangents(seed, seeding->term, &c);
  cwide factor = {*(const wide *)seed->factor.lanes, {0}};
  if (of_amplitudes) {
    const cvec *phase = (const cvec *)seed->phase;
    factor = (cwide){0.5 * widen(phase->re), -0.5 * widen(phase->im)};
  }
  qv_cursor at = {qv_work_origin(work), qv_combine(seeding->tile_columns, work->tile)};
  for (uint64_t next = 1, count = QV_BIT(work->pass->tile_bits); next <= count; next++) {
    wide re = {0}, im = {0};
    UNROLL for (size_t lane = 0; lane < LANES; lane++) {
      uint64_t column = at.selector ^ seeding->lane_columns[lane];
      re[lane] =
          has_picks ? sum_picks(&c, lane, column) : cotangent_at(&c, lane, column << of_amplitudes);
      if (of_amplitudes) im[lane] = cotangent_at(&c, lane, 2 * column + 1);
    }
    cwide v = {re * factor.re - im * factor.im, re * factor.im + im * factor.re};
    if (!of_amplitudes) {
      cwide psi = load_wide(work->state, at.address, false, (ivec){0});
      v = (cwide){re * factor.re * psi.re, re * factor.re * psi.im};
    }
    put(seed->to, at.address, v, seeding->clears);
    qv_step(&at, seeding->steps, next);
  }
}

static void seed_tile(const qv_tile_work *work, const qv_seed_work *seed) {
  const qv_seeding *seeding = work->pass->seeding;
  if (seeding->term->kind == QV_RESULT_STATE)
    seed_columns(work, seed, true, false);
  else if (seeding->term->has_picks)
    seed_columns(work, seed, false, true);
  else if (seeding->term->kind == QV_RESULT_PROBS)
    seed_columns(work, seed, false, false);
  if (seeding->clears && seeding->to_spare) seed_multiple(work, seed);
  for (size_t i = 0; i < seeding->sweep_count; i++)
    seed_sweep(&seeding->sweeps[i], work, seed, i == 0 && seeding->clears && !seeding->to_spare);
}

#endif
