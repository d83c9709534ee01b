/* A program as text for people, a line for each addition. Each call ignores a NULL stream. */
#ifndef QV_PASSES_LOWER_LISTING_H
#define QV_PASSES_LOWER_LISTING_H

#include "dialect/ops.h"
#include "passes/lower.h"

/* An op of an event's class, with those of the fields that it has. */
typedef struct qv_lowered_event {
  qv_op_class op_class;
  uint32_t qubit, bit;
  qv_value value; /* its operand or its result */
} qv_lowered_event;

void qv_list_declarations(FILE *stream, const qv_lowered *lowered);
void qv_list_parameter(FILE *stream, qv_value value, uint32_t column);
void qv_list_constant(FILE *stream, qv_value value, double constant);
void qv_list_operation(FILE *stream, qv_value value, qv_operator op, qv_value a, qv_value b);
void qv_list_gate(FILE *stream, const qv_gate *gate);
void qv_list_event(FILE *stream, const qv_lowered_event *event);
void qv_list_prepare(FILE *stream, const uint32_t *qubits, size_t count, uint32_t first_column);
void qv_list_term(FILE *stream, const qv_observable_term *term);
void qv_list_result(FILE *stream, const char *sort, const uint32_t *qubits, size_t count);

#endif
