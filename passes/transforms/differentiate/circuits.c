/* The derivative of a circuit's call or batch is one more batch, of a circuit that asks the runtime
 * for it.
 *
 * The runtime goes backwards once for a vector-Jacobian product, and once for each value for a
 * Jacobian. So where a row has no more values than there are sweeps, as a lone expectation value
 * has, the forward batch yields the Jacobian too and nothing runs again. */
#include "transforms/differentiate/reverse.h"

#include "dialect/ops.h"
#include "support/types.h"
#include "transforms/batch/site.h"

#include <stdio.h>

typedef struct site_reverser {
  qv_reverser *reverser;
  qv_site site;
  MlirOperation circuit;
  qv_shape batch;
  int64_t columns; /* of a row's values */
  bool takes_jacobian;
  QV_ARRAY(size_t) varied; /* among the inputs */
} site_reverser;

static bool is_samples(MlirValue result) { return mlirTypeIsAInteger(qv_element_type(result)); }

static void add_row(qv_shape *shape, MlirValue row) {
  for (int64_t axis = 0; axis < qv_rank(row); axis++) qv_shape_add(shape, qv_extent(row, axis));
}

static MlirValue row_of_input(const site_reverser *self, size_t input) {
  return mlirBlockGetArgument(qv_body(self->circuit), (intptr_t)input);
}

/* Adds the axes of one row's derivative by an input. */
static void add_derivative(const site_reverser *self, size_t input, qv_shape *shape) {
  if (self->takes_jacobian) qv_shape_add(shape, self->columns);
  add_row(shape, row_of_input(self, input));
}

/* The derivatives are those of the exact values, whatever the circuit's shots. */
static MlirOperation derive_circuit(const site_reverser *self) {
  MlirOperation derived = mlirOperationClone(self->circuit);
  MlirBlock body = qv_body(derived);
  MlirOperation exit = qv_last_op(body);
  qv_builder builder = qv_builder_before(exit);
  qv_value_list results = {0};
  for (size_t r = 0; r < qv_operand_count(exit); r++) {
    MlirValue value = qv_operand(exit, r);
    if (self->takes_jacobian)
      QV_PUSH(results, value);
    else if (!is_samples(value))
      mlirBlockAddArgument(body, mlirValueGetType(value), builder.location);
  }
  for (size_t i = 0; i < self->varied.count; i++) {
    MlirValue argument = mlirBlockGetArgument(body, (intptr_t)self->varied.items[i]);
    qv_shape shape = {0};
    add_derivative(self, self->varied.items[i], &shape);
    QV_PUSH(results, qv_emit(builder, self->takes_jacobian ? "qv.jacobian" : "qv.vjp",
                             qv_shape_type(&shape, qv_element_type(argument)), 1, &argument));
  }
  mlirOperationSetOperands(exit, (intptr_t)results.count, results.items);
  free(results.items);
  qv_op_list ops = qv_list_body(body);
  for (size_t i = 0; i < ops.count; i++)
    if (qv_op_is(ops.items[i], "qv.shots") || qv_op_is(ops.items[i], "qv.samples"))
      mlirOperationDestroy(ops.items[i]);
  free(ops.items);
  mlirOperationRemoveAttributeByName(derived, qv_ref("arg_attrs"));
  mlirOperationRemoveAttributeByName(derived, qv_ref("res_attrs"));
  qv_update_function_type(derived);
  return derived;
}

/* "circuit_vjp_0_2" is by the first and the third argument. */
static MlirAttribute derived_name(const site_reverser *self) {
  const char *stem = qv_string_of(qv_attribute(self->circuit, "sym_name"));
  size_t size =
      strlen(stem) + sizeof "_jacobian" + (self->varied.count * sizeof "_18446744073709551615");
  char *text = qv_allocate(size, 1);
  size_t length =
      (size_t)snprintf(text, size, "%s_%s", stem, self->takes_jacobian ? "jacobian" : "vjp");
  for (size_t i = 0; i < self->varied.count; i++)
    length += (size_t)snprintf(text + length, size - length, "_%zu", self->varied.items[i]);
  MlirAttribute name = qv_string_attribute(mlirOperationGetContext(self->circuit), text);
  free(text);
  return name;
}

static MlirAttribute find_derived(const site_reverser *self) {
  qv_reverser *reverser = self->reverser;
  MlirContext context = mlirOperationGetContext(self->circuit);
  MlirAttribute name = derived_name(self);
  qv_key key = {.first = (uintptr_t)self->circuit.ptr, .second = (uintptr_t)name.ptr};
  if (qv_map_get(reverser->derived, key) == QV_NONE) {
    MlirOperation derived = derive_circuit(self);
    mlirOperationSetAttributeByName(derived, qv_ref("sym_name"), name);
    mlirOperationSetAttributeByName(derived, qv_ref("sym_visibility"),
                                    qv_string_attribute(context, "private"));
    mlirBlockInsertOwnedOperationAfter(mlirOperationGetBlock(self->circuit), self->circuit,
                                       derived);
    mlirSymbolTableInsert(reverser->callees->symbols, derived);
    qv_map_set(reverser->derived, key, (uint32_t)reverser->circuits->count);
    QV_PUSH(*reverser->circuits, derived);
  }
  name = qv_attribute(reverser->circuits->items[qv_map_get(reverser->derived, key)], "sym_name");
  return mlirFlatSymbolRefAttrGet(context, mlirStringAttrGetValue(name));
}

/* The ports are the inputs, then those of the values or of their cotangents, and then a derivative
 * by each varied input, with the batch's axes first. */
static MlirOperation emit_batch(site_reverser *self, qv_builder builder) {
  const qv_site *site = &self->site;
  qv_site derived = *site;
  derived.ports = qv_allocate(site->port_count + self->varied.count, sizeof *derived.ports);
  memcpy(derived.ports, site->ports, site->input_count * sizeof *site->ports);
  derived.port_count = site->input_count;
  for (size_t i = site->input_count; i < site->port_count; i++) {
    qv_site_port port = site->ports[i];
    if (is_samples(port.tensor)) continue;
    if (!self->takes_jacobian) {
      port.tensor = qv_adjoint_or_zeros(self->reverser, port.tensor);
      derived.input_count++;
    } else if (qv_op_is(site->op, "qv.batch")) {
      port.tensor = qv_operand(site->op, i);
    } else {
      port.tensor = qv_emit(builder, "tensor.empty", mlirValueGetType(port.tensor), 0, NULL);
    }
    derived.ports[derived.port_count++] = port;
  }
  for (size_t i = 0; i < self->varied.count; i++) {
    qv_site_port *port = &derived.ports[derived.port_count++];
    qv_shape shape = self->batch;
    add_derivative(self, self->varied.items[i], &shape);
    port->tensor =
        qv_emit_empty(builder, &shape, qv_element_type(site->ports[self->varied.items[i]].tensor));
    for (int32_t b = 0; b < site->rank; b++) port->axes[b] = b;
  }
  MlirOperation batch = qv_site_emit(builder, &derived);
  mlirOperationSetAttributeByName(batch, qv_ref("callee"), find_derived(self));
  free(derived.ports);
  return batch;
}

/* The batch's axes run along the first loops, and a row's along those from `first`. */
static qv_list map_port(const qv_site *site, size_t index, int64_t first) {
  const qv_site_port *port = &site->ports[index];
  qv_list map = {.count = qv_rank(port->tensor)};
  for (int64_t axis = 0; axis < map.count; axis++)
    if (!qv_is_batch_axis(port, site->rank, axis)) map.at[axis] = first++;
  for (int64_t b = 0; b < site->rank; b++)
    if (port->axes[b] >= 0) map.at[port->axes[b]] = b;
  return map;
}

/* Adds each row's `derivative` to the input's adjoint, weighted by `cotangent` unless that is null.
 * An input that rows share gets their sum. */
static void add_to_input(site_reverser *self, size_t input, MlirValue derivative,
                         MlirValue cotangent, const qv_list *cotangent_map) {
  qv_reverser *reverser = self->reverser;
  MlirValue tensor = self->site.ports[input].tensor;
  qv_list map = map_port(&self->site, input, self->site.rank + self->takes_jacobian);
  qv_list all = qv_list_range(qv_rank(derivative));
  if (!cotangent.ptr && map.count == all.count &&
      !memcmp(map.at, all.at, (size_t)all.count * sizeof *all.at) &&
      mlirTypeEqual(mlirValueGetType(derivative), mlirValueGetType(tensor))) {
    qv_accumulate(reverser, tensor, derivative);
    return;
  }
  size_t inputs = cotangent.ptr ? 2 : 1;
  MlirValue operands[3] = {derivative, cotangent};
  qv_list maps[3] = {all, cotangent.ptr ? *cotangent_map : all};
  operands[inputs] = qv_adjoint_or_zeros(reverser, tensor);
  maps[inputs] = map;
  qv_builder builder = reverser->builder;
  MlirOperation loops = qv_open_loops(
      &builder,
      (qv_loops){
          .count = all.count, .inputs = inputs, .outputs = 1, .operands = operands, .maps = maps});
  MlirValue sum = qv_loop_element(loops, 0);
  MlirType type = mlirValueGetType(sum);
  if (cotangent.ptr)
    sum = qv_multiply(
        builder, sum,
        qv_convert(builder, qv_loop_element(loops, 1), QV_FLOAT, type, qv_kind_of(type)));
  sum = qv_add(builder, qv_loop_element(loops, inputs), sum);
  qv_close_loops(&builder, 1, &sum);
  qv_set_adjoint(reverser, tensor, sum);
}

static void contract_jacobian(site_reverser *self, size_t input, MlirValue jacobian) {
  const qv_site *site = &self->site;
  qv_builder builder = self->reverser->builder;
  qv_shape shape = self->batch;
  add_derivative(self, input, &shape);
  int64_t first = 0;
  for (size_t r = 0; r < qv_count_results(site->op); r++) {
    int64_t columns = (int64_t)qv_column_count(qv_operand(qv_last_op(qv_body(self->circuit)), r));
    qv_window_axis window[QV_MAX_RANK];
    shape.sizes[site->rank].constant = columns;
    for (int64_t axis = 0; axis < shape.rank; axis++)
      window[axis] = (qv_window_axis){
          {.constant = axis == site->rank ? first : 0}, shape.sizes[axis], {.constant = 1}};
    first += columns;
    MlirValue cotangent = qv_adjoint(self->reverser, qv_nth_result(site->op, r));
    if (!cotangent.ptr) continue;
    qv_list map = map_port(site, site->input_count + r, site->rank);
    MlirType type = qv_shape_type(&shape, qv_element_type(jacobian));
    add_to_input(self, input, qv_emit_extract_slice(builder, type, jacobian, window), cotangent,
                 &map);
  }
}

static void reverse_site(site_reverser *self) {
  const qv_site *site = &self->site;
  size_t count = qv_count_results(site->op);
  qv_builder forward = qv_builder_before(site->op);
  self->batch.rank = site->rank;
  for (int64_t b = 0; b < site->rank; b++)
    self->batch.sizes[b] = qv_emit_size(forward, qv_operand(site->op, site->input_count),
                                        site->ports[site->input_count].axes[b]);
  MlirOperation batch = emit_batch(self, self->takes_jacobian ? forward : self->reverser->builder);
  for (size_t i = 0; i < self->varied.count; i++) {
    if (self->takes_jacobian)
      contract_jacobian(self, self->varied.items[i], qv_nth_result(batch, count + i));
    else
      add_to_input(self, self->varied.items[i], qv_nth_result(batch, i), (MlirValue){0}, NULL);
  }
  for (size_t r = 0; self->takes_jacobian && r < count; r++)
    mlirValueReplaceAllUsesOfWith(qv_nth_result(site->op, r), qv_nth_result(batch, r));
}

bool qv_reverse_circuit(qv_reverser *self, MlirOperation op) {
  if (!qv_is_site(self->callees, op)) return qv_fail_to_reverse(op);
  site_reverser own = {.reverser = self, .circuit = qv_read_callee(self->callees, op).function};
  if (qv_circuit_has(own.circuit, "qv.jacobian") || qv_circuit_has(own.circuit, "qv.vjp"))
    return qv_fail(op, "a circuit has no second derivatives; give the outer one method=\"fd\"");
  own.takes_jacobian =
      !qv_circuit_has(own.circuit, "qv.shots") && !qv_circuit_has(own.circuit, "qv.state");
  MlirOperation exit = qv_last_op(qv_body(own.circuit));
  for (size_t r = 0; r < qv_operand_count(exit); r++) {
    if (qv_static_size(qv_operand(exit, r)) < 0)
      return qv_fail(op, "cannot differentiate a circuit whose result has a dynamic shape");
    own.columns += qv_static_size(qv_operand(exit, r));
  }
  own.takes_jacobian &= own.columns <= self->sweeps;
  own.site = qv_site_read(op);
  for (size_t i = 0; i < own.site.input_count; i++)
    if (qv_is_varied(self, qv_operand(op, i)) && qv_static_size(row_of_input(&own, i)))
      QV_PUSH(own.varied, i);
  if (own.varied.count) reverse_site(&own);
  free(own.site.ports);
  free(own.varied.items);
  return true;
}
