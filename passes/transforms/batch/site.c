#include "transforms/batch/site.h"

#include "dialect/ops.h"
#include "transforms/batch/body.h"

bool qv_is_site(qv_callees *callees, MlirOperation op) {
  qv_callee callee = qv_read_callee(callees, op);
  if (!qv_is_circuit(callee.function) || callee.has_effect || !qv_count_results(op)) return false;
  for (size_t i = 0; i < qv_operand_count(op); i++)
    if (!qv_is_tensor(qv_operand(op, i)) || !qv_has_spare_axis(qv_operand(op, i))) return false;
  return true;
}

size_t qv_site_input_count(MlirOperation op) {
  return qv_operand_count(op) - (qv_op_is(op, "qv.batch") ? qv_count_results(op) : 0);
}

qv_site qv_site_read(MlirOperation op) {
  bool is_batch = qv_op_is(op, "qv.batch");
  qv_site site = {.op = op, .input_count = qv_site_input_count(op), .rank = is_batch};
  site.port_count = site.input_count + qv_count_results(op);
  site.ports = qv_allocate(site.port_count, sizeof *site.ports);
  MlirAttribute axes = is_batch ? qv_attribute(op, "axes") : mlirAttributeGetNull();
  for (size_t i = 0; i < site.port_count; i++) {
    site.ports[i].tensor =
        i < site.input_count ? qv_operand(op, i) : qv_nth_result(op, i - site.input_count);
    if (!axes.ptr) continue;
    MlirAttribute list = mlirArrayAttrGetElement(axes, (intptr_t)i);
    site.rank = mlirDenseArrayGetNumElements(list);
    for (int64_t b = 0; b < site.rank; b++)
      site.ports[i].axes[b] = mlirDenseI32ArrayGetElement(list, b);
  }
  return site;
}

MlirOperation qv_site_emit(qv_builder builder, const qv_site *site) {
  MlirContext context = mlirOperationGetContext(site->op);
  MlirValue *operands = qv_allocate(site->port_count, sizeof *operands);
  MlirType *types = qv_allocate(site->port_count, sizeof *types);
  MlirAttribute *lists = qv_allocate(site->port_count, sizeof *lists);
  bool needs_axes = site->rank != 1;
  for (size_t i = 0; i < site->port_count; i++) {
    operands[i] = site->ports[i].tensor;
    types[i] = mlirValueGetType(operands[i]);
    lists[i] = mlirDenseI32ArrayGet(context, site->rank, site->ports[i].axes);
    needs_axes |= site->ports[i].axes[0] != 0;
  }
  MlirNamedAttribute attributes[] = {
      qv_named("callee", qv_attribute(site->op, "callee")),
      qv_named("axes", mlirArrayAttrGet(context, (intptr_t)site->port_count, lists))};
  MlirOperation batch =
      qv_build(builder.cursor, (qv_op_parts){.name = "qv.batch",
                                             .location = builder.location,
                                             .operands = operands,
                                             .operand_count = site->port_count,
                                             .attributes = attributes,
                                             .attribute_count = needs_axes ? 2 : 1,
                                             .results = types + site->input_count,
                                             .result_count = site->port_count - site->input_count});
  free(operands);
  free(types);
  free(lists);
  return batch;
}

bool qv_is_batch_axis(const qv_site_port *port, int64_t rank, int64_t axis) {
  for (int64_t b = 0; b < rank; b++)
    if (port->axes[b] == axis) return true;
  return false;
}
