/* Chooses the constants that each function is staged for. It takes as few as will do, so that the
 * most calls share a circuit: only a loop and a peeled trip that call the same one can be joined.
 */
#include "stage/stage.h"

#include "stage/callers.h"
#include "stage/facts.h"
#include "stage/function.h"

#include <stdio.h>

/* Calls are grouped by the constants that they pass for more and more of the arguments. */
typedef enum grouping { BY_NOTHING, BY_INTEGERS, BY_ALL } grouping;

typedef struct call_site {
  MlirOperation call;
  MlirAttribute *constants; /* null where an argument is none */
} call_site;

typedef struct tape_function {
  MlirOperation function;
  size_t argument_count;
  call_site *sites;
  size_t site_count;
  bool is_needed; /* as it is, for some caller */
} tape_function;

typedef struct module_stager {
  qv_ops *ops;
  qv_naming naming;
  MlirSymbolTable symbols;
  qv_call_graph graph;
} module_stager;

typedef struct tape_census {
  const qv_ops *ops;
  bool has_begin, has_other;
} tape_census;

static MlirWalkResult count_tape_op(MlirOperation op, void *user) {
  tape_census *census = user;
  if (!qv_op_has_prefix(op, "qv.tape_")) return MlirWalkResultAdvance;
  census->has_begin = qv_ops_classify(census->ops, op).op_class == QV_OP_TAPE_BEGIN;
  census->has_other = !census->has_begin;
  return MlirWalkResultInterrupt;
}

/* Puts an op before `next`, and returns a reference to it, by `name` or one like that. */
static MlirAttribute add_symbol(module_stager *self, MlirOperation op, MlirAttribute name,
                                MlirOperation next) {
  mlirOperationSetAttributeByName(op, qv_ref("sym_name"), name);
  mlirBlockInsertOwnedOperationBefore(mlirOperationGetBlock(next), next, op);
  name = mlirSymbolTableInsert(self->symbols, op);
  return mlirFlatSymbolRefAttrGet(self->ops->context, mlirStringAttrGetValue(name));
}

static MlirAttribute derived_name(MlirOperation function, const char *suffix) {
  const char *name = qv_string_of(qv_attribute(function, "sym_name"));
  size_t size = strlen(name) + strlen(suffix) + 1;
  char *text = qv_allocate(size, 1);
  (void)snprintf(text, size, "%s%s", name, suffix);
  MlirAttribute derived = qv_string_attribute(mlirOperationGetContext(function), text);
  free(text);
  return derived;
}

static void add_circuits(module_stager *self, qv_staged_function staged, MlirOperation function) {
  for (size_t i = 0; i < staged.circuits.count; i++) {
    qv_staged_circuit built = staged.circuits.items[i];
    mlirOperationSetAttributeByName(
        built.call, qv_ref("callee"),
        add_symbol(self, built.circuit, derived_name(function, "_circuit"), function));
  }
  free(staged.circuits.items);
}

/* Drops the arguments that staging has used up, from the function and from its calls. */
static void drop_unused_arguments(MlirOperation function, const call_site *sites, size_t count) {
  MlirBlock body = qv_body(function);
  size_t argument_count = (size_t)mlirBlockGetNumArguments(body);
  MlirValue *operands = qv_allocate(argument_count, sizeof *operands);
  for (size_t s = 0; s < count; s++) {
    intptr_t kept = 0;
    for (size_t i = 0; i < argument_count; i++)
      if (!qv_is_unused(mlirBlockGetArgument(body, (intptr_t)i)))
        operands[kept++] = qv_operand(sites[s].call, i);
    mlirOperationSetOperands(sites[s].call, kept, operands);
    mlirOperationRemoveAttributeByName(sites[s].call, qv_ref("arg_attrs"));
  }
  free(operands);
  for (size_t i = argument_count; i--;)
    if (qv_is_unused(mlirBlockGetArgument(body, (intptr_t)i)))
      mlirBlockEraseArgument(body, (unsigned)i);

  MlirType old = mlirTypeAttrGetValue(qv_attribute(function, "function_type"));
  intptr_t inputs = mlirBlockGetNumArguments(body), results = mlirFunctionTypeGetNumResults(old);
  MlirType *types = qv_allocate((size_t)(inputs + results), sizeof *types);
  for (intptr_t i = 0; i < inputs; i++) types[i] = mlirValueGetType(mlirBlockGetArgument(body, i));
  for (intptr_t i = 0; i < results; i++) types[inputs + i] = mlirFunctionTypeGetResult(old, i);
  MlirType type =
      mlirFunctionTypeGet(mlirTypeGetContext(old), inputs, types, results, types + inputs);
  mlirOperationSetAttributeByName(function, qv_ref("function_type"), mlirTypeAttrGet(type));
  mlirOperationRemoveAttributeByName(function, qv_ref("arg_attrs"));
  free(types);
}

static void add_specialised(module_stager *self, const tape_function *tape,
                            qv_staged_function staged, const call_site *sites, size_t count) {
  add_circuits(self, staged, tape->function);
  mlirOperationSetAttributeByName(staged.function, qv_ref("sym_visibility"),
                                  qv_string_attribute(self->ops->context, "private"));
  MlirAttribute callee =
      add_symbol(self, staged.function, derived_name(tape->function, "_staged"), tape->function);
  for (size_t i = 0; i < count; i++)
    mlirOperationSetAttributeByName(sites[i].call, qv_ref("callee"), callee);
  drop_unused_arguments(staged.function, sites, count);
}

/* Moves the sites that agree with the first to the front, and returns their count. */
static size_t gather_group(const tape_function *tape, call_site *sites, size_t count, grouping by) {
  size_t size = 1;
  for (size_t s = 1; s < count; s++) {
    bool agrees = true;
    for (size_t i = 0; agrees && i < tape->argument_count; i++) {
      MlirType type = qv_element_type(qv_operand(sites[0].call, i));
      bool counts = by == BY_ALL || mlirTypeIsAInteger(type) || mlirTypeIsAIndex(type);
      agrees = !counts || sites[s].constants[i].ptr == sites[0].constants[i].ptr;
    }
    if (!agrees) continue;
    call_site other = sites[size];
    sites[size++] = sites[s];
    sites[s] = other;
  }
  return size;
}

/* Stages the function for the constants that all these calls share. If that leaves a tape, the
 * calls part into smaller groups, which share more. */
static bool stage_group(module_stager *self, tape_function *tape, call_site *sites, size_t count,
                        grouping by) {
  MlirAttribute *shared = qv_allocate(tape->argument_count, sizeof *shared);
  for (size_t i = 0; i < tape->argument_count; i++) {
    shared[i] = sites[0].constants[i];
    for (size_t s = 1; s < count; s++)
      if (sites[s].constants[i].ptr != shared[i].ptr) shared[i].ptr = NULL;
  }
  qv_staged_function staged = qv_stage_function(self->ops, tape->function, shared, self->naming);
  free(shared);
  if (staged.has_error) return false;
  while (staged.has_undecided_tape && by != BY_ALL) {
    by = by == BY_NOTHING ? BY_INTEGERS : BY_ALL;
    if (gather_group(tape, sites, count, by) == count) continue;
    qv_staged_function_discard(&staged);
    for (size_t first = 0, size; first < count; first += size) {
      size = gather_group(tape, sites + first, count - first, by);
      if (!stage_group(self, tape, sites + first, size, by)) return false;
    }
    return true;
  }
  if (staged.function.ptr) add_specialised(self, tape, staged, sites, count);
  tape->is_needed |= !staged.function.ptr;
  return true;
}

static bool stage_in_place(module_stager *self, const tape_function *tape) {
  MlirAttribute *none = qv_allocate(tape->argument_count, sizeof *none);
  qv_staged_function staged = qv_stage_function(self->ops, tape->function, none, self->naming);
  free(none);
  if (!staged.function.ptr) return !staged.has_error;
  add_circuits(self, staged, tape->function);
  mlirRegionTakeBody(mlirOperationGetRegion(tape->function, 0),
                     mlirOperationGetRegion(staged.function, 0));
  mlirOperationDestroy(staged.function);
  return true;
}

static bool stage(module_stager *self, MlirOperation function) {
  qv_callers callers = qv_callers_of(&self->graph, function);
  tape_function tape = {.function = function,
                        .argument_count = (size_t)mlirBlockGetNumArguments(qv_body(function)),
                        .sites = qv_allocate(callers.calls.count, sizeof *tape.sites)};
  MlirAttribute *constants =
      qv_allocate(callers.calls.count * tape.argument_count, sizeof *constants);
  for (size_t s = 0; s < callers.calls.count; s++) {
    call_site site = {callers.calls.items[s], constants + (s * tape.argument_count)};
    for (size_t i = 0; i < tape.argument_count; i++)
      site.constants[i] = qv_call_graph_constant(&self->graph, qv_operand(site.call, i));
    tape.sites[tape.site_count++] = site;
    /* The copies of a function that calls itself still call the original. */
    for (MlirOperation op = site.call; op.ptr; op = mlirOperationGetParentOperation(op))
      tape.is_needed |= mlirOperationEqual(op, function);
  }
  bool ok = !tape.site_count || stage_group(self, &tape, tape.sites, tape.site_count, BY_NOTHING);
  if (ok && (callers.has_others || !tape.site_count))
    ok = stage_in_place(self, &tape);
  else if (ok && !tape.is_needed)
    mlirSymbolTableErase(self->symbols, function);
  free(constants);
  free(tape.sites);
  return ok;
}

static MlirWalkResult find_call(MlirOperation op, void *found) {
  *(bool *)found = qv_op_is(op, "func.call");
  return *(bool *)found ? MlirWalkResultInterrupt : MlirWalkResultAdvance;
}

/* Whether a copy of the function would hold calls that the graph does not know. */
static bool has_call(MlirOperation function) {
  bool found = false;
  mlirOperationWalk(function, find_call, &found, MlirWalkPreOrder);
  return found;
}

bool qv_stage_tapes(MlirOperation module, qv_naming naming) {
  module_stager self = {.ops = qv_ops_create(mlirOperationGetContext(module)), .naming = naming};
  qv_op_list functions = {0};
  bool has_split_tape = false;
  QV_EACH_OP(op, qv_body(module)) {
    if (!qv_op_is(op, "func.func") || qv_is_circuit(op)) continue;
    tape_census census = {.ops = self.ops};
    mlirOperationWalk(op, count_tape_op, &census, MlirWalkPreOrder);
    has_split_tape |= census.has_other;
    if (census.has_begin && !mlirBlockGetNextInRegion(qv_body(op)).ptr) QV_PUSH(functions, op);
  }
  bool ok = true;
  /* If a function records on its caller's tape, any call could add gates. */
  if (functions.count && !has_split_tape) {
    self.symbols = mlirSymbolTableCreate(module);
    self.graph = qv_call_graph_build(module);
    for (size_t i = 0; ok && i < functions.count; i++) {
      bool changes_graph = has_call(functions.items[i]);
      ok = stage(&self, functions.items[i]);
      if (!changes_graph) continue;
      qv_call_graph_clear(&self.graph);
      self.graph = qv_call_graph_build(module);
    }
    qv_call_graph_clear(&self.graph);
    mlirSymbolTableDestroy(self.symbols);
  }
  free(functions.items);
  qv_ops_destroy(self.ops);
  return ok;
}
