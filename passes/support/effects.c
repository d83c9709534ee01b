#include "support/effects.h"

#include "support/array.h"
#include "support/map.h"

static bool has_only_values(MlirOperation op) {
  for (size_t i = 0; i < qv_operand_count(op); i++) {
    MlirType type = mlirValueGetType(qv_operand(op, i));
    if (mlirTypeIsAMemRef(type) || mlirTypeIsAUnrankedMemRef(type)) return false;
  }
  return true;
}

static bool is_pure_itself(MlirOperation op) {
  static const char *const prefixes[] = {"arith.", "complex.", "index.",   "math.",
                                         "scf.if", "tensor.",  "scf.yield"};
  /* StableHLO also has ops with effects, so these are only the ones that compute indices. */
  static const char *const hlo_names[] = {
      "add",    "broadcast_in_dim", "clamp",   "compare",  "concatenate", "constant", "convert",
      "iota",   "maximum",          "minimum", "multiply", "remainder",   "reshape",  "reverse",
      "select", "subtract"};
  for (size_t i = 0; i < QV_COUNT_OF(prefixes); i++)
    if (qv_op_has_prefix(op, prefixes[i])) return true;
  for (size_t i = 0; i < QV_COUNT_OF(hlo_names); i++)
    if (strcmp(qv_hlo_name(op), hlo_names[i]) == 0) return true;
  return qv_op_has_prefix(op, "linalg.") && has_only_values(op);
}

static MlirWalkResult check_purity(MlirOperation op, void *pure) {
  if (is_pure_itself(op)) return MlirWalkResultAdvance;
  *(bool *)pure = false;
  return MlirWalkResultInterrupt;
}

bool qv_is_pure(MlirOperation op) {
  bool pure = true;
  mlirOperationWalk(op, check_purity, &pure, MlirWalkPreOrder);
  return pure;
}

typedef struct eraser {
  MlirOperation dying;
  QV_ARRAY(MlirOperation) suspects;
  qv_map is_suspect; /* so that the list never holds an op twice */
} eraser;

static MlirWalkResult suspect_producers(MlirOperation op, void *user) {
  eraser *self = user;
  for (size_t i = 0; i < qv_operand_count(op); i++) {
    MlirOperation producer = qv_definition(qv_operand(op, i));
    if (!producer.ptr || mlirOperationEqual(producer, self->dying) ||
        qv_is_inside(qv_operand(op, i), self->dying) ||
        qv_map_get(&self->is_suspect, qv_key_pointer(producer.ptr)) == 1)
      continue;
    qv_map_set(&self->is_suspect, qv_key_pointer(producer.ptr), 1);
    QV_PUSH(self->suspects, producer);
  }
  return MlirWalkResultAdvance;
}

static void erase(eraser *self, MlirOperation op) {
  self->dying = op;
  mlirOperationWalk(op, suspect_producers, self, MlirWalkPreOrder);
  mlirOperationDestroy(op);
}

static bool is_dead(MlirOperation op) {
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++)
    if (!qv_is_unused(mlirOperationGetResult(op, i))) return false;
  return qv_is_pure(op);
}

void qv_erase_with_producers(MlirOperation op) {
  eraser self = {0};
  erase(&self, op);
  while (self.suspects.count) {
    MlirOperation suspect = self.suspects.items[--self.suspects.count];
    qv_map_set(&self.is_suspect, qv_key_pointer(suspect.ptr), 0);
    if (is_dead(suspect)) erase(&self, suspect);
  }
  free(self.suspects.items);
  qv_map_clear(&self.is_suspect);
}

void qv_replace_with_values(MlirOperation op, const MlirValue *values) {
  for (intptr_t i = 0; i < mlirOperationGetNumResults(op); i++)
    mlirValueReplaceAllUsesOfWith(mlirOperationGetResult(op, i), values[i]);
  qv_erase_with_producers(op);
}

size_t qv_linalg_input_count(MlirOperation linalg) {
  MlirAttribute segments = qv_attribute(linalg, "operandSegmentSizes");
  if (segments.ptr) return (size_t)mlirDenseI32ArrayGetElement(segments, 0);
  if (qv_op_is(linalg, "linalg.reduce")) return qv_operand_count(linalg) / 2;
  return qv_operand_count(linalg) - 1;
}
