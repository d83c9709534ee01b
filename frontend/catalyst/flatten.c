/* Catalyst keeps each circuit in a module of its own, beside a list of passes. This brings all
 * functions into the outer module, and drops what only Catalyst's compiler and runtime read. */
#include "steps.h"
#include "support/map.h"

#include <stdio.h>

typedef struct flattener {
  MlirOperation root;
  qv_op_list symbols; /* the nested modules, functions and globals, each before those inside it */
  qv_map by_name;     /* from a module and a name there to an index of `symbols` */
  size_t next_suffix;
} flattener;

static bool is_module(MlirOperation op) { return qv_op_is(op, "builtin.module"); }

/* Catalyst's bufferized IR keeps its constants there. They neither move nor change their names. */
static bool is_outer_global(MlirOperation op) {
  return qv_op_is(op, "memref.global") &&
         !mlirOperationGetParentOperation(mlirOperationGetParentOperation(op)).ptr;
}

static bool is_symbol(MlirOperation op) {
  return is_module(mlirOperationGetParentOperation(op)) &&
         (is_module(op) || qv_op_is(op, "func.func") || is_outer_global(op));
}

static bool is_call(MlirOperation op) {
  return qv_op_is(op, "func.call") || qv_op_is(op, "catalyst.launch_kernel") ||
         qv_is_gradient_op(op);
}

static qv_key key_of(MlirOperation module, MlirStringRef name) {
  MlirIdentifier uniqued = mlirIdentifierGet(mlirOperationGetContext(module), name);
  return (qv_key){.first = (uintptr_t)module.ptr, .second = (uintptr_t)uniqued.ptr};
}

static MlirStringRef name_of(MlirOperation symbol) {
  return mlirStringAttrGetValue(qv_attribute(symbol, "sym_name"));
}

static MlirOperation find(const flattener *self, MlirOperation module, MlirStringRef name) {
  uint32_t index = qv_map_get(&self->by_name, key_of(module, name));
  return index == QV_NONE ? (MlirOperation){0} : self->symbols.items[index];
}

/* Only functions move and only calls are renamed, so nothing else may have or use a name. */
static bool is_stranded(MlirOperation op) {
  MlirOperation parent = mlirOperationGetParentOperation(op);
  if (!parent.ptr || is_symbol(op) || qv_op_is(op, "transform.named_sequence")) return false;
  return is_module(parent) || is_module(op) || qv_op_is(op, "func.func") ||
         qv_op_is(op, "func.constant");
}

static bool is_of_a_circuit(MlirOperation op) {
  return qv_is_quantum_op(op) && !qv_op_is(op, "quantum.init") && !qv_op_is(op, "quantum.finalize");
}

static bool is_stranded_or_global(MlirOperation op) {
  return is_stranded(op) || qv_op_is(op, "memref.global");
}

/* Only a classical program can be read once it is bufferized. */
static bool check_layout(MlirOperation root) {
  qv_op_list quantum = qv_catalyst_collect(root, is_of_a_circuit);
  qv_op_list stranded =
      qv_catalyst_collect(root, quantum.count ? is_stranded_or_global : is_stranded);
  free(quantum.items);
  MlirOperation op = stranded.count ? stranded.items[0] : (MlirOperation){0};
  bool ok = !op.ptr ||
            qv_fail(op, "'%s' is not supported in this place%s", qv_op_name(op),
                    qv_op_is(op, "memref.global") ? "; export before Catalyst bufferizes" : "");
  free(stranded.items);
  return ok;
}

/* A nested function keeps its name unless the outer module has it. */
static void claim_name(flattener *self, size_t index) {
  MlirOperation function = self->symbols.items[index];
  const char *stem = qv_string_named(function, "sym_name");
  size_t size = strlen(stem) + sizeof "_18446744073709551615";
  char *name = qv_allocate(size, 1);
  snprintf(name, size, "%s", stem);
  while (qv_map_get(&self->by_name, key_of(self->root, qv_ref(name))) != QV_NONE)
    snprintf(name, size, "%s_%zu", stem, ++self->next_suffix);
  qv_map_set(&self->by_name, key_of(self->root, qv_ref(name)), (uint32_t)index);
  mlirOperationSetAttributeByName(function, qv_ref("sym_name"),
                                  qv_string_attribute(mlirOperationGetContext(function), name));
  free(name);
}

static bool is_nested(const flattener *self, MlirOperation op) {
  return !mlirOperationEqual(mlirOperationGetParentOperation(op), self->root);
}

static void name_symbols(flattener *self) {
  for (size_t i = 0; i < self->symbols.count; i++) {
    MlirOperation op = self->symbols.items[i];
    if (qv_string_named(op, "sym_name"))
      qv_map_set(&self->by_name, key_of(mlirOperationGetParentOperation(op), name_of(op)),
                 (uint32_t)i);
  }
  for (size_t i = 0; i < self->symbols.count; i++)
    if (!is_module(self->symbols.items[i]) && is_nested(self, self->symbols.items[i]))
      claim_name(self, i);
}

/* Catalyst's runtime calls "setup" and "teardown", which start and end itself. */
static bool is_hook(MlirOperation function) {
  MlirBlock body = qv_body(function);
  MlirOperation first = body.ptr ? mlirBlockGetFirstOperation(body) : (MlirOperation){0};
  return (qv_op_is(first, "quantum.init") || qv_op_is(first, "quantum.finalize")) &&
         qv_op_is(mlirOperationGetNextInBlock(first), "func.return");
}

static MlirOperation find_callee(const flattener *self, MlirOperation call) {
  MlirAttribute path = qv_attribute(call, "callee");
  if (!path.ptr || !mlirAttributeIsASymbolRef(path)) return (MlirOperation){0};
  MlirOperation found = call;
  while (!is_module(found)) found = mlirOperationGetParentOperation(found);
  found = find(self, found, mlirSymbolRefAttrGetRootReference(path));
  for (intptr_t i = 0; found.ptr && i < mlirSymbolRefAttrGetNumNestedReferences(path); i++)
    found = find(self, found,
                 mlirFlatSymbolRefAttrGetValue(mlirSymbolRefAttrGetNestedReference(path, i)));
  return found;
}

static bool rewrite_call(const flattener *self, MlirOperation call) {
  MlirOperation callee = find_callee(self, call);
  if (!qv_op_is(callee, "func.func") || is_hook(callee))
    return qv_fail(call, "the callee of '%s' is not a function of the program", qv_op_name(call));
  if (qv_is_gradient_op(call)) return qv_rewrite_gradient(call, callee);
  MlirContext context = mlirOperationGetContext(call);
  size_t operand_count = qv_operand_count(call);
  size_t result_count = (size_t)mlirOperationGetNumResults(call);
  MlirValue *operands = qv_allocate(operand_count, sizeof *operands);
  MlirType *types = qv_allocate(operand_count + result_count, sizeof *types);
  MlirType *results = types + operand_count;
  for (size_t i = 0; i < operand_count; i++) {
    operands[i] = qv_operand(call, i);
    types[i] = mlirValueGetType(operands[i]);
  }
  for (size_t i = 0; i < result_count; i++)
    results[i] = mlirValueGetType(mlirOperationGetResult(call, (intptr_t)i));
  MlirType type =
      mlirFunctionTypeGet(context, (intptr_t)operand_count, types, (intptr_t)result_count, results);
  bool ok = (mlirTypeEqual(type, mlirTypeAttrGetValue(qv_attribute(callee, "function_type"))) &&
             !mlirOperationGetNumRegions(call)) ||
            qv_fail(call, "'%s' does not have the type of its callee", qv_op_name(call));
  if (ok) {
    MlirNamedAttribute name =
        qv_named("callee", mlirFlatSymbolRefAttrGet(context, name_of(callee)));
    qv_replace_op(call,
                  qv_build(qv_cursor_before(call),
                           (qv_op_parts){"func.call", mlirOperationGetLocation(call), operands,
                                         operand_count, &name, 1, results, result_count}));
  }
  free(operands);
  free(types);
  return ok;
}

static bool is_entry(const flattener *self, MlirOperation op) {
  return !is_module(op) && !is_nested(self, op) &&
         strncmp(qv_string_named(op, "sym_name"), "jit_", 4) == 0 &&
         qv_attribute(op, "llvm.emit_c_interface").ptr;
}

static void gather_functions(const flattener *self) {
  static const char *const dropped[] = {"llvm.emit_c_interface", "llvm.linkage", "diff_method",
                                        "qnode", "quantum.node"};
  MlirAttribute private = qv_string_attribute(mlirOperationGetContext(self->root), "private");
  bool has_entry = false;
  for (size_t i = 0; i < self->symbols.count; i++)
    has_entry |= is_entry(self, self->symbols.items[i]);
  for (size_t i = 0; i < self->symbols.count; i++) {
    MlirOperation function = self->symbols.items[i];
    if (!qv_op_is(function, "func.func")) continue;
    if (has_entry ? !is_entry(self, function) : is_nested(self, function))
      mlirOperationSetAttributeByName(function, qv_ref("sym_visibility"), private);
    for (size_t j = 0; j < QV_COUNT_OF(dropped); j++)
      mlirOperationRemoveAttributeByName(function, qv_ref(dropped[j]));
    mlirOperationRemoveFromParent(function);
    mlirBlockAppendOwnedOperation(qv_body(self->root), function);
  }
}

/* The option seed= of qjit. */
static void keep_seed(MlirOperation root) {
  qv_op_list starts = qv_collect_ops(root, "quantum.init");
  for (size_t i = 0; i < starts.count; i++) {
    MlirAttribute seed = qv_attribute(starts.items[i], "seed");
    if (seed.ptr && mlirAttributeIsAInteger(seed) &&
        mlirTypeEqual(mlirAttributeGetType(seed),
                      mlirIntegerTypeGet(mlirOperationGetContext(root), 32)))
      mlirOperationSetAttributeByName(
          root, qv_ref("qv.seed"),
          qv_integer_attribute(mlirOperationGetContext(root),
                               (uint32_t)mlirIntegerAttrGetValueInt(seed)));
  }
  free(starts.items);
}

static void drop_scaffolding(MlirOperation root) {
  MlirOperation next = {0};
  for (MlirOperation op = mlirBlockGetFirstOperation(qv_body(root)); op.ptr; op = next) {
    next = mlirOperationGetNextInBlock(op);
    if (is_module(op) || qv_op_is(op, "transform.named_sequence") ||
        (qv_op_is(op, "func.func") && is_hook(op)))
      mlirOperationDestroy(op);
  }
  mlirOperationRemoveAttributeByName(root, qv_ref("transform.with_named_sequence"));
}

bool qv_catalyst_flatten(MlirOperation module) {
  if (!check_layout(module)) return false;
  flattener self = {.root = module, .symbols = qv_catalyst_collect(module, is_symbol)};
  name_symbols(&self);
  qv_op_list calls = qv_catalyst_collect(module, is_call);
  bool ok = true;
  for (size_t i = 0; ok && i < calls.count; i++) ok = rewrite_call(&self, calls.items[i]);
  if (ok) {
    gather_functions(&self);
    keep_seed(module);
    drop_scaffolding(module);
  }
  free(calls.items);
  free(self.symbols.items);
  qv_map_clear(&self.by_name);
  return ok;
}
