/* The result as a .npy array with a row for each row. But for counts, a chunk goes to the file as
 * it is. */
#include "base/descriptor.h"
#include "base/heap.h"
#include "input/npy_header.h"
#include "output/buffered.h"
#include "output/tally.h"

#include <stdlib.h>
#include <string.h>

typedef struct layout {
  qv_npy_type type;
  size_t rank;
  uint64_t shape[3];
} layout;

static bool holds_counts(const qv_result_shape *shape) {
  return qv_result_is_counted(shape) && shape->outcomes;
}

static layout layout_of(const qv_result_shape *shape) {
  uint64_t rows = shape->rows, columns = shape->columns;
  size_t size = shape->element_size;
  if (holds_counts(shape)) return (layout){{'i', 8, false}, 2, {rows, shape->outcome_count}};
  if (shape->quantity == QV_QUANTITY_AMPLITUDES)
    return (layout){{'c', 2 * size, false}, 2, {rows, columns / 2}};
  /* Signed where that fits, since numpy.bincount refuses uint64. */
  if (shape->quantity == QV_QUANTITY_SAMPLES)
    return (layout){{shape->bit_count < 64 ? 'i' : 'u', 8, false},
                    shape->bit_count > 64 ? 3 : 2,
                    {rows, shape->shots, columns / shape->shots}};
  return (layout){
      {'f', size, false}, shape->gradient_count ? 3 : 2, {rows, columns, shape->gradient_count}};
}

static size_t row_bytes(layout l) {
  return l.type.size * l.shape[1] * (l.rank == 3 ? l.shape[2] : 1);
}

static double size(const qv_result_shape *shape) {
  layout l = layout_of(shape);
  qv_prose header = qv_npy_header_make(l.type, l.rank, l.shape);
  free(header.text);
  return (double)header.length + (double)shape->rows * (double)row_bytes(l);
}

static bool begin(qv_result_writer *writer) {
  if (holds_counts(writer->shape)) {
    qv_tally *tally = writer->state = qv_heap_zeroed(1, sizeof *tally);
    *tally = qv_tally_create(writer->shape);
  }
  layout l = layout_of(writer->shape);
  qv_prose header = qv_npy_header_make(l.type, l.rank, l.shape);
  bool ok = qv_descriptor_write(writer->fd, header.text, header.length);
  free(header.text);
  return ok;
}

static bool write_counts(qv_tally *tally, int fd, const qv_result_chunk *chunk) {
  qv_buffered bytes = qv_buffered_start(fd, sizeof(uint64_t));
  for (size_t row = 0; row < chunk->rows; row++) {
    qv_tally_count(tally, chunk, row);
    for (size_t i = 0; i < tally->count; i++)
      qv_buffered_advance(&bytes, mempcpy(bytes.at, &tally->entries[i].count, sizeof(uint64_t)));
  }
  return qv_buffered_finish(&bytes);
}

static bool write_chunk(qv_result_writer *writer, const qv_result_chunk *chunk) {
  const qv_result_shape *shape = writer->shape;
  if (holds_counts(shape)) return write_counts(writer->state, writer->fd, chunk);
  return qv_descriptor_write(writer->fd, shape->gradient_count ? chunk->derivatives : chunk->values,
                             chunk->rows * row_bytes(layout_of(shape)));
}

static bool end(qv_result_writer *writer) {
  (void)writer;
  return true;
}

static void destroy(void *state) {
  if (state) qv_tally_destroy(state);
  free(state);
}

const qv_result_format qv_result_as_npy = {size, true, begin, write_chunk, end, destroy};
