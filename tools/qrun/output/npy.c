/* The result as a .npy array of shape (rows, columns). A chunk goes to the file as it is. */
#include "base/descriptor.h"
#include "input/npy_header.h"
#include "output/result.h"

#include <stdlib.h>

static qv_prose header_of(const qv_result_shape *shape) {
  return qv_npy_header_make((qv_npy_type){.kind = 'f', .size = shape->element_size}, 2,
                            (const uint64_t[]){shape->rows, shape->columns});
}

static double size(const qv_result_shape *shape) {
  qv_prose header = header_of(shape);
  free(header.text);
  return (double)header.length +
         (double)shape->rows * (double)shape->columns * (double)shape->element_size;
}

static bool begin(qv_result_writer *writer) {
  qv_prose header = header_of(writer->shape);
  bool ok = qv_descriptor_write(writer->fd, header.text, header.length);
  free(header.text);
  return ok;
}

static bool write_chunk(qv_result_writer *writer, const qv_result_chunk *chunk) {
  const qv_result_shape *shape = writer->shape;
  return qv_descriptor_write(writer->fd, chunk->values,
                             chunk->rows * shape->columns * shape->element_size);
}

static bool end(qv_result_writer *writer) {
  (void)writer;
  return true;
}

const qv_result_format qv_result_as_npy = {size, true, begin, write_chunk, end, free};
