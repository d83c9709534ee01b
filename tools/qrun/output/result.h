/* A result as the writers see it: its shape and labels, and a chunk of its rows. */
#ifndef QV_QRUN_OUTPUT_RESULT_H
#define QV_QRUN_OUTPUT_RESULT_H

#include "driver/driver.h"
#include "flags/command.h"

/* What the columns of a row hold. */
typedef enum qv_quantity {
  QV_QUANTITY_PROBABILITIES,
  QV_QUANTITY_OBSERVABLES,
  QV_QUANTITY_AMPLITUDES,  /* a real and an imaginary part for each outcome */
  QV_QUANTITY_SAMPLES,     /* each shot's outcome, in one uint64_t or more */
  QV_QUANTITY_FREQUENCIES, /* each outcome's share of the shots */
} qv_quantity;

typedef struct qv_result_shape {
  const qv_input *inputs;
  size_t input_count;
  uint64_t rows;
  qv_quantity quantity;
  size_t columns;
  size_t element_size;

  char *const *bit_names; /* in the order of a label's digits, from the left */
  size_t bit_count;
  char *const *outcomes; /* the labels of those that are kept; NULL for all, in binary */
  size_t outcome_count;
  char *const *observables; /* each column's name, such as "expval(Z0)" */

  const uint32_t *gradient_inputs; /* each column has a derivative by each of these */
  size_t gradient_count;
  uint64_t shots; /* 0 for an exact result */
  uint64_t seed;
} qv_result_shape;

typedef struct qv_result_chunk {
  uint64_t first;
  size_t rows;
  const double *inputs;    /* (rows, input_count) */
  const void *values;      /* (rows, columns) */
  const void *derivatives; /* (rows, columns, gradient_count) */
} qv_result_chunk;

/* Whether people and text get counts of outcomes. */
static inline bool qv_result_is_counted(const qv_result_shape *shape) {
  return shape->quantity == QV_QUANTITY_SAMPLES || shape->quantity == QV_QUANTITY_FREQUENCIES;
}

/* A row's *cells* are its columns, and then their derivatives. */
static inline size_t qv_result_cell_count(const qv_result_shape *shape) {
  return shape->columns * (1 + shape->gradient_count);
}

static inline double qv_result_cell(const qv_result_shape *shape, const qv_result_chunk *chunk,
                                    size_t row, size_t cell) {
  size_t columns = shape->columns;
  const void *array = cell < columns ? chunk->values : chunk->derivatives;
  size_t at = cell < columns ? row * columns + cell
                             : row * columns * shape->gradient_count + cell - columns;
  return shape->element_size == sizeof(float) ? ((const float *)array)[at]
                                              : ((const double *)array)[at];
}

/* These two write no NUL, and return their end. */

/* The bit_count digits of an outcome: one that is kept, or else the one of this number. */
char *qv_result_write_label(const qv_result_shape *shape, size_t outcome, char *out);

/* "p(01)", "im(01)" or "d(expval(Z0))/d(a)". Of counts it names an outcome: "count(01)". */
char *qv_result_write_name(const qv_result_shape *shape, size_t cell, char *out);

/* More bytes than any name takes. */
size_t qv_result_name_room(const qv_result_shape *shape);

/* The caller frees it. */
char *qv_result_name(const qv_result_shape *shape, size_t cell);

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

/* For people: the likeliest outcomes, or the numbers of observables and derivatives. */
extern const qv_result_format qv_result_as_bars;
extern const qv_result_format qv_result_as_numbers;

extern const qv_result_format qv_result_as_npy;
extern const qv_result_format qv_result_as_csv;
extern const qv_result_format qv_result_as_json;
extern const qv_result_format qv_result_as_csv_counts;
extern const qv_result_format qv_result_as_json_counts;

const qv_result_format *qv_result_format_for(const qv_result_shape *shape, qv_format format);

#endif
