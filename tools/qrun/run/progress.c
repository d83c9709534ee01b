#include "run/progress.h"

#include "output/terminal.h"
#include "qvmap/trace.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FIRST_DRAW_SECONDS 0.5
#define REDRAW_SECONDS 0.1
#define ERASE_REST_OF_LINE "\033[K"

enum { MAX_BAR_WIDTH = 40 };

qv_progress_bar qv_progress_bar_start(uint64_t rows, bool is_wanted) {
  double now = qv_trace_now();
  return (qv_progress_bar){.is_enabled = is_wanted && rows && isatty(STDERR_FILENO),
                           .rows = rows,
                           .started = now,
                           .next_draw = now + FIRST_DRAW_SECONDS};
}

/* A job in the background would draw over what the user is typing. */
static bool is_in_background(void) {
  pid_t foreground = tcgetpgrp(STDERR_FILENO);
  return foreground > 0 && foreground != getpgrp();
}

static void add_duration(qv_prose *text, double seconds) {
  if (seconds < 100) {
    qv_prose_add(text, "%.0f s", ceil(seconds));
  } else if (seconds < 100 * 60) {
    qv_prose_add(text, "%.0f min", seconds / 60);
  } else {
    qv_prose_add(text, "%.1f h", seconds / 3600);
  }
}

static void draw(const qv_progress_bar *bar, double rows_done, double elapsed) {
  double fraction = rows_done / (double)bar->rows;
  qv_prose figures = {0};
  qv_prose_add(&figures, "%3.0f%%", floor(100 * fraction));
  if (bar->rows > 1)
    qv_prose_add(&figures, "  %.0f of %" PRIu64 " rows", floor(rows_done), bar->rows);
  double computed = rows_done - (double)bar->skipped;
  if (computed > 0) {
    qv_prose_add(&figures, "  ");
    add_duration(&figures, elapsed * ((double)bar->rows - rows_done) / computed);
    qv_prose_add(&figures, " left");
  }
  /* A line that wraps cannot be drawn over. */
  size_t columns = qv_terminal_width(STDERR_FILENO) - 1;
  size_t width = columns / 3 < MAX_BAR_WIDTH ? columns / 3 : MAX_BAR_WIDTH;
  size_t framed = width + strlen("[] ");
  qv_prose line = {0};
  qv_prose_add(&line, "\r[");
  size_t filled = qv_terminal_add_bar(&line, fraction, width);
  qv_prose_add(&line, "%*s] %.*s" ERASE_REST_OF_LINE, (int)(width - filled), "",
               (int)(columns > framed ? columns - framed : 0), figures.text);
  (void)fputs(line.text, stderr);
  free(line.text);
  free(figures.text);
}

void qv_progress_bar_update(qv_progress_bar *bar, double rows_done) {
  if (!bar->is_enabled) return;
  double now = qv_trace_now();
  if (now < bar->next_draw) return;
  bar->next_draw = now + REDRAW_SECONDS;
  if (is_in_background()) return;
  draw(bar, rows_done, now - bar->started);
  bar->is_drawn = true;
}

void qv_progress_bar_erase(qv_progress_bar *bar) {
  if (bar->is_drawn) (void)fputs("\r" ERASE_REST_OF_LINE, stderr);
  bar->is_drawn = false;
}
