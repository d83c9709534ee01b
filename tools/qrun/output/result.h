/* A result as the writers see it: its shape and labels, and a chunk of its rows. */
#ifndef QV_QRUN_OUTPUT_RESULT_H
#define QV_QRUN_OUTPUT_RESULT_H

#include "driver/driver.h"

typedef struct qv_result_shape {
  const qv_input *inputs;
  size_t input_count;
  uint64_t rows;
  size_t columns;
  size_t element_size;

  char *const *bit_names; /* in the order of a label's digits, from the left */
  size_t bit_count;
  char *const *outcomes; /* each column's label; NULL if that is its number in binary */
} qv_result_shape;

typedef struct qv_result_chunk {
  uint64_t first;
  size_t rows;
  const double *inputs; /* (rows, input_count) */
  const void *values;   /* (rows, columns) */
} qv_result_chunk;

/* Writes the column's bit_count digits, with no NUL, and returns their end. */
char *qv_result_write_label(const qv_result_shape *shape, size_t column, char *out);

/* A format. It gets every chunk in order between `begin` and `end`. Each of the three returns false
 * with errno set. `state` is the format's own, and `destroy` accepts it as NULL. */
typedef struct qv_result_writer qv_result_writer;

typedef struct qv_result_format {
  /* The file's size, or for text a lower bound. A double, since it may pass 2^64. */
  double (*size)(const qv_result_shape *shape);
  bool size_is_exact;
  bool (*begin)(qv_result_writer *writer);
  bool (*write)(qv_result_writer *writer, const qv_result_chunk *chunk);
  bool (*end)(qv_result_writer *writer);
  void (*destroy)(void *state);
} qv_result_format;

struct qv_result_writer {
  const qv_result_shape *shape;
  int fd;
  uint32_t threads;
  void *state;
};

extern const qv_result_format qv_result_as_bars;
extern const qv_result_format qv_result_as_npy;
extern const qv_result_format qv_result_as_csv;
extern const qv_result_format qv_result_as_json;

#endif
