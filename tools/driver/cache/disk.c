/* An entry on disk: a file of its bytes, and then a checksum of them and the key. It gets its name
 * only once it is whole. Nothing is synced, since the checksum also shows what a crash cut short.
 */
#include "cache/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static qv_digest checksum_of(const qv_digest *key, const void *bytes, size_t size) {
  qv_hasher hasher;
  llvm_blake3_hasher_init_keyed(&hasher, key->bytes);
  llvm_blake3_hasher_update(&hasher, bytes, size);
  return qv_hasher_end(&hasher);
}

static bool read_all(int file, char *bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t step = read(file, bytes + done, size - done);
    if (step > 0)
      done += (size_t)step;
    else if (step == 0 || errno != EINTR)
      return false;
  }
  return true;
}

static bool write_all(int file, const void *bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t step = write(file, (const char *)bytes + done, size - done);
    if (step > 0)
      done += (size_t)step;
    else if (step == 0 || errno != EINTR)
      return false;
  }
  return true;
}

/* By our clock: the kernel's for files ticks too seldom to order the uses. */
static void mark_as_used(int file) {
  struct timespec times[2] = {{.tv_nsec = UTIME_OMIT}};
  clock_gettime(CLOCK_REALTIME, &times[1]);
  futimens(file, times);
}

/* The bytes are copied before they are checked, so a later change of the file cannot reach them. */
static void *read_entry(int file, const qv_digest *key, uint64_t limit, size_t *out_size) {
  struct stat status;
  if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode) || !qv_file_is_private(&status) ||
      (uint64_t)status.st_size < sizeof(qv_digest) || (uint64_t)status.st_size > limit)
    return NULL;
  size_t size = (size_t)status.st_size - sizeof(qv_digest);
  char *bytes = malloc(size + sizeof(qv_digest));
  if (bytes && read_all(file, bytes, size + sizeof(qv_digest))) {
    qv_digest checksum = checksum_of(key, bytes, size);
    if (memcmp(checksum.bytes, bytes + size, sizeof checksum.bytes) == 0) {
      mark_as_used(file);
      *out_size = size;
      return bytes;
    }
  }
  free(bytes);
  return NULL;
}

void *qv_disk_store_get(const qv_cache *cache, const qv_digest *key, size_t *out_size) {
  int folder = qv_folder_open(cache->folder, false);
  if (folder < 0) return NULL;
  int file = openat(folder, qv_folder_entry_name(key).text,
                    O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  close(folder);
  if (file < 0) return NULL;
  void *bytes = read_entry(file, key, cache->disk_limit, out_size);
  close(file);
  return bytes;
}

static void write_entry(int folder, const qv_digest *key, const void *bytes, size_t size) {
  qv_entry_name draft = qv_folder_draft_name(key);
  int file = openat(folder, draft.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file < 0) return;
  qv_digest checksum = checksum_of(key, bytes, size);
  bool ok = write_all(file, bytes, size) && write_all(file, &checksum, sizeof checksum);
  mark_as_used(file);
  if (close(file) != 0 || !ok ||
      renameat(folder, draft.text, folder, qv_folder_entry_name(key).text) != 0)
    unlinkat(folder, draft.text, 0);
}

void qv_disk_store_put(const qv_cache *cache, const qv_digest *key, const void *bytes,
                       size_t size) {
  if (size > cache->disk_limit / QV_STORE_LARGEST_PART) return;
  int folder = qv_folder_open(cache->folder, true);
  if (folder < 0) return;
  if (qv_folder_make_room(folder, size + sizeof(qv_digest), cache->disk_limit))
    write_entry(folder, key, bytes, size);
  close(folder);
}
