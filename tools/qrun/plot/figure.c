/* Chooses what a picture shows, and puts its title and document around it. */
#include "plot/figure.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { TITLE_HEIGHT = 36, REMARK_HEIGHT = 16 };

static bool is_of_outcomes(const qv_result_shape *shape) {
  return !shape->observables && !shape->gradient_count;
}

static int compare_series(const void *a, const void *b) {
  return (*(const size_t *)a > *(const size_t *)b) - (*(const size_t *)a < *(const size_t *)b);
}

/* Of too many outcomes, those with the highest peaks. */
static void choose_series(qv_figure *figure) {
  const qv_plot *plot = figure->plot;
  size_t most = plot->axis_count == 1 ? QV_PLOT_MAX_LINES : QV_PLOT_MAX_MAPS;
  size_t *chosen = figure->series;
  for (size_t s = 0; s < plot->series_count; s++) {
    size_t at = figure->count;
    while (at > 0 && plot->ranges[s].high > plot->ranges[chosen[at - 1]].high * (1 + figure->noise))
      at--;
    if (at == most) continue;
    if (figure->count < most) figure->count++;
    memmove(chosen + at + 1, chosen + at, (figure->count - 1 - at) * sizeof *chosen);
    chosen[at] = s;
  }
  qsort(chosen, figure->count, sizeof *chosen, compare_series);
  for (size_t i = 0; i < figure->count; i++) {
    char *name = qv_result_name(plot->shape, chosen[i]);
    bool is_counted = qv_result_is_counted(plot->shape);
    qv_prose plain = {0};
    qv_prose_add(&plain, "%s", is_counted ? "frequency" : "");
    qv_prose_add_plain(&plain, is_counted ? strchr(name, '(') : name);
    figure->names[i] = plain.text;
    free(name);
  }
}

static void add_remark(qv_figure *figure, qv_prose remark) {
  if (!remark.length) return;
  qv_svg_add_text(&figure->body, 12, figure->height + 6, "fill=\"#666\"", remark.text);
  figure->width = fmax(figure->width, 24 + QV_SVG_LETTER * (double)qv_prose_width(remark.text));
  figure->height += REMARK_HEIGHT;
  free(remark.text);
}

static void add_remarks(qv_figure *figure, qv_diagnostic_sink sink) {
  const qv_result_shape *shape = figure->plot->shape;
  qv_prose shots = {0}, choice = {0};
  if (shape->shots)
    qv_prose_add(&shots, "%s a row, seed %" PRIu64, qv_phrase_count(shape->shots, "shot").text,
                 shape->seed);
  add_remark(figure, shots);
  size_t total = is_of_outcomes(shape) ? figure->plot->series_count : qv_result_cell_count(shape);
  if (total == figure->count) return;
  qv_prose_add(&choice,
               is_of_outcomes(shape) ? "the %zu of %zu outcomes that peak highest"
                                     : "the first %zu of %zu results",
               figure->count, total);
  qv_say(sink, QV_SEVERITY_WARNING, QV_NOWHERE, "--plot draws %s; choose with %s", choice.text,
         is_of_outcomes(shape) ? "--expval, --outcome or --qubits"
                               : "fewer observables, or --grad=NAMES");
  add_remark(figure, choice);
}

qv_prose qv_plot_draw(const qv_plot *plot, const char *title, qv_diagnostic_sink sink) {
  qv_figure figure = {.plot = plot,
                      .noise = plot->shape->element_size == sizeof(float) ? 1e-6 : 1e-12,
                      .height = TITLE_HEIGHT};
  qv_prose plain = {0}, svg = {0};
  qv_prose_add_plain(&plain, title);
  qv_svg_add_text(&figure.body, 12, 24, "font-size=\"16\" font-weight=\"bold\"",
                  qv_phrase_short(plain.text, 48).text);
  choose_series(&figure);
  add_remarks(&figure, sink);
  (plot->axis_count == 1 ? qv_figure_add_lines : qv_figure_add_maps)(&figure);

  double width = ceil(figure.width), height = ceil(figure.height);
  qv_prose_add(&svg,
               "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
               "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%g\" height=\"%g\" viewBox=\"0 0 "
               "%g %g\" font-family=\"Helvetica, Arial, 'DejaVu Sans', sans-serif\" "
               "font-size=\"12\" fill=\"#222\">\n<title>",
               width, height, width, height);
  qv_svg_add_escaped(&svg, plain.text);
  qv_prose_add(&svg, "</title>\n<rect width=\"%g\" height=\"%g\" fill=\"#fff\"/>\n%s</svg>\n",
               width, height, figure.body.text);
  for (size_t i = 0; i < figure.count; i++) free(figure.names[i]);
  free(figure.body.text);
  free(plain.text);
  return svg;
}
