#include "run/explain.h"

#include "base/descriptor.h"
#include "base/heap.h"
#include "base/say.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool qv_explain_plan(const qv_executable *executable, uint64_t rows, qv_diagnostic_sink sink) {
  size_t length = qv_executable_explain(executable, rows, NULL, 0);
  char *text = qv_heap_zeroed(length + 1, 1);
  qv_executable_explain(executable, rows, text, length + 1);
  int error = qv_descriptor_write(STDOUT_FILENO, text, length) ? 0 : errno;
  free(text);
  return !error || (error != EPIPE && QV_SAY_ERROR(sink, qv_spot_file("<stdout>"),
                                                   "cannot write: %s", strerror(error)));
}

void qv_explain_error(const qv_command *command, const qv_executable_info *info,
                      qv_diagnostic_sink sink) {
  if (info->error_estimate == 0 || command->profile) return;
  if (info->piece_qubits)
    qv_say(sink, QV_SEVERITY_NOTE, QV_NOWHERE,
           "compression has changed a result by at most %.2g; that is the worst case, and a second "
           "run with a tighter bound shows about the real error",
           info->error_estimate);
  else
    qv_say(sink, QV_SEVERITY_NOTE, QV_NOWHERE,
           "compression leaves an estimated error of %.2g in a result", info->error_estimate);
}
