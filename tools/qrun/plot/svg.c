#include "plot/svg.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { TICK = 5, GAP_ACROSS = 55, GAP_UP = 34 };

qv_scale qv_scale_spanning(double low, double high, double noise, double from, double to) {
  if (!(low <= high)) low = high = 0;
  double size = fmax(fabs(low), fabs(high));
  if (high - low <= noise * size || size < 1e-290) {
    double margin = size < 1e-290 ? 1 : size / 10;
    low -= margin;
    high += margin;
  }
  return (qv_scale){low, high, from, to, false};
}

/* By halves, since the difference of two doubles may overflow. */
double qv_scale_place(const qv_scale *scale, double value) {
  double share = (value / 2 - scale->low / 2) / (scale->high / 2 - scale->low / 2);
  return scale->from + fmin(fmax(share, 0), 1) * (scale->to - scale->from);
}

qv_ticks qv_scale_ticks(const qv_scale *scale, double gap) {
  double intervals = fmin(fmax(fabs(scale->to - scale->from) / gap, 3), QV_TICKS_MAX - 1);
  double least = scale->high / intervals - scale->low / intervals;
  if (scale->is_whole) least = fmax(least, 1);
  int power = (int)floor(log10(least));
  double digit = least / pow(10, power) * (1 - 1e-9);
  if (digit > 5) {
    power++;
    digit = 1;
  }
  digit = digit > 2 ? 5 : ceil(digit);
  double step = digit * pow(10, power), first = ceil(scale->low / step - 1e-6);
  int magnitude = (int)floor(log10(fmax(fabs(scale->low), fabs(scale->high))));
  bool is_plain = magnitude >= -4 && magnitude < 7;
  int decimals = (int)fmin(fmax(is_plain ? -power : magnitude - power, 0), 17);
  qv_ticks ticks = {0};
  for (; ticks.count < QV_TICKS_MAX; ticks.count++) {
    double multiple = first + (double)ticks.count, value = multiple == 0 ? 0 : multiple * step;
    if (!(multiple <= scale->high / step + 1e-6)) break;
    char *label = ticks.labels[ticks.count];
    (void)snprintf(label, sizeof *ticks.labels, is_plain ? "%.*f" : "%.*g",
                   is_plain ? decimals : decimals + 1, value);
    ticks.values[ticks.count] = value;
    if (strlen(label) > ticks.width) ticks.width = strlen(label);
  }
  return ticks;
}

void qv_svg_add_escaped(qv_prose *svg, const char *text) {
  for (; *text; text++) qv_prose_add(svg, strchr("<>&\"'", *text) ? "&#%d;" : "%c", *text);
}

void qv_svg_add_text(qv_prose *svg, double x, double y, const char *attributes, const char *text) {
  qv_prose_add(svg, "<text x=\"%.1f\" y=\"%.1f\"%s%s>", x, y, *attributes ? " " : "", attributes);
  qv_svg_add_escaped(svg, text);
  qv_prose_add(svg, "</text>\n");
}

double qv_svg_left_margin(const qv_scale *y) {
  return 42 + QV_SVG_LETTER * (double)qv_scale_ticks(y, GAP_UP).width;
}

static void add_stroke(qv_prose *svg, const char *colour, double x, double y, char direction,
                       double length) {
  qv_prose_add(svg, "<path d=\"M%.1f %.1f%c%.1f\" stroke=\"%s\"/>\n", x, y, direction, length,
               colour);
}

static void add_x_axis(qv_prose *svg, const qv_scale *x, const char *name, const qv_scale *y,
                       bool has_grid) {
  qv_ticks ticks = qv_scale_ticks(x, GAP_ACROSS);
  ticks = qv_scale_ticks(x, fmax(GAP_ACROSS, QV_SVG_LETTER * ((double)ticks.width + 3)));
  qv_prose_add(svg, "<g class=\"x-axis\" text-anchor=\"middle\">\n");
  for (size_t i = 0; i < ticks.count; i++) {
    double at = qv_scale_place(x, ticks.values[i]);
    if (has_grid) add_stroke(svg, "#e4e4e4", at, y->from, 'v', y->to - y->from);
    add_stroke(svg, "#444", at, y->from, 'v', TICK);
    qv_svg_add_text(svg, at, y->from + 19, "", ticks.labels[i]);
  }
  qv_svg_add_text(svg, (x->from + x->to) / 2, y->from + 39, "font-size=\"14\"",
                  qv_phrase_short(name, 40).text);
  qv_prose_add(svg, "</g>\n");
}

static void add_y_axis(qv_prose *svg, const qv_scale *x, const qv_scale *y, const char *name,
                       bool has_grid) {
  qv_ticks ticks = qv_scale_ticks(y, GAP_UP);
  qv_prose_add(svg, "<g class=\"y-axis\" text-anchor=\"end\">\n");
  for (size_t i = 0; i < ticks.count; i++) {
    double at = qv_scale_place(y, ticks.values[i]);
    if (has_grid) add_stroke(svg, "#e4e4e4", x->from, at, 'h', x->to - x->from);
    add_stroke(svg, "#444", x->from, at, 'h', -TICK);
    qv_svg_add_text(svg, x->from - TICK - 3, at + 4, "", ticks.labels[i]);
  }
  qv_svg_add_text(svg, -(y->from + y->to) / 2, x->from - qv_svg_left_margin(y) + 22,
                  "font-size=\"14\" text-anchor=\"middle\" transform=\"rotate(-90)\"",
                  qv_phrase_short(name, 40).text);
  qv_prose_add(svg, "</g>\n");
}

void qv_svg_add_frame(qv_prose *svg, const qv_scale *x, const char *x_name, const qv_scale *y,
                      const char *y_name, bool has_grid) {
  add_x_axis(svg, x, x_name, y, has_grid);
  add_y_axis(svg, x, y, y_name, has_grid);
  qv_prose_add(svg, "<path d=\"M%.1f %.1fH%.1fV%.1fH%.1fz\" fill=\"none\" stroke=\"#444\"/>\n",
               x->from, y->from, x->to, y->to, x->from);
}
