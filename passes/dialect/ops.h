/* The ops of a circuit: telling them apart, reading them and building them. docs/dialect.md says
 * what each means. */
#ifndef QV_PASSES_DIALECT_OPS_H
#define QV_PASSES_DIALECT_OPS_H

#include "passes/dialect.h"
#include "support/array.h"
#include "support/ir.h"
#include "support/map.h"

typedef enum qv_op_class {
  QV_OP_OTHER,
  QV_OP_INPUT,
  QV_OP_QUBITS,
  QV_OP_PHYSICAL_QUBIT,
  QV_OP_BITS,
  QV_OP_MEASURE,
  QV_OP_OUTCOME,
  QV_OP_RESET,
  QV_OP_READ_BIT,
  QV_OP_WRITE_BIT,
  QV_OP_BEGIN_IF,
  QV_OP_END_IF,
  QV_OP_PROBS,
  QV_OP_ELEMENT,
  QV_OP_PREPARE,
  QV_OP_STATE,
  QV_OP_TERM,
  QV_OP_EXPVAL,
  QV_OP_VARIANCE,
  QV_OP_SHOTS,
  QV_OP_SAMPLES,
  QV_OP_JACOBIAN,
  QV_OP_VJP,
  QV_OP_VARIABLE,
  QV_OP_PULLBACK,
  QV_OP_DERIVATIVES,
  QV_OP_COLUMNS,
  QV_OP_BATCH,
  QV_OP_TAPE_BEGIN,
  QV_OP_TAPE_SHOTS,
  QV_OP_TAPE_PREPARE,
  QV_OP_TAPE_GATE,
  QV_OP_TAPE_MEASURE,
  QV_OP_TAPE_BEGIN_ADJOINT,
  QV_OP_TAPE_END_ADJOINT,
  QV_OP_TAPE_TERM,
  QV_OP_TAPE_RESULT,
  QV_OP_TAPE_RUN,
  QV_OP_CONSTANT,   /* an f64 */
  QV_OP_ARITHMETIC, /* a qv_operator on f64 */
  QV_OP_GATE,
} qv_op_class;

static inline bool qv_is_tape_class(qv_op_class op_class) {
  return op_class >= QV_OP_TAPE_BEGIN && op_class <= QV_OP_TAPE_RUN;
}

/* What a circuit does that is not a gate. */
static inline bool qv_is_event_class(qv_op_class op_class) {
  return op_class >= QV_OP_MEASURE && op_class <= QV_OP_END_IF;
}

static inline bool qv_is_result_class(qv_op_class op_class) {
  return op_class == QV_OP_PROBS || op_class == QV_OP_STATE || op_class == QV_OP_EXPVAL ||
         op_class == QV_OP_VARIANCE || op_class == QV_OP_SAMPLES;
}

/* The ops that --qv-differentiate replaces. */
static inline bool qv_is_differentiation_class(qv_op_class op_class) {
  return op_class >= QV_OP_VARIABLE && op_class <= QV_OP_DERIVATIVES;
}

typedef struct qv_op_kind {
  qv_op_class op_class;
  qv_gate_kind gate;      /* of QV_OP_GATE */
  qv_operator arithmetic; /* of QV_OP_ARITHMETIC */
} qv_op_kind;

/* One context's uniqued names, so that an op is recognised by a pointer and not by its text. */
typedef struct qv_ops {
  MlirContext context;
  MlirType f64;
  MlirIdentifier targets, controls, negcontrols;
  struct qv_op_memory *memory; /* of the names and lists of qubits that it has met */
  /* What qv_ops_read_gate returns points into these. */
  QV_ARRAY(uint32_t) read_targets;
  QV_ARRAY(qv_control) read_controls;
  QV_ARRAY(MlirValue) read_operands;
  QV_ARRAY(int32_t) written_qubits;
} qv_ops;

qv_ops *qv_ops_create(MlirContext context);
void qv_ops_destroy(qv_ops *ops);

qv_op_kind qv_ops_classify(const qv_ops *ops, MlirOperation op);

/* The result lasts until the next call, and has no location. Plain controls come first. */
qv_circuit_gate qv_ops_read_gate(qv_ops *ops, MlirOperation op, qv_gate_kind kind);

/* `location` stands in for the gate's own. */
MlirOperation qv_ops_build_gate(qv_ops *ops, qv_cursor cursor, const qv_circuit_gate *gate,
                                MlirLocation location);
/* Equal bits give the same attribute. */
static inline MlirAttribute qv_ops_number(const qv_ops *ops, double constant) {
  return mlirFloatAttrDoubleGet(ops->context, ops->f64, constant);
}
MlirValue qv_ops_build_constant(const qv_ops *ops, qv_cursor cursor, MlirAttribute number,
                                MlirLocation location);
/* A unary operator ignores `b`. */
MlirValue qv_ops_build_arithmetic(const qv_ops *ops, qv_cursor cursor, qv_operator op, MlirValue a,
                                  MlirValue b, MlirLocation location);
MlirValue qv_ops_build_read_bit(const qv_ops *ops, qv_cursor cursor, uint32_t bit,
                                MlirLocation location);

/* The op that computes it: "arith.addf". */
const char *qv_operator_op_name(qv_operator op);

/* An integer's name may end in its width, as "uint[8]". */
bool qv_input_type_find(const char *name, qv_input_type *out_type);
/* 0 if it has none. */
uint32_t qv_input_type_width(const char *name);

/* A verified integer attribute. */
uint32_t qv_number(MlirOperation op, const char *name);

/* How many qubits or bits a verified declaration adds. */
uint32_t qv_declared_size(MlirOperation declaration);

/* Whether `op` is a func.func marked qv.circuit. False for a null `op`. */
bool qv_is_circuit(MlirOperation op);

/* Whether an op of that name stands in it. */
bool qv_circuit_has(MlirOperation circuit, const char *name);

/* The circuit that `op`'s callee attribute names, or null. */
MlirOperation qv_called_circuit(MlirSymbolTable symbols, MlirOperation op);

/* The k of a verified circuit's result op that yields 2^k elements. */
uint32_t qv_result_bits(const qv_ops *ops, MlirOperation result);

/* The op of a verified circuit's first result. */
static inline MlirOperation qv_first_result(MlirOperation circuit) {
  return qv_definition(qv_operand(qv_last_op(qv_body(circuit)), 0));
}

/* Of a circuit's argument; UINT64_MAX if there are more. */
uint64_t qv_column_count(MlirValue argument);

/* An array<i32>, which is empty if it is null. */
static inline size_t qv_list_length(MlirAttribute list) {
  return list.ptr ? (size_t)mlirDenseArrayGetNumElements(list) : 0;
}
static inline int32_t qv_list_entry(MlirAttribute list, size_t index) {
  return mlirDenseI32ArrayGetElement(list, (intptr_t)index);
}

/* Whether 2^bits is `columns`. */
static inline bool qv_is_column_count(int64_t columns, uint32_t bits) {
  return bits < 63 && columns == INT64_C(1) << bits;
}

#endif
