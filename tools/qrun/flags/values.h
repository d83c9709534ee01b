/* The values of qrun's flags. Each parser returns NULL, or what is wrong as static text. */
#ifndef QV_QRUN_FLAGS_VALUES_H
#define QV_QRUN_FLAGS_VALUES_H

#include "qvmap/context.h"
#include "qvmap/request.h"

typedef enum qv_source_kind {
  QV_SOURCE_TABLE,
  QV_SOURCE_SET,
  QV_SOURCE_SWEEP,
  QV_SOURCE_STATES, /* binds no input */
} qv_source_kind;

typedef struct qv_sweep {
  double start;
  double stop;
  uint64_t count;
} qv_sweep;

/* One --params, --set, --sweep or --initial-state. */
typedef struct qv_source_flag {
  qv_source_kind kind;
  bool has_truth;       /* a value was typed as true or false */
  const char *argument; /* as typed; borrowed */
  char *name;
  double *values; /* of a --set: one, or one for each element of an array */
  size_t value_count;
  qv_sweep sweep;
} qv_source_flag;

/* Destroy the flag after a failure too. */
const char *qv_flag_parse_set(const char *text, qv_source_flag *out_flag);
const char *qv_flag_parse_sweep(const char *text, qv_source_flag *out_flag);
void qv_source_flag_destroy(qv_source_flag *flag);

/* "--set", say. */
const char *qv_source_flag_spelling(const qv_source_flag *flag);

/* As numpy.linspace computes it. */
double qv_sweep_value(const qv_sweep *sweep, uint64_t index);

/* The caller frees *out_qubits, after a failure too. */
const char *qv_flag_parse_qubits(const char *text, uint32_t **out_qubits, size_t *out_count);

/* Drops the spaces that Qiskit prints between registers. The caller frees *out_bits, as above. */
const char *qv_flag_parse_outcome(const char *text, char **out_bits);

/* The same, and it keeps a "..." that follows a digit as one dot. */
const char *qv_flag_parse_amplitude(const char *text, char **out_bits);

const char *qv_flag_parse_method(const char *text, qv_method_kind *out_method);
const char *qv_flag_parse_bound(const char *text, double *out_bound);
const char *qv_flag_parse_seconds(const char *text, double *out_seconds);
const char *qv_flag_parse_part(const char *text, uint64_t *out_index, uint64_t *out_count);
const char *qv_flag_parse_shots(const char *text, uint64_t *out_shots);
const char *qv_flag_parse_seed(const char *text, uint64_t *out_seed);
const char *qv_flag_parse_size(const char *text, uint64_t *out_bytes);
const char *qv_flag_parse_threads(const char *text, uint32_t *out_threads);

/* *out_gpus is as a context's options take it. */
const char *qv_flag_parse_device(const char *text, qv_device *out_device, uint64_t *out_gpus);

#endif
