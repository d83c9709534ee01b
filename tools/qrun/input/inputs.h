/* A circuit's inputs: which one a name means, and which values each may take. */
#ifndef QV_QRUN_INPUT_INPUTS_H
#define QV_QRUN_INPUT_INPUTS_H

#include "base/prose.h"
#include "driver/driver.h"

#define QV_NO_INPUT SIZE_MAX

typedef struct qv_input_key qv_input_key;

typedef struct qv_inputs {
  const qv_input *list; /* borrowed */
  size_t count;
  qv_input_key *keys;
} qv_inputs;

qv_inputs qv_inputs_create(const qv_input *list, size_t count);
void qv_inputs_destroy(qv_inputs *inputs);

/* The input of exactly this name; or else the only one that differs from it in no more than Unicode
 * normalisation, spaces, or Qiskit's way to export "θ[0]" as "_θ_0_"; or else QV_NO_INPUT. */
size_t qv_inputs_find(const qv_inputs *inputs, const char *name, size_t length);

typedef struct qv_input_list {
  size_t *inputs; /* the owner frees it */
  size_t count;
  size_t capacity;
  bool is_array;
} qv_input_list;

/* The input of this name, or else the elements of the array of this name, row by row; or none. */
qv_input_list qv_inputs_find_all(const qv_inputs *inputs, const char *name);

/* The input that a misspelt name may have meant, or NULL. */
const char *qv_inputs_suggest(const qv_inputs *inputs, const char *name);

/* Adds "unknown input 'x'", and what it may have meant or else what there is. */
void qv_inputs_describe_unknown(const qv_inputs *inputs, const char *name, qv_prose *message);

static inline bool qv_input_is_real(const qv_input *input) {
  return input->type == QV_INPUT_FLOAT || input->type == QV_INPUT_ANGLE;
}

/* NULL if the input may take the value, and otherwise what it must be: "a whole number". */
const char *qv_input_requirement(const qv_input *input, double value);

#endif
