/* Totals to the caller's rows: marginals, single outcomes and observables. */
#include "cpu/cpu.h"

static void store(const qv_cpu_runner *runner, const qv_destination *to, size_t row, size_t column,
                  double result) {
  char *results = to->first_row + (ptrdiff_t)row * to->row_bytes;
  if (runner->element_size == sizeof(double))
    ((double *)results)[column] = result;
  else
    ((float *)results)[column] = (float)result;
}

double qv_cpu_sum_lanes(const qv_plan *plan, const double *lanes, size_t lane, size_t kept) {
  double sum = 0;
  size_t summed = (QV_BIT(plan->lane_qubits) - 1) & ~kept, other = 0;
  do sum += lanes[lane | other];
  while ((other = (other - summed) & summed));
  return sum;
}

/* Writes one column: a lane to each row, or else those that agree with `lane`. */
static void write_column(const qv_cpu_runner *runner, const qv_readout *readout,
                         const double *lanes, size_t lane, size_t column,
                         const qv_destination *to) {
  if (runner->plan->lane_qubits)
    store(runner, to, 0, column, qv_cpu_sum_lanes(runner->plan, lanes, lane, readout->kept_lanes));
  else
    for (size_t row = 0; row < to->rows; row++) store(runner, to, row, column, lanes[row]);
}

static void write_picks(const qv_cpu_runner *runner, const qv_readout *readout, uint64_t section,
                        const double *totals, const qv_destination *to) {
  const qv_pick *pick = qv_first_pick(readout, section),
                *end = readout->picks + readout->pick_count;
  for (; pick < end && pick->section == section; pick++)
    write_column(runner, readout, totals + ((size_t)pick->total << runner->kernels->lane_bits),
                 pick->lane, pick->column, to);
}

void qv_cpu_write_section(const qv_cpu_runner *runner, const qv_readout *readout, uint64_t section,
                          const double *totals, const qv_destination *to) {
  if (readout->has_picks) {
    write_picks(runner, readout, section, totals, to);
    return;
  }
  uint64_t column = readout->first_column ^ qv_combine(readout->section_columns, section);
  for (uint64_t total = 0; total < QV_BIT(readout->total_bits); total++) {
    size_t lane = 0;
    do
      write_column(runner, readout, totals + (total << runner->kernels->lane_bits), lane,
                   column ^ readout->lane_columns[lane], to);
    while ((lane = (lane - readout->kept_lanes) & readout->kept_lanes));
    column ^= readout->total_column_steps[__builtin_ctzll(total + 1)];
  }
}

void qv_cpu_add_parts(double *sums, const double *parts, size_t count, size_t length) {
  for (size_t part = 0; part < count; part++)
    for (size_t i = 0; i < length; i++) sums[i] += parts[part * length + i];
}

void qv_cpu_write_parts(const qv_cpu_runner *runner, const qv_pass *pass, double *parts,
                        const qv_destination *to) {
  int part_bits = pass->readout->part_bits;
  size_t length = qv_part_length(runner, pass);
  for (uint64_t section = 0; section < qv_task_count(pass) >> part_bits; section++) {
    double *first = parts + (section << part_bits) * length;
    qv_cpu_add_parts(first, first + length, QV_BIT(part_bits) - 1, length);
    qv_cpu_write_section(runner, pass->readout, section, first, to);
  }
}

void qv_cpu_write_observable(const qv_cpu_runner *runner, const qv_result *result,
                             const qv_seat *seat, const qv_destination *to) {
  const qv_plan *plan = runner->plan;
  size_t lanes = (size_t)1 << runner->kernels->lane_bits;
  const double *sums = seat->sums + result->sum * lanes;
  qv_scaled offset = result->offset;
  for (size_t row = 0; row < to->rows; row++) {
    double mean = qv_cpu_sum_lanes(plan, sums, row, 0);
    if (result->kind == QV_RESULT_EXPVAL) {
      double value = offset.value == QV_NO_VALUE ? 1 : seat->values[offset.value * lanes + row];
      store(runner, to, row, 0, mean + offset.factor * value);
    } else {
      /* Only rounding makes it negative, unless a prepared state's norm is above 1. */
      double variance = qv_cpu_sum_lanes(plan, sums + lanes, row, 0) - mean * mean;
      store(runner, to, row, 0, variance < 0 && !plan->source ? 0 : variance);
    }
  }
}
