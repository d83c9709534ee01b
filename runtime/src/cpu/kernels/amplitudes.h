/* Layout: a finished tile, still in the cache; results are rows of real and imaginary parts in
 * turn. Bound by: the stores to memory. */
#ifndef QV_CPU_KERNELS_AMPLITUDES_H
#define QV_CPU_KERNELS_AMPLITUDES_H

#include "cpu/kernels/bind.h"
#include "cpu/kernels/emit.h"

/* Larger angles would crowd the small ones out of a sum. */
#define MAX_SUMMED_ANGLE 0x1p20

/* Adds exactly: `low` gathers what each addition to `high` rounds away. */
INLINE void add_angle(wide angle, wide *high, wide *low) {
  if (any_above(magnitude(angle), MAX_SUMMED_ANGLE))
    for (int lane = 0; lane < LANES; lane++)
      if (fabs(angle[lane]) > MAX_SUMMED_ANGLE)
        angle[lane] = atan2(sin(angle[lane]), cos(angle[lane]));
  wide sum = *high + angle, taken = sum - *high;
  *low += (*high - (sum - taken)) + (angle - taken);
  *high = sum;
}

/* In the lowest bit: the parity of the nearest multiple of pi. Where rounding could decide it, the
 * cosine itself does, so that the sign always suits the rotation's tangent. */
INLINE wide_bits cosine_is_negative(wide angle) {
  wide turns = angle * M_1_PI, shifted = turns + 0x1.8p52;
  wide doubt = magnitude(turns - (shifted - 0x1.8p52)) + (magnitude(turns) + 1.0) * 0x1p-40;
  wide_bits negative = (wide_bits)shifted;
  if (any_above(doubt, 0.5))
    for (int lane = 0; lane < LANES; lane++)
      if (doubt[lane] > 0.5) negative[lane] = cos(angle[lane]) < 0;
  return negative;
}

static void find_phase(const qv_global_phase *phase, const double *value_lanes, qv_slot_room *out) {
  const wide *values = (const wide *)value_lanes;
  wide high = {0}, low = {0};
  for (const qv_scaled *a = phase->angles; a < phase->angles + phase->angle_count; a++)
    add_angle(values[a->value] * a->factor, &high, &low);
  wide_bits negative = {0};
  for (const qv_scaled *a = phase->cosines; a < phase->cosines + phase->cosine_count; a++)
    negative ^= cosine_is_negative(values[a->value] * a->factor);
  vec sign = narrow(negate_where(negative, splat_wide(1)));
  cvec factor = {sign * (real)phase->real, sign * (real)phase->imag};
  if (phase->angle_count) factor = multiply(factor, multiply(cis_slot(high), cis_slot(low)));
  *(cvec *)out = factor;
}

/* The two are applied apart, as their product may underflow. */
typedef struct correction {
  vec scale;
  cvec phase;
} correction;

INLINE cvec amplitude(const char *stored, correction c) {
  return multiply(
      (cvec){((const cvec *)stored)->re * c.scale, ((const cvec *)stored)->im * c.scale}, c.phase);
}

/* Lanes are rows, and the one tile is walked in the order of the columns. */
INLINE void write_amplitude_rows(const qv_readout *readout, const char *state, correction c,
                                 const qv_destination *to, bool streams) {
  enum { PAIRS = LANES / 2 };
  uint64_t address = 0, column = readout->first_column;
  for (uint64_t next = 1; next <= QV_BIT(readout->total_bits);) {
    vec square[LANES];
    uint64_t first = column;
    UNROLL for (size_t i = 0; i < PAIRS; i++, next++) {
      cvec v = amplitude(state + address, c);
      square[2 * i] = v.re;
      square[2 * i + 1] = v.im;
      address ^= readout->steps[__builtin_ctzll(next)];
      column ^= readout->total_column_steps[__builtin_ctzll(next)];
    }
    store_square(square, to, 2 * first, streams);
  }
}

INLINE void write_amplitude_columns(const qv_readout *readout, const qv_tile_work *work,
                                    correction c, real *row, bool streams) {
  uint64_t address = qv_work_origin(work);
  uint64_t column = readout->first_column ^ qv_combine(readout->section_columns, work->tile);
  for (uint64_t next = 1; next <= QV_BIT(readout->total_bits); next++) {
    cvec v = amplitude(work->state + address, c);
    UNROLL for (int half = 0; half < 2; half++) {
      vec pairs = {0};
      UNROLL for (int i = 0; i < LANES; i++) pairs[i] =
          (i & 1 ? v.im : v.re)[(half * LANES + i) / 2];
      store_result(row + 2 * column + (ptrdiff_t)half * LANES, pairs, streams);
    }
    address ^= readout->steps[__builtin_ctzll(next)];
    column ^= readout->total_column_steps[__builtin_ctzll(next)];
  }
}

/* For a state smaller than a vector, or one with constant qubits among the lowest. */
static void scatter_amplitudes(const qv_plan *plan, const qv_tile_work *work, const correction *c,
                               const qv_destination *to) {
  const qv_readout *readout = work->pass->readout;
  uint64_t address = qv_work_origin(work), next = 1;
  uint64_t column = readout->first_column ^ qv_combine(readout->section_columns, work->tile);
  size_t lanes = plan->lane_qubits ? readout->kept_lanes + 1 : to->rows;
  ptrdiff_t lane_bytes = plan->lane_qubits ? 0 : to->row_bytes;
  for (uint64_t total = 1; total <= QV_BIT(readout->total_bits); total++) {
    cvec v = amplitude(work->state + address, *c);
    for (size_t lane = 0; lane < lanes; lane++) {
      real *pair = (real *)(to->first_row + (ptrdiff_t)lane * lane_bytes) +
                   2 * (column ^ readout->lane_columns[lane]);
      pair[0] = v.re[lane];
      pair[1] = v.im[lane];
    }
    for (uint64_t i = 0; i < QV_BIT(work->pass->tile_bits - readout->total_bits); i++)
      address ^= readout->steps[__builtin_ctzll(next++)];
    column ^= readout->total_column_steps[__builtin_ctzll(total)];
  }
}

static void pick_amplitudes(const qv_plan *plan, const qv_tile_work *work, const correction *c,
                            const qv_destination *to) {
  const qv_readout *readout = work->pass->readout;
  const qv_pick *pick = qv_first_pick(readout, work->tile);
  for (; pick < readout->picks + readout->pick_count && pick->section == work->tile; pick++) {
    uint64_t place = (uint64_t)pick->total << (work->pass->tile_bits - readout->total_bits);
    uint64_t address = qv_work_origin(work) ^ qv_combine(readout->steps, place ^ place >> 1);
    cvec v = amplitude(work->state + address, *c);
    for (size_t row = 0; row < (plan->lane_qubits ? 1 : to->rows); row++) {
      real *pair = (real *)(to->first_row + (ptrdiff_t)row * to->row_bytes) + 2 * pick->column;
      pair[0] = v.re[row | pick->lane];
      pair[1] = v.im[row | pick->lane];
    }
  }
}

static void write_amplitudes(const qv_plan *plan, const qv_tile_work *work, const qv_norms *norms,
                             const qv_slot_room *phase, const qv_destination *to) {
  const qv_readout *readout = work->pass->readout;
  correction c = {scale_of(norms), *(const cvec *)phase};
  if (readout->has_picks)
    pick_amplitudes(plan, work, &c, to);
  else if (!readout->is_straight)
    scatter_amplitudes(plan, work, &c, to);
  else if (plan->lane_qubits)
    write_amplitude_columns(readout, work, c, (real *)to->first_row, can_stream(to));
  else
    write_amplitude_rows(readout, work->state, c, to, can_stream(to));
}

#endif
