/* The result as a .npy array of shape (rows, columns). A chunk goes to the file as it is. */
#include "base/descriptor.h"
#include "output/result.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { HEADER_BYTES = 128, PREFIX_BYTES = 10 };

static double size(const qv_result_shape *shape) {
  return HEADER_BYTES + (double)shape->rows * (double)shape->columns * (double)shape->element_size;
}

static bool begin(qv_result_writer *writer) {
  const qv_result_shape *shape = writer->shape;
  char header[HEADER_BYTES] = {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, HEADER_BYTES - PREFIX_BYTES};
  char *text = header + PREFIX_BYTES;
  (void)snprintf(text, HEADER_BYTES - PREFIX_BYTES,
                 "{'descr': '%cf%zu', 'fortran_order': False, 'shape': (%" PRIu64 ", %zu), }",
                 __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>', shape->element_size,
                 shape->rows, shape->columns);
  for (size_t i = PREFIX_BYTES + strlen(text); i < HEADER_BYTES; i++) header[i] = ' ';
  header[HEADER_BYTES - 1] = '\n';
  return qv_descriptor_write(writer->fd, header, sizeof header);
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
