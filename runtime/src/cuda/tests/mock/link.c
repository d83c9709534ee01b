/* The mock driver's compiler, whose machine code is the PTX itself. If QVMAP_MOCK_PTXAS names that
 * program, it must accept each text with an opcode or a callee that it has not yet seen. */
#include "state.h"

#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

struct CUlinkState_st {
  char *text, *log;
  size_t log_bytes;
};

static bool has_news(const char *text) {
  static char seen[1 << 14];
  size_t before = strlen(seen);
  for (const char *line = strstr(text, ".entry"); (line = strchr(line, '\n'));) {
    line++;
    if (*line == '@') line = strchr(line, ' ') + 1;
    if (*line == 'L') continue;
    /* A part counts once for both precisions. */
    size_t length =
        strncmp(line, "call qv", 7) == 0 ? strcspn(line, ",") - 2 : strcspn(line, " \n");
    char kind[64];
    (void)snprintf(kind, sizeof kind, "<%.*s>", (int)length, line);
    if (!strstr(seen, kind)) strncat(seen, kind, sizeof seen - strlen(seen) - 1);
  }
  return strlen(seen) > before;
}

static bool is_accepted(const char *text) {
  char *ptxas = getenv("QVMAP_MOCK_PTXAS"), path[32];
  enum { MAX_BYTES = 150000 }; /* longer ones take seconds */
  if (!ptxas || !*ptxas || strlen(strstr(text, ".entry")) > MAX_BYTES || !has_news(text))
    return true;
  int file = memfd_create("ptx", 0), outcome = -1;
  (void)snprintf(path, sizeof path, "/dev/fd/%d", file);
  char *arguments[] = {ptxas, "-c", "-arch=sm_90", "-o", "/dev/null", path, NULL};
  pid_t child;
  if (dprintf(file, "%s", text) > 0 &&
      posix_spawn(&child, ptxas, NULL, NULL, arguments, environ) == 0)
    waitpid(child, &outcome, 0);
  close(file);
  return outcome == 0;
}

/* The toolkit's header names the parameters in its own style. */
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, readability-non-const-parameter)
 */

CUresult cuLinkCreate(unsigned count, CUjit_option *options, void **values, CUlinkState *out_link) {
  MOCK_CALL(MOCK_CONTEXT);
  CUlinkState link = *out_link = mock_create(sizeof *link);
  for (unsigned i = 0; i < count; i++) {
    if (options[i] == CU_JIT_ERROR_LOG_BUFFER) link->log = values[i];
    if (options[i] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES) link->log_bytes = (uintptr_t)values[i];
  }
  return CUDA_SUCCESS;
}

CUresult cuLinkAddData(CUlinkState link, CUjitInputType type, void *data, size_t size,
                       const char *name, unsigned count, CUjit_option *options, void **values) {
  MOCK_CALL(MOCK_CONTEXT);
  mock.counts.compiles++;
  mock_wait_while(&mock.settings.holds_compiles);
  if (type != CU_JIT_INPUT_PTX || link->text || count || options || values ||
      strlen(data) + 1 != size)
    return CUDA_ERROR_INVALID_VALUE;
  if (mock.settings.refuses_ptx) {
    (void)snprintf(link->log, link->log_bytes, "%s: unsupported version\nand more", name);
    return CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
  }
  if (!is_accepted(data)) return CUDA_ERROR_INVALID_PTX;
  link->text = strdup(data);
  return CUDA_SUCCESS;
}

CUresult cuLinkComplete(CUlinkState link, void **out_code, size_t *out_size) {
  MOCK_CALL(MOCK_CONTEXT);
  if (!link->text) return CUDA_ERROR_INVALID_VALUE;
  *out_code = link->text;
  *out_size = strlen(link->text) + 1;
  return CUDA_SUCCESS;
}

CUresult cuLinkDestroy(CUlinkState link) {
  MOCK_CALL(MOCK_GIVES_BACK);
  free(link->text);
  mock_drop(link);
  return CUDA_SUCCESS;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name, readability-non-const-parameter)
 */
