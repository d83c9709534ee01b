/* arith takes only signless integers, and a cast between tensors of two signs does not bufferize.
 * So all types lose their signs at once, and the ops that need them keep a note. */
#include "transforms/stablehlo/steps.h"

#include "dialect/ops.h"
#include "transforms/stablehlo/numbers.h"

/* On a function's argument or result, a unit. On a StableHLO op, an array with an entry for each
 * operand, and then one for the first result. */
static const char note[] = "qv.unsigned";

static MlirType element_of(MlirType type) {
  return mlirTypeIsATensor(type) ? mlirShapedTypeGetElementType(type) : type;
}

static bool has_sign(MlirType type) {
  return mlirTypeIsAInteger(element_of(type)) && !mlirIntegerTypeIsSignless(element_of(type));
}

static bool is_unsigned(MlirType type) {
  return has_sign(type) && mlirIntegerTypeIsUnsigned(element_of(type));
}

static MlirType signless(MlirType type) {
  if (!has_sign(type)) return type;
  MlirType element =
      mlirIntegerTypeGet(mlirTypeGetContext(type), mlirIntegerTypeGetWidth(element_of(type)));
  if (!mlirTypeIsATensor(type)) return element;
  if (mlirTypeIsAUnrankedTensor(type)) return mlirUnrankedTensorTypeGet(element);
  int64_t rank = mlirShapedTypeGetRank(type);
  int64_t *extents = qv_allocate((size_t)rank, sizeof *extents);
  for (int64_t i = 0; i < rank; i++) extents[i] = mlirShapedTypeGetDimSize(type, i);
  type = mlirRankedTensorTypeGet(rank, extents, element, mlirRankedTensorTypeGetEncoding(type));
  free(extents);
  return type;
}

static qv_kind noted_kind(MlirOperation op, size_t entry, MlirValue value) {
  MlirAttribute notes = mlirOperationGetDiscardableAttributeByName(op, qv_ref(note));
  qv_kind kind = qv_kind_of(qv_element_type(value));
  return kind == QV_SIGNED && notes.ptr && mlirDenseI8ArrayGetElement(notes, (intptr_t)entry)
             ? QV_UNSIGNED
             : kind;
}

qv_kind qv_kind_of_operand(MlirOperation op, size_t operand) {
  return noted_kind(op, operand, qv_operand(op, operand));
}

qv_kind qv_kind_of_result(MlirOperation op) {
  return noted_kind(op, qv_operand_count(op), qv_result(op));
}

static MlirWalkResult note_signs(MlirOperation op, void *user) {
  (void)user;
  if (!qv_is_source_op(op)) return qv_is_circuit(op) ? MlirWalkResultSkip : MlirWalkResultAdvance;
  size_t count = qv_operand_count(op);
  int8_t *notes = qv_allocate(count + 1, sizeof *notes);
  for (size_t i = 0; i < count; i++)
    notes[i] = (int8_t)is_unsigned(mlirValueGetType(qv_operand(op, i)));
  if (mlirOperationGetNumResults(op))
    notes[count] = (int8_t)is_unsigned(mlirValueGetType(qv_result(op)));
  mlirOperationRemoveDiscardableAttributeByName(op, qv_ref(note));
  if (memchr(notes, 1, count + 1))
    mlirOperationSetDiscardableAttributeByName(
        op, qv_ref(note),
        mlirDenseI8ArrayGet(mlirOperationGetContext(op), (intptr_t)count + 1, notes));
  free(notes);
  return MlirWalkResultAdvance;
}

/* `old` may be null. */
static MlirAttribute dictionary_for(MlirType type, MlirAttribute old) {
  MlirContext context = mlirTypeGetContext(type);
  QV_ARRAY(MlirNamedAttribute) entries = {0};
  for (intptr_t i = 0; old.ptr && i < mlirDictionaryAttrGetNumElements(old); i++)
    QV_PUSH(entries, mlirDictionaryAttrGetElement(old, i));
  if (is_unsigned(type) && (!old.ptr || !mlirDictionaryAttrGetElementByName(old, qv_ref(note)).ptr))
    QV_PUSH(entries, qv_named(note, mlirUnitAttrGet(context)));
  MlirAttribute result = mlirDictionaryAttrGet(context, (intptr_t)entries.count, entries.items);
  free(entries.items);
  return result;
}

/* Strips the types of a function's arguments or results, and notes their signs in `name`. */
static void strip_side(MlirOperation function, const char *name, intptr_t count, MlirType *types) {
  MlirAttribute old = qv_attribute(function, name);
  MlirAttribute *dictionaries = qv_allocate((size_t)count, sizeof *dictionaries);
  bool changes = false;
  for (intptr_t i = 0; i < count; i++) {
    dictionaries[i] = dictionary_for(types[i], old.ptr ? mlirArrayAttrGetElement(old, i) : old);
    changes = changes || is_unsigned(types[i]);
    types[i] = signless(types[i]);
  }
  if (changes)
    mlirOperationSetAttributeByName(
        function, qv_ref(name),
        mlirArrayAttrGet(mlirOperationGetContext(function), count, dictionaries));
  free(dictionaries);
}

static void strip_signature(MlirOperation function) {
  MlirType type = mlirTypeAttrGetValue(qv_attribute(function, "function_type"));
  intptr_t inputs = mlirFunctionTypeGetNumInputs(type);
  intptr_t results = mlirFunctionTypeGetNumResults(type);
  MlirType *types = qv_allocate((size_t)(inputs + results), sizeof *types);
  for (intptr_t i = 0; i < inputs; i++) types[i] = mlirFunctionTypeGetInput(type, i);
  for (intptr_t i = 0; i < results; i++) types[inputs + i] = mlirFunctionTypeGetResult(type, i);
  strip_side(function, "arg_attrs", inputs, types);
  strip_side(function, "res_attrs", results, types + inputs);
  type = mlirFunctionTypeGet(mlirTypeGetContext(type), inputs, types, results, types + inputs);
  mlirOperationSetAttributeByName(function, qv_ref("function_type"), mlirTypeAttrGet(type));
  free(types);
}

MlirAttribute qv_signless_elements(MlirAttribute dense) {
  MlirType type = mlirAttributeGetType(dense);
  if (!has_sign(type) || !qv_is_number_type(element_of(type))) return dense;
  size_t bytes = (mlirIntegerTypeGetWidth(element_of(type)) + 7) / 8;
  size_t count = (size_t)mlirElementsAttrGetNumElements(dense);
  if (count && mlirDenseElementsAttrIsSplat(dense)) count = 1;
  MlirAttribute stripped = mlirDenseElementsAttrRawBufferGet(
      signless(type), bytes * count, mlirDenseElementsAttrGetRawData(dense));
  return stripped.ptr ? stripped : dense;
}

static void strip_value(MlirValue value) {
  mlirValueSetType(value, signless(mlirValueGetType(value)));
}

static MlirWalkResult strip(MlirOperation op, void *user) {
  (void)user;
  if (qv_is_circuit(op)) return MlirWalkResultSkip;
  if (qv_op_is(op, "func.func")) strip_signature(op);
  MlirAttribute value =
      qv_op_is(op, "arith.constant") ? qv_attribute(op, "value") : (MlirAttribute){0};
  if (value.ptr && mlirAttributeIsADenseElements(value))
    mlirOperationSetAttributeByName(op, qv_ref("value"), qv_signless_elements(value));
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++)
    strip_value(mlirOperationGetResult(op, i));
  for (intptr_t r = 0; r < mlirOperationGetNumRegions(op); r++)
    for (MlirBlock block = mlirRegionGetFirstBlock(mlirOperationGetRegion(op, r)); block.ptr;
         block = mlirBlockGetNextInRegion(block))
      for (intptr_t i = 0; i < mlirBlockGetNumArguments(block); i++)
        strip_value(mlirBlockGetArgument(block, i));
  return MlirWalkResultAdvance;
}

void qv_signs_strip(MlirOperation root) {
  mlirOperationWalk(root, note_signs, NULL, MlirWalkPreOrder);
  mlirOperationWalk(root, strip, NULL, MlirWalkPreOrder);
}

static MlirWalkResult find_crossing(MlirOperation op, void *user) {
  bool *crosses = user;
  if (qv_op_is(op, "func.func") && qv_body(op).ptr)
    for (intptr_t i = 0; i < mlirBlockGetNumArguments(qv_body(op)); i++)
      *crosses = *crosses || has_sign(mlirValueGetType(mlirBlockGetArgument(qv_body(op), i)));
  if (!qv_op_has_prefix(op, "func.")) return MlirWalkResultAdvance;
  for (size_t i = 0; i < qv_operand_count(op); i++)
    *crosses = *crosses || has_sign(mlirValueGetType(qv_operand(op, i)));
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++)
    *crosses = *crosses || has_sign(mlirValueGetType(mlirOperationGetResult(op, i)));
  return MlirWalkResultAdvance;
}

bool qv_signs_cross(MlirOperation function) {
  bool crosses = false;
  mlirOperationWalk(function, find_crossing, &crosses, MlirWalkPreOrder);
  return crosses;
}
