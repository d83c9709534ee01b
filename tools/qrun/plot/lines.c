/* A line for each result, over the one axis that varies. */
#include "plot/figure.h"

#include <math.h>
#include <stdio.h>

enum { WIDTH = 600, HEIGHT = 360, LEGEND_STEP = 20, MAX_NAME_WIDTH = 44, MAX_MARKED_POINTS = 32 };

/* Whether two lines lie within a pixel of each other all the way. */
static bool coincide(const qv_figure *figure, size_t a, size_t b, const qv_scale *y) {
  const qv_plot *plot = figure->plot;
  for (size_t bin = 0; bin < plot->axes[0].bins; bin++) {
    const double *lows = plot->bins + 2 * bin * plot->series_count;
    if (fabs(qv_scale_place(y, lows[2 * figure->series[a]]) -
             qv_scale_place(y, lows[2 * figure->series[b]])) > 1)
      return false;
  }
  return true;
}

/* Okabe and Ito's colours, which people with any colour vision tell apart. A line has gaps if its
 * colour is taken, or if it would hide others. */
static qv_phrase stroke_of(const qv_figure *figure, size_t line, const qv_scale *y) {
  static const char *const colours[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                        "#e69f00", "#56b4e9", "#000000"};
  size_t count = sizeof colours / sizeof *colours, hidden = line >= count;
  for (size_t below = 0; below < line; below++) hidden += coincide(figure, below, line, y);
  size_t dash = 16 / (hidden + 1);
  qv_phrase stroke;
  int length = snprintf(stroke.text, sizeof stroke.text, "stroke=\"%s\"", colours[line % count]);
  if (hidden)
    (void)snprintf(stroke.text + length, sizeof stroke.text - (size_t)length,
                   " stroke-dasharray=\"%zu %zu\"", dash, 16 - dash);
  return stroke;
}

static double middle_of(const qv_plot_axis *axis, size_t bin) {
  return qv_sweep_value(&axis->steps, qv_plot_axis_first_step(axis, bin)) / 2 +
         qv_sweep_value(&axis->steps, qv_plot_axis_first_step(axis, bin + 1) - 1) / 2;
}

/* A bin of several rows is drawn from end to end of its values, so that no peak is lost. */
static void add_line(qv_figure *figure, size_t line, const qv_scale *x, const qv_scale *y) {
  const qv_plot *plot = figure->plot;
  const qv_plot_axis *axis = &plot->axes[0];
  qv_prose *svg = &figure->body;
  const double *bins = plot->bins + 2 * figure->series[line];
  size_t stride = 2 * plot->series_count;
  qv_phrase stroke = stroke_of(figure, line, y);
  qv_prose_add(svg, "<polyline %s points=\"", stroke.text);
  double last = 0;
  for (size_t bin = 0; bin < axis->bins; bin++) {
    const double *ends = bins + bin * stride;
    if (ends[0] > ends[1]) continue;
    double across = qv_scale_place(x, middle_of(axis, bin));
    double low = qv_scale_place(y, ends[0]), high = qv_scale_place(y, ends[1]);
    bool rises = fabs(low - last) < fabs(high - last);
    if (low - high > 0.1) qv_prose_add(svg, "%.1f,%.1f ", across, rises ? low : high);
    last = rises ? high : low;
    qv_prose_add(svg, "%.1f,%.1f ", across, last);
  }
  qv_prose_add(svg, "\"><title>");
  qv_svg_add_escaped(svg, figure->names[line]);
  qv_prose_add(svg, "</title></polyline>\n");
  for (size_t bin = 0; axis->bins <= MAX_MARKED_POINTS && bin < axis->bins; bin++)
    if (isfinite(bins[bin * stride]))
      qv_prose_add(svg, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"1.6\" %s/>\n",
                   qv_scale_place(x, middle_of(axis, bin)), qv_scale_place(y, bins[bin * stride]),
                   stroke.text);
}

/* Returns its right edge. */
static double add_legend(qv_figure *figure, double left, const qv_scale *y) {
  double right = left;
  for (size_t i = 0; i < figure->count; i++) {
    double middle = y->to + 8 + LEGEND_STEP * (double)i;
    qv_phrase name = qv_phrase_short(figure->names[i], MAX_NAME_WIDTH);
    qv_prose_add(&figure->body, "<path d=\"M%.1f %.1fh22\" stroke-width=\"2.5\" %s/>\n", left,
                 middle, stroke_of(figure, i, y).text);
    qv_svg_add_text(&figure->body, left + 28, middle + 4, "", name.text);
    right = fmax(right, left + 32 + (QV_SVG_LETTER + 0.5) * (double)qv_prose_width(name.text));
  }
  return right;
}

static const char *quantity_of(const qv_figure *figure) {
  const qv_result_shape *shape = figure->plot->shape;
  if (figure->count == 1) return figure->names[0];
  if (shape->gradient_count) return "value or derivative";
  if (shape->observables) return "value";
  return shape->shots ? "frequency" : "probability";
}

void qv_figure_add_lines(qv_figure *figure) {
  const qv_plot *plot = figure->plot;
  double low = INFINITY, high = -INFINITY, top = figure->height + 6;
  for (size_t i = 0; i < figure->count; i++) {
    low = fmin(low, plot->ranges[figure->series[i]].low);
    high = fmax(high, plot->ranges[figure->series[i]].high);
  }
  double margin = high / 25 - low / 25;
  qv_scale y = qv_scale_spanning(low - margin, high + margin, figure->noise, top + HEIGHT, top);
  double left = qv_svg_left_margin(&y);
  const qv_plot_axis *axis = &plot->axes[0];
  qv_scale x = qv_scale_spanning(axis->steps.start, axis->steps.stop, 1e-14, left, left + WIDTH);
  x.is_whole = axis->is_whole;
  qv_svg_add_frame(&figure->body, &x, axis->name, &y, quantity_of(figure), true);
  qv_prose_add(&figure->body, "<g fill=\"none\" stroke-width=\"1.8\" stroke-linejoin=\"round\">\n");
  for (size_t i = 0; i < figure->count; i++) add_line(figure, i, &x, &y);
  qv_prose_add(&figure->body, "</g>\n");
  double right = figure->count > 1 ? add_legend(figure, x.to + 16, &y) : x.to + 20;
  figure->width = fmax(figure->width, right + 8);
  figure->height = y.from + 52;
}
