#include "stage/facts.h"

static const struct {
  const char *name;
  qv_opcode code;
  int detail;
} meanings[] = {
    {"arith.constant", QV_CODE_CONSTANT, 0},
    {"complex.constant", QV_CODE_CONSTANT, 0},
    {"index.constant", QV_CODE_CONSTANT, 0},
    {"scf.for", QV_CODE_FOR, 0},
    {"scf.while", QV_CODE_WHILE, 0},
    {"scf.if", QV_CODE_IF, 0},
    {"scf.index_switch", QV_CODE_SWITCH, 0},
    {"tensor.cast", QV_CODE_RESHAPE, 0},
    {"tensor.collapse_shape", QV_CODE_RESHAPE, 0},
    {"tensor.expand_shape", QV_CODE_RESHAPE, 0},
    {"tensor.reshape", QV_CODE_RESHAPE, 0},
    {"tensor.splat", QV_CODE_SPLAT, 0},
    {"tensor.from_elements", QV_CODE_FROM_ELEMENTS, 0},
    {"tensor.extract", QV_CODE_EXTRACT, 0},
    {"tensor.extract_slice", QV_CODE_EXTRACT_SLICE, 0},
    {"tensor.insert", QV_CODE_INSERT, 0},
    {"tensor.insert_slice", QV_CODE_INSERT_SLICE, 0},
    {"tensor.concat", QV_CODE_CONCAT, 0},
    {"tensor.bitcast", QV_CODE_SIGNEDNESS, 0},
    {"builtin.unrealized_conversion_cast", QV_CODE_SIGNEDNESS, 0},
    {"linalg.generic", QV_CODE_STRUCTURED, 0},
    {"linalg.fill", QV_CODE_STRUCTURED, 0},
    {"linalg.copy", QV_CODE_STRUCTURED, 0},
    {"linalg.map", QV_CODE_STRUCTURED, 0},
    {"linalg.reduce", QV_CODE_STRUCTURED, 0},
    {"linalg.broadcast", QV_CODE_STRUCTURED, 0},
    {"linalg.transpose", QV_CODE_STRUCTURED, 0},
    {"linalg.dot", QV_CODE_STRUCTURED, 0},
    {"linalg.matvec", QV_CODE_STRUCTURED, 0},
    {"linalg.vecmat", QV_CODE_STRUCTURED, 0},
    {"linalg.matmul", QV_CODE_STRUCTURED, 0},
    {"linalg.batch_matmul", QV_CODE_STRUCTURED, 0},
    {"linalg.contract", QV_CODE_STRUCTURED, 0},
    {"linalg.index", QV_CODE_LOOP_INDEX, 0},
    {"arith.select", QV_CODE_SELECT, 0},
    {"arith.addi", QV_CODE_INTEGER, QV_INTEGER_ADD},
    {"arith.subi", QV_CODE_INTEGER, QV_INTEGER_SUB},
    {"arith.muli", QV_CODE_INTEGER, QV_INTEGER_MUL},
    {"arith.andi", QV_CODE_INTEGER, QV_INTEGER_AND},
    {"arith.ori", QV_CODE_INTEGER, QV_INTEGER_OR},
    {"arith.xori", QV_CODE_INTEGER, QV_INTEGER_XOR},
    {"arith.minsi", QV_CODE_INTEGER, QV_INTEGER_MIN_SIGNED},
    {"arith.maxsi", QV_CODE_INTEGER, QV_INTEGER_MAX_SIGNED},
    {"arith.minui", QV_CODE_INTEGER, QV_INTEGER_MIN_UNSIGNED},
    {"arith.maxui", QV_CODE_INTEGER, QV_INTEGER_MAX_UNSIGNED},
    {"arith.shli", QV_CODE_INTEGER, QV_INTEGER_SHIFT_LEFT},
    {"arith.shrsi", QV_CODE_INTEGER, QV_INTEGER_SHIFT_SIGNED},
    {"arith.shrui", QV_CODE_INTEGER, QV_INTEGER_SHIFT_UNSIGNED},
    {"arith.cmpi", QV_CODE_INTEGER, QV_INTEGER_COMPARE},
    {"math.absi", QV_CODE_INTEGER, QV_INTEGER_ABS},
    {"math.ctpop", QV_CODE_INTEGER, QV_INTEGER_POPULATION},
    {"arith.extsi", QV_CODE_INTEGER, QV_INTEGER_CAST_SIGNED},
    {"arith.trunci", QV_CODE_INTEGER, QV_INTEGER_CAST_SIGNED},
    {"arith.index_cast", QV_CODE_INTEGER, QV_INTEGER_CAST_SIGNED},
    {"arith.extui", QV_CODE_INTEGER, QV_INTEGER_CAST_UNSIGNED},
    {"arith.index_castui", QV_CODE_INTEGER, QV_INTEGER_CAST_UNSIGNED},
    {"arith.divsi", QV_CODE_INTEGER, QV_INTEGER_DIV_SIGNED},
    {"arith.remsi", QV_CODE_INTEGER, QV_INTEGER_REM_SIGNED},
    {"arith.divui", QV_CODE_INTEGER, QV_INTEGER_DIV_UNSIGNED},
    {"arith.remui", QV_CODE_INTEGER, QV_INTEGER_REM_UNSIGNED},
    {"arith.floordivsi", QV_CODE_INTEGER, QV_INTEGER_DIV_FLOOR},
    {"arith.ceildivsi", QV_CODE_INTEGER, QV_INTEGER_DIV_CEIL},
    {"index.add", QV_CODE_INTEGER, QV_INTEGER_ADD},
    {"index.sub", QV_CODE_INTEGER, QV_INTEGER_SUB},
    {"index.mul", QV_CODE_INTEGER, QV_INTEGER_MUL},
    {"index.mins", QV_CODE_INTEGER, QV_INTEGER_MIN_SIGNED},
    {"index.maxs", QV_CODE_INTEGER, QV_INTEGER_MAX_SIGNED},
    {"index.rems", QV_CODE_INTEGER, QV_INTEGER_REM_SIGNED},
    {"index.casts", QV_CODE_INTEGER, QV_INTEGER_CAST_SIGNED},
    {"index.castu", QV_CODE_INTEGER, QV_INTEGER_CAST_UNSIGNED},
    {"arith.cmpf", QV_CODE_REAL, QV_REAL_COMPARE},
    {"arith.extf", QV_CODE_REAL, QV_REAL_RESIZE},
    {"arith.truncf", QV_CODE_REAL, QV_REAL_RESIZE},
    {"arith.sitofp", QV_CODE_REAL, QV_REAL_FROM_SIGNED},
    {"arith.uitofp", QV_CODE_REAL, QV_REAL_FROM_UNSIGNED},
    {"arith.fptosi", QV_CODE_REAL, QV_REAL_TO_SIGNED},
    {"arith.fptoui", QV_CODE_REAL, QV_REAL_TO_UNSIGNED},
    {"math.rsqrt", QV_CODE_REAL, QV_REAL_RSQRT},
    {"math.round", QV_CODE_REAL, QV_REAL_ROUND},
    {"math.roundeven", QV_CODE_REAL, QV_REAL_ROUND_EVEN},
    {"math.tanh", QV_CODE_REAL, QV_REAL_TANH},
    {"math.log1p", QV_CODE_REAL, QV_REAL_LOG1P},
    {"math.expm1", QV_CODE_REAL, QV_REAL_EXPM1},
    {"complex.create", QV_CODE_COMPLEX, QV_COMPLEX_CREATE},
    {"complex.re", QV_CODE_COMPLEX, QV_COMPLEX_RE},
    {"complex.im", QV_CODE_COMPLEX, QV_COMPLEX_IM},
    {"complex.add", QV_CODE_COMPLEX, QV_COMPLEX_ADD},
    {"complex.sub", QV_CODE_COMPLEX, QV_COMPLEX_SUB},
    {"complex.mul", QV_CODE_COMPLEX, QV_COMPLEX_MUL},
    {"complex.div", QV_CODE_COMPLEX, QV_COMPLEX_DIV},
    {"complex.neg", QV_CODE_COMPLEX, QV_COMPLEX_NEG},
    {"complex.conj", QV_CODE_COMPLEX, QV_COMPLEX_CONJ},
    {"complex.exp", QV_CODE_COMPLEX, QV_COMPLEX_EXP},
};

static qv_op_facts find_meaning(const qv_ops *ops, MlirOperation op) {
  for (size_t i = 0; i < QV_COUNT_OF(meanings); i++)
    if (qv_op_is(op, meanings[i].name))
      return (qv_op_facts){.code = meanings[i].code, .detail = meanings[i].detail};
  if (qv_op_has_prefix(op, "qv.tape_")) {
    qv_op_class op_class = qv_ops_classify(ops, op).op_class;
    if (qv_is_tape_class(op_class))
      return (qv_op_facts){.code = QV_CODE_TAPE, .detail = (int)op_class, .has_tape_op = true};
  }
  if (!qv_op_has_prefix(op, "arith.") && !qv_op_has_prefix(op, "math.") &&
      !qv_op_has_prefix(op, "complex."))
    return (qv_op_facts){.code = QV_CODE_OTHER};
  for (qv_operator i = 0; i < QV_OPERATOR_COUNT; i++)
    if (qv_op_is(op, qv_operator_op_name(i)))
      return (qv_op_facts){.code = QV_CODE_OPERATOR, .detail = (int)i};
  return (qv_op_facts){.code = QV_CODE_ELEMENTWISE};
}

static bool may_trap(MlirOperation op, qv_op_facts facts) {
  switch (facts.code) {
  case QV_CODE_OTHER:
    return !qv_op_is(op, "tensor.empty") && !qv_op_is(op, "linalg.yield") &&
           !qv_op_is(op, "scf.yield");
  case QV_CODE_INTEGER:
    return facts.detail >= QV_INTEGER_DIV_SIGNED;
  case QV_CODE_ELEMENTWISE:
    return qv_op_is(op, "arith.ceildivui") || qv_op_is(op, "math.ipowi");
  case QV_CODE_FOR:
  case QV_CODE_WHILE:
  case QV_CODE_IF: /* a condition that comes from an overflowed conversion is poison */
  case QV_CODE_SWITCH:
  case QV_CODE_EXTRACT:
  case QV_CODE_EXTRACT_SLICE:
  case QV_CODE_INSERT:
  case QV_CODE_INSERT_SLICE:
    return true;
  default:
    return false;
  }
}

static qv_op_facts facts_by_name(qv_fact_table *table, const qv_ops *ops, MlirOperation op) {
  qv_key key = qv_key_pointer(mlirOperationGetName(op).ptr);
  uint32_t index = qv_map_get(&table->by_name, key);
  if (index != QV_NONE) return table->facts.items[index];
  qv_op_facts facts = find_meaning(ops, op);
  facts.may_trap = may_trap(op, facts);
  facts.has_effect = facts.code == QV_CODE_OTHER && !qv_op_has_prefix(op, "tensor.") &&
                     !qv_op_has_prefix(op, "index.") && !qv_op_has_prefix(op, "linalg.") &&
                     !qv_op_is(op, "affine.apply") && !qv_op_is(op, "scf.yield") &&
                     !qv_op_is(op, "scf.condition") && !qv_op_is(op, "ub.poison");
  qv_map_set(&table->by_name, key, (uint32_t)table->facts.count);
  QV_PUSH(table->facts, facts);
  return facts;
}

typedef struct survey {
  qv_fact_table *table;
  const qv_ops *ops;
  MlirOperation root;
  qv_op_facts facts;
  qv_map seen;
  QV_ARRAY(MlirValue) captures;
} survey;

static MlirWalkResult survey_op(MlirOperation op, void *user) {
  survey *self = user;
  qv_op_facts own = facts_by_name(self->table, self->ops, op);
  self->facts.has_tape_op |= own.has_tape_op;
  self->facts.has_effect |= own.has_effect;
  self->facts.may_trap |= own.may_trap;
  for (size_t i = 0; i < qv_operand_count(op); i++) {
    MlirValue value = qv_operand(op, i);
    MlirType type = mlirValueGetType(value);
    self->facts.has_effect |= mlirTypeIsAMemRef(type) || mlirTypeIsAUnrankedMemRef(type);
    if (mlirOperationEqual(op, self->root) || qv_is_inside(value, self->root) ||
        qv_map_get(&self->seen, qv_key_pointer(value.ptr)) != QV_NONE)
      continue;
    qv_map_set(&self->seen, qv_key_pointer(value.ptr), 0);
    QV_PUSH(self->captures, value);
  }
  return MlirWalkResultAdvance;
}

qv_op_facts qv_facts_of(qv_fact_table *table, const qv_ops *ops, MlirOperation op) {
  if (!mlirOperationGetNumRegions(op)) return facts_by_name(table, ops, op);
  uint32_t index = qv_map_get(&table->by_op, qv_key_pointer(op.ptr));
  if (index != QV_NONE) return table->facts.items[index];
  survey self = {.table = table, .ops = ops, .root = op, .facts = facts_by_name(table, ops, op)};
  mlirOperationWalk(op, survey_op, &self, MlirWalkPreOrder);
  qv_map_clear(&self.seen);
  self.facts.captures = self.captures.items;
  self.facts.capture_count = self.captures.count;
  qv_map_set(&table->by_op, qv_key_pointer(op.ptr), (uint32_t)table->facts.count);
  QV_PUSH(table->facts, self.facts);
  return self.facts;
}

void qv_fact_table_clear(qv_fact_table *table) {
  for (size_t i = 0; i < table->facts.count; i++) free((void *)table->facts.items[i].captures);
  free(table->facts.items);
  qv_map_clear(&table->by_name);
  qv_map_clear(&table->by_op);
  *table = (qv_fact_table){0};
}
