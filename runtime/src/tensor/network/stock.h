/* The distinct tensors that networks have as leaves, and their entries. */
#ifndef QV_TENSOR_NETWORK_STOCK_H
#define QV_TENSOR_NETWORK_STOCK_H

#include "backend.h"
#include "base/memo.h"

/* A gate or a factor of an observable, as a tensor. Its *slots* are, for each target, the value
 * after it and unless it is diagonal there the value before; and then the controls. */
typedef struct qv_factor {
  qv_gate_kind kind;
  const uint32_t *operands; /* the plan's values */
  uint32_t operand_count, target_count, control_count;
  uint32_t diagonal, negated; /* a bit for each target, and for each control */
  bool is_difference;         /* under its controls it is the matrix less the identity */
  bool is_prepared;           /* in place of a gate: the prepared state, a slot for each qubit */
  bool varies;
  uint32_t slot_count, first_pattern; /* the stock sets these */
} qv_factor;

/* A factor with the values of some slots fixed. Leaves of one pattern have the same entries. */
typedef struct qv_pattern {
  uint32_t factor, next; /* of that factor, or QV_MEMO_NONE */
  uint32_t fixed, ones;  /* a bit for each slot */
  bool is_conjugate;
  bool is_symmetric; /* the order of its indices does not matter */
  size_t first_entry;
} qv_pattern;

typedef struct qv_stock {
  QV_ARRAY(qv_factor) factors;
  QV_ARRAY(qv_pattern) patterns;
  size_t entry_counts[2]; /* by whether they vary */
  size_t matrix_reals;    /* of the largest factor */
  size_t prepared_column;
} qv_stock;

/* stock.c. Both return the number of an equal one, if there is one. `memo` knows those, and the
 * stock grows in `arena`. */
uint32_t qv_stock_add_factor(qv_stock *stock, qv_arena *arena, qv_memo *memo, qv_factor factor);
uint32_t qv_stock_add_pattern(qv_stock *stock, qv_arena *arena, qv_memo *memo, qv_pattern pattern);

/* entries.c. What a thread needs to compute a row's entries. */
typedef struct qv_row_source {
  const qv_inputs *inputs; /* NULL for the constants */
  size_t row;
  const double *values;
  double *matrix; /* room for `matrix_reals` */
} qv_row_source;

/* Writes the entries that vary, or without inputs those that do not. */
void qv_stock_evaluate(const qv_stock *stock, qv_row_source source, double *out_entries);

#endif
