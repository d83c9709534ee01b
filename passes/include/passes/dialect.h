/* The qv dialect, as a front end sees it: a context that knows it, and a builder of circuits. */
#ifndef QV_PASSES_DIALECT_H
#define QV_PASSES_DIALECT_H

#include "mlir-c/IR.h"
#include "passes/diagnostic.h"
#include "qvmap/program.h"

/* A context with qv and the upstream dialects that it works with. mlirContextDestroy ends it. */
MlirContext qv_dialect_context_create(void);

/* Makes all of MLIR's dialects and passes known, as classical code needs. Only a program that links
 * all of MLIR may call it. */
void qv_dialect_add_upstream(MlirContext context);

/* What a column of the table may hold. Inside the circuit every input is an f64. */
typedef enum qv_input_type {
  QV_INPUT_FLOAT,
  QV_INPUT_ANGLE,
  QV_INPUT_INT,
  QV_INPUT_UINT,
  QV_INPUT_BOOL,
} qv_input_type;

/* As OpenQASM spells it, without a width. */
const char *qv_input_type_name(qv_input_type type);

/* Builds one circuit, and around it the function that calls it for each row of a table. Qubits,
 * bits and inputs are numbered in the order of their declarations, which may come between gates. */
typedef struct qv_circuit_builder qv_circuit_builder;

typedef struct qv_circuit_gate {
  qv_gate_kind kind;
  const uint32_t *targets;
  size_t target_count;
  const qv_control *controls;
  size_t control_count;
  const MlirValue *operands;
  size_t operand_count;
  qv_location location;
} qv_circuit_gate;

qv_circuit_builder *qv_circuit_builder_create(MlirContext context, qv_location location);
/* Also discards an unfinished circuit. */
void qv_circuit_builder_destroy(qv_circuit_builder *builder);

/* An array is declared an element at a time, as "theta[0]". `width` is an integer's bits, or 0. */
MlirValue qv_circuit_builder_declare_input(qv_circuit_builder *builder, const char *name,
                                           qv_input_type type, uint32_t width,
                                           qv_location location);
/* `indexed` is false for a lone qubit or bit, whose name takes no "[0]". */
void qv_circuit_builder_declare_qubits(qv_circuit_builder *builder, const char *name,
                                       uint32_t count, bool indexed, qv_location location);
void qv_circuit_builder_declare_bits(qv_circuit_builder *builder, const char *name, uint32_t count,
                                     bool indexed, qv_location location);
/* Declares $number as the next qubit. Finishing renumbers physical qubits so that they ascend. */
void qv_circuit_builder_declare_physical_qubit(qv_circuit_builder *builder, uint32_t number,
                                               qv_location location);

MlirValue qv_circuit_builder_constant(qv_circuit_builder *builder, double constant);
/* A unary operator ignores `b`. */
MlirValue qv_circuit_builder_operation(qv_circuit_builder *builder, qv_operator op, MlirValue a,
                                       MlirValue b, qv_location location);
void qv_circuit_builder_gate(qv_circuit_builder *builder, const qv_circuit_gate *gate);
void qv_circuit_builder_measure(qv_circuit_builder *builder, uint32_t qubit, uint32_t bit,
                                qv_location location);
/* A measurement that writes no bit, and so adds none to the result. Its outcome, 0 or 1, counts as
 * read. Where a condition skips it, the value is either. */
MlirValue qv_circuit_builder_outcome(qv_circuit_builder *builder, uint32_t qubit,
                                     qv_location location);

/* These five mean what their namesakes in qvmap/program.h do. A value may be used anywhere after it
 * is made, also past the end of a condition; an `else` is a second pair, on the opposite value. */
void qv_circuit_builder_reset(qv_circuit_builder *builder, uint32_t qubit, qv_location location);
MlirValue qv_circuit_builder_read_bit(qv_circuit_builder *builder, uint32_t bit,
                                      qv_location location);
void qv_circuit_builder_write_bit(qv_circuit_builder *builder, uint32_t bit, MlirValue value,
                                  qv_location location);
void qv_circuit_builder_begin_if(qv_circuit_builder *builder, MlirValue condition,
                                 qv_location location);
void qv_circuit_builder_end_if(qv_circuit_builder *builder, qv_location location);

/* The caller owns the module, and still destroys the builder. */
MlirModule qv_circuit_builder_finish(qv_circuit_builder *builder);

#endif
