/* The contract between compiled code and its host. It is free of MLIR.
 *
 * Compiled code only computes. Memory, circuits and matrix products are the host's, and each place
 * that needs one is a *site*: a row of a constant table. The code passes a site's number and its
 * operands as words, first the scalars and then the arrays. A site that fails does not return, and
 * the host, which knows every allocation, frees them. So the code has no state and no cleanup. */
#ifndef QV_COMPILED_CONTRACT_H
#define QV_COMPILED_CONTRACT_H

#include "qvmap/tape.h"

/* Object files hold code and tables for this contract. Raise it when a number or a meaning here or
 * in image.h changes. */
#define QV_CONTRACT_VERSION 1

/* An integer is zero-extended. */
typedef union qv_word {
  int64_t integer;
  double real;
  void *pointer;
} qv_word;

/* An array's words are MLIR's memref descriptor. The strides follow the shape. */
enum { QV_WORD_BLOCK, QV_WORD_BASE, QV_WORD_OFFSET, QV_WORD_SHAPE };

static inline size_t qv_array_words(size_t rank) { return QV_WORD_SHAPE + (2 * rank); }

typedef enum qv_site_kind {
  /* These yield a dense array. */
  QV_SITE_ARGUMENT, /* argument `index` */
  QV_SITE_CONSTANT, /* constant `index` */
  QV_SITE_ALLOCATE, /* the scalars are its shape */

  QV_SITE_FREE,    /* ignores an array that QV_SITE_ALLOCATE did not yield */
  QV_SITE_COPY,    /* from the first array to the second */
  QV_SITE_RESULT,  /* the array is result `index` */
  QV_SITE_PRODUCT, /* adds the product of the first two arrays to the third */
  QV_SITE_BATCH,   /* circuit `index`, with `count` inputs */

  /* These fail, with `text` in the message. */
  QV_SITE_FAIL,
  QV_SITE_CHECK_EQUAL,  /* unless the two scalars are equal */
  QV_SITE_CHECK_WINDOW, /* unless an offset, a size and a stride lie within an extent */

  /* These take the operands of the ops of their names. */
  QV_SITE_TAPE_BEGIN,
  QV_SITE_TAPE_SHOTS,
  QV_SITE_TAPE_PREPARE,
  QV_SITE_TAPE_GATE, /* the qv_gate_kind `index`, with `count` controls */
  QV_SITE_TAPE_BEGIN_ADJOINT,
  QV_SITE_TAPE_END_ADJOINT,
  QV_SITE_TAPE_TERM,   /* with the letters `text` */
  QV_SITE_TAPE_RESULT, /* the qv_result_kind `index` */
  QV_SITE_TAPE_RUN,
} qv_site_kind;

/* The loops of a product, as they index a site's `axes`. */
enum { QV_LOOP_BATCH, QV_LOOP_ROW, QV_LOOP_COLUMN, QV_LOOP_SUM, QV_LOOP_COUNT };

typedef struct qv_site_array {
  qv_dtype dtype;
  uint32_t rank;
} qv_site_array;

typedef struct qv_site {
  qv_site_kind kind;
  qv_location location;
  uint32_t scalar_count, array_count;
  const qv_site_array *arrays;
  qv_site_array yields;
  uint32_t index, count;
  const char *text;
  /* For each array of a batch or a product, its axis along each of `loop_count` loops, or -1. */
  const int32_t *axes;
  uint32_t loop_count;
  bool is_written; /* an argument, so the code needs a copy of it */
  /* All of the array that it yields becomes result `result`, and may lie in the caller's buffer. */
  bool is_result;
  uint32_t result;
} qv_site;

typedef struct qv_host qv_host;

struct qv_host {
  /* A site that yields an array writes it over `words`, and returns its base. */
  void *(*perform)(qv_host *host, uint32_t site, qv_word *words);
};

typedef void (*qv_machine_code)(qv_host *host);

#endif
