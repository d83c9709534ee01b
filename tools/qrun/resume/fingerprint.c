#include "resume/fingerprint.h"

#include "base/heap.h"
#include "run/packed.h"

#include <stdlib.h>

enum { BLOCK_BYTES = 512 << 10 };

/* However the numbers are cut into calls, they give one stream. */
static void add_reals(qv_hasher *hasher, const double *values, size_t count) {
  if (count) llvm_blake3_hasher_update(hasher, values, count * sizeof *values);
}

static void add_count(qv_hasher *hasher, uint64_t count) {
  llvm_blake3_hasher_update(hasher, &count, sizeof count);
}

static void add_file(void *sources, const char *path, qv_included_file file) {
  (void)path;
  qv_hasher_add(sources, file.text, file.length);
}

qv_includes qv_fingerprint_sources(const qv_command *command, qv_hasher *out_sources) {
  qv_hasher_begin(out_sources, "sources");
  qv_hasher_add_text(out_sources, command->entry);
  qv_hasher_add_text(out_sources, command->passes);
  /* These two place an initial state. */
  add_count(out_sources, command->bit_order);
  qv_hasher_add(out_sources, command->initial_qubits,
                command->initial_qubit_count * sizeof *command->initial_qubits);
  return (qv_includes){.note = command->skips_checkpoint ? NULL : add_file, .user = out_sources};
}

static bool add_table(qv_hasher *hasher, const qv_table_file *table) {
  const qv_stored_array *rows = &table->rows;
  size_t most = qv_stored_array_block_rows(rows), width = table->column_count;
  double *block = qv_heap_zeroed(most, rows->columns * sizeof *block);
  bool ok = true;
  for (uint64_t first = 0; ok && first < rows->rows; first += most) {
    size_t count = rows->rows - first < most ? rows->rows - first : most;
    ok = qv_table_file_read(table, first, count, block);
    /* Without the line numbers. */
    for (size_t r = 0; r < count; r++)
      memmove(block + r * width, block + r * rows->columns, width * sizeof *block);
    add_reals(hasher, block, count * width);
  }
  free(block);
  return ok;
}

static bool add_axis(qv_hasher *hasher, const qv_axis *axis) {
  const qv_source_flag *flag = axis->flag;
  bool is_sweep = flag->kind == QV_SOURCE_SWEEP;
  size_t width = axis->table ? axis->table->column_count : is_sweep ? 1 : flag->value_count;
  const size_t *inputs = axis->table ? axis->table->column_inputs : axis->flag_inputs;
  add_count(hasher, is_sweep);
  add_count(hasher, axis->count);
  add_count(hasher, axis->count > 1 ? axis->repeat : 1);
  add_count(hasher, width);
  for (size_t i = 0; i < width; i++) add_count(hasher, inputs[i]);
  if (axis->table) return add_table(hasher, axis->table);
  if (is_sweep)
    add_reals(hasher, (double[]){flag->sweep.start, flag->sweep.stop}, 2);
  else
    add_reals(hasher, flag->values, width);
  return true;
}

/* Each axis says where it stands in the grid, so --set flags may come in any order. */
static bool add_rows(qv_hasher *hasher, const qv_grid *grid) {
  qv_digest sum = {0};
  for (size_t i = 0; i < grid->axis_count; i++) {
    qv_hasher own;
    qv_hasher_begin(&own, "axis");
    if (!add_axis(&own, &grid->axes[i])) return false;
    qv_digest digest = qv_hasher_end(&own);
    for (size_t b = 0; b < sizeof sum.bytes; b++) sum.bytes[b] += digest.bytes[b];
  }
  qv_hasher_add(hasher, &sum, sizeof sum);
  return true;
}

static bool add_states(qv_hasher *hasher, const qv_states *states) {
  const qv_complex_array *array = &states->array;
  size_t width = qv_states_width(states), most = 1 + BLOCK_BYTES / sizeof(double) / width;
  add_count(hasher, states->normalizes);
  add_count(hasher, states->repeat);
  double *block = qv_heap_zeroed(most, width * sizeof *block);
  bool ok = true;
  for (uint64_t first = 0; ok && first < array->rows; first += most) {
    size_t count = array->rows - first < most ? array->rows - first : most;
    ok = qv_complex_array_read(array, first, count, block);
    add_reals(hasher, block, count * width);
  }
  free(block);
  return ok;
}

static bool add_packed(qv_hasher *hasher, qv_status status, qv_packed *packed,
                       qv_diagnostic_sink sink) {
  qv_hasher_add(hasher, packed->bytes, packed->size);
  free(packed->bytes);
  return qv_say_status(sink, QV_NOWHERE, status);
}

static bool add_aspect(qv_hasher *hasher, const qv_run_subject *s, qv_run_aspect aspect,
                       qv_diagnostic_sink sink) {
  qv_packed packed;
  if (aspect == QV_ASPECT_ROWS) return add_rows(hasher, s->grid);
  if (aspect == QV_ASPECT_STATES) return !s->states || add_states(hasher, s->states);
  if (aspect == QV_ASPECT_CIRCUIT)
    return add_packed(hasher, qv_pack_program(s->program, false, &packed), &packed, sink);
  for (size_t i = 0; i < s->shape->outcome_count; i++)
    qv_hasher_add_text(hasher, s->shape->outcomes[i]);
  packed = qv_pack_request(s->request);
  return add_packed(hasher, QV_OK, &packed, sink);
}

bool qv_fingerprint_take(const qv_run_subject *subject, qv_journal_head *head,
                         qv_diagnostic_sink sink) {
  for (qv_run_aspect aspect = 0; aspect < QV_ASPECT_COUNT; aspect++) {
    qv_hasher hasher;
    qv_hasher_begin(&hasher, "checkpoint");
    bool is_of_sources = aspect == QV_ASPECT_SOURCES;
    if (!is_of_sources && !add_aspect(&hasher, subject, aspect, sink)) return false;
    qv_digest digest = qv_hasher_end(is_of_sources ? subject->sources : &hasher);
    memcpy(head->digests[aspect], digest.bytes, QV_ASPECT_DIGEST_BYTES);
  }
  return true;
}
