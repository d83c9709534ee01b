/* qopt's command line. */
#ifndef QOPT_OPTIONS_H
#define QOPT_OPTIONS_H

#include "driver/module.h"

enum { QOPT_DONE = 0, QOPT_FAILED = 1, QOPT_BAD_USAGE = 2, QOPT_GO_ON = -1 };

typedef enum qopt_emit {
  QOPT_EMIT_MLIR,
  QOPT_EMIT_PROGRAM,
  QOPT_EMIT_LLVM,
  QOPT_EMIT_OBJECT,
  QOPT_EMIT_HEADER
} qopt_emit;

enum { QOPT_MAX_NAME = 200 };

typedef struct qopt_options {
  const char *input, *output; /* "-" for the standard streams */
  /* Pass names and pipelines in the order given. The caller frees the list. */
  const char **steps;
  size_t step_count;
  bool has_language;
  qv_language language;
  bool skips_front_end; /* of Catalyst */
  qopt_emit emit;
  const char *entry; /* NULL for the only public function */
  bool has_name;
  char name[QOPT_MAX_NAME + 2]; /* of an embedded function, with room to be too long */
  bool any_rows, has_kernels;
  const char *depfile;
  bool split_input, verify_diagnostics;
  bool print_before_all, print_after_all, timing;
  bool print_locations, print_generic, print_local_scope;
} qopt_options;

static inline bool qopt_embeds(const qopt_options *options) {
  return options->emit == QOPT_EMIT_OBJECT || options->emit == QOPT_EMIT_HEADER;
}

/* Returns QOPT_GO_ON; or the exit status, once it has printed help or an error. */
int qopt_parse_options(int argc, char **argv, qopt_options *out_options);

#endif
