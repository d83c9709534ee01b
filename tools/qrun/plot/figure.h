/* A picture while it is drawn. */
#ifndef QV_QRUN_PLOT_FIGURE_H
#define QV_QRUN_PLOT_FIGURE_H

#include "plot/plot.h"
#include "plot/svg.h"

typedef struct qv_figure {
  const qv_plot *plot;
  size_t series[QV_PLOT_MAX_LINES]; /* those that are drawn */
  char *names[QV_PLOT_MAX_LINES];
  size_t count;
  double noise; /* the share of a value that may be rounding */
  qv_prose body;
  double width, height; /* that the body has reached */
} qv_figure;

/* Each draws below the figure's height, and adds to it. */
void qv_figure_add_lines(qv_figure *figure);
void qv_figure_add_maps(qv_figure *figure);

#endif
