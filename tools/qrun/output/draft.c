#include "output/draft.h"

#include "base/heap.h"
#include "base/prose.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NAME_ATTEMPTS = 100 };

static _Atomic(const char *) name_to_remove;

static void remove_named_file(void) {
  const char *name = atomic_exchange(&name_to_remove, NULL);
  if (name) unlink(name);
}

static void remove_and_die(int number) {
  remove_named_file();
  (void)raise(number);
}

static void remove_at_death(const char *name) {
  static const int signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU, SIGABRT};
  atomic_store(&name_to_remove, name);
  (void)atexit(remove_named_file);
  for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
    struct sigaction action;
    /* A signal that the parent ignores, as nohup does, stays ignored. */
    if (sigaction(signals[i], NULL, &action) != 0 || action.sa_handler != SIG_DFL) continue;
    action = (struct sigaction){.sa_handler = remove_and_die, .sa_flags = (int)SA_RESETHAND};
    sigaction(signals[i], &action, NULL);
  }
}

char *qv_path_folder(const char *path) {
  const char *slash = strrchr(path, '/');
  if (!slash) return qv_heap_text(".", 1);
  return qv_heap_text(path, slash == path ? 1 : (size_t)(slash - path));
}

static qv_phrase descriptor_path(int fd) {
  qv_phrase path;
  (void)snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", fd);
  return path;
}

static bool link_as(qv_draft *draft, const char *name) {
  return linkat(AT_FDCWD, descriptor_path(draft->fd).text, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
}

static bool create_as(qv_draft *draft, const char *name) {
  draft->fd = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  return draft->fd >= 0;
}

static bool take_hidden_name(qv_draft *draft, bool (*make)(qv_draft *, const char *)) {
  char *folder = qv_path_folder(draft->target);
  for (int attempt = 0; attempt < NAME_ATTEMPTS; attempt++) {
    qv_prose name = {0};
    qv_prose_add(&name, "%s/.qrun-%d-%d", folder, (int)getpid(), attempt);
    if (make(draft, name.text)) {
      draft->name = name.text;
      remove_at_death(draft->name);
      break;
    }
    free(name.text);
    if (errno != EEXIST) break;
  }
  free(folder);
  return draft->name != NULL;
}

/* Best effort: only root may give a file away, and some file systems have no modes. */
static void inherit_permissions(const qv_draft *draft) {
  struct stat old;
  if (stat(draft->target, &old) != 0) return;
  if (fchown(draft->fd, old.st_uid, old.st_gid) != 0)
    (void)!fchown(draft->fd, (uid_t)-1, old.st_gid);
  fchmod(draft->fd, old.st_mode & ACCESSPERMS);
}

bool qv_draft_create_named(qv_draft *draft, const char *target) {
  *draft = (qv_draft){.target = qv_heap_text(target, strlen(target)), .fd = -1};
  if (!take_hidden_name(draft, create_as)) return false;
  inherit_permissions(draft);
  return true;
}

bool qv_draft_create(qv_draft *draft, const char *target) {
  char *folder = qv_path_folder(target);
  int fd = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
  free(folder);
  /* Such a file gets its name through /proc, which a chroot may lack. */
  if (fd < 0 || access(descriptor_path(fd).text, F_OK) != 0) {
    if (fd >= 0) close(fd);
    return qv_draft_create_named(draft, target);
  }
  *draft = (qv_draft){.target = qv_heap_text(target, strlen(target)), .fd = fd};
  inherit_permissions(draft);
  return true;
}

static void forget_name(qv_draft *draft) {
  atomic_store(&name_to_remove, NULL);
  free(draft->name);
  draft->name = NULL;
}

bool qv_draft_publish(qv_draft *draft) {
  /* A network file system reports a failed write when a descriptor closes. */
  int copy = dup(draft->fd);
  if (copy >= 0 && close(copy) != 0) return false;
  if (!draft->name) {
    if (link_as(draft, draft->target)) return true;
    if (errno != EEXIST || !take_hidden_name(draft, link_as)) return false;
  }
  if (rename(draft->name, draft->target) != 0) return false;
  forget_name(draft);
  return true;
}

void qv_draft_discard(qv_draft *draft) {
  if (!draft->target) return;
  if (draft->fd >= 0) close(draft->fd);
  if (draft->name) unlink(draft->name);
  forget_name(draft);
  free(draft->target);
  *draft = (qv_draft){0};
}
