/* A run's tables, read as one whose columns are theirs side by side. */
#ifndef QV_CPU_INPUTS_H
#define QV_CPU_INPUTS_H

#include "backend.h"

static inline const double *qv_table_entry(const qv_table *table, size_t row, size_t column) {
  return table->data + (ptrdiff_t)row * table->row_stride +
         (ptrdiff_t)column * table->column_stride;
}

/* The table that holds a column, which then counts from that table's first. */
static inline const qv_table *qv_inputs_find(const qv_inputs *inputs, size_t *column) {
  const qv_table *table = inputs->tables;
  for (; *column >= table->columns; table++) *column -= table->columns;
  return table;
}

/* Slow: it searches the tables. */
double qv_inputs_read(const qv_inputs *inputs, size_t row, size_t column);

/* A plan's values for one row. Without inputs, those that depend on them are not a number. */
void qv_find_values(const qv_plan *plan, const qv_inputs *inputs, size_t row, double *values);

/* The error for the first of a row's prepared amplitudes, or of its values, that is not finite. */
qv_status qv_check_amplitudes(const qv_source *source, const qv_inputs *inputs, size_t row);
qv_status qv_check_values(const qv_plan *plan, const double *values, size_t stride, size_t row);

#endif
