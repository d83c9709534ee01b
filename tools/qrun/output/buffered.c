#include "output/buffered.h"

#include "base/descriptor.h"
#include "base/heap.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { WRITE_BYTES = 256 << 10 };

qv_buffered qv_buffered_start(int fd, size_t room) {
  size_t capacity = 0;
  char *text = qv_heap_reserve(NULL, &capacity, WRITE_BYTES + room, 1);
  return (qv_buffered){.fd = fd, .text = text, .at = text};
}

static void flush(qv_buffered *buffer) {
  size_t length = (size_t)(buffer->at - buffer->text);
  if (!buffer->error && !qv_descriptor_write(buffer->fd, buffer->text, length))
    buffer->error = errno;
  buffer->at = buffer->text;
}

void qv_buffered_advance(qv_buffered *buffer, char *end) {
  buffer->at = end;
  if (end - buffer->text >= WRITE_BYTES) flush(buffer);
}

bool qv_buffered_finish(qv_buffered *buffer) {
  flush(buffer);
  free(buffer->text);
  errno = buffer->error;
  return !buffer->error;
}

char *qv_buffered_write_count(char *out, uint64_t count) {
  char digits[20], *end = digits + sizeof digits, *first = end;
  do *--first = (char)('0' + count % 10);
  while (count /= 10);
  return mempcpy(out, first, (size_t)(end - first));
}
