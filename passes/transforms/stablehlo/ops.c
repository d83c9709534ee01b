/* The table of the ops that are not element-wise, and the checks that all ops share. */
#include "transforms/stablehlo/steps.h"

#include "transforms/stablehlo/rules.h"
#include "transforms/stablehlo/scalar.h"

enum { ANY = -1 };

typedef struct row {
  const char *name;
  qv_rule *rule;
  int operands, results, regions;
  bool is_static; /* it takes no dynamic extents */
} row;

static const row rows[] = {
    {"bitcast_convert", qv_lower_bitcast, 1, 1, 0, false},
    {"broadcast_in_dim", qv_lower_broadcast, 1, 1, 0, false},
    {"case", qv_lower_branches, 1, ANY, ANY, false},
    {"concatenate", qv_lower_concatenate, ANY, 1, 0, false},
    {"constant", qv_lower_constant, 0, 1, 0, true},
    {"convolution", qv_lower_convolution, 2, 1, 0, true},
    {"dot_general", qv_lower_dot, 2, 1, 0, false},
    {"dynamic_broadcast_in_dim", qv_lower_broadcast, 2, 1, 0, false},
    {"dynamic_iota", qv_lower_iota, 1, 1, 0, false},
    {"dynamic_reshape", qv_lower_dynamic_reshape, 2, 1, 0, false},
    {"dynamic_slice", qv_lower_dynamic_slice, ANY, 1, 0, false},
    {"dynamic_update_slice", qv_lower_update_slice, ANY, 1, 0, false},
    {"gather", qv_lower_gather, 2, 1, 0, false},
    {"get_dimension_size", qv_lower_dimension_size, 1, 1, 0, false},
    {"if", qv_lower_branches, 1, ANY, 2, false},
    {"iota", qv_lower_iota, 0, 1, 0, true},
    {"optimization_barrier", qv_lower_barrier, ANY, ANY, 0, false},
    {"pad", qv_lower_pad, 2, 1, 0, true},
    {"reduce", qv_lower_reduce, ANY, ANY, 1, false},
    {"reduce_window", qv_lower_reduce_window, ANY, ANY, 1, true},
    {"reshape", qv_lower_reshape, 1, 1, 0, true},
    {"reverse", qv_lower_reverse, 1, 1, 0, false},
    {"slice", qv_lower_slice, 1, 1, 0, true},
    {"sort", qv_lower_sort, ANY, ANY, 1, true},
    {"top_k", qv_lower_top_k, 1, 2, 0, true},
    {"transpose", qv_lower_transpose, 1, 1, 0, false},
    {"while", qv_lower_while, ANY, ANY, 2, false},
};

static const row elementwise = {.operands = ANY, .results = 1};

static const row *row_of(MlirOperation op) {
  if (qv_is_elementwise(op)) return &elementwise;
  for (size_t i = 0; i < QV_COUNT_OF(rows); i++)
    if (strcmp(qv_source_name(op), rows[i].name) == 0) return &rows[i];
  return NULL;
}

static bool reject_unknown(MlirOperation op) {
  MlirAttribute target = qv_attribute(op, "call_target_name");
  if (target.ptr && mlirAttributeIsAString(target))
    return qv_reject(op, "of '%s' is not supported", qv_string_of(target));
  return qv_reject(op, "is not supported");
}

static bool check_count(MlirOperation op, const char *noun, intptr_t count, int wanted) {
  return wanted == ANY || count == wanted ||
         qv_reject(op, "must have %d %s%s", wanted, noun, wanted == 1 ? "" : "s");
}

static bool check_type(MlirOperation op, const row *entry, MlirValue value) {
  MlirType type = mlirValueGetType(value);
  if (!qv_is_tensor(value) || qv_rank(value) > QV_MAX_RANK ||
      mlirRankedTensorTypeGetEncoding(type).ptr)
    return qv_reject(op, "works on tensors of rank 0 to %d, without an encoding", QV_MAX_RANK);
  if (!qv_is_number_type(qv_element_type(value)))
    return qv_reject(op, "works on integers of up to 64 bits, f16, bf16, f32, f64, complex<f32> "
                         "and complex<f64>");
  if (!mlirShapedTypeHasStaticShape(type))
    return !entry->is_static || qv_reject(op, "is supported only on static shapes");
  return qv_static_size(value) >= 0 || qv_reject(op, "has a tensor of over 2^60 elements");
}

static bool check_parts(MlirOperation op, const row *entry) {
  bool ok = check_count(op, "operand", mlirOperationGetNumOperands(op), entry->operands) &&
            check_count(op, "result", mlirOperationGetNumResults(op), entry->results) &&
            check_count(op, "region", mlirOperationGetNumRegions(op) - qv_is_padded(op),
                        entry->regions) &&
            check_count(op, "successor", mlirOperationGetNumSuccessors(op), 0);
  for (size_t i = 0; ok && i < qv_operand_count(op); i++)
    ok = check_type(op, entry, qv_operand(op, i));
  for (intptr_t i = 0; ok && i < mlirOperationGetNumResults(op); i++)
    ok = check_type(op, entry, mlirOperationGetResult(op, i));
  /* MLIR lets any unregistered op stand for a terminator. */
  return ok && (mlirOperationGetNextInBlock(op).ptr || qv_reject(op, "cannot end a block"));
}

/* The op that holds it checks and removes it. */
static bool check_return(MlirOperation op) {
  return (qv_is_source_op(mlirOperationGetParentOperation(op)) &&
          !mlirOperationGetNextInBlock(op).ptr && !mlirOperationGetNumResults(op)) ||
         qv_reject(op, "must end a region of a StableHLO op, and have no result");
}

typedef struct text {
  char data[200];
  size_t length;
} text;

static void append(MlirStringRef part, void *user) {
  text *self = user;
  for (size_t i = 0; i < part.length && self->length + 1 < sizeof self->data; i++)
    self->data[self->length++] = part.data[i];
}

static bool replace(qv_builder builder, MlirOperation op, intptr_t count, MlirValue *values) {
  for (intptr_t i = 0; i < count; i++) {
    MlirValue result = mlirOperationGetResult(op, i);
    if (!qv_is_tensor(values[i])) values[i] = qv_emit_boxed(builder, values[i]);
    if (!qv_same_elements(values[i], result) || !qv_shapes_agree(values[i], result)) {
      text type = {0};
      mlirTypePrint(mlirValueGetType(values[i]), append, &type);
      return qv_reject(op, "gives %s, which is not the type of result %td", type.data, i);
    }
    if (!mlirTypeEqual(mlirValueGetType(values[i]), mlirValueGetType(result)))
      values[i] = qv_cast(builder, "tensor.cast", values[i], mlirValueGetType(result));
    mlirValueReplaceAllUsesOfWith(result, values[i]);
  }
  mlirOperationDestroy(op);
  return true;
}

/* Null if the op needs a loop. */
static MlirValue emit_without_loop(qv_builder builder, MlirOperation op) {
  MlirValue result = qv_result(op);
  MlirValue first = qv_operand(op, 0);
  bool keeps_type = mlirTypeEqual(mlirValueGetType(first), mlirValueGetType(result));
  if (strcmp(qv_source_name(op), "convert") == 0 && keeps_type) return first;
  MlirValue scalars[QV_MAX_ARITY] = {0};
  bool is_uniform = qv_static_size(result) >= 0;
  for (size_t i = 0; i < qv_operand_count(op); i++) {
    scalars[i] = qv_emit_uniform(builder, qv_operand(op, i));
    is_uniform = is_uniform && scalars[i].ptr;
  }
  if (is_uniform) {
    qv_shape shape = qv_shape_of(builder, result);
    return qv_emit_fill(builder, &shape, qv_scalar_emit(builder, op, scalars));
  }
  bool selects =
      strcmp(qv_source_name(op), "select") == 0 && scalars[0].ptr &&
      mlirTypeEqual(mlirValueGetType(qv_operand(op, 1)), mlirValueGetType(qv_operand(op, 2)));
  return selects ? qv_select(builder, scalars[0], qv_operand(op, 1), qv_operand(op, 2))
                 : (MlirValue){0};
}

static bool lower(MlirOperation op, qv_op_list *chains) {
  if (strcmp(qv_hlo_name(op), "return") == 0) return true;
  const row *entry = row_of(op);
  qv_builder builder = qv_builder_before(op);
  if (entry == &elementwise) {
    if (!qv_scalar_check(op)) return false;
    MlirValue value = emit_without_loop(builder, op);
    if (!value.ptr) QV_PUSH(*chains, op);
    return !value.ptr || replace(builder, op, 1, &value);
  }
  intptr_t count = mlirOperationGetNumResults(op);
  MlirValue *values = qv_allocate((size_t)count, sizeof *values);
  bool ok = entry->rule(builder, op, values) && replace(builder, op, count, values);
  free(values);
  return ok;
}

static bool check(MlirOperation op) {
  if (strcmp(qv_hlo_name(op), "return") == 0) return check_return(op);
  const row *entry = row_of(op);
  return entry ? check_parts(op, entry) : reject_unknown(op);
}

static MlirWalkResult collect(MlirOperation op, void *found) {
  if (qv_is_source_op(op)) QV_PUSH(*(qv_op_list *)found, op);
  return MlirWalkResultAdvance;
}

bool qv_ops_lower(MlirOperation function) {
  qv_op_list ops = {0};
  qv_op_list chains = {0};
  mlirOperationWalk(function, collect, &ops, MlirWalkPostOrder);
  bool ok = true;
  for (size_t i = 0; ok && i < ops.count; i++)
    ok = check(ops.items[i]) && lower(ops.items[i], &chains);
  if (ok) qv_chains_lower(&chains);
  free(chains.items);
  free(ops.items);
  return ok;
}
