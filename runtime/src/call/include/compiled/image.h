/* A compiled function as plain data: its sites, what they name, and the code that visits them. */
#ifndef QV_COMPILED_IMAGE_H
#define QV_COMPILED_IMAGE_H

#include "compiled/contract.h"

/* Without strides. An extent of -1 is one that only a call decides. */
typedef qv_view qv_shape;

typedef struct qv_constant {
  qv_view view;  /* dense */
  bool is_splat; /* the data is one element, which stands for all */
} qv_constant;

typedef struct qv_image_circuit {
  qv_program *program;
  qv_request *request;
  bool has_shots;
} qv_image_circuit;

typedef enum qv_opcode {
  /* Register `to` becomes a function of registers `a` and `b`. */
  QV_STEP_ADD,
  QV_STEP_SUBTRACT,
  QV_STEP_MULTIPLY,
  QV_STEP_DIVIDE, /* by a positive number */
  QV_STEP_MIN,
  QV_STEP_MAX,
  QV_STEP_ADDRESS, /* of register `a`, so that registers hold a small array */
  QV_STEP_LOAD,    /* `b` bytes from the address in `a` */
  QV_STEP_STORE,   /* `b` bytes of `a` to the address in `to` */
  /* Site `a`, on the registers that the script lists from `b`. It yields to those from `to`. */
  QV_STEP_PERFORM,
} qv_opcode;

typedef struct qv_step {
  qv_opcode opcode;
  uint32_t to, a, b;
} qv_step;

/* A function without loops or branches, which needs no machine code. No step writes a register
 * that starts as a constant. */
typedef struct qv_script {
  const qv_step *steps;
  size_t step_count;
  const uint32_t *lists;
  size_t list_length;
  const qv_word *registers; /* as they start */
  size_t register_count;
} qv_script;

/* Machine code as an object file, which another process can load. */
typedef struct qv_object {
  const char *bytes;
  size_t size;
  const char *processor; /* LLVM's name for it, and all its features */
} qv_object;

/* What holds loaded machine code. */
typedef struct qv_machine qv_machine;

typedef struct qv_image {
  const char *name;
  qv_location location;
  const qv_shape *arguments, *results;
  size_t argument_count, result_count;
  const qv_site *sites;
  size_t site_count;
  const qv_constant *constants;
  size_t constant_count;
  const qv_image_circuit *circuits;
  size_t circuit_count;
  bool has_seed; /* with which every call draws the same shots */
  uint64_t seed;
  qv_machine_code machine_code; /* NULL where the script stands for it */
  qv_object object;
  qv_script script;
} qv_image;

static inline bool qv_site_yields(const qv_site *site) { return site->kind <= QV_SITE_ALLOCATE; }

/* How many words a site's operands take. */
static inline size_t qv_site_words(const qv_site *site) {
  size_t words = site->scalar_count;
  for (size_t i = 0; i < site->array_count; i++) words += qv_array_words(site->arrays[i].rank);
  return words;
}

#endif
