#include "output.h"

#include "driver/driver.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Each function here returns 0 or an errno. */
static int write_all(int file, const char *bytes, size_t length) {
  while (length) {
    ssize_t written = write(file, bytes, length);
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) return errno;
    bytes += written;
    length -= (size_t)written;
  }
  return 0;
}

static int write_in_place(const char *path, const char *bytes, size_t length) {
  int file = open(path, O_WRONLY | O_CLOEXEC);
  if (file < 0) return errno;
  int error = write_all(file, bytes, length);
  return close(file) != 0 && !error ? errno : error;
}

static int write_beside_and_rename(const char *path, mode_t mode, const char *bytes,
                                   size_t length) {
  char *temporary = NULL;
  if (asprintf(&temporary, "%s.XXXXXX", path) < 0) return ENOMEM;
  int file = mkostemp(temporary, O_CLOEXEC);
  int error = file < 0 ? errno : write_all(file, bytes, length);
  if (file >= 0) {
    if (!error && (fchmod(file, mode) != 0 || fsync(file) != 0)) error = errno;
    if (close(file) != 0 && !error) error = errno;
    if (!error && rename(temporary, path) != 0) error = errno;
    if (error) unlink(temporary);
  }
  free(temporary);
  return error;
}

static int write_file(const char *path, const char *bytes, size_t length) {
  struct stat old;
  if (stat(path, &old) != 0) {
    mode_t mask = umask(0);
    umask(mask);
    return write_beside_and_rename(path, 0666 & ~mask, bytes, length);
  }
  if (!S_ISREG(old.st_mode)) return write_in_place(path, bytes, length);
  if (access(path, W_OK) != 0) return errno;
  /* Replace what a link points to, and not the link. */
  char *real = realpath(path, NULL);
  int error = real ? write_beside_and_rename(real, old.st_mode & 0777, bytes, length) : errno;
  free(real);
  return error;
}

bool qopt_write_output(const char *path, const char *bytes, size_t length) {
  /* A limit on file size then fails the write, which removes the temporary file. */
  signal(SIGXFSZ, SIG_IGN);
  bool is_stdout = strcmp(path, "-") == 0;
  int error = is_stdout ? write_all(STDOUT_FILENO, bytes, length) : write_file(path, bytes, length);
  if (!error) return true;
  char message[256];
  snprintf(message, sizeof message, "cannot write the output: %s", strerror(error));
  qv_diagnostic_print(
      stderr, &(qv_diagnostic){.location.file = is_stdout ? "<stdout>" : path, .message = message});
  return false;
}
