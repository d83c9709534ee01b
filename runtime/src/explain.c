/* An executable's plan, as text for people. */
#include "base/error.h"
#include "executable.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

typedef struct page {
  char *text;
  size_t size, length;
} page;

static __attribute__((format(printf, 2, 3))) void add(page *p, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  size_t used = QV_MIN(p->length, p->size);
  int length = vsnprintf(used < p->size ? p->text + used : NULL, p->size - used, format, arguments);
  va_end(arguments);
  p->length += (size_t)QV_MAX(length, 0);
}

static void add_plan(page *p, const qv_executable_info *info) {
  qv_size_text bytes = qv_size_format((double)info->state_bytes);
  if (info->method == QV_METHOD_STATEVECTOR) {
    add(p, "method: statevector\nplan: %zu pass%s over the state\n", info->passes,
        info->passes == 1 ? "" : "es");
    add(p, "width: %u, a state of %s\n", info->simulated_qubits, bytes.text);
    if (info->piece_qubits)
      add(p, "pieces: of %u qubits, stored %s\n", info->piece_qubits,
          info->is_compressed ? "compressed" : "exactly");
    if (info->piece_qubits && info->ranks > 1)
      add(p, "ranks: %u, with %zu all-to-all%s\n", info->ranks, info->exchanges,
          info->exchanges == 1 ? "" : "s");
    return;
  }
  add(p, "method: tensor\nplan: %ju contraction%s", (uintmax_t)info->contractions,
      info->contractions == 1 ? "" : "s");
  if (info->networks > info->contractions) add(p, " for %ju networks", (uintmax_t)info->networks);
  if (info->slices != info->contractions) add(p, ", in %ju slices", (uintmax_t)info->slices);
  add(p, "\nwidth: %u, a largest tensor of %s\n", info->simulated_qubits, bytes.text);
}

size_t qv_executable_explain(const qv_executable *executable, uint64_t rows, char *out_text,
                             size_t size) {
  page p = {.text = out_text, .size = out_text ? size : 0};
  if (p.size) *out_text = '\0';
  if (!executable) return 0;
  qv_executable_info info = qv_executable_describe(executable);
  add_plan(&p, &info);
  if (info.device == QV_DEVICE_CUDA)
    add(&p, "memory: at least %s on the GPU\n", qv_size_format((double)info.min_gpu_bytes).text);
  else
    add(&p, "memory: at least %s, at most %s\n",
        qv_size_format((double)info.min_workspace_bytes).text,
        qv_size_format((double)info.workspace_bytes).text);
  add(&p, "work: %.3g multiply-adds a row\n", info.row_operations);
  double seconds = info.shared_seconds + info.row_seconds * (double)rows;
  if (seconds > 0)
    add(&p, "estimated time: %s for %ju row%s on the %s\n", qv_duration_format(seconds).text,
        (uintmax_t)rows, rows == 1 ? "" : "s", info.device == QV_DEVICE_CUDA ? "GPU" : "CPU");
  return p.length;
}
