#include "plot/plot.h"

#include "base/heap.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* About a bin for each pixel of a line, and for every two or three of a map. */
enum { MAX_LINE_BINS = 600, MAX_MAP_BINS = 200, MAX_BINS_OF_SEVERAL_MAPS = 128 };

/* The likeliest outcomes are known only at the end, so all are gathered, up to this size. */
#define MAX_GATHERED_BYTES 0x1p28

__extension__ typedef unsigned __int128 wide;

uint64_t qv_plot_axis_first_step(const qv_plot_axis *axis, size_t bin) {
  return (uint64_t)(((wide)bin * axis->steps.count + axis->bins - 1) / axis->bins);
}

uint64_t qv_plot_axis_step(const qv_plot_axis *axis, uint64_t row) {
  uint64_t step = row / axis->repeat % axis->steps.count;
  return axis->is_reversed ? axis->steps.count - 1 - step : step;
}

static size_t bin_of(const qv_plot_axis *axis, uint64_t row) {
  return (size_t)((wide)qv_plot_axis_step(axis, row) * axis->bins / axis->steps.count);
}

static qv_plot_axis make_axis(const qv_axis *source, const qv_grid *grid) {
  const qv_source_flag *flag = source->flag;
  qv_plot_axis axis = {.repeat = source->repeat, .steps = flag->sweep};
  bool is_sweep = flag->kind == QV_SOURCE_SWEEP;
  const char *subject = is_sweep ? grid->inputs->list[source->flag_inputs[0]].name : flag->argument;
  const char *slash = is_sweep ? NULL : strrchr(subject, '/');
  qv_prose name = {0};
  if (!is_sweep || flag->sweep.start == flag->sweep.stop) {
    qv_prose_add(&name, "%s of ", is_sweep ? "step" : "row");
    axis.steps = (qv_sweep){1, (double)source->count, source->count};
    axis.is_whole = true;
  } else if (flag->sweep.start > flag->sweep.stop) {
    axis.steps = (qv_sweep){flag->sweep.stop, flag->sweep.start, source->count};
    axis.is_reversed = true;
  }
  qv_prose_add_plain(&name, slash ? slash + 1 : subject);
  axis.name = name.text;
  return axis;
}

static double count_series(const qv_plot *plot) {
  const qv_result_shape *shape = plot->shape;
  if (qv_result_is_counted(shape))
    return shape->outcomes ? (double)shape->outcome_count : exp2((double)shape->bit_count);
  double cells = (double)qv_result_cell_count(shape);
  if (!shape->observables && !shape->gradient_count) return cells;
  return fmin(cells, plot->axis_count == 1 ? QV_PLOT_MAX_LINES : QV_PLOT_MAX_MAPS);
}

static size_t doubles_of_series(const qv_plot *plot) {
  return plot->axes[0].bins * (plot->axis_count == 1 ? 2 : plot->axes[1].bins);
}

static double bytes_of_series(const qv_plot *plot) {
  return (double)((doubles_of_series(plot) + 1) * sizeof(double) + sizeof(qv_plot_range));
}

bool qv_plot_create(qv_plot *plot, const qv_result_shape *shape, const qv_grid *grid) {
  *plot = (qv_plot){.shape = shape};
  if (grid->rows < 2)
    return QV_SAY_ERROR(grid->sink, QV_NOWHERE,
                        "--plot needs something that varies, and there %s; add a --sweep",
                        grid->rows ? "is one row" : "are no rows");
  for (const qv_axis *axis = grid->axes; axis < grid->axes + grid->axis_count; axis++) {
    if (axis->count < 2) continue;
    if (plot->axis_count == 2)
      return QV_SAY_ERROR(
          grid->sink, QV_NOWHERE, "--plot draws one or two things that vary, and %s %s is a third",
          qv_source_flag_spelling(axis->flag), qv_phrase_text(axis->flag->argument).text);
    plot->axes[plot->axis_count++] = make_axis(axis, grid);
  }
  double series = count_series(plot);
  size_t most = series > 1 ? MAX_BINS_OF_SEVERAL_MAPS : MAX_MAP_BINS;
  if (plot->axis_count == 1) most = MAX_LINE_BINS;
  for (qv_plot_axis *axis = plot->axes; axis < plot->axes + plot->axis_count; axis++)
    axis->bins = axis->steps.count < most ? axis->steps.count : most;
  if (series * bytes_of_series(plot) > MAX_GATHERED_BYTES)
    return QV_SAY_ERROR(grid->sink, QV_NOWHERE,
                        "--plot cannot choose among the outcomes of %s; choose what to draw with "
                        "--expval, --outcome or --qubits",
                        qv_phrase_count(shape->bit_count, "bit").text);
  plot->series_count = (size_t)series;
  return true;
}

void qv_plot_destroy(qv_plot *plot) {
  for (size_t i = 0; i < plot->axis_count; i++) free(plot->axes[i].name);
  qv_tally_destroy(&plot->tally);
  free(plot->ranges);
  free(plot->bins);
  free(plot->row);
  *plot = (qv_plot){0};
}

double qv_plot_bytes(const qv_plot *plot) {
  if (!plot->shape) return 0;
  return (double)plot->series_count * bytes_of_series(plot) + qv_tally_bytes(plot->shape);
}

static void allocate(qv_plot *plot) {
  size_t series = plot->series_count, doubles = series * doubles_of_series(plot);
  plot->tally = qv_tally_create(plot->shape);
  plot->row = qv_heap_zeroed(series, sizeof *plot->row);
  plot->ranges = qv_heap_zeroed(series, sizeof *plot->ranges);
  plot->bins = qv_heap_zeroed(doubles, sizeof *plot->bins);
  for (size_t s = 0; s < series; s++)
    plot->ranges[s] = (qv_plot_range){.low = INFINITY, .high = -INFINITY};
  for (size_t i = 0; plot->axis_count == 1 && i < doubles; i++)
    plot->bins[i] = i % 2 ? -INFINITY : INFINITY;
}

static void read_row(qv_plot *plot, const qv_result_chunk *chunk, size_t row) {
  const qv_result_shape *shape = plot->shape;
  bool is_counted = qv_result_is_counted(shape);
  for (size_t s = 0; s < plot->series_count; s++)
    plot->row[s] = is_counted ? 0 : qv_result_cell(shape, chunk, row, s);
  if (!is_counted) return;
  qv_tally_count(&plot->tally, chunk, row);
  for (size_t i = 0; i < plot->tally.count; i++) {
    qv_tally_entry entry = plot->tally.entries[i];
    plot->row[entry.outcome] = (double)entry.count / (double)shape->shots;
  }
}

static void widen(qv_plot_range *range, double value, uint64_t row) {
  if (value < range->low) {
    range->low = value;
    range->low_row = row;
  }
  if (value > range->high) {
    range->high = value;
    range->high_row = row;
  }
}

void qv_plot_add(qv_plot *plot, const qv_result_chunk *chunk) {
  if (!plot->bins) allocate(plot);
  size_t series = plot->series_count;
  bool is_map = plot->axis_count == 2;
  for (size_t row = 0; row < chunk->rows; row++) {
    uint64_t index = chunk->first + row;
    size_t bin = bin_of(&plot->axes[0], index);
    bin = is_map ? bin * plot->axes[1].bins + bin_of(&plot->axes[1], index) : 2 * bin;
    double *gathered = plot->bins + bin * series;
    read_row(plot, chunk, row);
    for (size_t s = 0; s < series; s++) {
      double value = plot->row[s];
      if (is_map) gathered[s] += value;
      if (!isfinite(value)) continue;
      widen(&plot->ranges[s], value, index);
      if (!is_map && value < gathered[2 * s]) gathered[2 * s] = value;
      if (!is_map && value > gathered[2 * s + 1]) gathered[2 * s + 1] = value;
    }
  }
}
