#include "base/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

bool qv_input_file_is_stdin(const char *path) {
  return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdin") == 0;
}

const char *qv_input_file_name(const char *path) {
  return qv_input_file_is_stdin(path) ? "<stdin>" : path;
}

int qv_input_file_open(const char *path) {
  return qv_input_file_is_stdin(path) ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
}

/* A parent may hand over a pipe that it has made non-blocking. */
static bool can_retry(int fd, short event) {
  if (errno != EAGAIN) return errno == EINTR;
  return poll(&(struct pollfd){.fd = fd, .events = event}, 1, -1) >= 0 || errno == EINTR;
}

bool qv_descriptor_read(int fd, void *out_bytes, size_t size, size_t *out_size) {
  *out_size = 0;
  while (*out_size < size) {
    ssize_t count = read(fd, (char *)out_bytes + *out_size, size - *out_size);
    if (count == 0) break;
    if (count < 0 && !can_retry(fd, POLLIN)) return false;
    if (count > 0) *out_size += (size_t)count;
  }
  return true;
}

bool qv_descriptor_read_at(int fd, uint64_t offset, void *out_bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t count = pread(fd, (char *)out_bytes + done, size - done, (off_t)(offset + done));
    if (count == 0) errno = ENODATA;
    if (count <= 0 && errno != EINTR) return false;
    if (count > 0) done += (size_t)count;
  }
  return true;
}

bool qv_descriptor_write(int fd, const void *bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t count = write(fd, (const char *)bytes + done, size - done);
    if (count < 0 && !can_retry(fd, POLLOUT)) return false;
    if (count > 0) done += (size_t)count;
  }
  return true;
}
