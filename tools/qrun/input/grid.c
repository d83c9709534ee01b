#include "input/grid.h"

#include "base/heap.h"
#include "base/prose.h"
#include "input/binding.h"

#include <stdlib.h>
#include <sys/stat.h>

bool qv_grid_open(qv_grid *grid, const qv_source_flag *flags, size_t flag_count,
                  const qv_inputs *inputs, qv_diagnostic_sink sink) {
  *grid = (qv_grid){.inputs = inputs,
                    .sink = sink,
                    .axes = qv_heap_zeroed(flag_count, sizeof(qv_axis)),
                    .axis_count = flag_count};
  for (size_t i = 0; i < flag_count; i++) {
    qv_axis *axis = &grid->axes[i];
    axis->flag = &flags[i];
    axis->count = flags[i].kind == QV_SOURCE_SWEEP ? flags[i].sweep.count : 1;
    if (flags[i].kind != QV_SOURCE_TABLE) continue;
    axis->table = qv_heap_zeroed(1, sizeof *axis->table);
    if (!qv_table_file_open(axis->table, flags[i].argument, inputs, sink)) return false;
  }
  return qv_grid_bind(grid);
}

void qv_grid_destroy(qv_grid *grid) {
  for (size_t i = 0; i < grid->axis_count; i++) {
    qv_axis *axis = &grid->axes[i];
    if (axis->table) qv_table_file_close(axis->table);
    free(axis->table);
    free(axis->flag_inputs);
    free(axis->block);
  }
  free(grid->axes);
  *grid = (qv_grid){0};
}

static uint64_t guess_count(const qv_axis *axis) {
  enum { BYTES_A_CELL = 12 };
  const qv_table_file *table = axis->table;
  if (!table || axis->block) return axis->count;
  if (!table->is_text) return table->rows.rows;
  struct stat file;
  if (fstat(table->fd, &file) != 0 || !S_ISREG(file.st_mode) || !table->column_count) return 0;
  return 1 + ((uint64_t)file.st_size / BYTES_A_CELL / table->column_count);
}

uint64_t qv_grid_guess_rows(const qv_grid *grid) {
  uint64_t rows = 1;
  for (size_t i = 0; i < grid->axis_count; i++)
    if (__builtin_mul_overflow(rows, guess_count(&grid->axes[i]), &rows)) return 0;
  return rows;
}

bool qv_grid_load(qv_grid *grid) {
  for (size_t i = 0; i < grid->axis_count; i++) {
    qv_axis *axis = &grid->axes[i];
    if (!axis->table) continue;
    if (!qv_table_file_load(axis->table)) return false;
    const qv_stored_array *rows = &axis->table->rows;
    axis->count = rows->rows;
    axis->block = qv_heap_zeroed(qv_stored_array_block_rows(rows) * rows->columns, sizeof(double));
  }
  return qv_grid_count_rows(grid);
}

bool qv_grid_count_rows(qv_grid *grid) {
  grid->rows = 1;
  for (size_t i = grid->axis_count; i-- > 0;) {
    grid->axes[i].repeat = grid->rows;
    if (__builtin_mul_overflow(grid->rows, grid->axes[i].count, &grid->rows) ||
        grid->rows > INT64_MAX)
      return QV_SAY_ERROR(grid->sink, QV_NOWHERE,
                          "the tables and sweeps make a grid of more than 2^63 rows");
  }
  return true;
}

/* NULL after an error. */
static const double *table_row(qv_axis *axis, uint64_t index) {
  const qv_stored_array *rows = &axis->table->rows;
  if (index - axis->block_first >= axis->block_count) {
    /* Blocks start at multiples of their size, so a table of one block is read once. */
    size_t most = qv_stored_array_block_rows(rows);
    uint64_t first = index - index % most;
    size_t count = rows->rows - first < most ? rows->rows - first : most;
    axis->block_count = 0;
    if (!qv_table_file_read(axis->table, first, count, axis->block)) return NULL;
    axis->block_first = first;
    axis->block_count = count;
  }
  return axis->block + (index - axis->block_first) * rows->columns;
}

static bool fill_axis(qv_axis *axis, uint64_t first, size_t count, double *out, size_t stride) {
  const qv_source_flag *flag = axis->flag;
  const size_t *inputs = axis->table ? axis->table->column_inputs : axis->flag_inputs;
  size_t width = axis->table ? axis->table->column_count : flag->value_count;
  const double *values = flag->values;
  double swept = 0;
  if (flag->kind == QV_SOURCE_SWEEP) {
    values = &swept;
    width = 1;
  }
  uint64_t index = first / axis->repeat % axis->count;
  uint64_t run = axis->repeat - first % axis->repeat;
  while (count && width) {
    if (axis->table) values = table_row(axis, index);
    if (!values) return false;
    if (flag->kind == QV_SOURCE_SWEEP) swept = qv_sweep_value(&flag->sweep, index);
    for (; run && count; run--, count--, out += stride)
      for (size_t c = 0; c < width; c++) out[inputs[c]] = values[c];
    run = axis->repeat;
    if (++index == axis->count) index = 0;
  }
  return true;
}

bool qv_grid_fill(qv_grid *grid, uint64_t first, size_t count, double *out_rows) {
  size_t stride = grid->inputs->count + grid->spare_columns;
  for (size_t i = 0; i < grid->axis_count && count; i++)
    if (!fill_axis(&grid->axes[i], first, count, out_rows, stride)) return false;
  return true;
}

void qv_grid_explain_row(qv_grid *grid, uint64_t row) {
  for (size_t i = 0; i < grid->axis_count; i++) {
    qv_axis *axis = &grid->axes[i];
    if (!axis->table) continue;
    uint64_t index = row / axis->repeat % axis->count;
    qv_spot spot = qv_spot_file(axis->table->path);
    const double *values = axis->table->is_text ? table_row(axis, index) : NULL;
    if (values && values[axis->table->column_count] <= UINT32_MAX) {
      spot.location.line = (uint32_t)values[axis->table->column_count];
      spot.location.column = 1;
    }
    qv_say(grid->sink, QV_SEVERITY_NOTE, spot, "the values come from %s of this table",
           qv_phrase_row(index).text);
  }
}
