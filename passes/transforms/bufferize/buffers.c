#include "transforms/bufferize/buffers.h"

void qv_interpose(MlirValue value, MlirValue wrapper) {
  mlirValueReplaceAllUsesExcept(value, wrapper, 1, (MlirOperation[]){qv_definition(wrapper)});
}

MlirOperation qv_rebuild(MlirOperation op, size_t operand_count, const MlirValue *operands,
                         size_t result_count, const MlirType *results) {
  MlirOperationState state =
      mlirOperationStateGet(qv_ref(qv_op_name(op)), mlirOperationGetLocation(op));
  if (operand_count) mlirOperationStateAddOperands(&state, (intptr_t)operand_count, operands);
  if (result_count) mlirOperationStateAddResults(&state, (intptr_t)result_count, results);
  for (intptr_t i = 0; i < mlirOperationGetNumAttributes(op); i++)
    mlirOperationStateAddAttributes(&state, 1,
                                    (MlirNamedAttribute[]){mlirOperationGetAttribute(op, i)});
  for (intptr_t i = 0; i < mlirOperationGetNumRegions(op); i++) {
    MlirRegion region = mlirRegionCreate();
    mlirRegionTakeBody(region, mlirOperationGetRegion(op, i));
    mlirOperationStateAddOwnedRegions(&state, 1, &region);
  }
  MlirOperation rebuilt = mlirOperationCreate(&state);
  mlirBlockInsertOwnedOperationBefore(mlirOperationGetBlock(op), op, rebuilt);
  return rebuilt;
}

static void read_extents(MlirType shaped, qv_layout *layout) {
  layout->rank = mlirShapedTypeGetRank(shaped);
  for (int64_t i = 0; i < layout->rank; i++)
    layout->extents[i] = mlirShapedTypeGetDimSize(shaped, i);
}

bool qv_layout_of(MlirType type, qv_layout *out_layout) {
  if (!mlirTypeIsAMemRef(type) || mlirShapedTypeGetRank(type) > QV_MAX_RANK) return false;
  read_extents(type, out_layout);
  return mlirLogicalResultIsSuccess(
      mlirMemRefTypeGetStridesAndOffset(type, out_layout->strides, &out_layout->offset));
}

static MlirAttribute space_of(MlirType shaped) {
  return mlirTypeIsAMemRef(shaped) ? mlirMemRefTypeGetMemorySpace(shaped) : (MlirAttribute){0};
}

MlirType qv_strided_type(MlirType like, const qv_layout *layout) {
  MlirAttribute strided = mlirStridedLayoutAttrGet(mlirTypeGetContext(like), layout->offset,
                                                   layout->rank, layout->strides);
  return mlirMemRefTypeGet(mlirShapedTypeGetElementType(like), layout->rank, layout->extents,
                           strided, space_of(like));
}

MlirType qv_identity_type(MlirType shaped) {
  MlirType element = mlirShapedTypeGetElementType(shaped);
  if (!mlirShapedTypeHasRank(shaped)) return mlirUnrankedMemRefTypeGet(element, space_of(shaped));
  qv_layout layout;
  read_extents(shaped, &layout);
  return mlirMemRefTypeContiguousGet(element, layout.rank, layout.extents, space_of(shaped));
}

MlirType qv_any_layout_type(MlirType shaped) {
  if (!mlirShapedTypeHasRank(shaped)) return qv_identity_type(shaped);
  qv_layout layout = {.offset = QV_DYNAMIC};
  read_extents(shaped, &layout);
  for (int64_t i = 0; i < layout.rank; i++) layout.strides[i] = QV_DYNAMIC;
  return qv_strided_type(shaped, &layout);
}

bool qv_is_identity(MlirType memref) { return mlirTypeEqual(memref, qv_identity_type(memref)); }

bool qv_can_cast(MlirType from, MlirType to) {
  if (mlirTypeEqual(from, to)) return true;
  /* What reads an unranked memref may well assume that it is row-major. */
  if (mlirTypeIsAUnrankedMemRef(to)) return qv_is_identity(from);
  qv_layout a;
  qv_layout b;
  if (!qv_layout_of(from, &a) || !qv_layout_of(to, &b) || a.rank != b.rank) return false;
  if (qv_is_identity(from) && qv_is_identity(to)) return true;
  for (int64_t i = 0; i < a.rank; i++) {
    /* An identity's strides are bound to its extents even where they are dynamic. */
    if (b.strides[i] == QV_DYNAMIC ? qv_is_identity(to) : a.strides[i] != b.strides[i])
      return false;
  }
  return b.offset == QV_DYNAMIC || a.offset == b.offset;
}

MlirValue qv_emit_cast(qv_builder builder, MlirValue buffer, MlirType type) {
  if (mlirTypeEqual(mlirValueGetType(buffer), type)) return buffer;
  return qv_emit(builder, "memref.cast", type, 1, &buffer);
}

MlirValue qv_emit_alloc(qv_builder builder, const char *name, MlirType type, size_t count,
                        const MlirValue *extents) {
  MlirNamedAttribute segments =
      qv_named("operandSegmentSizes",
               mlirDenseI32ArrayGet(mlirTypeGetContext(type), 2, (int32_t[]){(int32_t)count, 0}));
  return qv_result(qv_build(builder.cursor, (qv_op_parts){.name = name,
                                                          .location = builder.location,
                                                          .operands = extents,
                                                          .operand_count = count,
                                                          .attributes = &segments,
                                                          .attribute_count = 1,
                                                          .results = &type,
                                                          .result_count = 1}));
}

MlirValue qv_emit_alloc_like(qv_builder builder, MlirValue tensor_or_buffer) {
  MlirType type = mlirValueGetType(tensor_or_buffer);
  MlirValue extents[QV_MAX_RANK];
  size_t count = 0;
  for (int64_t i = 0; i < mlirShapedTypeGetRank(type); i++) {
    if (!mlirShapedTypeIsDynamicDim(type, i)) continue;
    MlirValue operands[] = {tensor_or_buffer, qv_emit_index(builder, (qv_index){.constant = i})};
    extents[count++] = qv_emit(builder, mlirTypeIsAMemRef(type) ? "memref.dim" : "tensor.dim",
                               mlirValueGetType(operands[1]), 2, operands);
  }
  return qv_emit_alloc(builder, "memref.alloc", qv_identity_type(type), count, extents);
}

void qv_emit_copy(qv_builder builder, MlirValue source, MlirValue target) {
  qv_build(builder.cursor, (qv_op_parts){.name = "memref.copy",
                                         .location = builder.location,
                                         .operands = (MlirValue[]){source, target},
                                         .operand_count = 2});
}

MlirValue qv_emit_fresh_copy(qv_builder builder, MlirValue buffer) {
  MlirValue fresh = qv_emit_alloc_like(builder, buffer);
  qv_emit_copy(builder, buffer, fresh);
  return fresh;
}

void qv_emit_dealloc(qv_builder builder, MlirValue buffer) {
  qv_build(builder.cursor, (qv_op_parts){.name = "memref.dealloc",
                                         .location = builder.location,
                                         .operands = &buffer,
                                         .operand_count = 1});
}

bool qv_is_splat(MlirAttribute attribute) {
  if (!attribute.ptr || !mlirAttributeIsADenseElements(attribute) ||
      !mlirDenseElementsAttrIsSplat(attribute))
    return false;
  MlirType element = mlirShapedTypeGetElementType(mlirAttributeGetType(attribute));
  if (mlirTypeIsAComplex(element)) return mlirTypeIsAFloat(mlirComplexTypeGetElementType(element));
  return mlirTypeIsAFloat(element) || mlirTypeIsAIndex(element) ||
         (mlirTypeIsAInteger(element) && mlirIntegerTypeGetWidth(element) <= 64);
}

static MlirValue emit_scalar(qv_builder builder, MlirAttribute value, MlirType type) {
  if (mlirTypeIsAComplex(type)) {
    MlirValue number = qv_emit(builder, "complex.constant", type, 0, NULL);
    mlirOperationSetAttributeByName(qv_definition(number), qv_ref("value"), value);
    return number;
  }
  if (mlirTypeIsAInteger(type) && !mlirIntegerTypeIsSignless(type)) {
    int64_t bits = mlirIntegerTypeIsSigned(type) ? mlirIntegerAttrGetValueSInt(value)
                                                 : (int64_t)mlirIntegerAttrGetValueUInt(value);
    value = mlirIntegerAttrGet(
        mlirIntegerTypeGet(mlirTypeGetContext(type), mlirIntegerTypeGetWidth(type)), bits);
  }
  return qv_emit_reinterpret(builder, qv_emit_constant(builder, value), type);
}

MlirValue qv_emit_splat(qv_builder builder, MlirAttribute splat, MlirValue destination) {
  MlirType type = mlirValueGetType(destination);
  MlirType element = mlirShapedTypeGetElementType(type);
  MlirValue scalar = emit_scalar(builder, mlirDenseElementsAttrGetSplatValue(splat), element);
  MlirBlock body = mlirBlockCreate(2, (MlirType[]){element, element},
                                   (MlirLocation[]){builder.location, builder.location});
  qv_build((qv_cursor){.block = body},
           (qv_op_parts){.name = "linalg.yield",
                         .location = builder.location,
                         .operands = (MlirValue[]){mlirBlockGetArgument(body, 0)},
                         .operand_count = 1});
  MlirRegion region = mlirRegionCreate();
  mlirRegionAppendOwnedBlock(region, body);
  MlirOperationState state = mlirOperationStateGet(qv_ref("linalg.fill"), builder.location);
  MlirNamedAttribute segments = qv_named(
      "operandSegmentSizes", mlirDenseI32ArrayGet(mlirTypeGetContext(type), 2, (int32_t[]){1, 1}));
  mlirOperationStateAddOperands(&state, 2, (MlirValue[]){scalar, destination});
  mlirOperationStateAddAttributes(&state, 1, &segments);
  mlirOperationStateAddOwnedRegions(&state, 1, &region);
  if (mlirTypeIsATensor(type)) mlirOperationStateAddResults(&state, 1, &type);
  MlirOperation fill = mlirOperationCreate(&state);
  mlirBlockInsertOwnedOperationBefore(builder.cursor.block, builder.cursor.before, fill);
  return mlirTypeIsATensor(type) ? qv_result(fill) : (MlirValue){0};
}
