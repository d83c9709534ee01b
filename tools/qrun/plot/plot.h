/* The picture of --plot: lines over one axis of the grid, or heat maps over two. It gathers rows
 * into a bounded number of bins, so neither its memory nor its file grows with the sweep. */
#ifndef QV_QRUN_PLOT_PLOT_H
#define QV_QRUN_PLOT_PLOT_H

#include "input/grid.h"
#include "output/tally.h"

/* The most results in a picture. */
#define QV_PLOT_MAX_LINES 10
#define QV_PLOT_MAX_MAPS 6

/* One that varies. Its steps ascend, whichever way it was swept. */
typedef struct qv_plot_axis {
  char *name;
  qv_sweep steps;
  bool is_reversed; /* its rows come from the last step to the first */
  bool is_whole;    /* it counts rows of a file */
  uint64_t repeat;  /* the rows that pass before it takes a step */
  size_t bins;
} qv_plot_axis;

typedef struct qv_plot_range {
  double low, high;
  uint64_t low_row, high_row;
} qv_plot_range;

/* Zero is a destroyed one. A *series* is a result's cell, or an outcome's frequency. */
typedef struct qv_plot {
  const qv_result_shape *shape;
  qv_plot_axis axes[2];
  size_t axis_count;
  size_t series_count;
  qv_plot_range *ranges; /* for each series */
  /* For each bin and series. A line's bin is its lowest and its highest value, and a map's the sum
   * of its values. A map's bins run along the second axis first. */
  double *bins;
  qv_tally tally;
  double *row; /* the series of one row */
} qv_plot;

/* Lays it out for a loaded grid, and allocates little. Destroy it after a failure too. */
bool qv_plot_create(qv_plot *plot, const qv_result_shape *shape, const qv_grid *grid);
void qv_plot_destroy(qv_plot *plot);

/* What it will allocate for its first rows. */
double qv_plot_bytes(const qv_plot *plot);

void qv_plot_add(qv_plot *plot, const qv_result_chunk *chunk);

/* The SVG document, once all rows are added. Warns if some results are left out. */
qv_prose qv_plot_draw(const qv_plot *plot, const char *title, qv_diagnostic_sink sink);

/* The first step that falls into a bin; for `bins`, the count of steps. */
uint64_t qv_plot_axis_first_step(const qv_plot_axis *axis, size_t bin);

uint64_t qv_plot_axis_step(const qv_plot_axis *axis, uint64_t row);

#endif
