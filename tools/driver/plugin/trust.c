#include "plugin/trust.h"

#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Groups are trusted, since a shared installation gives one its files on purpose. */
static bool is_open_to_others(const struct stat *file, uid_t installer) {
  bool guards_entries = S_ISDIR(file->st_mode) && file->st_mode & S_ISVTX;
  if (file->st_mode & S_IWOTH && !S_ISLNK(file->st_mode) && !guards_entries) return true;
  return file->st_uid != 0 && file->st_uid != geteuid() && file->st_uid != installer;
}

static bool lies_above(const char *folder, const char *own) {
  char real[PATH_MAX];
  return realpath(folder, real) && strncmp(real, own, strlen(real)) == 0 &&
         own[strlen(real)] == '/';
}

/* Whoever can change a folder above both files can replace either. */
static bool has_open_step(char *way, const char *own, uid_t installer) {
  for (char *last; (last = strrchr(way, '/')); *last = '\0') {
    struct stat step;
    if (lstat(way, &step) != 0) return true;
    if (is_open_to_others(&step, installer) && !(S_ISDIR(step.st_mode) && lies_above(way, own)))
      return true;
  }
  return false;
}

const char *qv_distrust(const char *path, const char *own) {
  char given[PATH_MAX], real[PATH_MAX];
  if (!realpath(path, real)) return strerror(errno);
  struct stat binary;
  if (stat(own, &binary) != 0) binary = (struct stat){0};
  /* Some file systems show every file so, as those for Windows' disks do. */
  if (binary.st_mode & S_IWOTH) return NULL;
  snprintf(given, sizeof given, "%s", path);
  bool is_open =
      has_open_step(given, own, binary.st_uid) || has_open_step(real, own, binary.st_uid);
  return is_open ? "another user can replace it" : NULL;
}
