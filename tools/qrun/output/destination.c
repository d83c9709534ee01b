#include "output/destination.h"

#include "base/heap.h"
#include "base/prose.h"
#include "base/say.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { MAX_LINKS = 40 };

static bool is_stdout(const qv_destination *destination) {
  return strcmp(destination->path, "-") == 0;
}

static qv_spot spot_of(const qv_destination *destination) {
  return qv_spot_file(is_stdout(destination) ? "<stdout>" : destination->path);
}

static bool is_same(const struct stat *a, const struct stat *b) {
  return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool qv_path_is_same_file(const char *a, const char *b) {
  struct stat first;
  struct stat second;
  return stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
         is_same(&first, &second);
}

bool qv_destination_fail(const qv_destination *destination) {
  /* A reader such as head has had enough, which is no news to the user. */
  if (errno == EPIPE && destination->fd == STDOUT_FILENO) return false;
  return QV_SAY_ERROR(destination->sink, spot_of(destination), "cannot write the result: %s",
                      strerror(errno));
}

/* The path that the links at `path` end in, whether or not a file is there yet. NULL if they lead
 * through /proc, as /dev/stdout does: that names an open file, which must not be replaced. */
static char *follow_links(const char *path) {
  char *current = qv_heap_text(path, strlen(path));
  for (int links = 0; current && links < MAX_LINKS; links++) {
    char target[PATH_MAX];
    ssize_t length = readlink(current, target, sizeof target);
    if (length <= 0) break;
    char *folder = qv_path_folder(current);
    struct statfs system;
    qv_prose next = {0};
    if (statfs(folder, &system) != 0 || system.f_type != PROC_SUPER_MAGIC) {
      if (target[0] != '/') qv_prose_add(&next, "%s/", folder);
      qv_prose_add(&next, "%.*s", (int)length, target);
    }
    free(folder);
    free(current);
    current = next.text;
  }
  return current;
}

/* What is at `path`; or else its folder, and in *out_name its name there, for the caller to free.
 */
static bool find_place(const char *path, struct stat *out_status, char **out_name) {
  if (strcmp(path, "-") == 0) return fstat(STDOUT_FILENO, out_status) == 0;
  if (stat(path, out_status) == 0) return true;
  char *target = follow_links(path);
  if (!target) return false;
  char *folder = qv_path_folder(target);
  const char *slash = strrchr(target, '/'), *name = slash ? slash + 1 : target;
  *out_name = qv_heap_text(name, strlen(name));
  bool found = stat(folder, out_status) == 0;
  free(folder);
  free(target);
  return found;
}

bool qv_path_is_same_place(const char *a, const char *b) {
  struct stat places[2];
  char *names[2] = {NULL, NULL};
  bool same = find_place(a, &places[0], &names[0]) && find_place(b, &places[1], &names[1]) &&
              is_same(&places[0], &places[1]) &&
              (names[0] && names[1] ? strcmp(names[0], names[1]) == 0 : names[0] == names[1]);
  free(names[0]);
  free(names[1]);
  return same;
}

static bool open_stream(qv_destination *destination, const struct stat *status) {
  struct stat out;
  if (fstat(STDOUT_FILENO, &out) == 0 && is_same(&out, status)) {
    destination->fd = STDOUT_FILENO;
    return true;
  }
  destination->fd = open(destination->path, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC);
  destination->owns_stream = destination->fd >= 0;
  return destination->owns_stream || qv_destination_fail(destination);
}

static bool open_draft(qv_destination *destination, const char *target, bool exists) {
  /* Renaming would replace a read-only file, which its owner has asked not to be changed. */
  if (exists && access(target, W_OK) != 0) return qv_destination_fail(destination);
  if (qv_draft_create(&destination->draft, target)) {
    destination->fd = destination->draft.fd;
    return true;
  }
  const char *cause = errno == ENOENT ? "the folder does not exist" : strerror(errno);
  char *folder = qv_path_folder(target);
  qv_say(destination->sink, QV_SEVERITY_ERROR, spot_of(destination),
         "cannot create a file in '%s': %s", folder, cause);
  free(folder);
  return false;
}

bool qv_destination_open(qv_destination *destination, const char *path, qv_diagnostic_sink sink) {
  *destination = (qv_destination){.path = path, .sink = sink, .fd = STDOUT_FILENO};
  if (is_stdout(destination)) return true;
  destination->fd = -1;
  struct stat status = {0};
  bool exists = stat(path, &status) == 0;
  if (!exists && errno != ENOENT) return qv_destination_fail(destination);
  char *target = !exists || S_ISREG(status.st_mode) ? follow_links(path) : NULL;
  bool ok = target ? open_draft(destination, target, exists) : open_stream(destination, &status);
  free(target);
  return ok;
}

bool qv_destination_reserve(qv_destination *destination, double bytes, bool is_exact) {
  if (!destination->draft.target) return true;
  const char *bound = is_exact ? "" : "at least ";
  struct rlimit limit;
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY &&
      bytes > (double)limit.rlim_cur)
    return QV_SAY_ERROR(destination->sink, spot_of(destination),
                        "the result takes %s%s, but the file size limit (ulimit -f) is %s", bound,
                        qv_phrase_bytes(bytes).text, qv_phrase_bytes((double)limit.rlim_cur).text);
  struct statfs system;
  /* A file system that reports no blocks at all does not know. */
  if (fstatfs(destination->fd, &system) == 0 && system.f_blocks) {
    double room =
        (double)(geteuid() == 0 ? system.f_bfree : system.f_bavail) * (double)system.f_frsize;
    if (bytes > room)
      return QV_SAY_ERROR(destination->sink, spot_of(destination),
                          "no space on the disk: the result takes %s%s, and %s is free%s", bound,
                          qv_phrase_bytes(bytes).text, qv_phrase_bytes(room).text,
                          destination->advice ? destination->advice : "");
  }
  if (!is_exact || bytes >= 0x1p53) return true;
  /* Writing into allocated blocks is faster, and a quota shows now. Not every file system can. */
  destination->is_allocated = fallocate(destination->fd, FALLOC_FL_KEEP_SIZE, 0, (off_t)bytes) == 0;
  return destination->is_allocated || (errno != ENOSPC && errno != EDQUOT && errno != EFBIG) ||
         qv_destination_fail(destination);
}

bool qv_destination_commit(qv_destination *destination) {
  return !destination->draft.target || qv_draft_publish(&destination->draft) ||
         qv_destination_fail(destination);
}

bool qv_destinations_commit(qv_destination *const *destinations, size_t count) {
  qv_draft **drafts = (qv_draft **)qv_heap_zeroed(count, sizeof *drafts);
  size_t files = 0;
  for (size_t i = 0; i < count; i++)
    if (destinations[i]->draft.target) drafts[files++] = &destinations[i]->draft;
  size_t done = qv_drafts_publish(drafts, files);
  for (size_t i = 0; done < files && i < count; i++)
    if (&destinations[i]->draft == drafts[done]) qv_destination_fail(destinations[i]);
  free((void *)drafts);
  return done == files;
}

void qv_destination_close(qv_destination *destination) {
  if (destination->owns_stream) close(destination->fd);
  qv_draft_discard(&destination->draft);
  *destination = (qv_destination){0};
}
