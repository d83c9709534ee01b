/* A direct convolution: each element of the result sums over its window of the padded input. */
#include "transforms/stablehlo/rules.h"

#include <ctype.h>

enum { INPUT, KERNEL, OUTPUT, LAYOUTS };

/* The roles of axes. The kernel's are its output features, its input features and the window. */
enum { BATCH, FEATURE, FIRST_SPATIAL };

typedef struct convolution {
  MlirOperation op;
  qv_list axes[LAYOUTS]; /* by role */
  qv_list strides, dilations;
  int64_t feature_groups, batch_groups;
} convolution;

/* Reads the next [b, 0, 1, f], where `letters` name the first two roles. */
static bool take_layout(MlirStringRef *text, const char *letters, int64_t rank, qv_list *out_axes) {
  const char *end = text->data + text->length;
  const char *at = memchr(text->data, '[', text->length);
  qv_list roles = {0};
  while (at && at < end && (*at == (roles.count ? ',' : '[')) && roles.count < rank) {
    do at++;
    while (at < end && isspace((unsigned char)*at));
    const char *start = at;
    int64_t role = 0;
    while (at < end && isdigit((unsigned char)*at) && role < rank)
      role = (role * 10) + (*at++ - '0');
    role += FIRST_SPATIAL;
    if (at == start) {
      if (at == end || (*at != letters[BATCH] && *at != letters[FEATURE])) return false;
      role = *at++ == letters[FEATURE];
    }
    qv_list_add(&roles, role);
  }
  if (!at || at == end || *at != ']') return false;
  *text = mlirStringRefCreate(at, (size_t)(end - at));
  *out_axes = (qv_list){0};
  for (int64_t role = 0; role < rank; role++) qv_list_add(out_axes, qv_list_find(&roles, role));
  return !qv_list_has(out_axes, -1);
}

static bool read_layouts(convolution *self) {
  MlirOperation op = self->op;
  int64_t rank = qv_rank(qv_result(op));
  if (rank < FIRST_SPATIAL || qv_rank(qv_operand(op, 0)) != rank ||
      qv_rank(qv_operand(op, 1)) != rank)
    return qv_reject(op, "needs operands and a result of one rank, 2 or more");
  MlirAttribute numbers = qv_attribute(op, "dimension_numbers");
  bool ok = numbers.ptr && mlirAttributeIsAOpaque(numbers);
  MlirStringRef text = ok ? mlirOpaqueAttrGetData(numbers) : qv_ref("");
  for (int i = 0; ok && i < LAYOUTS; i++)
    ok = text.length && take_layout(&text, i == KERNEL ? "oi" : "bf", rank, &self->axes[i]);
  return ok ||
         qv_reject(
             op, "needs 'dimension_numbers' like #stablehlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>");
}

static int64_t extent_of(const convolution *self, size_t operand, int64_t role) {
  return qv_extent(qv_operand(self->op, operand), self->axes[operand].at[role]);
}

static bool read_groups(convolution *self) {
  MlirOperation op = self->op;
  if (!qv_read_number(op, "feature_group_count", &self->feature_groups) ||
      !qv_read_number(op, "batch_group_count", &self->batch_groups))
    return false;
  int64_t features = self->feature_groups;
  int64_t batches = self->batch_groups;
  bool ok = features >= 1 && batches >= 1 && (features == 1 || batches == 1) &&
            extent_of(self, INPUT, BATCH) % batches == 0 &&
            extent_of(self, INPUT, FEATURE) % features == 0 &&
            extent_of(self, INPUT, FEATURE) / features == extent_of(self, KERNEL, FEATURE) &&
            extent_of(self, KERNEL, BATCH) % (features * batches) == 0;
  return ok || qv_reject(op, "has features or a batch that do not fit its group counts");
}

/* JAX reverses a kernel by an op of its own. */
static bool check_no_reversal(MlirOperation op) {
  MlirAttribute flags = qv_attribute(op, "window_reversal");
  if (!flags.ptr) return true;
  bool is_array = mlirAttributeIsADenseBoolArray(flags);
  bool ok = is_array ||
            (mlirAttributeIsADenseIntElements(flags) &&
             qv_kind_of(mlirShapedTypeGetElementType(mlirAttributeGetType(flags))) == QV_BOOLEAN &&
             mlirElementsAttrGetNumElements(flags) <= QV_MAX_RANK);
  for (intptr_t i = 0; ok && i < (is_array ? mlirDenseArrayGetNumElements(flags)
                                           : mlirElementsAttrGetNumElements(flags));
       i++)
    ok = !(is_array ? mlirDenseBoolArrayGetElement : mlirDenseElementsAttrGetBoolValue)(flags, i);
  return ok || qv_reject(op, "is not supported with 'window_reversal'");
}

static bool pad_input(qv_builder builder, const convolution *self, MlirValue *out_padded) {
  MlirValue input = qv_operand(self->op, 0);
  int64_t rank = qv_rank(input);
  qv_padding given;
  if (!qv_read_padding(self->op, rank - FIRST_SPATIAL, &given.low, &given.high) ||
      !qv_read_factors(self->op, "lhs_dilation", rank - FIRST_SPATIAL, &given.interior))
    return false;
  qv_padding padding = {0};
  for (int64_t i = 0; i < given.low.count; i++) {
    int64_t axis = self->axes[INPUT].at[FIRST_SPATIAL + i];
    padding.low.at[axis] = given.low.at[i];
    padding.high.at[axis] = given.high.at[i];
    padding.interior.at[axis] = given.interior.at[i] - 1;
  }
  MlirValue zero = qv_emit_number(builder, qv_element_type(input), 0);
  return qv_emit_padded(builder, self->op, input, zero, &padding, out_padded);
}

static qv_shape shape_of(const convolution *self, MlirValue padded) {
  qv_shape shape = {.rank = qv_rank(padded)};
  const int64_t *axes = self->axes[OUTPUT].at;
  shape.sizes[axes[BATCH]].constant = extent_of(self, INPUT, BATCH) / self->batch_groups;
  shape.sizes[axes[FEATURE]].constant = extent_of(self, KERNEL, BATCH);
  for (int64_t role = FIRST_SPATIAL; role < shape.rank; role++)
    shape.sizes[axes[role]].constant = qv_window_count(
        qv_extent(padded, self->axes[INPUT].at[role]), extent_of(self, KERNEL, role),
        self->strides.at[role - FIRST_SPATIAL], self->dilations.at[role - FIRST_SPATIAL]);
  return shape;
}

/* Where the group of an output feature starts in the input's batch or features. */
static qv_index emit_group_start(qv_builder builder, const convolution *self, qv_index feature,
                                 int64_t role) {
  int64_t groups = role == BATCH ? self->batch_groups : self->feature_groups;
  int64_t size = extent_of(self, KERNEL, BATCH) / groups;
  if (groups == 1 || !size) return (qv_index){0};
  MlirValue group = qv_emit_binary(builder, "arith.divui", feature.value,
                                   qv_emit_index(builder, (qv_index){.constant = size}));
  return qv_emit_product(builder, (qv_index){.value = group},
                         extent_of(self, INPUT, role) / groups);
}

static MlirValue emit_element(qv_builder outer, const convolution *self, MlirValue padded,
                              const qv_index *point) {
  qv_builder b = outer;
  MlirType type = qv_element_type(qv_result(self->op));
  MlirValue sum = qv_emit_number(b, type, 0);
  qv_index at[2][QV_MAX_RANK];
  qv_index feature = point[self->axes[OUTPUT].at[FEATURE]];
  for (int64_t role = 0; role < qv_rank(padded); role++) {
    qv_index start = point[self->axes[OUTPUT].at[role]];
    qv_index step = feature;
    if (role != BATCH)
      step.value = qv_open_for(&b, (qv_index){.constant = extent_of(self, KERNEL, role)}, 1, &sum);
    at[KERNEL][self->axes[KERNEL].at[role]] = step;
    if (role < FIRST_SPATIAL) {
      step = role == BATCH ? start : step;
      start = emit_group_start(b, self, feature, role);
    } else {
      start = qv_emit_product(b, start, self->strides.at[role - FIRST_SPATIAL]);
      step = qv_emit_product(b, step, self->dilations.at[role - FIRST_SPATIAL]);
    }
    at[INPUT][self->axes[INPUT].at[role]] = qv_emit_sum(b, start, step);
  }
  MlirValue factors[] = {padded, qv_operand(self->op, KERNEL)};
  for (size_t i = 0; i < QV_COUNT_OF(factors); i++)
    factors[i] = qv_convert(b, qv_emit_extract(b, factors[i], at[i]),
                            qv_kind_of_operand(self->op, i), type, qv_kind_of_result(self->op));
  sum = qv_add(b, sum, qv_multiply(b, factors[0], factors[1]));
  qv_close(&b, outer, 1, &sum);
  return sum;
}

bool qv_lower_convolution(qv_builder builder, MlirOperation op, MlirValue *out_results) {
  convolution self = {.op = op};
  MlirValue result = qv_result(op);
  int64_t spatial = qv_rank(result) - FIRST_SPATIAL;
  MlirValue padded;
  if (!read_layouts(&self) || !read_groups(&self) || !check_no_reversal(op) ||
      !qv_read_factors(op, "window_strides", spatial, &self.strides) ||
      !qv_read_factors(op, "rhs_dilation", spatial, &self.dilations) ||
      !pad_input(builder, &self, &padded))
    return false;
  qv_shape shape = shape_of(&self, padded);
  qv_index point[QV_MAX_RANK];
  qv_open_points(&builder, &shape, 1, &result, point);
  *out_results = emit_element(builder, &self, padded, point);
  qv_close_loops(&builder, 1, out_results);
  return true;
}
