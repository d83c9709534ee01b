/* Starts the generator, and waits for it unless its order is abandoned. They talk through a file in
 * memory: a pipe's end would never come while a fork of this process held it open. */
#include "kernels/child.h"

#include "base/error.h"
#include "plugin/plugin.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { POLL_NANOSECONDS = 2000000, MAX_ANSWER_BYTES = 1 << 30 };

#define FAILED(format, ...)                                                                        \
  qv_status_create(QV_CODE_UNAVAILABLE, "cannot compile kernels for the plan: " format, __VA_ARGS__)

/* All signals are blocked there, so a Ctrl-C that the parent survives leaves the compile going. */
static int spawn(char *const *arguments, char *const *environment, int file, pid_t *out_child) {
  posix_spawn_file_actions_t files;
  posix_spawnattr_t attributes;
  sigset_t all;
  sigfillset(&all);
  posix_spawn_file_actions_init(&files);
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &all);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  int error = posix_spawn_file_actions_adddup2(&files, file, STDIN_FILENO);
  for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO && !error; stream++)
    error = posix_spawn_file_actions_addopen(&files, stream, "/dev/null", O_WRONLY, 0);
  if (!error)
    error = posix_spawn(out_child, *arguments, &files, &attributes, arguments, environment);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return error;
}

static qv_status start(int file, const char *library_path, pid_t *out_child) {
  char plugin[QV_PLUGIN_PATH_SIZE], program[QV_PLUGIN_PATH_SIZE + sizeof QV_GENERATOR_PROGRAM];
  char parent[16];
  qv_plugin_find(plugin);
  snprintf(program, sizeof program, "%.*s" QV_GENERATOR_PROGRAM,
           (int)(strrchr(plugin, '/') + 1 - plugin), plugin);
  const char *objection = qv_plugin_objection(program);
  if (objection) return FAILED("cannot start %s: %s", program, objection);
  objection = qv_plugin_objection(plugin);
  if (objection) return FAILED("cannot load %s: %s", plugin, objection);
  snprintf(parent, sizeof parent, "%d", getpid());
  int error = spawn((char *[]){program, plugin, parent, NULL},
                    (char *[]){(char *)library_path, NULL}, file, out_child);
  return error ? FAILED("cannot start %s: %s", program, strerror(error)) : QV_OK;
}

/* The program may reap its children itself, and then this learns only that the child is gone. */
static int wait_for(pid_t child, const qv_kernel_order *order) {
  int end = 0;
  while (waitpid(child, &end, WNOHANG) == 0) {
    if (order->is_abandoned(order)) kill(child, SIGKILL);
    nanosleep(&(struct timespec){.tv_nsec = POLL_NANOSECONDS}, NULL);
  }
  return end;
}

static qv_status read_answer(int file, off_t at, int end, qv_kernel_code *out_code) {
  qv_child_answer head;
  if (pread(file, &head, sizeof head, at) != sizeof head || head.size > MAX_ANSWER_BYTES)
    return FAILED("the generator ended without an answer (%s)",
                  WIFSIGNALED(end) ? strsignal(WTERMSIG(end)) : "it exited");
  char *bytes = calloc(head.size + 1, 1);
  if (!bytes) return qv_status_out_of_memory();
  qv_status status = QV_OK;
  if (pread(file, bytes, head.size, at + (off_t)sizeof head) != (ssize_t)head.size)
    status = FAILED("%s", "the generator's answer is cut short");
  else if (head.has_failed)
    status = FAILED("%s", bytes);
  if (status == QV_OK)
    *out_code = (qv_kernel_code){bytes, head.size, true};
  else
    free(bytes);
  return status;
}

static qv_status converse(int file, const qv_kernel_order *order, const char *library_path,
                          qv_kernel_code *out_code) {
  errno = ENOSPC;
  if (pwrite(file, order->plan, order->plan_size, 0) != (ssize_t)order->plan_size)
    return FAILED("cannot hand it to the generator: %s", strerror(errno));
  pid_t child = 0;
  QV_TRY(start(file, library_path, &child));
  return read_answer(file, (off_t)order->plan_size, wait_for(child, order), out_code);
}

/* Where the program has closed a standard stream, a new file would take its number, and what the
 * program then prints would land in the code. Its offset at the limit fails any write on the way.
 */
static int create_file(void) {
  int first = memfd_create("qvmap plan", MFD_CLOEXEC);
  if (first < 0 || first > STDERR_FILENO) return first;
  lseek(first, INT64_MAX, SEEK_SET);
  int moved = ftruncate(first, 0) == 0 ? fcntl(first, F_DUPFD_CLOEXEC, STDERR_FILENO + 1) : -1;
  int error = errno;
  close(first);
  errno = error;
  return moved;
}

qv_status qv_generate_in_child(const qv_kernel_order *order, const char *library_path,
                               qv_kernel_code *out_code) {
  int file = create_file();
  if (file < 0) return FAILED("cannot make a file in memory: %s", strerror(errno));
  qv_status status = converse(file, order, library_path, out_code);
  close(file);
  return status;
}
