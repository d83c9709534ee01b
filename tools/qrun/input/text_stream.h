/* A window onto a text file of any size, as UTF-8 whatever Unicode encoding the file has. */
#ifndef QV_QRUN_INPUT_TEXT_STREAM_H
#define QV_QRUN_INPUT_TEXT_STREAM_H

#include <stdbool.h>
#include <stddef.h>

#define QV_TEXT_STREAM_READ_BYTES ((size_t)256 << 10)

typedef struct qv_text_stream {
  /* The text that is read and not yet used. The reader advances `at`. *end is always '\n', so that
   * a scan for the end of a line needs no other bound. */
  const char *at;
  const char *end;
  bool is_complete; /* `end` is the end of the file */

  int fd; /* borrowed */
  size_t unit_size;
  bool big_endian;
  char *buffer;
  size_t capacity;
  unsigned char *raw; /* read and not yet decoded */
  size_t raw_size;
} qv_text_stream;

/* `start` is the first bytes of the file, which the caller has read already: at least four, unless
 * the file is shorter, and at most QV_TEXT_STREAM_READ_BYTES / 2. The window starts empty. */
qv_text_stream qv_text_stream_create(int fd, const unsigned char *start, size_t start_size);
void qv_text_stream_destroy(qv_text_stream *stream);

/* Adds text at the end of the window, which may move. False with errno set. */
bool qv_text_stream_extend(qv_text_stream *stream);

#endif
