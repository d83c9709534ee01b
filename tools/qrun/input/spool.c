#include "input/spool.h"

#include "base/descriptor.h"
#include "base/heap.h"
#include "base/prose.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { COPY_BYTES = 64 << 10 };

qv_spool qv_spool_adopt(int fd, uint64_t size) {
  return (qv_spool){.has_file = true, .fd = fd, .file_size = size};
}

void qv_spool_destroy(qv_spool *spool) {
  if (spool->has_file) close(spool->fd);
  free(spool->tail);
  *spool = (qv_spool){0};
}

const char *qv_spool_folder(void) {
  const char *chosen = getenv("TMPDIR");
  if (chosen && *chosen) return chosen;
  /* /tmp is often memory, which is what the file is there to save. */
  return access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
}

static int create_file(void) {
  int fd = open(qv_spool_folder(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
  if (fd >= 0) return fd;
  qv_prose path = {0};
  qv_prose_add(&path, "%s/qrun-XXXXXX", qv_spool_folder());
  fd = mkostemp(path.text, O_CLOEXEC);
  if (fd >= 0) unlink(path.text);
  free(path.text);
  return fd;
}

static bool move_tail_to_file(qv_spool *spool) {
  if (!spool->has_file) {
    spool->fd = create_file();
    if (spool->fd < 0) return false;
    spool->has_file = true;
  }
  if (!qv_descriptor_write(spool->fd, spool->tail, spool->tail_size)) return false;
  spool->file_size += spool->tail_size;
  spool->tail_size = 0;
  return true;
}

bool qv_spool_append(qv_spool *spool, const void *bytes, size_t size) {
  if (spool->tail_size + size > QV_SPOOL_MEMORY_BYTES && !move_tail_to_file(spool)) return false;
  spool->tail = qv_heap_reserve(spool->tail, &spool->tail_capacity, spool->tail_size + size, 1);
  memcpy(spool->tail + spool->tail_size, bytes, size);
  spool->tail_size += size;
  return true;
}

bool qv_spool_read(const qv_spool *spool, uint64_t offset, void *out_bytes, size_t size) {
  if (offset > qv_spool_size(spool) || size > qv_spool_size(spool) - offset) {
    errno = ENODATA;
    return false;
  }
  size_t from_file = offset < spool->file_size ? spool->file_size - offset : 0;
  if (from_file > size) from_file = size;
  if (!qv_descriptor_read_at(spool->fd, offset, out_bytes, from_file)) return false;
  if (from_file < size)
    memcpy((char *)out_bytes + from_file, spool->tail + (offset + from_file - spool->file_size),
           size - from_file);
  return true;
}

qv_spool_fault qv_spool_take(qv_spool *spool, int *fd, const void *start, size_t start_size) {
  struct stat status;
  if (fstat(*fd, &status) == 0 && S_ISREG(status.st_mode) &&
      lseek(*fd, 0, SEEK_CUR) == (off_t)start_size) {
    *spool = qv_spool_adopt(*fd, (uint64_t)status.st_size);
    *fd = -1;
    return QV_SPOOL_OK;
  }
  if (!qv_spool_append(spool, start, start_size)) return QV_SPOOL_CANNOT_KEEP;
  char bytes[COPY_BYTES];
  for (size_t size = sizeof bytes; size == sizeof bytes;) {
    if (!qv_descriptor_read(*fd, bytes, sizeof bytes, &size)) return QV_SPOOL_CANNOT_READ;
    if (!qv_spool_append(spool, bytes, size)) return QV_SPOOL_CANNOT_KEEP;
  }
  return QV_SPOOL_OK;
}

void *qv_spool_map(qv_spool *spool) {
  if (!spool->has_file || !move_tail_to_file(spool)) return NULL;
  void *bytes = mmap(NULL, spool->file_size, PROT_READ, MAP_PRIVATE, spool->fd, 0);
  return bytes == MAP_FAILED ? NULL : bytes;
}
