/* Puts on memrefs all that one-shot bufferization would refuse or do badly: the function's type,
 * its calls and its qv ops. Each reads its tensors where they lie, and writes fresh buffers, which
 * coalescing later replaces by the places that they are copied to. */
#include "transforms/bufferize/access.h"

typedef QV_ARRAY(MlirType) type_list;

/* Whether the caller provides that result's buffer. These follow the arguments, in order. */
static bool is_out_parameter(const qv_function_facts *function, size_t result) {
  MlirType type = mlirFunctionTypeGetResult(function->type, (intptr_t)result);
  return function->is_internal && mlirTypeIsATensor(type) && mlirShapedTypeHasStaticShape(type);
}

static MlirValue emit_bridge(qv_builder builder, const char *name, MlirValue value, MlirType type,
                             size_t flag_count, const char *const *flags) {
  MlirValue result = qv_emit(builder, name, type, 1, &value);
  for (size_t i = 0; i < flag_count; i++)
    mlirOperationSetAttributeByName(qv_definition(result), qv_ref(flags[i]),
                                    mlirUnitAttrGet(mlirTypeGetContext(type)));
  return result;
}

/* What is no tensor stays as it is. */
static MlirValue emit_read(qv_builder builder, MlirValue value, bool in_any_layout) {
  MlirType type = mlirValueGetType(value);
  if (!mlirTypeIsATensor(type)) return value;
  MlirValue view = emit_bridge(builder, "bufferization.to_buffer", value, qv_any_layout_type(type),
                               1, (const char *[]){"read_only"});
  return in_any_layout || !mlirShapedTypeHasRank(type) ? view : qv_emit_fresh_copy(builder, view);
}

static MlirValue emit_tensor(qv_builder builder, MlirValue buffer, MlirType type, bool writable) {
  return emit_bridge(builder, "bufferization.to_tensor", buffer, type, writable ? 2 : 1,
                     (const char *[]){"restrict", "writable"});
}

static void replace_result(qv_builder builder, MlirValue old, MlirValue value) {
  if (mlirTypeIsATensor(mlirValueGetType(old)))
    value = emit_tensor(builder, value, mlirValueGetType(old), true);
  mlirValueReplaceAllUsesOfWith(old, value);
}

static MlirType buffer_type(MlirType type, bool in_any_layout) {
  if (!mlirTypeIsATensor(type)) return type;
  return in_any_layout ? qv_any_layout_type(type) : qv_identity_type(type);
}

static bool convert_qv_op(const qv_bufferizer *self, MlirOperation op) {
  size_t count = qv_operand_count(op);
  size_t results = qv_count_results(op);
  bool on_tensors = false;
  for (size_t i = 0; i < count; i++) on_tensors |= qv_is_tensor(qv_operand(op, i));
  if (!on_tensors) return true;
  bool matches = results <= count;
  for (size_t i = 0; matches && i < count; i++) {
    bool is_returned = i + results >= count;
    matches =
        is_returned == qv_is_destination(self, op, i) &&
        (!is_returned || (qv_is_tensor(qv_operand(op, i)) &&
                          mlirTypeEqual(mlirValueGetType(qv_nth_result(op, i + results - count)),
                                        mlirValueGetType(qv_operand(op, i)))));
  }
  if (!matches) return qv_fail(op, "'%s' must return each of its destinations", qv_op_name(op));

  qv_builder builder = qv_builder_before(op);
  MlirValue *operands = qv_allocate(count, sizeof *operands);
  for (size_t i = 0; i < count; i++)
    operands[i] = i < count - results ? emit_read(builder, qv_operand(op, i), true)
                                      : qv_emit_alloc_like(builder, qv_operand(op, i));
  qv_rebuild(op, count, operands, 0, NULL);
  for (size_t i = 0; i < results; i++)
    replace_result(builder, qv_nth_result(op, i), operands[count - results + i]);
  mlirOperationDestroy(op);
  free(operands);
  return true;
}

static bool convert_circuit_call(MlirOperation call) {
  size_t inputs = qv_operand_count(call);
  size_t count = inputs + qv_count_results(call);
  for (size_t i = 0; i < qv_count_results(call); i++) {
    MlirValue result = qv_nth_result(call, i);
    if (!qv_is_tensor(result) ||
        (!mlirShapedTypeHasStaticShape(mlirValueGetType(result)) && (i || qv_rank(result) != 1)))
      return qv_fail(call, "only a circuit's first result may have a dynamic extent");
  }
  qv_builder builder = qv_builder_before(call);
  MlirContext context = mlirOperationGetContext(call);
  MlirValue *operands = qv_allocate(count + 1, sizeof *operands);
  MlirAttribute *axes = qv_allocate(count + 1, sizeof *axes);
  for (size_t i = 0; i < count; i++) {
    axes[i] = mlirDenseI32ArrayGet(context, 0, NULL);
    if (i < inputs) {
      operands[i] = emit_read(builder, qv_operand(call, i), true);
      continue;
    }
    MlirType type = qv_identity_type(mlirValueGetType(qv_nth_result(call, i - inputs)));
    MlirValue columns = {0};
    if (!mlirShapedTypeHasStaticShape(type)) {
      columns = qv_emit(builder, "qv.columns", mlirIndexTypeGet(context), 0, NULL);
      mlirOperationSetAttributeByName(qv_definition(columns), qv_ref("callee"),
                                      qv_attribute(call, "callee"));
    }
    operands[i] = qv_emit_alloc(builder, "memref.alloc", type, columns.ptr != NULL, &columns);
  }
  MlirNamedAttribute attributes[] = {
      qv_named("axes", mlirArrayAttrGet(context, (intptr_t)count, axes)),
      qv_named("callee", qv_attribute(call, "callee"))};
  qv_build(builder.cursor, (qv_op_parts){.name = "qv.batch",
                                         .location = builder.location,
                                         .operands = operands,
                                         .operand_count = count,
                                         .attributes = attributes,
                                         .attribute_count = QV_COUNT_OF(attributes)});
  for (size_t i = inputs; i < count; i++)
    replace_result(builder, qv_nth_result(call, i - inputs), operands[i]);
  mlirOperationDestroy(call);
  free(axes);
  free(operands);
  return true;
}

static void convert_call(MlirOperation call, const qv_function_facts *callee) {
  qv_builder builder = qv_builder_before(call);
  qv_value_list operands = {0};
  type_list types = {0};
  for (size_t i = 0; i < qv_operand_count(call); i++)
    QV_PUSH(operands, emit_read(builder, qv_operand(call, i), callee->is_internal));
  MlirValue *results = qv_allocate(qv_count_results(call) + 1, sizeof *results);
  for (size_t i = 0; i < qv_count_results(call); i++) {
    MlirType type = mlirValueGetType(qv_nth_result(call, i));
    if (is_out_parameter(callee, i)) {
      results[i] = qv_emit_alloc_like(builder, qv_nth_result(call, i));
      QV_PUSH(operands, qv_emit_cast(builder, results[i], qv_any_layout_type(type)));
    } else {
      QV_PUSH(types, buffer_type(type, false));
    }
  }
  qv_drop_signature_attributes(call);
  MlirOperation converted =
      qv_rebuild(call, operands.count, operands.items, types.count, types.items);
  for (size_t i = 0, returned = 0; i < qv_count_results(call); i++)
    replace_result(builder, qv_nth_result(call, i),
                   results[i].ptr ? results[i] : qv_nth_result(converted, returned++));
  mlirOperationDestroy(call);
  free(results);
  free(types.items);
  free(operands.items);
}

/* To type a loop's buffers, upstream follows each yielded tensor back along all paths, which takes
 * time exponential in the loops and branches on the way. A fresh buffer ends that search. */
static void isolate_yielded(MlirOperation yield) {
  qv_builder builder = qv_builder_before(yield);
  for (size_t i = 0; i < qv_operand_count(yield); i++) {
    MlirValue value = qv_operand(yield, i);
    if (!qv_is_tensor(value) || mlirValueIsABlockArgument(value)) continue;
    mlirOperationSetOperand(
        yield, (intptr_t)i,
        emit_tensor(builder, emit_read(builder, value, false), mlirValueGetType(value), true));
  }
}

static void convert_arguments(const qv_function_facts *function) {
  MlirBlock body = qv_body(function->op);
  qv_builder builder = {qv_cursor_before(mlirBlockGetFirstOperation(body)),
                        mlirOperationGetLocation(function->op)};
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(body); i++) {
    MlirValue argument = mlirBlockGetArgument(body, i);
    MlirType type = mlirValueGetType(argument);
    if (!mlirTypeIsATensor(type)) continue;
    mlirValueSetType(argument, buffer_type(type, function->is_internal));
    qv_interpose(argument, emit_tensor(builder, argument, type, false));
  }
}

static void convert_return(const qv_function_facts *function) {
  MlirBlock body = qv_body(function->op);
  MlirOperation exit = qv_last_op(body);
  qv_builder builder = qv_builder_before(exit);
  qv_value_list returned = {0};
  for (size_t i = 0; i < qv_operand_count(exit); i++) {
    bool is_out = is_out_parameter(function, i);
    MlirValue value = emit_read(builder, qv_operand(exit, i), is_out);
    if (is_out)
      qv_emit_copy(builder, value,
                   mlirBlockAddArgument(body, mlirValueGetType(value), builder.location));
    else
      QV_PUSH(returned, value);
  }
  mlirOperationSetOperands(exit, (intptr_t)returned.count, returned.items);
  free(returned.items);
}

static void convert_type(qv_function_facts *function) {
  type_list inputs = {0};
  type_list results = {0};
  intptr_t input_count = mlirFunctionTypeGetNumInputs(function->type);
  for (intptr_t i = 0; i < input_count; i++) {
    MlirType type = mlirFunctionTypeGetInput(function->type, i);
    QV_PUSH(inputs, buffer_type(type, function->is_internal));
    QV_PUSH(function->parameters, mlirTypeIsATensor(type)
                                      ? (qv_parameter){QV_READS, true}
                                      : (qv_parameter){QV_UPDATES | QV_ESCAPES | QV_OPAQUE, false});
  }
  function->returns_fresh = true;
  for (intptr_t i = 0; i < mlirFunctionTypeGetNumResults(function->type); i++) {
    MlirType type = mlirFunctionTypeGetResult(function->type, i);
    function->returns_fresh &=
        mlirTypeIsATensor(type) || !mlirTypeIsAShaped(type) || mlirTypeIsAVector(type);
    if (is_out_parameter(function, (size_t)i)) {
      QV_PUSH(inputs, qv_any_layout_type(type));
      QV_PUSH(function->parameters, (qv_parameter){QV_OVERWRITES, true});
    } else {
      QV_PUSH(results, buffer_type(type, false));
    }
  }
  if ((intptr_t)inputs.count != input_count) qv_drop_signature_attributes(function->op);
  MlirType type = mlirFunctionTypeGet(mlirTypeGetContext(function->type), (intptr_t)inputs.count,
                                      inputs.items, (intptr_t)results.count, results.items);
  mlirOperationSetAttributeByName(function->op, qv_ref("function_type"), mlirTypeAttrGet(type));
  free(inputs.items);
  free(results.items);
}

bool qv_convert_boundary(const qv_bufferizer *self, qv_function_facts *function) {
  convert_type(function);
  if (!qv_body(function->op).ptr) return true;
  qv_op_list ops = qv_collect_ops(function->op, NULL);
  bool ok = true;
  for (size_t i = 0; ok && i < ops.count; i++) {
    MlirOperation op = ops.items[i];
    const qv_function_facts *callee = qv_op_is(op, "func.call") ? qv_callee_of(self, op) : NULL;
    if (callee && callee->is_circuit)
      ok = convert_circuit_call(op);
    else if (callee)
      convert_call(op, callee);
    else if (qv_op_has_prefix(op, "qv."))
      ok = convert_qv_op(self, op);
    else if ((qv_op_is(op, "scf.yield") || qv_op_is(op, "scf.condition")) &&
             qv_is_loop(mlirOperationGetParentOperation(op)))
      isolate_yielded(op);
  }
  free(ops.items);
  convert_arguments(function);
  convert_return(function);
  return ok;
}
