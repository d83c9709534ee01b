#include "interpreter/paths.h"

#include <math.h>

/* The cell's last entry in the journal, counted from 1, or else 0. */
static uint32_t last_entry(const qv_qasm_paths *paths, uint32_t cell) {
  uint32_t entry = paths->memory->cells.items[cell].saved_at;
  return entry && entry <= paths->journal.count && paths->journal.items[entry - 1].cell == cell
             ? entry
             : 0;
}

void qv_qasm_write_cell(qv_qasm_paths *paths, uint32_t cell, qv_qasm_value value) {
  qv_qasm_memory *memory = paths->memory;
  qv_qasm_value *held = &memory->cells.items[cell];
  if (cell < paths->lowest_written) paths->lowest_written = cell;
  value.is_result = held->is_result;
  value.saved_at = last_entry(paths, cell);
  if (paths->arrivals && (cell < paths->watched || held->is_result) &&
      value.saved_at <= paths->latest) {
    if (paths->journal.count == QV_QASM_MAX_CELLS)
      QV_QASM_FAIL_HERE(memory,
                        "the program passes the limit of %d assignments under one condition that "
                        "depends on an input or a measurement",
                        QV_QASM_MAX_CELLS);
    held->saved_at = value.saved_at;
    *QV_QASM_EXTEND(memory->unit, paths->journal, 1) = (qv_qasm_old_cell){*held, cell};
    value.saved_at = (uint32_t)paths->journal.count;
  }
  *held = value;
}

static bool are_equal(const qv_qasm_value *a, const qv_qasm_value *b) {
  if (a->type.kind != b->type.kind || a->node != b->node) return false;
  if (a->node || a->type.kind == KIND_NONE) return true;
  if (a->type.kind == KIND_COMPLEX) return a->complex_number == b->complex_number;
  return qv_qasm_is_integral(a->type.kind) ? a->integer == b->integer : a->real == b->real;
}

/* NaN for no value, and for an integer that a double would round. */
static qv_qasm_real real_or_nan(const qv_qasm_value *value) {
  qv_qasm_integer most = (qv_qasm_integer)1 << QV_QASM_EXACT_BITS;
  bool is_too_large =
      qv_qasm_is_integral(value->type.kind) && (value->integer > most || value->integer < -most);
  return value->type.kind == KIND_NONE || is_too_large ? qv_qasm_constant(NAN)
                                                       : qv_qasm_scalar_real(value);
}

/* `a` where `truth` holds, and elsewhere `b`. */
static qv_qasm_value choose(qv_qasm_memory *memory, qv_qasm_real truth, qv_qasm_value a,
                            qv_qasm_value b) {
  qv_qasm_value chosen = a;
  if (!are_equal(&a, &b)) {
    qv_qasm_type type = a.type.kind == KIND_NONE ? b.type : a.type;
    if (type.kind == KIND_COMPLEX)
      QV_QASM_FAIL_HERE(memory, "a complex number that depends on an input or a measurement is not "
                                "supported, and one is assigned under this condition");
    chosen = qv_qasm_make_scalar(
        type, qv_qasm_select(memory->circuit, truth, real_or_nan(&a), real_or_nan(&b)));
  }
  chosen.is_reduced = a.is_reduced || b.is_reduced;
  chosen.is_measured = a.is_measured || b.is_measured;
  return chosen;
}

/* The cells and the guard become those of the active path and the waiting one together. */
static void merge(qv_qasm_paths *paths, const qv_qasm_join *join) {
  qv_qasm_memory *memory = paths->memory;
  bool is_reached = qv_qasm_is_reached(paths);
  size_t end = paths->journal.count;
  qv_qasm_spend(memory->unit, end - join->position);
  for (size_t i = join->position; i < end; i++) {
    qv_qasm_old_cell old = paths->journal.items[i];
    bool is_first = old.value.saved_at <= join->position;
    if (!is_first || (old.cell >= join->cells && !old.value.is_result)) continue;
    if (is_reached)
      old.value = choose(memory, join->guard, old.value, memory->cells.items[old.cell]);
    qv_qasm_write_cell(paths, old.cell, old.value);
  }
  qv_qasm_circuit *circuit = memory->circuit;
  bool is_whole = paths->arrivals - join->arrivals == join->outer_arrivals;
  circuit->guard = is_whole ? join->entry : qv_qasm_add(circuit, circuit->guard, join->guard);
}

static void arrive(qv_qasm_paths *paths, qv_qasm_join *join, qv_qasm_real guard) {
  join->guard = guard;
  join->position = paths->latest = paths->journal.count;
  join->arrivals++;
  paths->arrivals++;
  if (join->cells > paths->watched) paths->watched = join->cells;
}

qv_qasm_join qv_qasm_split(qv_qasm_paths *paths, qv_qasm_real truth) {
  qv_qasm_circuit *circuit = paths->memory->circuit;
  qv_qasm_join rest = qv_qasm_open_join(paths);
  if (qv_qasm_is_constant(truth, 1) || !qv_qasm_is_reached(paths)) return rest;
  arrive(paths, &rest, qv_qasm_only_if(circuit, qv_qasm_not(circuit, truth), circuit->guard));
  circuit->guard = qv_qasm_only_if(circuit, truth, circuit->guard);
  return rest;
}

void qv_qasm_jump(qv_qasm_paths *paths, qv_qasm_join *join) {
  if (!qv_qasm_is_reached(paths)) return;
  if (join->arrivals) merge(paths, join);
  qv_qasm_circuit *circuit = paths->memory->circuit;
  arrive(paths, join, circuit->guard);
  circuit->guard = qv_qasm_constant(0);
}

void qv_qasm_jump_unless(qv_qasm_paths *paths, qv_qasm_join *join, qv_qasm_real truth) {
  if (qv_qasm_is_constant(truth, 1)) return;
  qv_qasm_join rest = qv_qasm_split(paths, qv_qasm_not(paths->memory->circuit, truth));
  qv_qasm_jump(paths, join);
  qv_qasm_rejoin(paths, &rest);
}

void qv_qasm_rejoin(qv_qasm_paths *paths, qv_qasm_join *join) {
  if (!join->arrivals) return;
  merge(paths, join);
  paths->arrivals -= join->arrivals;
  join->arrivals = 0;
  if (!paths->arrivals) paths->journal.count = paths->latest = paths->watched = 0;
}
