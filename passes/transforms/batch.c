/* --qv-batch: a loop that fills row r of a tensor with a circuit's result on row r of a table, for
 * every r and with no other effect, becomes one qv.batch. */
#include "transforms/transforms.h"

#include "dialect/ops.h"
#include "support/window.h"

typedef struct row_loop {
  MlirOperation extract, call, insert;
  MlirValue table, destination;
} row_loop;

/* scf.for's operands. */
enum { LOWER_BOUND, UPPER_BOUND, STEP, FIRST_CARRIED };

/* Follows the yielded value back: insert_slice(call(extract_slice(table)), carried). */
static bool match_row_loop(MlirOperation loop, row_loop *out) {
  if (mlirOperationGetNumResults(loop) != 1) return false;
  out->insert = qv_definition(qv_operand(mlirBlockGetTerminator(qv_body(loop)), 0));
  if (!qv_op_is(out->insert, "tensor.insert_slice")) return false;
  out->call = qv_definition(qv_operand(out->insert, 0));
  if (!qv_op_is(out->call, "func.call") || qv_operand_count(out->call) != 1) return false;
  out->extract = qv_definition(qv_operand(out->call, 0));
  if (!qv_op_is(out->extract, "tensor.extract_slice")) return false;
  out->table = qv_window_tensor(out->extract);
  out->destination = qv_operand(loop, FIRST_CARRIED);
  return qv_is_f64_tensor(mlirValueGetType(out->table), 2) &&
         qv_is_f64_tensor(mlirValueGetType(out->destination), 2);
}

static bool covers_each_row_once(MlirOperation loop, const row_loop *match) {
  MlirValue row = mlirBlockGetArgument(qv_body(loop), 0);
  qv_index end = qv_index_of(qv_operand(loop, UPPER_BOUND));
  return qv_index_is(qv_index_of(qv_operand(loop, LOWER_BOUND)), 0) &&
         qv_index_is(qv_index_of(qv_operand(loop, STEP)), 1) &&
         qv_index_is_extent(end, match->table, 0) &&
         qv_index_is_extent(end, match->destination, 0) &&
         qv_window_is_row(match->extract, 0, row, match->table) &&
         qv_window_is_row(match->insert, 0, row, match->destination);
}

/* Upstream's ops on numbers and tensors have no effects, and scf's only those of their bodies. */
static bool has_no_effect(MlirOperation op) {
  static const char *const prefixes[] = {"arith.", "math.", "tensor.", "scf.", "func.return"};
  for (size_t i = 0; i < QV_COUNT_OF(prefixes); i++)
    if (strncmp(qv_op_name(op), prefixes[i], strlen(prefixes[i])) == 0) return true;
  return false;
}

static bool rows_are_independent(MlirOperation loop, const row_loop *match) {
  MlirBlock body = qv_body(loop);
  MlirValue carried = mlirBlockGetArgument(body, 1);
  if (!qv_same(qv_window_tensor(match->insert), carried) || qv_same(match->table, carried))
    return false;
  QV_EACH_OP(op, body) {
    if (mlirOperationEqual(op, qv_definition(match->table))) return false;
    if (mlirOperationEqual(op, match->call)) continue;
    if (mlirOperationGetNumRegions(op) || !(has_no_effect(op) || qv_op_is(op, "qv.columns")))
      return false;
  }
  return true;
}

/* A circuit's own ops act on a state that lasts for one call. */
static MlirWalkResult find_outside_effect(MlirOperation op, void *found) {
  if (strncmp(qv_op_name(op), "qv.", 3) == 0 || has_no_effect(op) || qv_is_circuit(op))
    return MlirWalkResultAdvance;
  *(bool *)found = true;
  return MlirWalkResultInterrupt;
}

static bool calls_a_pure_circuit(MlirSymbolTable symbols, const row_loop *match) {
  MlirOperation circuit = qv_called_circuit(symbols, match->call);
  if (!circuit.ptr) return false;
  bool has_effect = false;
  mlirOperationWalk(circuit, find_outside_effect, &has_effect, MlirWalkPreOrder);
  return !has_effect;
}

static MlirOperation build_batch(MlirOperation loop, const row_loop *match) {
  MlirNamedAttribute callee = qv_named("callee", qv_attribute(match->call, "callee"));
  MlirType result = mlirValueGetType(match->destination);
  return qv_build(qv_cursor_before(loop),
                  (qv_op_parts){.name = "qv.batch",
                                .location = mlirOperationGetLocation(loop),
                                .operands = (MlirValue[]){match->table, match->destination},
                                .operand_count = 2,
                                .attributes = &callee,
                                .attribute_count = 1,
                                .results = &result,
                                .result_count = 1});
}

static MlirWalkResult batch_loop(MlirOperation loop, void *symbols) {
  row_loop match;
  if (qv_op_is(loop, "scf.for") && match_row_loop(loop, &match) &&
      covers_each_row_once(loop, &match) && rows_are_independent(loop, &match) &&
      calls_a_pure_circuit(*(MlirSymbolTable *)symbols, &match))
    qv_replace_op(loop, build_batch(loop, &match));
  return MlirWalkResultAdvance;
}

bool qv_batch_run(MlirOperation module) {
  MlirSymbolTable symbols = mlirSymbolTableCreate(module);
  QV_EACH_OP(function, qv_body(module)) {
    /* After its body, so that the walk is done with a loop when it is erased. */
    if (qv_op_is(function, "func.func") && !qv_is_circuit(function))
      mlirOperationWalk(function, batch_loop, &symbols, MlirWalkPostOrder);
  }
  mlirSymbolTableDestroy(symbols);
  return true;
}
