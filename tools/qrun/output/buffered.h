/* Text of no known length on its way to a descriptor, in large writes. */
#ifndef QV_QRUN_OUTPUT_BUFFERED_H
#define QV_QRUN_OUTPUT_BUFFERED_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct qv_buffered {
  int fd;
  int error; /* of the first write that failed; later text is dropped */
  char *text;
  char *at; /* the writer advances it */
} qv_buffered;

/* There is always room for `room` bytes at `at`, if qv_buffered_advance follows each addition. */
qv_buffered qv_buffered_start(int fd, size_t room);
void qv_buffered_advance(qv_buffered *buffer, char *end);

/* Writes the rest and frees the text. False with errno set. */
bool qv_buffered_finish(qv_buffered *buffer);

/* Writes a whole number's digits, with no NUL, and returns their end. */
char *qv_buffered_write_count(char *out, uint64_t count);

#endif
