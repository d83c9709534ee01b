#include "ranks/launch.h"

#include "base/prose.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_MILLISECONDS = 30000 };

static const qv_launch alone = {0, 1};

/* The first piece of a process's file that holds `text`, or NULL. The caller frees it. */
static char *find_in(long process, const char *name, int separator, const char *text) {
  qv_phrase path;
  (void)snprintf(path.text, sizeof path.text, "/proc/%ld/%s", process, name);
  FILE *file = fopen(path.text, "re");
  if (!file) return NULL;
  char *piece = NULL;
  size_t room = 0;
  bool is_found = false;
  while (!is_found && getdelim(&piece, &room, separator, file) > 0) is_found = strstr(piece, text);
  (void)fclose(file);
  if (is_found) return piece;
  free(piece);
  return NULL;
}

static bool holds(long process, const char *name, int separator, const char *text) {
  char *piece = find_in(process, name, separator, text);
  bool is_found = piece != NULL;
  free(piece);
  return is_found;
}

static long parent_of(long process) {
  char *line = find_in(process, "status", '\n', "PPid:");
  long parent = line ? strtol(strchr(line, ':') + 1, NULL, 10) : 0;
  free(line);
  return parent;
}

/* A rank starts MPI only once. If a program that has MPI lies between the launcher and this
 * process, then that is the rank. A script, or a tool such as env, is not. */
static bool has_rank_as_ancestor(const char *variable) {
  qv_phrase setting;
  (void)snprintf(setting.text, sizeof setting.text, "%s=%s", variable, getenv(variable));
  for (long process = getppid(); holds(process, "environ", '\0', setting.text);
       process = parent_of(process))
    if (holds(process, "maps", '\n', "/libmpi")) return true;
  return false;
}

/* srun --pty gives one of its tasks a shell, and no other task runs what is typed there. The tasks
 * of an srun that is typed there inherit the variable, but not the terminal. */
static bool is_typed_into_step(void) {
  if (!getenv("SLURM_PTY_PORT") || getsid(0) == getpid()) return false;
  int terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (terminal >= 0) close(terminal);
  return terminal >= 0;
}

qv_launch qv_launch_find(void) {
  /* The first counts: under Slurm, mpirun's ranks also inherit the step of its daemons. */
  static const struct {
    const char *rank, *size;
  } variables[] = {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                   {"PMI_RANK", "PMI_SIZE"},
                   {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}};
  const char *refusal = getenv("QVMAP_NO_MPI");
  bool insists = refusal && strcmp(refusal, "0") == 0;
  if (refusal && *refusal && !insists) return alone;
  for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
    const char *rank = getenv(variables[i].rank), *size = getenv(variables[i].size);
    if (!rank || !size) continue;
    qv_launch launch = {strtoul(rank, NULL, 10), strtoul(size, NULL, 10)};
    if (launch.size < 2 || insists) return launch;
    bool is_typed = strcmp(variables[i].rank, "SLURM_PROCID") == 0 && is_typed_into_step();
    return is_typed || has_rank_as_ancestor(variables[i].rank) ? alone : launch;
  }
  return alone;
}

static _Noreturn void keep_watch(qv_launch launch, int fd) {
  /* The launcher ends the failed rank's whole group, and that is the moment to speak. */
  (void)setpgid(0, 0);
  if (poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, PATIENCE_MILLISECONDS) == 0)
    (void)fprintf(stderr, "qrun: note: waiting for all %lu ranks to start qrun; %s\n", launch.size,
                  QV_ALONE_ADVICE);
  char byte;
  if (read(fd, &byte, 1) == 0)
    (void)fprintf(stderr,
                  "qrun: error: MPI did not start; each of the %lu ranks must run qrun exactly "
                  "once, under mpirun or srun --mpi=pmix; or %s\n",
                  launch.size, QV_ALONE_ADVICE);
  _exit(EXIT_SUCCESS);
}

qv_launch_watch qv_launch_watch_start(qv_launch launch) {
  int ends[2];
  if (launch.rank != 0 || pipe2(ends, O_CLOEXEC) != 0) return (qv_launch_watch){0, -1};
  qv_launch_watch watch = {fork(), ends[1]};
  if (watch.process == 0) {
    close(ends[1]);
    keep_watch(launch, ends[0]);
  }
  close(ends[0]);
  return watch;
}

void qv_launch_watch_stop(qv_launch_watch watch) {
  if (watch.process > 0) {
    (void)kill(watch.process, SIGKILL);
    (void)waitpid(watch.process, NULL, 0);
  }
  if (watch.fd >= 0) close(watch.fd);
}
