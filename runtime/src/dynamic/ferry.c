/* The caller's buffers may lie on a GPU, and hold floats. The host needs a few of the parameters,
 * and adds up results as doubles: in the caller's slices if it can, and else in its own. */
#include "base/error.h"
#include "cpu/inputs.h"
#include "dynamic/walk.h"

#include <stdlib.h>
#include <string.h>

/* The most elements that one copy takes from a GPU, with those between the wanted ones. */
enum { MAX_SPAN = 1 << 17 };

qv_status qv_ferry_bytes(qv_walker *walker, void *to, const void *from, size_t bytes, bool waits) {
  qv_context *context = walker->context;
  return qv_cuda_backend->gpu->copy(context->gpu, to, from, bytes, walker->run->stream, waits);
}

static bool is_on_gpu(const qv_walker *walker, const void *data) {
  return (walker->context->backend->gpu || walker->run->has_gpu_buffers) &&
         qv_executable_finds_on_gpu(walker->tree->executables.data[0], data);
}

/* Some of a round's rows, and some of a table's columns, whose first is parameter `offset`. */
typedef struct window {
  size_t first_row, rows, first_column, columns, offset;
} window;

/* `table` starts at the window's first row and column. */
static void pick(qv_walker *walker, qv_table table, window w) {
  size_t count = walker->tree->parameters.count;
  for (size_t i = 0; i < count; i++) {
    size_t column = walker->tree->parameters.data[i] - w.offset - w.first_column;
    for (size_t row = 0; column < w.columns && row < w.rows; row++)
      walker->parameters.data[(w.first_row + row) * count + i] =
          *qv_table_entry(&table, row, column);
  }
}

/* False if the window holds none of the tree's parameters. */
static bool narrow(const qv_tree *tree, window *w) {
  size_t low = SIZE_MAX, high = 0;
  for (size_t i = 0; i < tree->parameters.count; i++) {
    size_t column = tree->parameters.data[i] - w->offset - w->first_column;
    if (column >= w->columns) continue;
    low = QV_MIN(low, column);
    high = QV_MAX(high, column);
  }
  if (low > high) return false;
  w->first_column += low;
  w->columns = high - low + 1;
  return true;
}

static qv_status fetch(qv_walker *walker, qv_table table, window w, bool from_gpu) {
  if (!narrow(walker->tree, &w)) return QV_OK;
  ptrdiff_t down = (ptrdiff_t)(w.rows - 1) * table.row_stride,
            across = (ptrdiff_t)(w.columns - 1) * table.column_stride;
  size_t span = (size_t)(llabs(down) + llabs(across)) + 1;
  if (from_gpu && span > MAX_SPAN) {
    window rest = w;
    if (llabs(down) > llabs(across)) {
      rest.first_row += w.rows /= 2;
      rest.rows -= w.rows;
    } else {
      rest.first_column += w.columns /= 2;
      rest.columns -= w.columns;
    }
    QV_TRY(fetch(walker, table, w, true));
    return fetch(walker, table, rest, true);
  }
  table.data = qv_table_entry(&table, walker->first_row + w.first_row, w.first_column);
  if (from_gpu) {
    ptrdiff_t lowest = QV_MIN(down, 0) + QV_MIN(across, 0);
    if (!QV_RESIZE(walker->values, span)) return qv_status_out_of_memory();
    QV_TRY(qv_ferry_bytes(walker, walker->values.data, table.data + lowest, span * sizeof(double),
                          true));
    table.data = walker->values.data - lowest;
  }
  pick(walker, table, w);
  return QV_OK;
}

static size_t element_size(const qv_walker *walker, size_t result) {
  return qv_element_size(walker->tree->results.data[result].kind, walker->precision);
}

/* In the caller's slice. */
static char *row_at(const qv_walker *walker, size_t result, size_t row) {
  const qv_slice *slice = &walker->run->results[result];
  return (char *)slice->data + (ptrdiff_t)(walker->first_row + row) * slice->row_stride *
                                   (ptrdiff_t)element_size(walker, result);
}

qv_status qv_open_sinks(qv_walker *walker) {
  size_t count = walker->tree->results.count, staged = 0;
  const qv_slice *slices = walker->run->results;
  for (size_t i = 0; i < count; i++) {
    qv_outlet *sink = &walker->sinks[i];
    *sink = (qv_outlet){row_at(walker, i, 0), slices[i].row_stride, false,
                        is_on_gpu(walker, slices[i].data)};
    sink->is_staged = sink->is_on_gpu || element_size(walker, i) != sizeof(double);
    if (sink->is_staged) staged += walker->rows * slices[i].columns;
  }
  if (!QV_RESIZE(walker->staging, staged)) return qv_status_out_of_memory();
  uint64_t *next = walker->staging.data;
  for (size_t i = 0; i < count; i++) {
    qv_outlet *sink = &walker->sinks[i];
    if (sink->is_staged) {
      sink->data = next;
      sink->row_stride = (ptrdiff_t)slices[i].columns;
      next += walker->rows * slices[i].columns;
    }
    qv_result_kind kind = walker->tree->results.data[i].kind;
    for (size_t row = 0; (kind == QV_RESULT_PROBS || kind == QV_RESULT_STATE) && row < walker->rows;
         row++)
      memset((double *)sink->data + (ptrdiff_t)row * sink->row_stride, 0,
             slices[i].columns * sizeof(double));
  }
  return QV_OK;
}

qv_status qv_ferry_in(qv_walker *walker) {
  const qv_run *run = walker->run;
  if (!QV_RESIZE(walker->parameters, walker->rows * walker->tree->parameters.count))
    return qv_status_out_of_memory();
  for (size_t i = 0, offset = 0; i < run->table_count; offset += run->inputs.tables[i++].columns) {
    qv_table table = run->inputs.tables[i];
    window all = {.rows = walker->rows, .columns = table.columns, .offset = offset};
    if (narrow(walker->tree, &all))
      QV_TRY(fetch(walker, table, all, is_on_gpu(walker, table.data)));
  }
  return QV_OK;
}

/* Writes a staged result in the caller's type. */
static void pack(const qv_walker *walker, size_t result, char *to, ptrdiff_t row_bytes) {
  size_t columns = walker->run->results[result].columns;
  const double *from = walker->sinks[result].data;
  for (size_t row = 0; row < walker->rows; row++, from += columns) {
    void *out = to + (ptrdiff_t)row * row_bytes;
    if (element_size(walker, result) == sizeof(double))
      memcpy(out, from, columns * sizeof *from);
    else
      for (size_t i = 0; i < columns; i++) ((float *)out)[i] = (float)from[i];
  }
}

static size_t bytes_of_row(const qv_walker *walker, size_t result) {
  return walker->run->results[result].columns * element_size(walker, result);
}

static ptrdiff_t stride_of(const qv_walker *walker, size_t result) {
  return walker->run->results[result].row_stride * (ptrdiff_t)element_size(walker, result);
}

/* Results that lie side by side on a GPU go there together, and in one copy if they fill their
 * rows. Returns the end of those from `*first` on in `*first`. */
static qv_status upload(qv_walker *walker, size_t *first) {
  size_t start = *first, end = start, bytes = 0;
  ptrdiff_t stride = stride_of(walker, start);
  char *to = row_at(walker, start, 0);
  for (;
       end < walker->tree->results.count && row_at(walker, end, 0) == to + bytes &&
       stride_of(walker, end) == stride && element_size(walker, end) == element_size(walker, start);
       end++)
    bytes += bytes_of_row(walker, end);
  *first = end;
  if (!QV_RESIZE(walker->packed, walker->rows * bytes / sizeof(uint64_t) + 1))
    return qv_status_out_of_memory();
  char *packed = (char *)walker->packed.data;
  for (size_t i = start; i < end; i++)
    pack(walker, i, packed + (row_at(walker, i, 0) - to), (ptrdiff_t)bytes);
  if (stride == (ptrdiff_t)bytes)
    return qv_ferry_bytes(walker, to, packed, walker->rows * bytes, true);
  for (size_t row = 0; row < walker->rows; row++)
    QV_TRY(qv_ferry_bytes(walker, row_at(walker, start, row), packed + row * bytes, bytes,
                          row + 1 == walker->rows));
  return QV_OK;
}

qv_status qv_ferry_out(qv_walker *walker) {
  for (size_t i = 0; i < walker->tree->results.count;) {
    if (walker->sinks[i].is_on_gpu) {
      QV_TRY(upload(walker, &i));
      continue;
    }
    if (walker->sinks[i].is_staged) pack(walker, i, row_at(walker, i, 0), stride_of(walker, i));
    i++;
  }
  return QV_OK;
}
