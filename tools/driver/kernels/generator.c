/* The child process: it loads the plugin, and answers one plan. */
#include "kernels/child.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/* It skips the destructors, which would only keep the parent waiting. */
static _Noreturn void answer(off_t at, bool has_failed, const void *bytes, size_t size) {
  qv_child_answer head = {size, has_failed};
  struct iovec parts[] = {{&head, sizeof head}, {(void *)bytes, size}};
  _exit(pwritev(STDIN_FILENO, parts, 2, at) != (ssize_t)(sizeof head + size));
}

/* A state may fill nearly all the memory, and its run can do without this process. */
static void yield_memory_first(void) {
  FILE *score = fopen("/proc/self/oom_score_adj", "we");
  if (!score) return;
  (void)fputs("1000", score);
  (void)fclose(score);
}

int main(int argc, char **argv) {
  struct stat file;
  if (argc != 3 || fstat(STDIN_FILENO, &file) != 0) {
    (void)fputs(QV_GENERATOR_PROGRAM " compiles kernels for qrun and qvmap's Python package, which "
                                     "start it themselves\n",
                stderr);
    return 2;
  }
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != strtol(argv[2], NULL, 10)) return 1;
#ifdef SYS_close_range
  /* Whoever waits for the end of one of the parent's pipes must not wait for this process. */
  syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, 0);
#endif
  yield_memory_first();
  size_t size = (size_t)file.st_size;
  const void *plan = mmap(NULL, size, PROT_READ, MAP_PRIVATE, STDIN_FILENO, 0);
  if (plan == MAP_FAILED) return 1;
  void *plugin = dlopen(argv[1], RTLD_LAZY | RTLD_LOCAL);
  __typeof__(&qv_generate_kernels_1) generate =
      plugin ? dlsym(plugin, QV_GENERATOR_ENTRY_NAME) : NULL;
  if (!generate) {
    const char *message = dlerror();
    answer(file.st_size, true, message, strlen(message));
  }
  qv_kernel_code code = {0};
  bool ok = generate(plan, size, &code);
  answer(file.st_size, !ok, code.bytes, code.size);
}
