/* Bytes that can be read in any order: in memory while they are few, and else in a file. */
#ifndef QV_QRUN_INPUT_SPOOL_H
#define QV_QRUN_INPUT_SPOOL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define QV_SPOOL_MEMORY_BYTES ((size_t)4 << 20)

/* Zero is an empty one. */
typedef struct qv_spool {
  bool has_file;
  int fd;
  uint64_t file_size;
  char *tail; /* the bytes after the file's */
  size_t tail_size;
  size_t tail_capacity;
} qv_spool;

/* The bytes of a regular file. The spool closes `fd`, and takes no appends. */
qv_spool qv_spool_adopt(int fd, uint64_t size);
void qv_spool_destroy(qv_spool *spool);

static inline uint64_t qv_spool_size(const qv_spool *spool) {
  return spool->file_size + spool->tail_size;
}

/* Where a spool makes its file, which has no name. */
const char *qv_spool_folder(void);

/* These return false with errno set. */
bool qv_spool_append(qv_spool *spool, const void *bytes, size_t size);
bool qv_spool_read(const qv_spool *spool, uint64_t offset, void *out_bytes, size_t size);

typedef enum qv_spool_fault {
  QV_SPOOL_OK,
  QV_SPOOL_CANNOT_READ,
  QV_SPOOL_CANNOT_KEEP,
} qv_spool_fault;

/* Fills an empty spool with all of a file, whose `start` has been read already. It adopts a regular
 * file, and sets *fd to -1; anything else it copies. A fault sets errno. */
qv_spool_fault qv_spool_take(qv_spool *spool, int *fd, const void *start, size_t start_size);

/* Maps all the bytes, to be read until munmap. NULL if they are not in a file that allows it. */
void *qv_spool_map(qv_spool *spool);

#endif
