/* MLIR's C API in fewer words, for any dialect: reading, building and reporting. */
#ifndef QV_PASSES_SUPPORT_IR_H
#define QV_PASSES_SUPPORT_IR_H

#include "mlir-c/BuiltinAttributes.h"
#include "mlir-c/BuiltinTypes.h"
#include "mlir-c/IR.h"
#include "qvmap/status.h"

#include <string.h>

/* The body may not erase or move `op`. */
#define QV_EACH_OP(op, block)                                                                      \
  /* NOLINTNEXTLINE(bugprone-macro-parentheses): a declared name takes none */                     \
  for (MlirOperation op = mlirBlockGetFirstOperation(block); (op).ptr;                             \
       (op) = mlirOperationGetNextInBlock(op))

static inline MlirStringRef qv_ref(const char *text) {
  return mlirStringRefCreate(text, strlen(text));
}

static inline MlirValue qv_operand(MlirOperation op, size_t index) {
  return mlirOperationGetOperand(op, (intptr_t)index);
}
static inline size_t qv_operand_count(MlirOperation op) {
  return (size_t)mlirOperationGetNumOperands(op);
}
static inline MlirValue qv_result(MlirOperation op) { return mlirOperationGetResult(op, 0); }
static inline bool qv_same(MlirValue a, MlirValue b) { return a.ptr == b.ptr; }
static inline bool qv_is_unused(MlirValue value) { return !mlirValueGetFirstUse(value).ptr; }

/* An inherent or a discardable attribute; null if there is none. */
static inline MlirAttribute qv_attribute(MlirOperation op, const char *name) {
  return mlirOperationGetAttributeByName(op, qv_ref(name));
}

/* These live as long as the context. */
const char *qv_op_name(MlirOperation op);
const char *qv_string_of(MlirAttribute string);

/* False for a null `op`. */
bool qv_op_is(MlirOperation op, const char *name);

/* An op's name after "stablehlo." or "mhlo.", which agree on all that we read; or else "". */
const char *qv_hlo_name(MlirOperation op);

bool qv_op_has_prefix(MlirOperation op, const char *prefix);

/* Null for a block's argument. */
MlirOperation qv_definition(MlirValue value);

/* The first block of the first region; null if that region is empty. */
MlirBlock qv_body(MlirOperation op);

/* Null for an empty block. Unlike mlirBlockGetTerminator, it finds an unregistered op. */
MlirOperation qv_last_op(MlirBlock block);

/* Whether `value` is defined in a region of `op`, at any depth. */
bool qv_is_inside(MlirValue value, MlirOperation op);

/* The block that defines `value`. */
MlirBlock qv_block_of(MlirValue value);

/* False unless the value is an arith.constant of that sort. */
bool qv_match_f64(MlirValue value, double *out_constant);
bool qv_match_index(MlirValue value, int64_t *out_constant);

bool qv_is_f64_tensor(MlirType type, int64_t rank);

static inline bool qv_is_tensor(MlirValue value) {
  return mlirTypeIsARankedTensor(mlirValueGetType(value));
}

/* What is not a ranked tensor has rank 0, and is its own element. */
static inline int64_t qv_rank(MlirValue value) {
  return qv_is_tensor(value) ? mlirShapedTypeGetRank(mlirValueGetType(value)) : 0;
}
static inline MlirType qv_element_type(MlirValue value) {
  MlirType type = mlirValueGetType(value);
  return qv_is_tensor(value) ? mlirShapedTypeGetElementType(type) : type;
}

/* A scalar, or a tensor of rank 0. */
static inline bool qv_is_single(MlirValue value) {
  return !qv_rank(value) && !mlirTypeIsAShaped(qv_element_type(value));
}

/* Negative if it is dynamic. */
static inline int64_t qv_extent(MlirValue tensor, int64_t axis) {
  return mlirShapedTypeGetDimSize(mlirValueGetType(tensor), axis);
}

/* An i1 counts as unsigned: true is 1. */
static inline bool qv_is_unsigned(MlirType type) {
  return mlirTypeIsAInteger(type) &&
         (mlirIntegerTypeIsUnsigned(type) || mlirIntegerTypeGetWidth(type) == 1);
}

/* New ops go into `block` ahead of `before`, or at its end if that is null. */
typedef struct qv_cursor {
  MlirBlock block;
  MlirOperation before;
} qv_cursor;

static inline qv_cursor qv_cursor_before(MlirOperation op) {
  return (qv_cursor){mlirOperationGetBlock(op), op};
}

typedef struct qv_op_parts {
  const char *name;
  MlirLocation location;
  const MlirValue *operands;
  size_t operand_count;
  const MlirNamedAttribute *attributes;
  size_t attribute_count;
  const MlirType *results;
  size_t result_count;
} qv_op_parts;

MlirOperation qv_build(qv_cursor cursor, qv_op_parts parts);

MlirNamedAttribute qv_named(const char *name, MlirAttribute attribute);
MlirAttribute qv_string_attribute(MlirContext context, const char *text);
MlirAttribute qv_integer_attribute(MlirContext context, int64_t number);

/* Erases `op`, after giving its results' uses to those of `replacement`. */
void qv_replace_op(MlirOperation op, MlirOperation replacement);

MlirLocation qv_location_to_mlir(MlirContext context, qv_location location);

/* The first place in a file that `location` holds. Its name lives as long as the context. */
qv_location qv_location_from_mlir(MlirLocation location);

/* Replaces the location of `root`, and of every op and block argument in it. */
void qv_relocate(MlirOperation root, MlirLocation (*replace)(MlirLocation old, void *user),
                 void *user);

/* Reports an error at `op` to the context's handlers, and returns false. */
__attribute__((format(printf, 2, 3))) bool qv_fail(MlirOperation op, const char *format, ...);

#endif
