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

/* A signal handler walks this list, so its nodes are emptied and never freed. */
typedef struct named_file {
  _Atomic(const char *) name;
  struct named_file *next;
} named_file;

static _Atomic(named_file *) named_files;

void qv_drafts_abandon(void) {
  for (named_file *file = named_files; file; file = file->next) {
    const char *name = atomic_exchange(&file->name, NULL);
    if (name) unlink(name);
  }
}

/* While files change places, a signal waits here. A mask would not do: any thread may take it. */
enum { NOT_HELD = -1 };
static atomic_int held_signal = NOT_HELD;

static _Atomic(const char *) last_words;

static void remove_and_die(int number) {
  int held = 0;
  if (atomic_compare_exchange_strong(&held_signal, &held, number) || held != NOT_HELD) return;
  qv_drafts_abandon();
  const char *words = last_words;
  if (words) (void)!write(STDERR_FILENO, words, strlen(words));
  (void)raise(number);
}

static void catch_death(void) {
  static const int signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU, SIGABRT};
  static atomic_flag is_caught = ATOMIC_FLAG_INIT;
  if (atomic_flag_test_and_set(&is_caught)) return;
  (void)atexit(qv_drafts_abandon);
  for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
    struct sigaction action;
    /* A signal that the parent ignores, as nohup does, stays ignored. */
    if (sigaction(signals[i], NULL, &action) != 0 || action.sa_handler != SIG_DFL) continue;
    action = (struct sigaction){.sa_handler = remove_and_die, .sa_flags = (int)SA_RESETHAND};
    sigaction(signals[i], &action, NULL);
  }
}

static void remove_at_death(const char *name) {
  named_file *file = qv_heap_zeroed(1, sizeof *file);
  file->name = name;
  file->next = named_files;
  named_files = file;
  catch_death();
}

void qv_drafts_set_last_words(const char *text) {
  last_words = text;
  if (text) catch_death();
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
  draft->fd = open(name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  return draft->fd >= 0;
}

static bool take_hidden_name(qv_draft *draft, bool (*make)(qv_draft *, const char *)) {
  static unsigned serial;
  char *folder = qv_path_folder(draft->target);
  for (int attempt = 0; attempt < NAME_ATTEMPTS; attempt++) {
    qv_prose name = {0};
    qv_prose_add(&name, "%s/.qrun-%d-%u", folder, (int)getpid(), serial++);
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
  int fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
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
  for (named_file *file = named_files; file && draft->name; file = file->next)
    if (file->name == draft->name) file->name = NULL;
  free(draft->name);
  draft->name = NULL;
}

/* A network file system reports a failed write when a descriptor closes. */
static bool is_written(const qv_draft *draft) {
  int copy = dup(draft->fd);
  return copy < 0 || close(copy) == 0;
}

bool qv_draft_publish(qv_draft *draft) {
  if (!is_written(draft)) return false;
  if (!draft->name) {
    if (link_as(draft, draft->target)) return true;
    if (errno != EEXIST || !take_hidden_name(draft, link_as)) return false;
  }
  if (rename(draft->name, draft->target) != 0) return false;
  forget_name(draft);
  return true;
}

static bool exchange(const qv_draft *draft) {
  return renameat2(AT_FDCWD, draft->name, AT_FDCWD, draft->target, RENAME_EXCHANGE) == 0;
}

/* Where the file system can, the old file takes the hidden name, until the draft is discarded. */
static bool publish_for_now(qv_draft *draft) {
  struct stat old;
  draft->is_new = lstat(draft->target, &old) != 0;
  if (!draft->is_new && S_ISREG(old.st_mode) && exchange(draft)) return true;
  return qv_draft_publish(draft);
}

static void take_back(const qv_draft *draft) {
  if (draft->name) {
    (void)exchange(draft);
  } else if (draft->is_new) {
    unlink(draft->target);
  }
}

size_t qv_drafts_publish(qv_draft *const *drafts, size_t count) {
  if (count == 1) return qv_draft_publish(drafts[0]);
  for (size_t i = 0; i < count; i++)
    if (!is_written(drafts[i]) || (!drafts[i]->name && !take_hidden_name(drafts[i], link_as)))
      return i;
  held_signal = 0;
  size_t done = 0;
  while (done < count && publish_for_now(drafts[done])) done++;
  int cause = errno;
  for (size_t i = 0; done < count && i < done; i++) take_back(drafts[i]);
  int number = atomic_exchange(&held_signal, NOT_HELD);
  if (number) remove_and_die(number);
  errno = cause;
  return done;
}

void qv_draft_discard(qv_draft *draft) {
  if (!draft->target) return;
  if (draft->fd >= 0) close(draft->fd);
  if (draft->name) unlink(draft->name);
  forget_name(draft);
  free(draft->target);
  *draft = (qv_draft){0};
}
