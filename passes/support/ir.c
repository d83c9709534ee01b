#include "support/ir.h"

#include "mlir-c/Diagnostics.h"
#include "passes/places.h"
#include "support/array.h"

#include <stdarg.h>
#include <stdio.h>

/* MLIR ends each uniqued string with a NUL, but stores nothing for an empty one. */
static const char *terminated(MlirStringRef uniqued) { return uniqued.length ? uniqued.data : ""; }

const char *qv_op_name(MlirOperation op) {
  return terminated(mlirIdentifierStr(mlirOperationGetName(op)));
}

const char *qv_string_of(MlirAttribute string) {
  return terminated(mlirStringAttrGetValue(string));
}

bool qv_op_is(MlirOperation op, const char *name) {
  return op.ptr && strcmp(qv_op_name(op), name) == 0;
}

bool qv_op_has_prefix(MlirOperation op, const char *prefix) {
  return op.ptr && strncmp(qv_op_name(op), prefix, strlen(prefix)) == 0;
}

const char *qv_hlo_name(MlirOperation op) {
  bool is_hlo = qv_op_has_prefix(op, "stablehlo.") || qv_op_has_prefix(op, "mhlo.");
  return is_hlo ? strchr(qv_op_name(op), '.') + 1 : "";
}

MlirOperation qv_definition(MlirValue value) {
  return mlirValueIsAOpResult(value) ? mlirOpResultGetOwner(value) : (MlirOperation){0};
}

MlirBlock qv_body(MlirOperation op) {
  return mlirRegionGetFirstBlock(mlirOperationGetRegion(op, 0));
}

MlirOperation qv_last_op(MlirBlock block) {
  MlirOperation last = mlirBlockGetTerminator(block);
  if (last.ptr) return last;
  QV_EACH_OP(op, block) last = op;
  return last;
}

MlirBlock qv_block_of(MlirValue value) {
  MlirOperation op = qv_definition(value);
  return op.ptr ? mlirOperationGetBlock(op) : mlirBlockArgumentGetOwner(value);
}

bool qv_is_inside(MlirValue value, MlirOperation op) {
  MlirOperation parent = mlirBlockGetParentOperation(qv_block_of(value));
  while (parent.ptr && !mlirOperationEqual(parent, op))
    parent = mlirOperationGetParentOperation(parent);
  return parent.ptr;
}

static MlirAttribute constant_of(MlirValue value) {
  MlirOperation op = qv_definition(value);
  return qv_op_is(op, "arith.constant") ? qv_attribute(op, "value") : (MlirAttribute){0};
}

bool qv_match_f64(MlirValue value, double *out_constant) {
  MlirAttribute constant = constant_of(value);
  if (!constant.ptr || !mlirAttributeIsAFloat(constant) || !mlirTypeIsAF64(mlirValueGetType(value)))
    return false;
  *out_constant = mlirFloatAttrGetValueDouble(constant);
  return true;
}

bool qv_match_index(MlirValue value, int64_t *out_constant) {
  MlirAttribute constant = constant_of(value);
  if (!constant.ptr || !mlirAttributeIsAInteger(constant) ||
      !mlirTypeIsAIndex(mlirValueGetType(value)))
    return false;
  *out_constant = mlirIntegerAttrGetValueInt(constant);
  return true;
}

bool qv_is_f64_tensor(MlirType type, int64_t rank) {
  return mlirTypeIsARankedTensor(type) && mlirShapedTypeGetRank(type) == rank &&
         mlirTypeIsAF64(mlirShapedTypeGetElementType(type));
}

MlirOperation qv_build(qv_cursor cursor, qv_op_parts parts) {
  MlirOperationState state = mlirOperationStateGet(qv_ref(parts.name), parts.location);
  if (parts.operand_count)
    mlirOperationStateAddOperands(&state, (intptr_t)parts.operand_count, parts.operands);
  if (parts.attribute_count)
    mlirOperationStateAddAttributes(&state, (intptr_t)parts.attribute_count, parts.attributes);
  if (parts.result_count)
    mlirOperationStateAddResults(&state, (intptr_t)parts.result_count, parts.results);
  MlirOperation op = mlirOperationCreate(&state);
  mlirBlockInsertOwnedOperationBefore(cursor.block, cursor.before, op);
  return op;
}

MlirNamedAttribute qv_named(const char *name, MlirAttribute attribute) {
  return mlirNamedAttributeGet(mlirIdentifierGet(mlirAttributeGetContext(attribute), qv_ref(name)),
                               attribute);
}

MlirAttribute qv_string_attribute(MlirContext context, const char *text) {
  return mlirStringAttrGet(context, qv_ref(text));
}

MlirAttribute qv_integer_attribute(MlirContext context, int64_t number) {
  return mlirIntegerAttrGet(mlirIntegerTypeGet(context, 64), number);
}

void qv_replace_op(MlirOperation op, MlirOperation replacement) {
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++)
    mlirValueReplaceAllUsesOfWith(mlirOperationGetResult(op, i),
                                  mlirOperationGetResult(replacement, i));
  mlirOperationDestroy(op);
}

MlirLocation qv_location_to_mlir(MlirContext context, qv_location location) {
  if (!location.file) return mlirLocationUnknownGet(context);
  return mlirLocationFileLineColGet(context, qv_ref(location.file), location.line, location.column);
}

qv_location qv_location_from_mlir(MlirLocation location) {
  /* Aliases let a file nest locations to any depth, so this descends without recursion. */
  while (!mlirLocationIsAFileLineColRange(location)) {
    if (mlirLocationIsAName(location)) {
      location = mlirLocationNameGetChildLoc(location);
    } else if (mlirLocationIsACallSite(location)) {
      location = mlirLocationCallSiteGetCallee(location);
    } else if (mlirLocationIsAFused(location) && mlirLocationFusedGetNumLocations(location)) {
      MlirLocation *parts = qv_allocate(mlirLocationFusedGetNumLocations(location), sizeof *parts);
      mlirLocationFusedGetLocations(location, parts);
      location = parts[0];
      free(parts);
    } else {
      return (qv_location){0};
    }
  }
  return (qv_location){
      terminated(mlirIdentifierStr(mlirLocationFileLineColRangeGetFilename(location))),
      (uint32_t)mlirLocationFileLineColRangeGetStartLine(location),
      (uint32_t)mlirLocationFileLineColRangeGetStartColumn(location)};
}

void qv_relocate(MlirOperation root, MlirLocation (*replace)(MlirLocation old, void *user),
                 void *user) {
  mlirOperationSetLocation(root, replace(mlirOperationGetLocation(root), user));
  for (intptr_t r = 0; r < mlirOperationGetNumRegions(root); r++) {
    MlirBlock block = mlirRegionGetFirstBlock(mlirOperationGetRegion(root, r));
    for (; block.ptr; block = mlirBlockGetNextInRegion(block)) {
      for (intptr_t i = 0; i < mlirBlockGetNumArguments(block); i++) {
        MlirValue argument = mlirBlockGetArgument(block, i);
        mlirBlockArgumentSetLocation(argument, replace(mlirValueGetLocation(argument), user));
      }
      QV_EACH_OP(op, block) qv_relocate(op, replace, user);
    }
  }
}

bool qv_fail(MlirOperation op, const char *format, ...) {
  char *message = NULL;
  va_list arguments;
  va_start(arguments, format);
  if (vasprintf(&message, format, arguments) < 0) message = NULL;
  va_end(arguments);
  mlirEmitError(qv_location_of(op), message ? message : format);
  free(message);
  return false;
}
