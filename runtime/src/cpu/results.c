/* Totals to the caller's rows: marginals, single outcomes, and results with constant bits. */
#include "cpu/cpu.h"

#include <string.h>

static void store(const qv_cpu_runner *runner, const qv_destination *to, size_t row, size_t column,
                  double probability) {
  char *results = to->first_row + (ptrdiff_t)row * to->row_bytes;
  if (runner->element_size == sizeof(double))
    ((double *)results)[column] = probability;
  else
    ((float *)results)[column] = (float)probability;
}

/* Writes one column: a lane to each row, or else the sum of the lanes that agree with `lane` in
 * the measured qubits. */
static void write_column(const qv_cpu_runner *runner, const double *lanes, size_t lane,
                         size_t column, const qv_destination *to) {
  const qv_plan *plan = runner->plan;
  if (!plan->lane_qubits) {
    for (size_t row = 0; row < to->rows; row++) store(runner, to, row, column, lanes[row]);
    return;
  }
  double sum = 0;
  for (; lane < QV_BIT(plan->lane_qubits); lane += QV_BIT(plan->readout.kept_lane_bits))
    sum += lanes[lane];
  store(runner, to, 0, column, sum);
}

static void write_picks(const qv_cpu_runner *runner, uint64_t section, const double *totals,
                        const qv_destination *to) {
  const qv_pick *pick = runner->plan->readout.picks, *end = pick + runner->plan->readout.pick_count;
  for (const qv_pick *high = end; pick < high;) {
    const qv_pick *middle = pick + (high - pick) / 2;
    if (middle->section < section)
      pick = middle + 1;
    else
      high = middle;
  }
  for (; pick < end && pick->section == section; pick++)
    write_column(runner, totals + ((size_t)pick->total << runner->kernels->lane_bits), pick->lane,
                 pick->column, to);
}

void qv_cpu_write_section(const qv_cpu_runner *runner, uint64_t section, const double *totals,
                          const qv_destination *to) {
  const qv_readout *readout = &runner->plan->readout;
  if (readout->has_picks) {
    write_picks(runner, section, totals, to);
    return;
  }
  uint64_t column = readout->first_column ^ qv_combine(readout->section_columns, section);
  for (uint64_t total = 0; total < QV_BIT(readout->total_bits); total++) {
    for (size_t lane = 0; lane < QV_BIT(readout->kept_lane_bits); lane++)
      write_column(runner, totals + (total << runner->kernels->lane_bits), lane,
                   column ^ readout->lane_columns[lane], to);
    column ^= readout->total_column_steps[__builtin_ctzll(total + 1)];
  }
}

void qv_cpu_write_parts(const qv_cpu_runner *runner, double *parts, const qv_destination *to) {
  int part_bits = runner->plan->readout.part_bits;
  size_t length = runner->totals_bytes / sizeof(double);
  for (uint64_t section = 0; section < qv_readout_tasks(runner->plan) >> part_bits; section++) {
    double *first = parts + (section << part_bits) * length;
    for (size_t part = 1; part < QV_BIT(part_bits); part++)
      for (size_t i = 0; i < length; i++) first[i] += first[part * length + i];
    qv_cpu_write_section(runner, section, first, to);
  }
}

void qv_cpu_clear_results(const qv_cpu_runner *runner, const qv_destination *to) {
  for (size_t row = 0; row < to->rows; row++)
    memset(to->first_row + (ptrdiff_t)row * to->row_bytes, 0,
           runner->plan->readout.columns * runner->element_size);
}
