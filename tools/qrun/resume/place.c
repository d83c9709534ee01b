#include "resume/place.h"

#include "base/prose.h"
#include "qvmap/trace.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { RETRY_MICROSECONDS = 20000 };

static const char *result_file(const qv_command *command) {
  if (!qv_output_is_stream(command->outputs[0].path)) return command->outputs[0].path;
  return command->plot && !qv_output_is_stream(command->plot) ? command->plot : NULL;
}

char *qv_checkpoint_path(const qv_command *command) {
  qv_prose path = {0};
  if (command->checkpoint)
    qv_prose_add(&path, "%s", command->checkpoint);
  else if (result_file(command))
    qv_prose_add(&path, "%s.checkpoint", result_file(command));
  return path.text;
}

/* Returns 0 or an errno. A file system without locks cannot tell, and is trusted. */
static int lock(int fd) {
  struct stat status;
  if (flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) return EWOULDBLOCK;
  if (fstat(fd, &status) != 0) return errno;
  /* The run that had it has just finished, and removed it. */
  if (status.st_nlink == 0) return EWOULDBLOCK;
  return S_ISREG(status.st_mode) ? 0 : ESPIPE;
}

int qv_checkpoint_take(const char *path, const qv_command *command, bool may_create,
                       double patience) {
  struct stat result;
  const char *file = result_file(command);
  mode_t mode = file && stat(file, &result) == 0 ? (result.st_mode & 0666) | 0600 : 0666;
  int flags = O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK | (may_create ? O_CREAT : 0);
  /* Only a name that the user gave may lead elsewhere. */
  if (!command->checkpoint) flags |= O_NOFOLLOW;
  for (double end = qv_trace_now() + patience;; usleep(RETRY_MICROSECONDS)) {
    int fd = open(path, flags, mode);
    int error = fd < 0 ? errno : lock(fd);
    if (!error) return fd;
    if (fd >= 0) close(fd);
    errno = error;
    if (error != EWOULDBLOCK || qv_trace_now() >= end) return -1;
  }
}

void qv_checkpoint_remove(const char *path, int fd) {
  char *target = realpath(path, NULL);
  struct stat own, there;
  if (target && fstat(fd, &own) == 0 && stat(target, &there) == 0 && own.st_dev == there.st_dev &&
      own.st_ino == there.st_ino)
    unlink(target);
  free(target);
}
