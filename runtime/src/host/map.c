/* Runs a batch in as few runs as its views' strides allow: one on the caller's memory, or one for
 * each line of the batch, or one for each chunk of rows that passes through a buffer. */
#include "host/map.h"

#include "base/array.h"
#include "base/error.h"
#include "executable.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

enum {
  CACHE_LINE = 64,
  /* What a call keeps on the stack, so as not to allocate. */
  STACK_OPERANDS = 128,
  STACK_BUFFER_BYTES = 16 << 10,
  /* A chunk stays in cache where it can. It grows, to the second size at most, to keep threads and
   * lanes busy and to give a transpose whole cache lines to write. */
  CHUNK_BYTES = 1 << 20,
  GPU_CHUNK_BYTES = 32 << 20, /* enough for a run to overlap its copies with its kernels */
  MAX_CHUNK_BYTES = 128 << 20,
  MIN_CHUNK_ROWS = 8,
  /* A line is worth a run of its own with this many full rounds of rows, and this much state. */
  MIN_LINE_ROUNDS = 8,
  MIN_LINE_STATE_BYTES = 1 << 20,
};

/* An input or a result. */
typedef struct operand {
  qv_mapped_view mapped;
  size_t elements;         /* of a row */
  ptrdiff_t column_stride; /* in elements, as is the next */
  ptrdiff_t row_stride;
  bool row_is_regular;   /* a table or a slice can describe one row */
  bool batch_is_regular; /* one stride leads through all the rows */
  qv_packed_rows packed; /* its part of the buffer, if it has one */
} operand;

typedef struct mapping {
  qv_map *map;
  operand *operands; /* the inputs, then the results */
  size_t count;
  qv_table *tables;
  qv_slice *slices;
} mapping;

static operand describe_operand(const qv_map *map, size_t index) {
  bool is_input = index < map->input_count;
  qv_mapped_view mapped = is_input ? map->inputs[index] : map->results[index - map->input_count];
  qv_walk row, starts;
  qv_walk_row(mapped, map->batch.rank, &row);
  qv_walk_batch(mapped, &map->batch, &starts);
  bool takes_any_stride = is_input && mapped.view->dtype == QV_DTYPE_FLOAT64;
  return (operand){
      .mapped = mapped,
      .elements = row.count,
      .column_stride = row.strides[0],
      .row_stride = starts.strides[0],
      .row_is_regular =
          row.count == 0 || (row.rank == 1 && (row.strides[0] == 1 || takes_any_stride)),
      .batch_is_regular = row.count == 0 || starts.rank == 1,
  };
}

static size_t element_size(const operand *o) { return qv_dtype_size(o->mapped.view->dtype); }

/* Strides are in the view's elements. */
static void bind(mapping *m, size_t index, void *data, size_t rows, ptrdiff_t row_stride,
                 ptrdiff_t column_stride) {
  const operand *o = &m->operands[index];
  size_t parts = qv_columns_per_element(o->mapped.view->dtype), columns = o->elements * parts;
  row_stride *= (ptrdiff_t)parts;
  if (index < m->map->input_count)
    m->tables[index] = (qv_table){data, rows, columns, row_stride, column_stride};
  else
    m->slices[index - m->map->input_count] = (qv_slice){data, rows, columns, row_stride};
}

static void bind_in_place(mapping *m, size_t index, ptrdiff_t offset, size_t rows,
                          ptrdiff_t row_stride) {
  const operand *o = &m->operands[index];
  char *data = o->mapped.view->data;
  bind(m, index, o->elements ? data + offset * (ptrdiff_t)element_size(o) : NULL, rows, row_stride,
       o->column_stride);
}

qv_status qv_status_with_row(qv_status status, int64_t row) {
  qv_location location = qv_status_location(status);
  /* Locating it frees the name that it has. */
  char *file = location.file ? strdup(location.file) : NULL;
  location.file = file;
  status = qv_status_locate(status, location, row);
  free(file);
  return status;
}

/* The run's row r is the batch's row first + r * step. */
static qv_status run_bound(mapping *m, size_t first, size_t step) {
  const qv_map *map = m->map;
  map->counts->runs++;
  qv_submit_options options = {.synchronous = true, .randomness = map->randomness};
  options.randomness.first_row += first;
  qv_status status =
      qv_executable_submit_part(map->executable, map->batch.rows, m->tables, map->input_count,
                                m->slices, map->result_count, &options);
  int64_t row = qv_status_row(status);
  return row < 0 ? status : qv_status_with_row(status, (int64_t)(first + (size_t)row * step));
}

/* Neighbouring axes of the batch that one stride leads through, in every operand. */
typedef struct line {
  size_t axis; /* the last of them */
  size_t rows;
  size_t step; /* between its rows' numbers */
} line;

static bool continues(const mapping *m, line inner, size_t axis) {
  for (size_t i = 0; i < m->count; i++) {
    qv_mapped_view mapped = m->operands[i].mapped;
    if (qv_batch_stride(mapped, axis) !=
        qv_batch_stride(mapped, inner.axis) * (ptrdiff_t)inner.rows)
      return false;
  }
  return true;
}

static line longest_line(const mapping *m) {
  const qv_batch_shape *batch = &m->map->batch;
  line best = {.rows = 1, .step = 1}, current = best;
  for (size_t b = batch->rank; b-- > 0;) {
    if (batch->extents[b] == 1) continue;
    if (current.rows == 1 || !continues(m, current, b))
      current = (line){.axis = b, .rows = 1, .step = current.step * current.rows};
    current.rows *= batch->extents[b];
    /* Shots follow from the rows' numbers, which a run takes to be consecutive. */
    if (current.step > 1 && m->map->executable->shots) break;
    if (current.rows > best.rows) best = current;
  }
  return best;
}

static bool is_worth_a_run(const qv_executable_info *info, line l) {
  return l.rows >= MIN_LINE_ROUNDS * info->row_multiple &&
         (double)l.rows * (double)info->state_bytes >= MIN_LINE_STATE_BYTES;
}

static qv_status run_lines(mapping *m, line l) {
  const qv_batch_shape *batch = &m->map->batch;
  for (size_t n = 0; n < batch->rows / l.rows; n++) {
    size_t first = n / l.step * l.step * l.rows + n % l.step;
    for (size_t i = 0; i < m->count; i++) {
      qv_mapped_view mapped = m->operands[i].mapped;
      qv_walk starts;
      qv_walk_batch(mapped, batch, &starts);
      bind_in_place(m, i, qv_walk_offset(&starts, first), l.rows, qv_batch_stride(mapped, l.axis));
    }
    QV_TRY(run_bound(m, first, l.step));
  }
  return QV_OK;
}

static bool needs_buffer(const operand *o) { return !o->row_is_regular || !o->batch_is_regular; }

/* All rows read the same elements, so the buffer holds them once. */
static bool is_shared(const operand *o) { return o->batch_is_regular && o->row_stride == 0; }

/* Long rows are padded: a power of two apart, they would compete for the same sets of the cache. */
static size_t pitch_of(const operand *o) {
  size_t bytes = o->elements * element_size(o);
  return bytes % ((size_t)4 * CACHE_LINE) == 0 ? bytes + CACHE_LINE : bytes;
}

static size_t chunk_rows(const mapping *m) {
  size_t row_bytes = 0, rows = m->map->batch.rows, multiple = QV_MAX(m->map->info.row_multiple, 1);
  for (size_t i = 0; i < m->count; i++)
    if (needs_buffer(&m->operands[i]) && !is_shared(&m->operands[i]))
      row_bytes += pitch_of(&m->operands[i]);
  if (row_bytes == 0) return rows;
  size_t bytes = m->map->info.device == QV_DEVICE_CUDA ? GPU_CHUNK_BYTES : CHUNK_BYTES;
  size_t wanted = QV_MAX(bytes / row_bytes, MIN_CHUNK_ROWS);
  wanted = (wanted + multiple - 1) / multiple * multiple;
  size_t most = QV_MAX(MAX_CHUNK_BYTES / row_bytes, 1);
  if (wanted > most) wanted = most > multiple ? most / multiple * multiple : most;
  return QV_MIN(wanted, rows);
}

/* Returns the size of the buffer, and unless that is NULL gives each operand its part. */
static size_t divide_buffer(mapping *m, size_t rows, char *buffer) {
  size_t used = 0;
  for (size_t i = 0; i < m->count; i++) {
    operand *o = &m->operands[i];
    if (!needs_buffer(o)) continue;
    if (buffer) o->packed = (qv_packed_rows){.data = buffer + used, .pitch = pitch_of(o)};
    size_t bytes = pitch_of(o) * (is_shared(o) ? 1 : rows);
    used += (bytes + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
  }
  return used;
}

static void copy_chunk(mapping *m, operand *o, size_t first, size_t rows, qv_direction direction) {
  o->packed.first = first;
  o->packed.count = rows;
  qv_copy_rows(o->mapped, &m->map->batch, o->packed, direction);
  m->map->counts->copies++;
  m->map->counts->bytes_copied += rows * o->elements * element_size(o);
}

static qv_status run_chunk(mapping *m, size_t first, size_t rows) {
  for (size_t i = 0; i < m->count; i++) {
    operand *o = &m->operands[i];
    if (!needs_buffer(o)) {
      bind_in_place(m, i, (ptrdiff_t)first * o->row_stride, rows, o->row_stride);
      continue;
    }
    bool shared = is_shared(o);
    bind(m, i, o->packed.data, rows, shared ? 0 : (ptrdiff_t)(o->packed.pitch / element_size(o)),
         1);
    if (i < m->map->input_count && (!shared || first == 0))
      copy_chunk(m, o, first, shared ? 1 : rows, QV_PACK);
  }
  QV_TRY(run_bound(m, first, 1));
  for (size_t i = m->map->input_count; i < m->count; i++)
    if (needs_buffer(&m->operands[i])) copy_chunk(m, &m->operands[i], first, rows, QV_UNPACK);
  return QV_OK;
}

static void *allocate(qv_work_counts *counts, size_t bytes) {
  counts->allocations++;
  counts->bytes_allocated += bytes;
  void *memory;
  return posix_memalign(&memory, CACHE_LINE, bytes) == 0 ? memory : NULL;
}

static qv_status run_chunks(mapping *m) {
  alignas(CACHE_LINE) char small[STACK_BUFFER_BYTES];
  size_t total = m->map->batch.rows, rows = chunk_rows(m), bytes = divide_buffer(m, rows, NULL);
  char *buffer = bytes <= sizeof small ? small : allocate(m->map->counts, bytes);
  if (!buffer)
    return qv_status_create(QV_CODE_OUT_OF_MEMORY, "out of memory for %s of rows to rearrange",
                            qv_size_format((double)bytes).text);
  divide_buffer(m, rows, buffer);
  qv_status status = QV_OK;
  for (size_t first = 0; first < total && status == QV_OK; first += rows)
    status = run_chunk(m, first, QV_MIN(rows, total - first));
  if (buffer != small) free(buffer);
  return status;
}

/* The host cannot bring such a view into the buffer. */
static bool has_irregular_view_on_gpu(const mapping *m) {
  for (const operand *o = m->operands; o < m->operands + m->count; o++)
    if (needs_buffer(o) && qv_executable_finds_on_gpu(m->map->executable, o->mapped.view->data))
      return true;
  return false;
}

static qv_status run_batch(mapping *m) {
  bool rows_are_regular = true, batch_is_regular = true;
  for (size_t i = 0; i < m->count; i++) {
    m->operands[i] = describe_operand(m->map, i);
    rows_are_regular = rows_are_regular && m->operands[i].row_is_regular;
    batch_is_regular = batch_is_regular && m->operands[i].batch_is_regular;
  }
  if (rows_are_regular && batch_is_regular) return run_chunk(m, 0, m->map->batch.rows);
  line l = longest_line(m);
  if (has_irregular_view_on_gpu(m)) {
    if (rows_are_regular) return run_lines(m, l);
    return qv_status_create(QV_CODE_UNSUPPORTED,
                            "a batch with views on a GPU needs rows that lie at one stride, and "
                            "adjacent results; copy or transpose it first");
  }
  qv_executable_expect_at_least(m->map->executable, m->map->batch.rows);
  m->map->info = qv_executable_describe(m->map->executable);
  return rows_are_regular && is_worth_a_run(&m->map->info, l) ? run_lines(m, l) : run_chunks(m);
}

static qv_status run_checked(qv_map *map) {
  operand operands[STACK_OPERANDS];
  qv_table tables[STACK_OPERANDS];
  qv_slice slices[STACK_OPERANDS];
  mapping m = {map, operands, map->input_count + map->result_count, tables, slices};
  if (m.count <= STACK_OPERANDS) return run_batch(&m);
  m.operands =
      allocate(map->counts, m.count * (sizeof *operands + sizeof *tables + sizeof *slices));
  if (!m.operands) return qv_status_out_of_memory();
  m.tables = (qv_table *)(m.operands + m.count);
  m.slices = (qv_slice *)(m.tables + m.count);
  qv_status status = run_batch(&m);
  free(m.operands);
  return status;
}

qv_status qv_executable_map_seeded(qv_executable *executable, size_t batch_rank,
                                   const qv_mapped_view *inputs, size_t input_count,
                                   const qv_mapped_view *out_results, size_t result_count,
                                   qv_randomness randomness, qv_work_counts *counts) {
  QV_REQUIRE_POINTER(executable);
  qv_work_counts unwanted = {0};
  qv_map map = {.executable = executable,
                .info = qv_executable_describe(executable),
                .inputs = inputs,
                .results = out_results,
                .input_count = input_count,
                .result_count = result_count,
                .batch.rank = batch_rank,
                .randomness = randomness,
                .counts = counts ? counts : &unwanted};
  QV_TRY(qv_map_check(&map));
  return map.batch.rows == 0 ? QV_OK : run_checked(&map);
}

qv_status qv_executable_map(qv_executable *executable, size_t batch_rank,
                            const qv_mapped_view *inputs, size_t input_count,
                            const qv_mapped_view *out_results, size_t result_count,
                            qv_work_counts *counts) {
  QV_REQUIRE_POINTER(executable);
  return qv_executable_map_seeded(executable, batch_rank, inputs, input_count, out_results,
                                  result_count, (qv_randomness){0}, counts);
}
