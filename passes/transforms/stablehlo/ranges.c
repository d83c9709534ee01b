/* Follows the range of each scalar integer from constants and the bounds of loops, in one sweep. */
#include "transforms/stablehlo/steps.h"

#include "support/map.h"
#include "transforms/stablehlo/numbers.h"

/* As a signed number. `index`, unless it is null, is a value of type index that equals it. */
typedef struct range {
  int64_t low, high;
  MlirValue index;
} range;

typedef struct sweep {
  qv_map by_value;
  QV_ARRAY(range) ranges;
  bool changed;
} sweep;

static bool is_integer(MlirValue value) {
  MlirType type = mlirValueGetType(value);
  return mlirTypeIsAIndex(type) || (mlirTypeIsAInteger(type) && qv_is_number_type(type));
}

static range whole_range(MlirValue value) {
  int64_t high = INT64_MAX >> (64 - qv_width_of(mlirValueGetType(value)));
  return (range){.low = -high - 1, .high = high};
}

static range range_of(const sweep *self, MlirValue value) {
  uint32_t entry = qv_map_get(&self->by_value, qv_key_pointer(value.ptr));
  range known = entry < self->ranges.count ? self->ranges.items[entry] : whole_range(value);
  if (mlirTypeIsAIndex(mlirValueGetType(value))) known.index = value;
  return known;
}

/* What does not fit its type may have wrapped round. */
static void record(sweep *self, MlirValue value, range known) {
  range whole = whole_range(value);
  if (known.low < whole.low || known.high > whole.high || known.low > known.high) return;
  qv_map_set(&self->by_value, qv_key_pointer(value.ptr), (uint32_t)self->ranges.count);
  QV_PUSH(self->ranges, known);
}

/* The op stays, dead, so that no address in the table comes to mean another value. */
static void replace(sweep *self, MlirOperation op, MlirValue value) {
  self->changed = self->changed || !qv_is_unused(qv_result(op));
  mlirValueReplaceAllUsesOfWith(qv_result(op), value);
}

static void decide(sweep *self, MlirOperation op, int64_t number) {
  MlirValue constant = qv_bits_like(qv_builder_before(op), qv_result(op), (uint64_t)number);
  record(self, constant, (range){.low = number, .high = number});
  replace(self, op, constant);
}

static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }
static int64_t most(int64_t a, int64_t b) { return a < b ? b : a; }

static void visit_compare(sweep *self, MlirOperation op, range a, range b) {
  int64_t predicate = mlirIntegerAttrGetValueInt(qv_attribute(op, "predicate"));
  if (predicate >= QV_ULT) {
    if (a.low < 0 || b.low < 0) return;
    predicate -= QV_ULT - QV_SLT;
  }
  enum { BELOW = 1, EQUAL = 2, ABOVE = 4 };
  static const unsigned holds[] = {EQUAL,         BELOW | ABOVE, BELOW,
                                   BELOW | EQUAL, ABOVE,         ABOVE | EQUAL};
  unsigned possible = (a.low < b.high ? BELOW : 0) | (a.high > b.low ? ABOVE : 0) |
                      (a.low <= b.high && b.low <= a.high ? EQUAL : 0);
  if (!(possible & holds[predicate])) decide(self, op, 0);
  if (!(possible & ~holds[predicate])) decide(self, op, -1);
}

static void visit_extreme(sweep *self, MlirOperation op, range a, range b, bool is_maximum) {
  int64_t (*pick)(int64_t, int64_t) = is_maximum ? most : least;
  if (a.high <= b.low || b.high <= a.low)
    replace(self, op, qv_operand(op, (a.high <= b.low) == is_maximum));
  else
    record(self, qv_result(op), (range){.low = pick(a.low, b.low), .high = pick(a.high, b.high)});
}

static void visit_product(sweep *self, MlirOperation op, range a, range b) {
  range product = {.low = INT64_MAX, .high = INT64_MIN};
  for (int corner = 0; corner < 4; corner++) {
    int64_t value = 0;
    if (__builtin_mul_overflow(corner & 1 ? a.low : a.high, corner & 2 ? b.low : b.high, &value))
      return;
    product.low = least(product.low, value);
    product.high = most(product.high, value);
  }
  record(self, qv_result(op), product);
}

static bool is_named(const char *name, const char *first, const char *second) {
  return strcmp(name, first) == 0 || strcmp(name, second) == 0;
}

static void visit_division(sweep *self, MlirOperation op, const char *name, range a, range b) {
  if (a.low < 0 || b.low <= 0) return;
  if (is_named(name, "divsi", "divui"))
    record(self, qv_result(op), (range){.low = a.low / b.high, .high = a.high / b.low});
  if (!is_named(name, "remsi", "remui")) return;
  if (a.high < b.low) replace(self, op, qv_operand(op, 0));
  record(self, qv_result(op), (range){.high = b.high - 1});
}

static void visit_binary(sweep *self, MlirOperation op, const char *name) {
  range a = range_of(self, qv_operand(op, 0));
  range b = range_of(self, qv_operand(op, 1));
  range sum = {0};
  bool are_natural = a.low >= 0 && b.low >= 0;
  if (strcmp(name, "cmpi") == 0) {
    visit_compare(self, op, a, b);
  } else if (is_named(name, "minsi", "maxsi") ||
             (are_natural && is_named(name, "minui", "maxui"))) {
    visit_extreme(self, op, a, b, name[1] == 'a');
  } else if (strcmp(name, "muli") == 0) {
    visit_product(self, op, a, b);
  } else if (strcmp(name, "addi") == 0) {
    if (!__builtin_add_overflow(a.low, b.low, &sum.low) &&
        !__builtin_add_overflow(a.high, b.high, &sum.high))
      record(self, qv_result(op), sum);
  } else if (strcmp(name, "subi") == 0) {
    if (!__builtin_sub_overflow(a.low, b.high, &sum.low) &&
        !__builtin_sub_overflow(a.high, b.low, &sum.high))
      record(self, qv_result(op), sum);
  } else {
    visit_division(self, op, name, a, b);
  }
}

static void visit_cast(sweep *self, MlirOperation op, const char *name) {
  range known = range_of(self, qv_operand(op, 0));
  bool keeps_value = is_named(name, "index_cast", "extsi") || strcmp(name, "trunci") == 0 ||
                     (known.low >= 0 && is_named(name, "index_castui", "extui"));
  if (!keeps_value) return;
  if (known.index.ptr && mlirTypeIsAIndex(mlirValueGetType(qv_result(op))))
    replace(self, op, known.index);
  else
    record(self, qv_result(op), known);
}

static void visit_select(sweep *self, MlirOperation op) {
  range condition = range_of(self, qv_operand(op, 0));
  if (condition.low == condition.high) {
    replace(self, op, qv_operand(op, condition.low ? 1 : 2));
    return;
  }
  range a = range_of(self, qv_operand(op, 1));
  range b = range_of(self, qv_operand(op, 2));
  record(self, qv_result(op), (range){.low = least(a.low, b.low), .high = most(a.high, b.high)});
}

static void visit_loop(sweep *self, MlirOperation op) {
  if (!is_integer(qv_operand(op, 0)) || qv_attribute(op, "unsignedCmp").ptr) return;
  range start = range_of(self, qv_operand(op, 0));
  range end = range_of(self, qv_operand(op, 1));
  range step = range_of(self, qv_operand(op, 2));
  if (start.low >= end.high) return;
  range counter = {.low = start.low, .high = end.high - 1};
  if (start.low == start.high && start.low >= 0 && step.low == step.high && step.low > 0)
    counter.high -= (counter.high - counter.low) % step.low;
  record(self, mlirBlockGetArgument(qv_body(op), 0), counter);
}

static MlirWalkResult visit(MlirOperation op, void *user) {
  sweep *self = user;
  if (qv_op_is(op, "scf.for")) visit_loop(self, op);
  if (!qv_op_has_prefix(op, "arith.") || mlirOperationGetNumResults(op) != 1 ||
      !is_integer(qv_result(op)) || (qv_operand_count(op) && !is_integer(qv_operand(op, 0))))
    return MlirWalkResultAdvance;
  const char *name = qv_op_name(op) + strlen("arith.");
  if (strcmp(name, "constant") == 0) {
    int64_t number = mlirIntegerAttrGetValueInt(qv_attribute(op, "value"));
    record(self, qv_result(op), (range){.low = number, .high = number});
  }
  if (qv_operand_count(op) == 1) visit_cast(self, op, name);
  if (qv_operand_count(op) == 2) visit_binary(self, op, name);
  if (strcmp(name, "select") == 0) visit_select(self, op);
  return MlirWalkResultAdvance;
}

bool qv_ranges_fold(MlirOperation function) {
  sweep self = {0};
  mlirOperationWalk(function, visit, &self, MlirWalkPreOrder);
  qv_map_clear(&self.by_value);
  free(self.ranges.items);
  return self.changed;
}
