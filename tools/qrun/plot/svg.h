/* The parts that pictures are made of: scales, ticks, frames and text. Places are in pixels. */
#ifndef QV_QRUN_PLOT_SVG_H
#define QV_QRUN_PLOT_SVG_H

#include "base/prose.h"

#define QV_TICKS_MAX 12

/* About the width of a character. */
#define QV_SVG_LETTER 7

typedef struct qv_scale {
  double low, high;
  double from, to; /* the places of the two */
  bool is_whole;   /* its ticks are whole numbers */
} qv_scale;

/* A scale that holds both values, which is wider if they differ only by `noise` times their size.
 */
qv_scale qv_scale_spanning(double low, double high, double noise, double from, double to);
double qv_scale_place(const qv_scale *scale, double value);

/* Multiples of 1, 2 or 5 times a power of ten, with just the digits that tell them apart. */
typedef struct qv_ticks {
  size_t count;
  double values[QV_TICKS_MAX];
  char labels[QV_TICKS_MAX][32];
  size_t width; /* of the longest label, in characters */
} qv_ticks;

/* They lie within the scale, at least `gap` pixels apart. */
qv_ticks qv_scale_ticks(const qv_scale *scale, double gap);

/* `attributes` may be empty. The text is any valid UTF-8 without controls. */
void qv_svg_add_text(qv_prose *svg, double x, double y, const char *attributes, const char *text);
void qv_svg_add_escaped(qv_prose *svg, const char *text);

/* The border of the area that two scales span, with their ticks and names. */
void qv_svg_add_frame(qv_prose *svg, const qv_scale *x, const char *x_name, const qv_scale *y,
                      const char *y_name, bool has_grid);

/* The room that a frame takes left of its area. It does not depend on the scale's places. */
double qv_svg_left_margin(const qv_scale *y);

#endif
