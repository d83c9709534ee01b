/* The function that a run starts from, and whether it is one circuit batched over a table. */
#include "passes/lower.h"

#include "dialect/ops.h"
#include "support/window.h"

static bool is_public(MlirOperation function) {
  MlirAttribute visibility = qv_attribute(function, "sym_visibility");
  return !visibility.ptr || strcmp(qv_string_of(visibility), "public") == 0;
}

static bool can_be_entry(MlirOperation op) {
  return qv_op_is(op, "func.func") && !qv_is_circuit(op) && qv_body(op).ptr;
}

static const char *name_of(MlirOperation function) {
  return qv_string_of(qv_attribute(function, "sym_name"));
}

/* Catalyst calls the function f "jit_f". */
static MlirOperation find_by_name(MlirModule module, const char *name) {
  MlirOperation prefixed = {0};
  QV_EACH_OP(op, mlirModuleGetBody(module)) {
    if (!can_be_entry(op)) continue;
    if (strcmp(name_of(op), name) == 0 && (is_public(op) || !prefixed.ptr)) prefixed = op;
    if (strncmp(name_of(op), "jit_", 4) == 0 && strcmp(name_of(op) + 4, name) == 0 &&
        !(prefixed.ptr && is_public(prefixed)))
      prefixed = op;
  }
  return prefixed;
}

static void list_public(MlirModule module, char *names, size_t size) {
  size_t length = 0;
  QV_EACH_OP(op, mlirModuleGetBody(module)) {
    if (can_be_entry(op) && is_public(op) && length < size)
      length +=
          (size_t)snprintf(names + length, size - length, "%s%s", length ? ", " : "", name_of(op));
  }
}

MlirOperation qv_find_entry(MlirModule module, const char *name) {
  char names[256] = "none";
  list_public(module, names, sizeof names);
  MlirOperation root = mlirModuleGetOperation(module);
  MlirOperation entry = {0};
  if (name) {
    entry = find_by_name(module, name);
    if (!entry.ptr)
      qv_fail(root, "there is no function '%s' to run; the public ones are: %s", name, names);
    return entry;
  }
  QV_EACH_OP(op, mlirModuleGetBody(module)) {
    if (!can_be_entry(op) || !is_public(op)) continue;
    if (entry.ptr) {
      qv_fail(op, "a second public function; name the one to run (%s), or make the others private",
              names);
      return (MlirOperation){0};
    }
    entry = op;
  }
  if (!entry.ptr) qv_fail(root, "nothing to run; the module needs a public function");
  return entry;
}

static bool only_makes_a_shape(MlirOperation op) {
  static const char *const names[] = {"arith.constant", "tensor.dim", "tensor.empty", "memref.dim",
                                      "memref.alloc",   "qv.columns", "func.return"};
  for (size_t i = 0; i < QV_COUNT_OF(names); i++)
    if (qv_op_is(op, names[i])) return true;
  return false;
}

/* The batch of the function's one argument, if the function only returns what that fills. */
static MlirOperation find_batch(MlirOperation entry) {
  MlirBlock body = qv_body(entry);
  MlirOperation batch = {0}, none = {0};
  QV_EACH_OP(op, body) {
    if (qv_op_is(op, "qv.batch") && !batch.ptr)
      batch = op;
    else if (!only_makes_a_shape(op))
      return none;
  }
  if (!batch.ptr || mlirBlockGetNumArguments(body) != 1 || qv_operand_count(batch) != 2 ||
      qv_attribute(batch, "axes").ptr ||
      !qv_same(qv_operand(batch, 0), mlirBlockGetArgument(body, 0)))
    return none;
  MlirOperation exit = qv_last_op(body);
  MlirValue filled = mlirOperationGetNumResults(batch) ? qv_result(batch) : qv_operand(batch, 1);
  return qv_operand_count(exit) == 1 && qv_same(qv_operand(exit, 0), filled) ? batch : none;
}

static bool has_circuit_columns(MlirOperation batch, MlirOperation circuit) {
  qv_index columns;
  if (!qv_match_extent(qv_operand(batch, 1), 1, &columns)) return false;
  if (columns.value.ptr) {
    MlirOperation source = qv_definition(columns.value);
    return qv_op_is(source, "qv.columns") &&
           mlirAttributeEqual(qv_attribute(source, "callee"), qv_attribute(batch, "callee"));
  }
  qv_ops *ops = qv_ops_create(mlirOperationGetContext(batch));
  uint32_t bits = qv_result_bits(ops, qv_first_result(circuit));
  qv_ops_destroy(ops);
  return qv_is_column_count(columns.constant, bits);
}

static bool names_its_columns(MlirOperation circuit) {
  MlirBlock body = qv_body(circuit);
  if (mlirBlockGetNumArguments(body) != 1) return false;
  MlirValue row = mlirBlockGetArgument(body, 0);
  for (MlirOpOperand use = mlirValueGetFirstUse(row); use.ptr; use = mlirOpOperandGetNextUse(use))
    if (qv_op_is(mlirOpOperandGetOwner(use), "qv.input")) return true;
  return qv_rank(row) == 1 && qv_extent(row, 0) == 0;
}

/* Null unless the function is a table's. */
static MlirOperation find_circuit(MlirOperation entry) {
  MlirOperation batch = find_batch(entry);
  if (!batch.ptr) return batch;
  MlirSymbolTable symbols = mlirSymbolTableCreate(mlirOperationGetParentOperation(entry));
  MlirOperation circuit = qv_called_circuit(symbols, batch);
  mlirSymbolTableDestroy(symbols);
  MlirOperation result = qv_first_result(circuit);
  bool fits = names_its_columns(circuit) && qv_op_is(result, "qv.probs") &&
              !qv_attribute(result, "qubits").ptr &&
              qv_extents_equal(qv_operand(batch, 0), 0, qv_operand(batch, 1), 0) &&
              has_circuit_columns(batch, circuit);
  return fits ? circuit : (MlirOperation){0};
}

bool qv_is_table_entry(MlirOperation function) { return find_circuit(function).ptr != NULL; }

qv_lowered *qv_lower_table_entry(MlirOperation function, FILE *listing) {
  MlirOperation circuit = find_circuit(function);
  if (circuit.ptr) return qv_lower_circuit(circuit, listing);
  qv_fail(function, "this function is not one circuit, batched over a table");
  return NULL;
}

qv_lowered *qv_lower(MlirModule module, FILE *listing) {
  MlirOperation entry = qv_find_entry(module, NULL);
  return entry.ptr ? qv_lower_table_entry(entry, listing) : NULL;
}

bool qv_list_circuits(MlirModule module, FILE *listing) {
  size_t count = 0;
  QV_EACH_OP(op, mlirModuleGetBody(module)) count += qv_is_circuit(op);
  if (!count) return qv_fail(mlirModuleGetOperation(module), "the module has no circuit");
  QV_EACH_OP(op, mlirModuleGetBody(module)) {
    if (!qv_is_circuit(op)) continue;
    if (count > 1) fprintf(listing, "circuit %s\n", name_of(op));
    qv_lowered *lowered = qv_lower_circuit(op, listing);
    if (!lowered) return false;
    qv_lowered_destroy(lowered);
  }
  return true;
}
