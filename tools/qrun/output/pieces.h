/* Renders text on several threads and writes it in order. Formatting a probability takes far
 * longer than computing it, so this is what bounds a run that writes text. */
#ifndef QV_QRUN_OUTPUT_PIECES_H
#define QV_QRUN_OUTPUT_PIECES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct qv_pieces {
  size_t item_count;
  size_t max_item_bytes;
  /* Writes `count` items and returns their end. Several threads call it at once. */
  char *(*render)(const void *user, size_t first, size_t count, char *out);
  const void *user;
} qv_pieces;

/* False with errno set. */
bool qv_pieces_write(const qv_pieces *pieces, int fd, uint32_t threads);

#endif
