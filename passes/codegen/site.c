/* Builds the ops of the hosted form, and reads the types that they take. */
#include "codegen/steps.h"

qv_op_list qv_codegen_list(MlirOperation root) {
  qv_op_list ops = qv_collect_ops(root, NULL);
  ops.count--;
  return ops;
}

MlirOperation qv_codegen_symbol(const qv_codegen *self, MlirOperation op, const char *attribute) {
  MlirAttribute name = qv_attribute(op, attribute);
  return mlirSymbolTableLookup(self->symbols, mlirFlatSymbolRefAttrGetValue(name));
}

MlirOperation qv_codegen_function_of(MlirOperation op) {
  while (!qv_op_is(op, "func.func")) op = mlirOperationGetParentOperation(op);
  return op;
}

static qv_dtype integer_dtype(MlirType type) {
  unsigned width = mlirIntegerTypeGetWidth(type);
  if (width == 1) return QV_DTYPE_BOOL;
  qv_dtype narrowest = mlirIntegerTypeIsUnsigned(type) ? QV_DTYPE_UINT8 : QV_DTYPE_INT8;
  for (unsigned i = 0; i < 4; i++)
    if (width == 8U << i) return (qv_dtype)(narrowest + i);
  return QV_DTYPE_COUNT;
}

static qv_dtype dtype_of(MlirType type) {
  if (mlirTypeIsAF64(type)) return QV_DTYPE_FLOAT64;
  if (mlirTypeIsAF32(type)) return QV_DTYPE_FLOAT32;
  if (mlirTypeIsAF16(type)) return QV_DTYPE_FLOAT16;
  if (mlirTypeIsAIndex(type)) return QV_DTYPE_INT64;
  if (mlirTypeIsAInteger(type)) return integer_dtype(type);
  if (!mlirTypeIsAComplex(type)) return QV_DTYPE_COUNT;
  MlirType part = mlirComplexTypeGetElementType(type);
  if (mlirTypeIsAF64(part)) return QV_DTYPE_COMPLEX128;
  return mlirTypeIsAF32(part) ? QV_DTYPE_COMPLEX64 : QV_DTYPE_COUNT;
}

bool qv_codegen_dtype(MlirType element, qv_dtype *out_dtype) {
  *out_dtype = dtype_of(element);
  return *out_dtype != QV_DTYPE_COUNT;
}

qv_shape qv_codegen_shape(MlirType type) {
  if (!mlirTypeIsAMemRef(type)) return (qv_shape){.dtype = dtype_of(type)};
  qv_shape shape = {.dtype = dtype_of(mlirShapedTypeGetElementType(type)),
                    .rank = (size_t)mlirShapedTypeGetRank(type)};
  for (size_t i = 0; i < shape.rank; i++) {
    int64_t extent = mlirShapedTypeGetDimSize(type, (intptr_t)i);
    shape.shape[i] = extent < 0 ? -1 : extent;
  }
  return shape;
}

uint64_t qv_codegen_bytes(MlirType type) {
  qv_shape shape = qv_codegen_shape(type);
  size_t bytes;
  return mlirShapedTypeHasStaticShape(type) && qv_view_make_dense(&shape, &bytes) ? bytes
                                                                                  : UINT64_MAX;
}

static qv_site_array array_of(MlirType type) {
  return (qv_site_array){dtype_of(mlirShapedTypeGetElementType(type)),
                         (uint32_t)mlirShapedTypeGetRank(type)};
}

MlirOperation qv_codegen_site(qv_codegen *self, qv_builder builder, qv_site site, size_t count,
                              const MlirValue *operands, MlirType yielded) {
  while (site.scalar_count < count && !qv_codegen_is_array(operands[site.scalar_count]))
    site.scalar_count++;
  site.array_count = (uint32_t)count - site.scalar_count;
  qv_site_array *arrays = qv_codegen_keep(self, NULL, site.array_count, sizeof *arrays);
  for (size_t i = site.scalar_count; i < count; i++)
    arrays[i - site.scalar_count] = array_of(mlirValueGetType(operands[i]));
  site.arrays = arrays;
  if (yielded.ptr) site.yields = array_of(yielded);
  site.location = qv_codegen_keep_location(self, builder.location);
  MlirNamedAttribute number =
      qv_named("site", qv_integer_attribute(self->context, (int64_t)self->owned->sites.count));
  QV_PUSH(self->owned->sites, site);
  return qv_build(builder.cursor, (qv_op_parts){.name = "qv.host",
                                                .location = builder.location,
                                                .operands = operands,
                                                .operand_count = count,
                                                .attributes = &number,
                                                .attribute_count = 1,
                                                .results = &yielded,
                                                .result_count = yielded.ptr != NULL});
}

void qv_codegen_replace_by_site(qv_codegen *self, MlirOperation op, qv_site site) {
  size_t count = qv_operand_count(op);
  MlirValue *operands = qv_allocate(count + 1, sizeof *operands);
  for (size_t i = 0; i < count; i++) operands[i] = qv_operand(op, i);
  qv_codegen_site(self, qv_builder_before(op), site, count, operands, (MlirType){0});
  free(operands);
  mlirOperationDestroy(op);
}

/* A stride of an axis with one element counts too, since memref.cast compares them all. */
static bool admits_dense(MlirType type, MlirType dense) {
  int64_t strides[2][QV_VIEW_MAX_RANK + 1];
  int64_t rank = mlirShapedTypeGetRank(type);
  mlirMemRefTypeGetStridesAndOffset(type, strides[0], &strides[0][rank]);
  mlirMemRefTypeGetStridesAndOffset(dense, strides[1], &strides[1][rank]);
  for (int64_t i = 0; i <= rank; i++)
    if (!mlirShapedTypeIsDynamicStrideOrOffset(strides[0][i]) && strides[0][i] != strides[1][i])
      return false;
  return true;
}

MlirValue qv_codegen_yield(qv_codegen *self, qv_builder builder, qv_site site, size_t count,
                           const MlirValue *operands, MlirType type) {
  int64_t shape[QV_VIEW_MAX_RANK];
  int64_t rank = mlirShapedTypeGetRank(type);
  for (int64_t i = 0; i < rank; i++) shape[i] = mlirShapedTypeGetDimSize(type, i);
  MlirType dense = mlirMemRefTypeContiguousGet(mlirShapedTypeGetElementType(type), rank, shape,
                                               mlirAttributeGetNull());
  if (!admits_dense(type, dense)) {
    mlirEmitError(builder.location,
                  "an argument or an allocation must have a layout that admits a dense array");
    return (MlirValue){0};
  }
  MlirValue array = qv_result(qv_codegen_site(self, builder, site, count, operands, dense));
  return mlirTypeEqual(type, dense) ? array : qv_emit(builder, "memref.cast", type, 1, &array);
}

uint32_t qv_codegen_site_number(MlirOperation site) {
  return (uint32_t)mlirIntegerAttrGetValueInt(qv_attribute(site, "site"));
}

qv_site *qv_codegen_site_of(qv_codegen *self, MlirValue value) {
  MlirOperation op = qv_definition(value);
  return qv_op_is(op, "qv.host") ? &self->owned->sites.items[qv_codegen_site_number(op)] : NULL;
}

MlirValue qv_codegen_extent(qv_builder builder, MlirValue array, int64_t axis) {
  int64_t extent = qv_extent(array, axis);
  MlirValue number = qv_emit_index(builder, (qv_index){.constant = extent < 0 ? axis : extent});
  if (extent >= 0) return number;
  return qv_emit(builder, "memref.dim", mlirValueGetType(number), 2, (MlirValue[]){array, number});
}

static size_t add_origin(qv_builder builder, MlirValue array, MlirValue *indices) {
  size_t rank = (size_t)mlirShapedTypeGetRank(mlirValueGetType(array));
  for (size_t i = 0; i < rank; i++)
    indices[i] = i ? indices[0] : qv_emit_index(builder, (qv_index){0});
  return rank;
}

MlirValue qv_codegen_load(qv_builder builder, MlirValue array) {
  MlirValue operands[1 + QV_VIEW_MAX_RANK] = {array};
  size_t count = 1 + add_origin(builder, array, operands + 1);
  return qv_emit(builder, "memref.load", mlirShapedTypeGetElementType(mlirValueGetType(array)),
                 count, operands);
}

void qv_codegen_store(qv_builder builder, MlirValue element, MlirValue array) {
  MlirValue operands[2 + QV_VIEW_MAX_RANK] = {element, array};
  size_t count = 2 + add_origin(builder, array, operands + 2);
  qv_build(builder.cursor, (qv_op_parts){.name = "memref.store",
                                         .location = builder.location,
                                         .operands = operands,
                                         .operand_count = count});
}
