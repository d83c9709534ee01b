/* A heat map for each result, with the first axis across and the second up. */
#include "base/heap.h"
#include "plot/figure.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { SHADES = 128, LARGE_SIDE = 400, SMALL_SIDE = 300, BAR_GAP = 14, BAR_WIDTH = 14 };

/* Samples of viridis, whose lightness rises evenly. */
static qv_phrase colour_of(double share) {
  static const unsigned char stops[][3] = {{68, 1, 84},    {71, 45, 123},  {59, 82, 139},
                                           {44, 114, 142}, {33, 145, 140}, {40, 174, 128},
                                           {94, 201, 98},  {173, 220, 48}, {253, 231, 37}};
  size_t last = sizeof stops / sizeof *stops - 1;
  double place = share * (double)last, below = fmin(floor(place), (double)last - 1);
  const unsigned char *from = stops[(size_t)below], *to = stops[(size_t)below + 1];
  unsigned rgb = 0;
  for (size_t i = 0; i < 3; i++)
    rgb = rgb << 8 | (unsigned)lround(from[i] + (place - below) * (to[i] - from[i]));
  qv_phrase colour;
  (void)snprintf(colour.text, sizeof colour.text, "#%06x", rgb);
  return colour;
}

static double steps_in(const qv_plot_axis *axis, size_t bin) {
  return (double)(qv_plot_axis_first_step(axis, bin + 1) - qv_plot_axis_first_step(axis, bin));
}

/* Each bin's shade, from its mean, a row of the picture after another; -1 if that is not finite. */
static int *shade_bins(const qv_plot *plot, size_t series, qv_scale colours) {
  size_t across = plot->axes[0].bins, up = plot->axes[1].bins;
  int *shades = qv_heap_zeroed(across * up, sizeof *shades);
  colours.from = 0;
  colours.to = SHADES - 1;
  for (size_t i = 0; i < across; i++) {
    for (size_t j = 0; j < up; j++) {
      double mean = plot->bins[(i * up + j) * plot->series_count + series] /
                    (steps_in(&plot->axes[0], i) * steps_in(&plot->axes[1], j));
      shades[j * across + i] = isfinite(mean) ? (int)lround(qv_scale_place(&colours, mean)) : -1;
    }
  }
  return shades;
}

/* One path for each shade, in which neighbours share a rectangle. A bin is a unit square. */
static void add_cells(qv_prose *svg, const qv_plot *plot, const int *shades, const qv_scale *x,
                      const qv_scale *y) {
  size_t across = plot->axes[0].bins, up = plot->axes[1].bins;
  qv_prose paths[SHADES] = {{0}};
  for (size_t j = 0; j < up; j++) {
    const int *row = shades + j * across;
    for (size_t i = 0, run; i < across; i += run) {
      for (run = 1; i + run < across && row[i + run] == row[i];) run++;
      if (row[i] >= 0) qv_prose_add(&paths[row[i]], "M%zu %zuh%zuv1H%zu", i, j, run, i);
    }
  }
  qv_prose_add(svg,
               "<g class=\"cells\" shape-rendering=\"crispEdges\" "
               "transform=\"translate(%.1f %.1f) scale(%.6g %.6g)\">\n",
               x->from, y->from, (x->to - x->from) / (double)across,
               (y->to - y->from) / (double)up);
  for (size_t shade = 0; shade < SHADES; shade++) {
    if (paths[shade].length)
      qv_prose_add(svg, "<path fill=\"%s\" d=\"%s\"/>\n",
                   colour_of((double)shade / (SHADES - 1)).text, paths[shade].text);
    free(paths[shade].text);
  }
  qv_prose_add(svg, "</g>\n");
}

/* Returns its right edge. */
static double add_colour_bar(qv_prose *svg, const qv_scale *colours, double left) {
  qv_prose_add(svg,
               "<g class=\"colour-bar\">\n<rect x=\"%.1f\" y=\"%.1f\" width=\"%d\" height=\"%.1f\" "
               "fill=\"url(#shades)\" stroke=\"#444\"/>\n",
               left, colours->to, BAR_WIDTH, colours->from - colours->to);
  qv_ticks ticks = qv_scale_ticks(colours, 34);
  for (size_t i = 0; i < ticks.count; i++) {
    double at = qv_scale_place(colours, ticks.values[i]);
    qv_prose_add(svg, "<path d=\"M%.1f %.1fh4\" stroke=\"#444\"/>\n", left + BAR_WIDTH, at);
    qv_svg_add_text(svg, left + BAR_WIDTH + 7, at + 4, "", ticks.labels[i]);
  }
  qv_prose_add(svg, "</g>\n");
  return left + BAR_WIDTH + 16 + QV_SVG_LETTER * (double)ticks.width;
}

/* A step is in the middle of its cell. */
static qv_scale scale_of(const qv_plot_axis *axis, double from, double to) {
  const qv_sweep *steps = &axis->steps;
  double half = (steps->stop / 2 - steps->start / 2) / (double)(steps->count - 1);
  qv_scale scale = qv_scale_spanning(steps->start - half, steps->stop + half, 1e-14, from, to);
  scale.is_whole = axis->is_whole;
  return scale;
}

/* Returns its right edge. */
static double add_extreme(qv_figure *figure, double x, double y, const char *word, double value,
                          uint64_t row) {
  if (!isfinite(value)) return x;
  qv_prose text = {0};
  qv_prose_add(&text, "%s %.6g at", word, value);
  for (const qv_plot_axis *axis = figure->plot->axes; axis < figure->plot->axes + 2; axis++)
    qv_prose_add(&text, "%s %s = %.*g", axis == figure->plot->axes ? "" : ",",
                 qv_phrase_short(axis->name, 20).text, axis->is_whole ? 16 : 4,
                 qv_sweep_value(&axis->steps, qv_plot_axis_step(axis, row)));
  qv_svg_add_text(&figure->body, x, y, "font-size=\"11\" fill=\"#666\"", text.text);
  double right = x + (QV_SVG_LETTER - 0.5) * (double)qv_prose_width(text.text);
  free(text.text);
  return right;
}

/* Returns its right edge. */
static double add_map(qv_figure *figure, size_t index, double left, double top, double side) {
  const qv_plot *plot = figure->plot;
  qv_prose *svg = &figure->body;
  qv_plot_range range = plot->ranges[figure->series[index]];
  qv_scale y = scale_of(&plot->axes[1], top + side, top);
  left += qv_svg_left_margin(&y);
  qv_scale x = scale_of(&plot->axes[0], left, left + side);
  qv_scale colours = qv_scale_spanning(range.low, range.high, figure->noise, y.from, y.to);
  qv_svg_add_text(svg, left + side / 2, top - 9, "font-size=\"14\" text-anchor=\"middle\"",
                  qv_phrase_short(figure->names[index], (size_t)side / 8).text);
  int *shades = shade_bins(plot, figure->series[index], colours);
  add_cells(svg, plot, shades, &x, &y);
  free(shades);
  qv_svg_add_frame(svg, &x, plot->axes[0].name, &y, plot->axes[1].name, false);
  double right = add_colour_bar(svg, &colours, x.to + BAR_GAP);
  right =
      fmax(right, add_extreme(figure, left, y.from + 58, "highest", range.high, range.high_row));
  return fmax(right, add_extreme(figure, left, y.from + 72, "lowest", range.low, range.low_row));
}

void qv_figure_add_maps(qv_figure *figure) {
  enum { ABOVE = 26, BELOW = 86, STOPS = 8 };
  qv_prose_add(&figure->body, "<defs><linearGradient id=\"shades\" x1=\"0\" y1=\"1\" x2=\"0\" "
                              "y2=\"0\">\n");
  for (int i = 0; i <= STOPS; i++)
    qv_prose_add(&figure->body, "<stop offset=\"%g\" stop-color=\"%s\"/>\n", (double)i / STOPS,
                 colour_of((double)i / STOPS).text);
  qv_prose_add(&figure->body, "</linearGradient></defs>\n");
  size_t count = figure->count, rows = count > 3 ? 2 : 1, columns = (count + rows - 1) / rows;
  double side = count == 1 ? LARGE_SIDE : SMALL_SIDE, step = ABOVE + side + BELOW, left = 0;
  for (size_t column = 0; column < columns; column++) {
    double right = left;
    for (size_t row = 0; row < rows && row * columns + column < count; row++)
      right = fmax(right, add_map(figure, row * columns + column, left,
                                  figure->height + ABOVE + step * (double)row, side));
    left = ceil(right);
  }
  figure->width = fmax(figure->width, left + 4);
  figure->height += step * (double)rows;
}
