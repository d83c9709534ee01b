/* The entry's signature, and its arguments and results as sites. */
#include "codegen/steps.h"

static MlirType type_of(MlirOperation function) {
  return mlirTypeAttrGetValue(qv_attribute(function, "function_type"));
}

/* Integers are signless, and an attribute marks those that the source had as unsigned. */
static qv_dtype with_sign(qv_dtype dtype, MlirAttribute attributes, intptr_t index) {
  if (dtype < QV_DTYPE_INT8 || dtype > QV_DTYPE_INT64 || !attributes.ptr) return dtype;
  MlirAttribute own = mlirArrayAttrGetElement(attributes, index);
  bool is_unsigned = mlirDictionaryAttrGetElementByName(own, qv_ref("qv.unsigned")).ptr != NULL;
  return is_unsigned ? (qv_dtype)(dtype - QV_DTYPE_INT8 + QV_DTYPE_UINT8) : dtype;
}

static bool read_types(qv_codegen *self, bool of_results, const qv_shape **out_shapes,
                       size_t *out_count) {
  MlirType type = type_of(self->entry);
  intptr_t count =
      (of_results ? mlirFunctionTypeGetNumResults : mlirFunctionTypeGetNumInputs)(type);
  MlirAttribute attributes = qv_attribute(self->entry, of_results ? "res_attrs" : "arg_attrs");
  qv_shape *shapes = qv_codegen_keep(self, NULL, (size_t)count, sizeof *shapes);
  for (intptr_t i = 0; i < count; i++) {
    shapes[i] = qv_codegen_shape(
        (of_results ? mlirFunctionTypeGetResult : mlirFunctionTypeGetInput)(type, i));
    if (shapes[i].dtype == QV_DTYPE_COUNT)
      return qv_fail(self->entry, "%s %td is not of one of NumPy's types",
                     of_results ? "result" : "argument", i + 1);
    shapes[i].dtype = with_sign(shapes[i].dtype, attributes, i);
  }
  *out_shapes = shapes;
  *out_count = (size_t)count;
  return true;
}

bool qv_codegen_read_signature(qv_codegen *self) {
  qv_image *image = &self->owned->image;
  image->name = qv_codegen_keep_text(self, qv_string_of(qv_attribute(self->entry, "sym_name")));
  image->location = qv_codegen_keep_location(self, self->location);
  return read_types(self, false, &image->arguments, &image->argument_count) &&
         read_types(self, true, &image->results, &image->result_count);
}

static MlirType cell_of(MlirValue scalar) {
  return mlirMemRefTypeContiguousGet(mlirValueGetType(scalar), 0, NULL, mlirAttributeGetNull());
}

static bool host_arguments(qv_codegen *self) {
  MlirBlock body = qv_body(self->entry);
  qv_builder builder = {{body, mlirBlockGetFirstOperation(body)}, self->location};
  intptr_t count = mlirBlockGetNumArguments(body);
  for (intptr_t i = 0; i < count; i++) {
    MlirValue argument = mlirBlockGetArgument(body, i);
    bool is_array = qv_codegen_is_array(argument);
    qv_site site = {.kind = QV_SITE_ARGUMENT,
                    .index = (uint32_t)i,
                    .is_written = is_array && qv_codegen_is_written(self, argument)};
    MlirValue array = qv_codegen_yield(self, builder, site, 0, NULL,
                                       is_array ? mlirValueGetType(argument) : cell_of(argument));
    if (!array.ptr) return false;
    mlirValueReplaceAllUsesOfWith(argument, is_array ? array : qv_codegen_load(builder, array));
  }
  while (count) mlirBlockEraseArgument(body, (unsigned)--count);
  return true;
}

/* These keep every element, in its order. */
static MlirValue whole_buffer_of(MlirValue array) {
  for (MlirOperation op = qv_definition(array);
       qv_op_is(op, "memref.cast") || qv_op_is(op, "memref.expand_shape") ||
       qv_op_is(op, "memref.collapse_shape");
       op = qv_definition(array))
    array = qv_operand(op, 0);
  return array;
}

static void offer_callers_buffer(qv_codegen *self, MlirValue array, uint32_t result) {
  MlirValue buffer = whole_buffer_of(array);
  qv_site *site = qv_codegen_site_of(self, buffer);
  /* With one block, the site runs once and this is the only return. */
  if (!site || site->is_result || mlirBlockGetNextInRegion(qv_body(self->entry)).ptr) return;
  site->is_result = site->kind == QV_SITE_ALLOCATE || site->is_written;
  site->result = result;
}

static void host_results(qv_codegen *self, MlirOperation exit) {
  qv_builder builder = qv_builder_before(exit);
  for (uint32_t i = 0; i < qv_operand_count(exit); i++) {
    MlirValue value = qv_operand(exit, i);
    MlirValue array = value;
    if (!qv_codegen_is_array(value)) {
      qv_site cell = {.kind = QV_SITE_ALLOCATE};
      array = qv_codegen_yield(self, builder, cell, 0, NULL, cell_of(value));
      qv_codegen_store(builder, value, array);
    }
    offer_callers_buffer(self, array, i);
    qv_codegen_site(self, builder, (qv_site){.kind = QV_SITE_RESULT, .index = i}, 1, &array,
                    (MlirType){0});
  }
  mlirOperationSetOperands(exit, 0, NULL);
}

/* Memory comes between: which arguments are written is read from the copies as they were, and a
 * result goes to the site of its allocation. */
bool qv_codegen_host_boundary(qv_codegen *self) {
  if (!host_arguments(self) || !qv_codegen_host_memory(self)) return false;
  for (MlirBlock block = qv_body(self->entry); block.ptr; block = mlirBlockGetNextInRegion(block))
    if (qv_op_is(qv_last_op(block), "func.return")) host_results(self, qv_last_op(block));
  mlirOperationSetAttributeByName(
      self->entry, qv_ref("function_type"),
      mlirTypeAttrGet(mlirFunctionTypeGet(self->context, 0, NULL, 0, NULL)));
  mlirOperationRemoveAttributeByName(self->entry, qv_ref("arg_attrs"));
  mlirOperationRemoveAttributeByName(self->entry, qv_ref("res_attrs"));
  return true;
}
