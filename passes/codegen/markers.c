/* Catalyst's bufferized functions copy a result if it is a global, which they tell by the mark that
 * upstream's lowering leaves in the place of its allocation. The host marks no buffer so, and
 * itself copies a result that is not the caller's. */
#include "codegen/steps.h"

#define GLOBAL_MARK 0xdeadbeef

/* The maker of that operand, if it has that name; else null. */
static MlirOperation fed_by(MlirOperation op, size_t operand, const char *name) {
  MlirOperation maker = op.ptr ? qv_definition(qv_operand(op, operand)) : op;
  return qv_op_is(maker, name) ? maker : (MlirOperation){0};
}

static bool is_number(MlirOperation op, const char *attribute, int64_t number) {
  MlirAttribute value = qv_attribute(op, attribute);
  return value.ptr && mlirAttributeIsAInteger(value) && mlirIntegerAttrGetValueInt(value) == number;
}

static void fold_test(MlirOperation test) {
  enum { EQUAL = 0 };
  MlirOperation chain[4] = {fed_by(test, 0, "llvm.mlir.constant"),
                            fed_by(test, 1, "llvm.ptrtoint")};
  chain[2] = fed_by(chain[1], 0, "llvm.extractvalue");
  chain[3] = fed_by(chain[2], 0, "builtin.unrealized_conversion_cast");
  if (!chain[0].ptr || !chain[3].ptr || qv_operand_count(chain[3]) != 1 ||
      qv_count_results(chain[3]) != 1 || !qv_codegen_is_array(qv_operand(chain[3], 0)) ||
      !is_number(test, "predicate", EQUAL) || !is_number(chain[0], "value", GLOBAL_MARK))
    return;
  MlirAttribute no = mlirBoolAttrGet(mlirOperationGetContext(test), 0);
  qv_replace_op(test, qv_definition(qv_emit_constant(qv_builder_before(test), no)));
  for (size_t i = 0; i < QV_COUNT_OF(chain); i++)
    if (qv_is_unused(qv_result(chain[i]))) mlirOperationDestroy(chain[i]);
}

void qv_codegen_fold_markers(qv_codegen *self) {
  qv_op_list tests = qv_collect_ops(self->module, "llvm.icmp");
  if (tests.count) mlirContextGetOrLoadDialect(self->context, qv_ref("arith"));
  for (size_t i = 0; i < tests.count; i++) fold_test(tests.items[i]);
  free(tests.items);
}
