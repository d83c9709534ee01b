#include "run/chunk.h"

#include "base/heap.h"
#include "base/prose.h"
#include "qvmap/memory.h"

#include <stdlib.h>
#include <sys/mman.h>

#define HUGE_PAGE_BYTES ((size_t)2 << 20)

static double state_bytes(const qv_row_layout *layout) {
  return (double)layout->state_width * sizeof(double);
}

double qv_row_layout_part_bytes(const qv_row_layout *layout, qv_chunk_part part) {
  if (part == QV_CHUNK_INPUTS) return (double)layout->inputs * sizeof(double);
  if (part == QV_CHUNK_STATES) return layout->has_many_states ? state_bytes(layout) : 0;
  return (double)layout->columns * (double)layout->value_size *
         (part == QV_CHUNK_VALUES ? 1 : (double)layout->gradient_count);
}

double qv_row_layout_row_bytes(const qv_row_layout *layout) {
  double bytes = 0;
  for (qv_chunk_part part = 0; part < QV_CHUNK_PARTS; part++)
    bytes += qv_row_layout_part_bytes(layout, part);
  return bytes;
}

double qv_row_layout_fixed_bytes(const qv_row_layout *layout) {
  return layout->has_many_states ? 0 : state_bytes(layout);
}

qv_chunk_text *qv_chunk_text_create(size_t size) {
  size_t capacity = 0;
  qv_chunk_text *text = qv_heap_reserve(NULL, &capacity, sizeof *text + size, 1);
  *text = (qv_chunk_text){.size = size};
  return text;
}

void qv_chunk_text_destroy(qv_chunk_text *text) {
  for (qv_chunk_text *next; text; text = next) {
    next = text->next;
    free(text);
  }
}

/* Faulting in small pages would cost more than computing the results of a simple circuit. */
static void *allocate_pages(size_t size) {
  bool is_large = size >= HUGE_PAGE_BYTES;
  void *data = NULL;
  if (posix_memalign(&data, is_large ? HUGE_PAGE_BYTES : 64, size ? size : 1) != 0) return NULL;
  if (is_large) madvise(data, size, MADV_HUGEPAGE);
  return data;
}

qv_status qv_chunk_room_create(qv_chunk_room *room, const qv_row_layout *layout, size_t rows,
                               qv_context *pinning_context) {
  size_t results = (layout->has_observables ? layout->columns : 1) + 1;
  *room = (qv_chunk_room){.layout = layout,
                          .context = pinning_context,
                          .slices = qv_heap_zeroed(results, sizeof(qv_slice))};
  for (qv_chunk_part part = 0; part < QV_CHUNK_PARTS; part++) {
    size_t size = rows * (size_t)qv_row_layout_part_bytes(layout, part);
    if (part == QV_CHUNK_STATES) size += (size_t)qv_row_layout_fixed_bytes(layout);
    void **data = &room->parts[part];
    if (size && pinning_context)
      qv_status_destroy(qv_memory_allocate(pinning_context, QV_MEMORY_PINNED, size, data));
    room->is_pinned[part] = *data != NULL;
    if (!*data) *data = allocate_pages(size);
    if (!*data)
      return qv_status_create(
          QV_CODE_OUT_OF_MEMORY,
          "out of memory: the system refuses %s for %s; lower --memory-limit, or ask for less "
          "with --qubits or --outcome",
          qv_phrase_bytes((double)rows * qv_row_layout_row_bytes(layout)).text,
          qv_phrase_count(rows, "row").text);
  }
  return QV_OK;
}

void qv_chunk_room_destroy(qv_chunk_room *room) {
  for (qv_chunk_part part = 0; part < QV_CHUNK_PARTS; part++) {
    if (room->is_pinned[part])
      qv_memory_free(room->context, room->parts[part]);
    else
      free(room->parts[part]);
  }
  free(room->slices);
  *room = (qv_chunk_room){0};
}

qv_chunk qv_chunk_at(const qv_chunk_room *room, size_t place, uint64_t first, size_t rows) {
  qv_chunk chunk = {.layout = room->layout, .first = first, .rows = rows};
  for (qv_chunk_part part = 0; part < QV_CHUNK_PARTS; part++)
    chunk.parts[part] =
        (char *)room->parts[part] + place * (size_t)qv_row_layout_part_bytes(room->layout, part);
  return chunk;
}

/* The columns of several results lie side by side. Returns their count. */
static size_t lay_out_slices(const qv_chunk *chunk, qv_slice *slices) {
  const qv_row_layout *layout = chunk->layout;
  size_t rows = chunk->rows, count = layout->has_observables ? layout->columns : 1;
  for (size_t i = 0; i < count; i++)
    slices[i] = (qv_slice){(char *)chunk->parts[QV_CHUNK_VALUES] + i * layout->value_size, rows,
                           layout->columns / count, (ptrdiff_t)layout->columns};
  size_t derivatives = layout->columns * layout->gradient_count;
  if (derivatives)
    slices[count++] =
        (qv_slice){chunk->parts[QV_CHUNK_DERIVATIVES], rows, derivatives, (ptrdiff_t)derivatives};
  return count;
}

qv_status qv_chunk_compute(qv_chunk *chunk, const qv_chunk_room *room, qv_executable *executable) {
  const qv_row_layout *layout = chunk->layout;
  size_t rows = chunk->rows, width = layout->state_width;
  qv_table tables[] = {
      {chunk->parts[QV_CHUNK_INPUTS], rows, layout->parameters, (ptrdiff_t)layout->inputs, 1},
      {chunk->parts[QV_CHUNK_STATES], rows, width, layout->has_many_states ? (ptrdiff_t)width : 0,
       1}};
  qv_submit_options options = {.synchronous = true, .randomness = {layout->seed, chunk->first}};
  qv_status status = qv_executable_submit(executable, tables, width ? 2 : 1, room->slices,
                                          lay_out_slices(chunk, room->slices), &options);
  chunk->error_estimate = qv_executable_describe(executable).error_estimate;
  return status;
}
