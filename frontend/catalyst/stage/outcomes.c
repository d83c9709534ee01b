#include "stage/outcomes.h"

#include "support/builder.h"
#include "support/types.h"
#include "transforms/batch/body.h"

enum { MAX_BITS = 64 };

/* Lists the ops between the first stand-in and the call that depend on one. */
static bool find_readers(const qv_staged_circuit *built, qv_op_list *out_readers) {
  qv_map is_reader = {0};
  qv_value_list used = {0};
  for (size_t i = 0; i < built->stand_ins.count; i++)
    qv_mark(&is_reader, built->stand_ins.items[i]);
  for (MlirOperation op = built->stand_ins.items[0]; op.ptr != built->call.ptr;) {
    op = mlirOperationGetNextInBlock(op);
    used.count = 0;
    qv_append_used(op, &used);
    bool reads = false;
    for (size_t i = 0; i < used.count; i++)
      reads |= qv_is_marked(&is_reader, qv_definition(used.items[i]));
    if (reads) qv_mark(&is_reader, op);
    if (reads) QV_PUSH(*out_readers, op);
  }
  bool ok = !qv_is_marked(&is_reader, built->call) ||
            qv_fail(built->call,
                    "a gate depends on a mid-circuit measurement through code that a circuit "
                    "cannot hold; use logic, comparisons, sums and products of the outcomes");
  qv_map_clear(&is_reader);
  free(used.items);
  return ok;
}

static void set_number(MlirOperation op, const char *name, int64_t number) {
  mlirOperationSetAttributeByName(op, qv_ref(name),
                                  qv_integer_attribute(mlirOperationGetContext(op), number));
}

static MlirOperation emit_plain(qv_builder builder, const char *name, MlirValue operand) {
  return qv_build(builder.cursor, (qv_op_parts){.name = name,
                                                .location = builder.location,
                                                .operands = &operand,
                                                .operand_count = operand.ptr != NULL});
}

/* One shot gives the outcomes. The other results must be of that same shot, or unused. */
static bool take_one_shot(const qv_staged_circuit *built, qv_builder builder) {
  qv_op_list shots = qv_collect_ops(built->circuit, "qv.shots");
  MlirOperation op = shots.count ? shots.items[0] : (MlirOperation){0};
  free(shots.items);
  if (op.ptr && qv_number(op, "count") == 1) return true;
  if (op.ptr || !qv_results_are_unused(built->call))
    return qv_fail(built->call, "a mid-circuit measurement's outcome can be returned beside other "
                                "results only with shots and mcm_method=\"one-shot\"");
  set_number(emit_plain(builder, "qv.shots", (MlirValue){0}), "count", 1);
  return true;
}

/* Returns the type of the new result, or null after an error. */
static MlirType extend_circuit(qv_ops *ops, const qv_staged_circuit *built, size_t bit_count) {
  MlirBlock body = qv_body(built->circuit);
  MlirOperation first = mlirBlockGetFirstOperation(body), exit = qv_last_op(body);
  for (qv_op_class sort;
       (sort = qv_ops_classify(ops, first).op_class) != QV_OP_TERM && !qv_is_result_class(sort);)
    first = mlirOperationGetNextInBlock(first);
  qv_builder builder = qv_builder_before(first);
  if (!take_one_shot(built, builder)) return (MlirType){0};
  MlirOperation bits = emit_plain(builder, "qv.bits", (MlirValue){0});
  mlirOperationSetAttributeByName(bits, qv_ref("name"), qv_string_attribute(ops->context, "m"));
  set_number(bits, "size", (int64_t)bit_count);
  qv_op_list outcomes = qv_collect_ops(built->circuit, "qv.outcome");
  int64_t bit = 0;
  for (size_t i = 0; i < outcomes.count; i++)
    if (!qv_is_unused(qv_result(built->stand_ins.items[i])))
      set_number(emit_plain(builder, "qv.write_bit", qv_result(outcomes.items[i])), "bit", bit++);
  free(outcomes.items);

  MlirType type = mlirRankedTensorTypeGet(1, (int64_t[]){1}, mlirIntegerTypeGet(ops->context, 64),
                                          mlirAttributeGetNull());
  qv_value_list results = {0};
  for (size_t i = 0; i < qv_operand_count(exit); i++) QV_PUSH(results, qv_operand(exit, i));
  QV_PUSH(results, qv_emit(qv_builder_before(exit), "qv.samples", type, 0, NULL));
  mlirOperationSetOperands(exit, (intptr_t)results.count, results.items);
  free(results.items);
  qv_update_function_type(built->circuit);
  return type;
}

static MlirOperation extend_call(MlirOperation call, MlirType last) {
  qv_value_list operands = {0};
  QV_ARRAY(MlirType) types = {0};
  for (size_t i = 0; i < qv_operand_count(call); i++) QV_PUSH(operands, qv_operand(call, i));
  for (size_t r = 0; r < qv_count_results(call); r++)
    QV_PUSH(types, mlirValueGetType(qv_nth_result(call, r)));
  QV_PUSH(types, last);
  MlirOperation extended =
      qv_build(qv_cursor_before(call),
               (qv_op_parts){"func.call", mlirOperationGetLocation(call), operands.items,
                             operands.count, NULL, 0, types.items, types.count});
  for (size_t r = 0; r < qv_count_results(call); r++)
    mlirValueReplaceAllUsesOfWith(qv_nth_result(call, r), qv_nth_result(extended, r));
  mlirOperationDestroy(call);
  free(operands.items);
  free(types.items);
  return extended;
}

static void read_bits(const qv_staged_circuit *built, const qv_op_list *readers) {
  MlirOperation next = mlirOperationGetNextInBlock(built->call);
  qv_builder builder = qv_builder_before(next);
  MlirValue sample = qv_emit_extract(
      builder, qv_nth_result(built->call, qv_count_results(built->call) - 1), &(qv_index){0});
  int64_t bit = 0;
  for (size_t i = 0; i < built->stand_ins.count; i++) {
    MlirValue stand_in = qv_result(built->stand_ins.items[i]);
    if (qv_is_unused(stand_in)) continue;
    MlirValue shift =
        qv_emit_constant(builder, mlirIntegerAttrGet(mlirValueGetType(sample), bit++));
    MlirValue shifted = qv_emit_binary(builder, "arith.shrui", sample, shift);
    mlirValueReplaceAllUsesOfWith(
        stand_in, qv_emit(builder, "arith.trunci", mlirValueGetType(stand_in), 1, &shifted));
  }
  for (size_t i = 0; i < readers->count; i++) mlirOperationMoveBefore(readers->items[i], next);
}

static bool return_used(qv_ops *ops, qv_staged_circuit *built, size_t count) {
  if (count > MAX_BITS)
    return qv_fail(built->call, "a circuit returns at most %d mid-circuit outcomes", MAX_BITS);
  qv_op_list readers = {0};
  MlirType type = {0};
  if (find_readers(built, &readers)) type = extend_circuit(ops, built, count);
  if (type.ptr) {
    built->call = extend_call(built->call, type);
    read_bits(built, &readers);
  }
  free(readers.items);
  return type.ptr;
}

bool qv_return_outcomes(qv_ops *ops, qv_staged_circuit *built) {
  size_t used = 0;
  for (size_t i = 0; i < built->stand_ins.count; i++)
    used += !qv_is_unused(qv_result(built->stand_ins.items[i]));
  bool ok = !used || return_used(ops, built, used);
  if (ok) qv_erase_unused(&built->stand_ins);
  return ok;
}
