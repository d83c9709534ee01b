#include "input/states.h"

#include "base/heap.h"
#include "base/prose.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* How far a norm may be from 1: room for amplitudes that were once in single precision. */
#define NORM_TOLERANCE 1e-6

enum { BLOCK_BYTES = 512 << 10 };

static bool fail_on_width(const qv_states *states, const qv_command *command, size_t qubit_count) {
  const qv_complex_array *array = &states->array;
  size_t columns = array->columns;
  qv_prose text = {0};
  qv_prose_add(&text, "a state here has %s, but %s %s, which take%s 2^%zu",
               qv_phrase_count(columns, "amplitude").text,
               command->initial_qubits ? "--initial-qubits lists" : "the circuit has",
               qv_phrase_count(qubit_count, "qubit").text, qubit_count == 1 ? "s" : "",
               qubit_count);
  if (qubit_count < 64 && array->rows == (uint64_t)1 << qubit_count) {
    qv_prose_add(&text, "; each state is a row, so the array may need transposing");
  } else if (columns & (columns - 1)) {
    qv_prose_add(&text, "; pad it with zeros, or drop columns that are no amplitudes");
  } else if (columns > 1 && (size_t)__builtin_ctzll(columns) < qubit_count) {
    qv_prose_add(&text, "; list its %s in --initial-qubits",
                 qv_phrase_count((uint64_t)__builtin_ctzll(columns), "qubit").text);
  }
  qv_say(array->sink, QV_SEVERITY_ERROR, qv_spot_file(array->path), "%s", text.text);
  free(text.text);
  return false;
}

bool qv_states_open(qv_states *states, const qv_command *command, size_t qubit_count,
                    qv_diagnostic_sink sink) {
  *states = (qv_states){.normalizes = command->normalizes, .repeat = 1};
  qv_complex_array *array = &states->array;
  qv_file_start start;
  bool ok = qv_file_start_open(&start, command->initial_state, "the initial state", sink) &&
            (qv_file_start_is_npy(&start) ? qv_complex_array_open_npy(array, &start, sink)
                                          : qv_complex_array_open_text(array, &start, sink));
  qv_file_start_close(&start);
  if (!ok) return false;
  if (array->rows == 0 || array->columns == 0)
    return QV_SAY_ERROR(sink, qv_spot_file(array->path),
                        "the file holds no state; a state is a row of amplitudes");
  if (array->columns == 1) {
    array->columns = array->rows;
    array->rows = 1;
  }
  return (qubit_count < 64 && array->columns == (uint64_t)1 << qubit_count) ||
         fail_on_width(states, command, qubit_count);
}

void qv_states_close(qv_states *states) { qv_complex_array_close(&states->array); }

/* Its range holds the square of any double. */
static long double norm_of(const double *parts, size_t count) {
  long double sum = 0;
  for (size_t i = 0; i < count; i++) sum += (long double)parts[i] * parts[i];
  return sqrtl(sum);
}

static bool check_state(const qv_states *states, uint64_t index, const double *parts) {
  const qv_complex_array *array = &states->array;
  size_t count = qv_states_width(states);
  long double norm = norm_of(parts, count);
  if (states->normalizes ? isfinite(norm) && norm > 0 : fabsl(norm - 1) <= NORM_TOLERANCE)
    return true;
  qv_spot file = qv_spot_file(array->path);
  qv_phrase row = qv_phrase_row(index);
  for (size_t i = 0; i < count; i++)
    if (!isfinite(parts[i]))
      return QV_SAY_ERROR(array->sink, file,
                          "amplitude %zu of the state in %s is %s; it must be a finite number",
                          i / 2, row.text, qv_phrase_number(parts[i]).text);
  if (norm == 0)
    return QV_SAY_ERROR(array->sink, file, "the state in %s is all zeros, so it has no direction",
                        row.text);
  return QV_SAY_ERROR(array->sink, file,
                      "the state in %s has the norm %.9Lg, not 1; --normalize scales each to 1",
                      row.text, norm);
}

bool qv_states_check(const qv_states *states) {
  const qv_complex_array *array = &states->array;
  size_t width = qv_states_width(states);
  size_t block_rows = 1 + BLOCK_BYTES / sizeof(double) / width;
  double *block = qv_heap_zeroed(block_rows, width * sizeof *block);
  bool ok = true;
  for (uint64_t first = 0; ok && first < array->rows; first += block_rows) {
    size_t count = array->rows - first < block_rows ? array->rows - first : block_rows;
    ok = qv_complex_array_read(array, first, count, block);
    for (size_t i = 0; ok && i < count; i++) ok = check_state(states, first + i, block + i * width);
  }
  free(block);
  return ok;
}

bool qv_states_join(qv_states *states, qv_grid *grid, bool crosses) {
  uint64_t count = states->array.rows;
  if (count == 1 || grid->rows == 0 || (count == grid->rows && !crosses)) return true;
  size_t matches = 0;
  for (qv_axis *axis = grid->axes; axis < grid->axes + grid->axis_count; axis++) {
    if (axis->flag->kind == QV_SOURCE_STATES && (crosses || grid->rows == 1)) {
      axis->count = count;
      bool ok = qv_grid_count_rows(grid);
      states->repeat = axis->repeat;
      return ok;
    }
    if (!axis->table || axis->count != count) continue;
    matches++;
    states->repeat = axis->repeat;
  }
  return matches == 1 ||
         QV_SAY_ERROR(grid->sink, qv_spot_file(states->array.path),
                      "there are %" PRIu64 " states for %" PRIu64 " rows%s; give one state, or one "
                      "for each row, or add --each-state to run every row on every state",
                      count, grid->rows, matches ? ", and several tables have as many rows" : "");
}

static bool read_states(const qv_states *states, uint64_t first, size_t count, double *out) {
  if (!qv_complex_array_read(&states->array, first, count, out)) return false;
  size_t width = qv_states_width(states);
  for (; states->normalizes && count; count--, out += width) {
    long double scale = 1 / norm_of(out, width);
    for (size_t i = 0; i < width; i++) out[i] = (double)(out[i] * scale);
  }
  return true;
}

bool qv_states_fill(const qv_states *states, uint64_t first, size_t count, double *out_rows) {
  size_t width = qv_states_width(states);
  /* After this many rows, the states come round again. */
  uint64_t period = states->repeat * states->array.rows;
  for (size_t row = 0, run; row < count; row += run) {
    double *out = out_rows + row * width;
    uint64_t index = qv_states_index(states, first + row);
    run = 1;
    if (row >= period) {
      memcpy(out, out - period * width, width * sizeof *out);
    } else if (row > 0 && (first + row) % states->repeat) {
      memcpy(out, out - width, width * sizeof *out);
    } else {
      uint64_t left = states->array.rows - index;
      if (states->repeat == 1) run = left < count - row ? left : count - row;
      if (!read_states(states, index, run, out)) return false;
    }
  }
  return true;
}
