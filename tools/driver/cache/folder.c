#include "cache/folder.h"

#include "base/array.h"
#include "base/error.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

#define SUFFIX ".qvc"
#define DIGITS "0123456789abcdef"

/* Its length is the number of blocks in use, so a write learns that without listing the folder, and
 * adds its own by appending, which needs no lock. Each listing sets it right. */
#define TALLY "qvmap-tally"

enum { BLOCK = 4096, KEY_DIGITS = 2 * sizeof(qv_digest), DRAFT_DIGITS = 16 };

typedef struct own_file {
  qv_entry_name name;
  struct timespec used_at;
  uint64_t blocks;
} own_file;

typedef QV_ARRAY(own_file) file_list;

qv_entry_name qv_folder_entry_name(const qv_digest *key) {
  qv_entry_name name;
  for (size_t i = 0; i < KEY_DIGITS; i++)
    name.text[i] = DIGITS[(key->bytes[i / 2] >> (i % 2 ? 0 : 4)) & 15];
  memcpy(name.text + KEY_DIGITS, SUFFIX, sizeof SUFFIX);
  return name;
}

qv_entry_name qv_folder_draft_name(const qv_digest *key) {
  qv_entry_name name = qv_folder_entry_name(key);
  uint64_t number;
  if (getentropy(&number, sizeof number) != 0) number = (uint64_t)gettid();
  size_t length = strlen(name.text);
  snprintf(name.text + length, sizeof name.text - length, ".%016" PRIx64, number);
  return name;
}

static bool is_own_name(const char *name) {
  if (strspn(name, DIGITS) != KEY_DIGITS || strncmp(name + KEY_DIGITS, SUFFIX, strlen(SUFFIX)) != 0)
    return false;
  const char *rest = name + KEY_DIGITS + strlen(SUFFIX);
  return !*rest ||
         (*rest == '.' && strspn(rest + 1, DIGITS) == DRAFT_DIGITS && !rest[1 + DRAFT_DIGITS]);
}

bool qv_file_is_private(const struct stat *file) {
  return file->st_uid == geteuid() && !(file->st_mode & (S_IWGRP | S_IWOTH));
}

/* Under sudo HOME may be another user's, who could not use or remove what was made there. */
static bool make_own_folder(const char *parent, const char *path) {
  struct stat status;
  if (stat(parent, &status) != 0) return false;
  if (geteuid() == 0 && status.st_uid != 0) return false;
  return mkdir(path, S_IRWXU) == 0;
}

static void make_folders(const char *path) {
  char parent[PATH_MAX], child[PATH_MAX];
  snprintf(parent, sizeof parent, "%s", *path == '/' ? "/" : ".");
  for (size_t end = 0; path[end];) {
    end += strspn(path + end, "/");
    end += strcspn(path + end, "/");
    snprintf(child, sizeof child, "%.*s", (int)end, path);
    make_own_folder(parent, child);
    memcpy(parent, child, end + 1);
  }
}

int qv_folder_open(const char *path, bool creates) {
  const int flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC;
  int folder = open(path, flags);
  if (folder < 0 && errno == ENOENT && creates) {
    make_folders(path);
    folder = open(path, flags);
  }
  struct stat status;
  if (folder < 0 || (fstat(folder, &status) == 0 && qv_file_is_private(&status))) return folder;
  close(folder);
  errno = EPERM;
  return -1;
}

static uint64_t blocks_of(uint64_t size) { return size ? (size + BLOCK - 1) / BLOCK : 1; }

/* Drafts are among them, so what a killed process left ages and goes as an entry does. The caller
 * frees the list after a failure too. */
static bool list_files(int folder, file_list *files) {
  int own = openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  DIR *stream = own < 0 ? NULL : fdopendir(own);
  if (!stream && own >= 0) close(own);
  bool ok = stream != NULL;
  for (const struct dirent *found; ok && (found = readdir(stream));) {
    struct stat status;
    if (!is_own_name(found->d_name) ||
        fstatat(folder, found->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
        !S_ISREG(status.st_mode))
      continue;
    own_file file = {.used_at = status.st_mtim, .blocks = blocks_of((uint64_t)status.st_size)};
    memcpy(file.name.text, found->d_name, strlen(found->d_name));
    ok = QV_RESERVE(*files, 1);
    if (ok) files->data[files->count++] = file;
  }
  if (stream) closedir(stream);
  return ok;
}

static int newest_first(const void *first, const void *second) {
  struct timespec a = ((const own_file *)first)->used_at, b = ((const own_file *)second)->used_at;
  if (a.tv_sec != b.tv_sec) return a.tv_sec < b.tv_sec ? 1 : -1;
  return (a.tv_nsec < b.tv_nsec) - (a.tv_nsec > b.tv_nsec);
}

static bool remove_file(int folder, const char *name) {
  return unlinkat(folder, name, 0) == 0 || errno == ENOENT;
}

/* Keeps the newest files that fit into `room` blocks. */
static bool trim(int folder, uint64_t room, uint64_t *out_blocks) {
  file_list files = {0};
  bool ok = list_files(folder, &files);
  if (files.count) qsort(files.data, files.count, sizeof *files.data, newest_first);
  uint64_t seen = 0;
  *out_blocks = 0;
  for (size_t i = 0; ok && i < files.count; i++) {
    seen += files.data[i].blocks;
    if (seen <= room)
      *out_blocks = seen;
    else
      ok = remove_file(folder, files.data[i].name.text);
  }
  free(files.data);
  return ok;
}

static bool add_to_tally(int tally, uint64_t blocks) {
  static const char marks[BLOCK];
  for (size_t step; blocks; blocks -= step) {
    step = QV_MIN(blocks, sizeof marks);
    if (write(tally, marks, step) != (ssize_t)step) return false;
  }
  return true;
}

bool qv_folder_make_room(int folder, uint64_t size, uint64_t limit) {
  int tally =
      openat(folder, TALLY, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC,
             S_IRUSR | S_IWUSR);
  if (tally < 0) return false;
  struct stat status;
  uint64_t wanted = blocks_of(size), room = limit / BLOCK;
  bool ok = fstat(tally, &status) == 0 && S_ISREG(status.st_mode) && wanted <= room;
  uint64_t used = ok ? (uint64_t)status.st_size : 0;
  /* A quarter is freed at once, so that listings are rare. An empty tally may be a lost one. */
  if (ok && (!used || used + wanted > room))
    ok = trim(folder, room - QV_MAX(wanted, room / 4), &used) && ftruncate(tally, (off_t)used) == 0;
  ok = ok && add_to_tally(tally, wanted);
  close(tally);
  return ok;
}

static const char *cause_of(int error) {
  return error == EPERM ? "another user owns the folder, or can write to it" : strerror(error);
}

void qv_disk_store_measure(const qv_cache *cache, qv_cache_usage *usage) {
  int folder = qv_folder_open(cache->folder, false);
  if (folder < 0) {
    if (errno != ENOENT)
      snprintf(usage->problem, sizeof usage->problem, "not used: %s", cause_of(errno));
    return;
  }
  file_list files = {0};
  if (!list_files(folder, &files) || faccessat(folder, ".", W_OK, AT_EACCESS) != 0)
    snprintf(usage->problem, sizeof usage->problem, "not written: %s", strerror(errno));
  usage->disk_entries = files.count;
  for (size_t i = 0; i < files.count; i++) usage->disk_bytes += files.data[i].blocks * BLOCK;
  free(files.data);
  close(folder);
}

qv_status qv_disk_store_clear(const qv_cache *cache) {
  int folder = qv_folder_open(cache->folder, false);
  uint64_t left;
  bool ok = folder < 0 ? errno == ENOENT : trim(folder, 0, &left) && remove_file(folder, TALLY);
  qv_status status = ok ? QV_OK
                        : qv_status_create(QV_CODE_IO, "cannot clear the cache in '%s': %s",
                                           cache->folder, cause_of(errno));
  if (folder >= 0) close(folder);
  return status;
}
