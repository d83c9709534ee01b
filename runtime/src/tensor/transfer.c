#include "base/error.h"
#include "cpu/inputs.h"
#include "tensor/runner.h"

#include <stdlib.h>
#include <string.h>

/* The most elements that one copy takes from a GPU, with those between the wanted ones. */
enum { MAX_SPAN = 1 << 14 };

static bool is_on_gpu(const qv_tensor_chunk *chunk, const void *data) {
  qv_executable *executable = chunk->runner->executable;
  return (executable->context->backend->gpu || chunk->run->has_gpu_buffers) &&
         qv_executable_finds_on_gpu(executable, data);
}

static qv_status copy(const qv_tensor_chunk *chunk, void *to, const void *from, size_t bytes) {
  return qv_cuda_backend->gpu->copy(chunk->runner->executable->context->gpu, to, from, bytes,
                                    chunk->run->stream, true);
}

/* Halves the table along its longer side, until a copy of a piece's whole span is short. */
static qv_status fetch(const qv_tensor_chunk *chunk, qv_table table, double *out, size_t stride) {
  ptrdiff_t down = (ptrdiff_t)(table.rows - 1) * table.row_stride;
  ptrdiff_t across = (ptrdiff_t)(table.columns - 1) * table.column_stride;
  size_t span = (size_t)(llabs(down) + llabs(across)) + 1;
  if (span > MAX_SPAN) {
    size_t rows = llabs(down) > llabs(across) ? table.rows / 2 : 0;
    size_t columns = rows ? 0 : table.columns / 2;
    qv_table rest = {qv_table_entry(&table, rows, columns), table.rows - rows,
                     table.columns - columns, table.row_stride, table.column_stride};
    *(rows ? &table.rows : &table.columns) = rows + columns;
    QV_TRY(fetch(chunk, table, out, stride));
    return fetch(chunk, rest, out + rows * stride + columns, stride);
  }
  ptrdiff_t lowest = QV_MIN(down, 0) + QV_MIN(across, 0);
  qv_reals *room = &chunk->runner->span;
  if (!QV_RESIZE(*room, span)) return qv_status_out_of_memory();
  QV_TRY(copy(chunk, room->data, table.data + lowest, span * sizeof(double)));
  table.data = room->data - lowest;
  for (size_t row = 0; row < table.rows; row++)
    for (size_t column = 0; column < table.columns; column++)
      out[row * stride + column] = *qv_table_entry(&table, row, column);
  return QV_OK;
}

qv_status qv_tensor_read_tables(const qv_tensor_chunk *chunk) {
  qv_tensor_runner *runner = chunk->runner;
  size_t stride = runner->plan->base.parameter_count;
  if (!QV_RESIZE(runner->tables, chunk->run->table_count)) return qv_status_out_of_memory();
  for (size_t i = 0, first = 0; i < runner->tables.count;
       first += runner->tables.data[i++].columns) {
    qv_table *table = &runner->tables.data[i];
    *table = chunk->run->inputs.tables[i];
    if (table->columns == 0) continue;
    table->data = qv_table_entry(table, chunk->first_row, 0);
    table->rows = chunk->rows;
    if (!is_on_gpu(chunk, table->data)) continue;
    if (!QV_RESIZE(runner->fetched, chunk->rows * stride)) return qv_status_out_of_memory();
    QV_TRY(fetch(chunk, *table, runner->fetched.data + first, stride));
    *table =
        (qv_table){runner->fetched.data + first, chunk->rows, table->columns, (ptrdiff_t)stride, 1};
  }
  return QV_OK;
}

static void pack(const qv_tensor_chunk *chunk, const double *from, size_t columns, char *to,
                 ptrdiff_t row_bytes) {
  const qv_tensor_runner *runner = chunk->runner;
  for (size_t row = 0; row < chunk->rows; row++) {
    const double *source = from + row * runner->plan->base.columns;
    void *out = to + (ptrdiff_t)row * row_bytes;
    if (runner->options.precision == QV_PRECISION_F64)
      memcpy(out, source, columns * sizeof *source);
    else
      for (size_t i = 0; i < columns; i++) ((float *)out)[i] = (float)source[i];
  }
}

/* Results that lie side by side go together, and in one copy if they fill their rows. */
qv_status qv_tensor_write_results(const qv_tensor_chunk *chunk) {
  qv_tensor_runner *runner = chunk->runner;
  size_t size = qv_element_size(QV_RESULT_PROBS, runner->options.precision);
  const qv_slice *slice = chunk->run->results, *end = slice + runner->plan->base.result_count;
  for (const double *from = runner->columns.data; slice < end;) {
    const qv_slice first = *slice;
    size_t columns = 0;
    while (slice < end && slice->row_stride == first.row_stride &&
           slice->data == (char *)first.data + columns * size)
      columns += slice++->columns;
    ptrdiff_t stride = first.row_stride * (ptrdiff_t)size, bytes = (ptrdiff_t)(columns * size);
    char *to = (char *)first.data + (ptrdiff_t)chunk->first_row * stride;
    bool uploads = is_on_gpu(chunk, to);
    if (uploads && !QV_RESIZE(runner->packed, chunk->rows * columns))
      return qv_status_out_of_memory();
    char *packed = uploads ? (char *)runner->packed.data : to;
    pack(chunk, from, columns, packed, uploads ? bytes : stride);
    size_t together = stride == bytes ? chunk->rows : 1;
    for (ptrdiff_t row = 0; uploads && (size_t)row < chunk->rows; row += (ptrdiff_t)together)
      QV_TRY(copy(chunk, to + row * stride, packed + row * bytes, together * (size_t)bytes));
    from += columns;
  }
  return QV_OK;
}
