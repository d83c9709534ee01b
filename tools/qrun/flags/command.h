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
  QV_ACTION_CACHE_INFO,
  QV_ACTION_CACHE_CLEAR,
} qv_action;

/* The first is for people: a circuit's bars, or a function's abridged arrays. */
typedef enum qv_format { QV_FORMAT_BARS, QV_FORMAT_NPY, QV_FORMAT_CSV, QV_FORMAT_JSON } qv_format;

typedef enum qv_profile_style {
  QV_PROFILE_NONE,
  QV_PROFILE_TEXT,
  QV_PROFILE_JSON,
} qv_profile_style;

typedef struct qv_output_flag {
  const char *path; /* "-" for standard output */
  qv_format format;
} qv_output_flag;

/* One --expval or --variance. */
typedef struct qv_observable_flag {
  const char *argument;
  bool is_variance;
} qv_observable_flag;

typedef struct qv_command {
  qv_action action;
  bool skips_cache;
  const char *program;
  const char *entry;
  const char *passes;
  const char **arguments; /* each a file or a number */
  size_t argument_count;

  const char *circuit_flag; /* the name of the first flag that only a circuit takes */
  qv_source_flag *sources;  /* in the order typed */
  size_t source_count;

  const char *initial_state; /* NULL without --initial-state, which is also one of the sources */
  uint32_t *initial_qubits;  /* NULL for all */
  size_t initial_qubit_count;
  bool normalizes;
  bool crosses_states; /* --each-state */

  uint32_t *qubits; /* NULL without --qubits */
  size_t qubit_count;
  char **outcomes;
  size_t outcome_count;
  char **amplitudes; /* in each, a dot repeats the digit before it */
  size_t amplitude_count;
  qv_observable_flag *observables; /* in the order typed */
  size_t observable_count;
  bool wants_state;
  bool wants_gradient;
  const char *gradient_names; /* NULL for all inputs */
  uint64_t shots;             /* 0 for exact results */
  bool has_seed;
  uint64_t seed;
  qv_bit_order bit_order;
  qv_precision precision;

  qv_method_kind method;
  bool explains;
  double compression, search_seconds; /* 0 without their flags */
  uint64_t part, part_count;          /* the count is 0 without --part */

  qv_output_flag *outputs; /* without -o, the first is standard output */
  size_t output_count;     /* of -o flags */
  qv_format format;        /* of --format */
  bool resumes, skips_checkpoint;
  const char *plot;       /* NULL without --plot */
  const char *checkpoint; /* NULL unless --resume names it */
  qv_context_options context;
  qv_profile_style profile;
  const char *trace; /* NULL without --trace */
} qv_command;

/* The command borrows the strings of `argv`. Destroy it after a failure too. */
bool qv_command_parse(qv_command *command, int argc, char **argv, qv_diagnostic_sink sink);
void qv_command_destroy(qv_command *command);

/* Whether the flags suit what the program turned out to be: a function, or else a circuit. */
bool qv_command_suits(const qv_command *command, bool is_function, qv_diagnostic_sink sink);

/* Standard output, a pipe or a device: what is written to, and not replaced. */
bool qv_output_is_stream(const char *path);

extern const char qv_command_help[];

#endif
