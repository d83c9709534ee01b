/* The PTX that nvcc made of kernels/parts.cu, and the functions of it that one kernel needs. */
#include "cuda/engine/ptx/writer.h"

#include <string.h>

/* The build defines the path. */
__asm__(".pushsection .rodata\n"
        "qv_parts_bytes:\n"
        ".incbin \"" QV_PARTS "\"\n"
        ".byte 0\n"
        ".popsection\n");

/* A function, its prototype, or without a name what lies between two of those. */
typedef struct piece {
  const char *text, *name;
  size_t size;
  bool is_needed;
} piece;

static bool starts(const char *text, const char *start) {
  return strncmp(text, start, strlen(start)) == 0;
}

static const char *next_line(const char *text) {
  const char *end = strchrnul(text, '\n');
  return *end ? end + 1 : end;
}

static bool starts_function(const char *line) {
  return starts(line, ".func") || starts(line, ".visible .func");
}

/* A function's first line ends with its name, or that and a bracket, and its last is a brace or a
 * semicolon. */
static piece take_piece(qv_ptx_writer *w, const char **rest) {
  const char *start = *rest;
  if (!starts_function(start)) {
    while (**rest && !starts_function(*rest)) *rest = next_line(*rest);
    return (piece){.text = start, .size = (size_t)(*rest - start), .is_needed = true};
  }
  const char *end = strchr(start, '\n'), *name = end;
  if (end[-1] == '(') end--;
  while (name[-1] != ' ') name--;
  while (**rest && **rest != '}' && **rest != ';') *rest = next_line(*rest);
  *rest = next_line(*rest);
  /* As the module's own, it is not kept for others to call. */
  start = strstr(start, ".func");
  return (piece){.text = start,
                 .size = (size_t)(*rest - start),
                 .name = qv_ptx_format(w, "%.*s,", (int)(end - name), name)};
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the parts' calls */
static void mark_callees(piece *pieces, size_t count, const char *text, size_t size) {
  for (piece *p = pieces; p < pieces + count; p++) {
    if (p->is_needed || !memmem(text, size, p->name, strlen(p->name))) continue;
    p->is_needed = true;
    mark_callees(pieces, count, p->text, p->size);
  }
}

void qv_ptx_copy_parts(qv_ptx_writer *w, qv_ptx_text *module) {
  extern const char qv_parts_bytes[] __attribute__((visibility("hidden")));
  QV_ARRAY(piece) pieces = {0};
  for (const char *rest = qv_parts_bytes; *rest;) QV_PUSH(w->arena, pieces, take_piece(w, &rest));
  mark_callees(pieces.data, pieces.count, w->body.data, w->body.count);
  if (w->rare.count) mark_callees(pieces.data, pieces.count, w->rare.data, w->rare.count);
  for (size_t i = 0; i < pieces.count; i++)
    if (pieces.data[i].is_needed)
      qv_ptx_append(w, module, pieces.data[i].text, pieces.data[i].size);
}
