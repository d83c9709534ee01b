#include "run/pace.h"

#include <math.h>

#define MAX_GROWTH 16
#define MAX_CALL_SHARE 0.1

static void aim(qv_pace *pace, double rows) {
  size_t whole = (size_t)fmin(fmax(rows, (double)pace->multiple), (double)pace->most);
  pace->rows = whole < pace->most ? whole - whole % pace->multiple : whole;
}

qv_pace qv_pace_start(size_t multiple, size_t most, double row_seconds) {
  if (multiple > most) multiple = most;
  qv_pace pace = {.multiple = multiple ? multiple : 1, .most = most, .quickest_seconds = INFINITY};
  aim(&pace, row_seconds > 0 ? QV_PACE_SECONDS / row_seconds : 0);
  return pace;
}

static void find_call_cost(qv_pace *pace, double rows, double seconds) {
  if (seconds < pace->quickest_seconds) {
    pace->quickest_rows = rows;
    pace->quickest_seconds = seconds;
    pace->call_seconds = fmin(pace->call_seconds, seconds);
  } else if (rows >= 2 * pace->quickest_rows) {
    double each = (seconds - pace->quickest_seconds) / (rows - pace->quickest_rows);
    pace->call_seconds = fmax(pace->quickest_seconds - each * pace->quickest_rows, 0);
    pace->knows_call = true;
  }
}

void qv_pace_learn(qv_pace *pace, size_t rows, double seconds) {
  /* Idle threads would pass for a cost of the call. */
  if (rows < pace->multiple) return;
  find_call_cost(pace, (double)rows, seconds);
  double call = pace->call_seconds, wanted = fmax(QV_PACE_SECONDS, call / MAX_CALL_SHARE);
  double growth = fmin((wanted - call) / fmax(seconds - call, 1e-9), MAX_GROWTH);
  if (!pace->knows_call) growth = fmax(growth, 2);
  /* A chunk that was cut short, and was quick, says nothing against the size before. */
  aim(pace, fmax(growth * (double)rows, growth == MAX_GROWTH ? (double)pace->rows : 0));
}
