/* qrun's command line. Nothing here needs the circuit, so each fault is one of usage. */
#ifndef QV_QRUN_FLAGS_COMMAND_H
#define QV_QRUN_FLAGS_COMMAND_H

#include "flags/values.h"
#include "passes/diagnostic.h"
#include "qvmap/context.h"
#include "qvmap/request.h"

typedef enum qv_action {
  QV_ACTION_RUN,
  QV_ACTION_DESCRIBE,
  QV_ACTION_HELP,
  QV_ACTION_VERSION,
} qv_action;

typedef enum qv_format { QV_FORMAT_BARS, QV_FORMAT_NPY, QV_FORMAT_CSV, QV_FORMAT_JSON } qv_format;

typedef enum qv_profile_style {
  QV_PROFILE_NONE,
  QV_PROFILE_TEXT,
  QV_PROFILE_JSON,
} qv_profile_style;

typedef struct qv_command {
  qv_action action;
  const char *circuit;
  qv_source_flag *sources; /* in the order typed */
  size_t source_count;

  uint32_t *qubits; /* NULL without --qubits */
  size_t qubit_count;
  char **outcomes;
  size_t outcome_count;
  qv_bit_order bit_order;
  qv_precision precision;

  const char *output; /* "-" for standard output */
  qv_format format;
  qv_context_options context;
  qv_profile_style profile;
} qv_command;

/* The command borrows the strings of `argv`. Destroy it after a failure too. */
bool qv_command_parse(qv_command *command, int argc, char **argv, qv_diagnostic_sink sink);
void qv_command_destroy(qv_command *command);

extern const char qv_command_help[];

#endif
