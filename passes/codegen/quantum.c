/* Batches and the ops of tapes become sites. The verifier has checked their operands. */
#include "codegen/steps.h"

#include "dialect/ops.h"

static qv_site batch_site(qv_codegen *self, MlirOperation op) {
  qv_key callee = qv_key_pointer(qv_attribute(op, "callee").ptr);
  qv_site site = {.kind = QV_SITE_BATCH, .index = qv_map_get(&self->circuit_of_callee, callee)};
  callee.tag = QV_INPUT_COUNT_TAG;
  site.count = qv_map_get(&self->circuit_of_callee, callee);
  MlirAttribute lists = qv_attribute(op, "axes");
  site.loop_count = lists.ptr ? (uint32_t)qv_list_length(mlirArrayAttrGetElement(lists, 0)) : 1;
  size_t count = qv_operand_count(op);
  int32_t *axes = qv_codegen_keep(self, NULL, count * site.loop_count, sizeof *axes);
  site.axes = axes;
  for (size_t i = 0; lists.ptr && i < count; i++)
    for (size_t loop = 0; loop < site.loop_count; loop++)
      *axes++ = qv_list_entry(mlirArrayAttrGetElement(lists, (intptr_t)i), loop);
  return site;
}

static qv_site gate_site(MlirOperation op) {
  const char *name = qv_string_of(qv_attribute(op, "gate"));
  qv_gate_kind kind = QV_GATE_X;
  qv_gate_find(name, strlen(name), &kind);
  return (qv_site){.kind = QV_SITE_TAPE_GATE,
                   .index = kind,
                   .count = qv_attribute(op, "controls").ptr ? qv_number(op, "controls") : 0};
}

static qv_site result_site(MlirOperation op) {
  static const char *const kinds[] = {[QV_RESULT_PROBS] = "probs",
                                      [QV_RESULT_STATE] = "state",
                                      [QV_RESULT_EXPVAL] = "expval",
                                      [QV_RESULT_VARIANCE] = "variance",
                                      [QV_RESULT_SAMPLES] = "samples"};
  qv_site site = {.kind = QV_SITE_TAPE_RESULT};
  for (uint32_t i = 0; i < QV_COUNT_OF(kinds); i++)
    if (strcmp(qv_string_of(qv_attribute(op, "kind")), kinds[i]) == 0) site.index = i;
  return site;
}

static bool find_site(qv_codegen *self, MlirOperation op, qv_op_class op_class, qv_site *out_site) {
  switch (op_class) {
  case QV_OP_BATCH:
    *out_site = batch_site(self, op);
    return true;
  case QV_OP_TAPE_GATE:
    *out_site = gate_site(op);
    return true;
  case QV_OP_TAPE_RESULT:
    *out_site = result_site(op);
    return true;
  case QV_OP_TAPE_BEGIN:
    out_site->kind = QV_SITE_TAPE_BEGIN;
    return true;
  case QV_OP_TAPE_SHOTS:
    out_site->kind = QV_SITE_TAPE_SHOTS;
    return true;
  case QV_OP_TAPE_PREPARE:
    out_site->kind = QV_SITE_TAPE_PREPARE;
    return true;
  case QV_OP_TAPE_BEGIN_ADJOINT:
    out_site->kind = QV_SITE_TAPE_BEGIN_ADJOINT;
    return true;
  case QV_OP_TAPE_END_ADJOINT:
    out_site->kind = QV_SITE_TAPE_END_ADJOINT;
    return true;
  case QV_OP_TAPE_RUN:
    out_site->kind = QV_SITE_TAPE_RUN;
    return true;
  case QV_OP_TAPE_TERM:
    out_site->kind = QV_SITE_TAPE_TERM;
    out_site->text = qv_codegen_keep_text(self, qv_string_of(qv_attribute(op, "paulis")));
    return true;
  default:
    return false;
  }
}

void qv_codegen_host_quantum(qv_codegen *self) {
  qv_ops *kinds = qv_ops_create(self->context);
  qv_op_list ops = qv_codegen_list(self->module);
  for (size_t i = 0; i < ops.count; i++) {
    qv_site site = {0};
    if (find_site(self, ops.items[i], qv_ops_classify(kinds, ops.items[i]).op_class, &site))
      qv_codegen_replace_by_site(self, ops.items[i], site);
  }
  free(ops.items);
  qv_ops_destroy(kinds);
}
