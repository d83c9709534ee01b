/* Catalyst's gradient ops become calls, with the marks that --qv-differentiate reads around them.
 * The calls are then staged and batched like any other. */
#include "differences.h"
#include "steps.h"
#include "transforms/stablehlo/numbers.h"
#include "transforms/stablehlo/tensors.h"

typedef enum product { NO_PRODUCT, WITH_COTANGENTS, WITH_TANGENTS } product;

static const struct form {
  const char *name;
  bool has_values; /* the callee's results come before the derivatives */
  product product;
} forms[] = {{"gradient.grad", false, NO_PRODUCT},
             {"gradient.value_and_grad", true, NO_PRODUCT},
             {"gradient.vjp", true, WITH_COTANGENTS},
             {"gradient.jvp", true, WITH_TANGENTS}};

static const struct form *form_of(MlirOperation op) {
  for (size_t i = 0; i < QV_COUNT_OF(forms); i++)
    if (qv_op_is(op, forms[i].name)) return &forms[i];
  return NULL;
}

bool qv_is_gradient_op(MlirOperation op) { return form_of(op) != NULL; }

typedef struct gradient {
  MlirOperation op;
  const struct form *form;
  qv_builder builder;
  qv_varied_call call;
  size_t vector_count;   /* the operands after the call's */
  qv_value_list results; /* in place of the op's */
} gradient;

static bool is_real_array(MlirValue value) {
  return qv_is_tensor(value) && qv_static_size(value) >= 0 && qv_rank(value) < QV_MAX_RANK / 2 &&
         mlirTypeIsAFloat(qv_element_type(value));
}

static bool read_positions(gradient *self, size_t argument_count) {
  MlirAttribute list = qv_attribute(self->op, "diffArgIndices");
  bool ok = list.ptr && mlirAttributeIsADenseIntElements(list) &&
            mlirTypeEqual(mlirShapedTypeGetElementType(mlirAttributeGetType(list)),
                          qv_integer_type(self->builder, 64));
  for (intptr_t i = 0; ok && i < mlirElementsAttrGetNumElements(list); i++) {
    size_t position = (size_t)mlirDenseElementsAttrGetInt64Value(list, i);
    ok = position < argument_count && (size_t)i < argument_count;
    QV_PUSH(self->call.positions, position);
  }
  if (ok && self->call.positions.count) return true;
  qv_fail(self->op, "'diffArgIndices' must list arguments of the callee, as i64");
  return false;
}

static bool emit_call(gradient *self, MlirOperation callee, bool marks_variables) {
  MlirType type = mlirTypeAttrGetValue(qv_attribute(callee, "function_type"));
  size_t count = (size_t)mlirFunctionTypeGetNumInputs(type);
  bool fits = count <= qv_operand_count(self->op) && !mlirOperationGetNumRegions(self->op) &&
              mlirFunctionTypeGetNumResults(type);
  for (size_t i = 0; fits && i < count; i++)
    fits = mlirTypeEqual(mlirFunctionTypeGetInput(type, (intptr_t)i),
                         mlirValueGetType(qv_operand(self->op, i)));
  if (!fits) {
    qv_fail(self->op, "'%s' does not have the type of its callee", self->form->name);
    return false;
  }
  if (!read_positions(self, count)) return false;
  self->vector_count = qv_operand_count(self->op) - count;

  MlirValue *operands = qv_allocate(count, sizeof *operands);
  QV_ARRAY(MlirType) types = {0};
  for (size_t i = 0; i < count; i++) operands[i] = qv_operand(self->op, i);
  for (size_t i = 0; marks_variables && i < self->call.positions.count; i++) {
    size_t at = self->call.positions.items[i];
    if (qv_same(operands[at], qv_operand(self->op, at)))
      operands[at] = qv_unary(self->builder, "qv.variable", operands[at]);
  }
  for (intptr_t i = 0; i < mlirFunctionTypeGetNumResults(type); i++)
    QV_PUSH(types, mlirFunctionTypeGetResult(type, i));
  MlirNamedAttribute name = qv_named(
      "callee", mlirFlatSymbolRefAttrGet(mlirTypeGetContext(type),
                                         mlirStringAttrGetValue(qv_attribute(callee, "sym_name"))));
  self->call.op =
      qv_build(self->builder.cursor, (qv_op_parts){"func.call", self->builder.location, operands,
                                                   count, &name, 1, types.items, types.count});
  free(operands);
  free(types.items);
  return true;
}

static MlirValue vector_of(const gradient *self, size_t index) {
  return qv_operand(self->op, qv_operand_count(self->call.op) + index);
}

static bool check_arrays(gradient *self) {
  const qv_varied_call *call = &self->call;
  size_t value_count = qv_count_results(call->op);
  bool ok = true;
  for (size_t i = 0; i < call->positions.count; i++)
    ok &= is_real_array(qv_varied_operand(call, i));
  for (size_t r = 0; ok && r < value_count; r++) {
    ok = is_real_array(qv_nth_result(call->op, r));
    self->call.rows += qv_static_size(qv_nth_result(call->op, r));
    ok = ok && call->rows <= QV_MAX_NUMBER;
  }
  if (!ok) return qv_fail(self->op, "a derivative is of and by real arrays of static shape");
  product kind = self->form->product;
  ok = self->vector_count == (kind == WITH_COTANGENTS ? value_count
                              : kind == WITH_TANGENTS ? call->positions.count
                                                      : 0);
  for (size_t i = 0; ok && i < self->vector_count; i++) {
    MlirValue like =
        kind == WITH_TANGENTS ? qv_varied_operand(call, i) : qv_nth_result(call->op, i);
    ok = mlirTypeEqual(mlirValueGetType(vector_of(self, i)), mlirValueGetType(like));
  }
  return ok || qv_fail(self->op, "'%s' has tangents or cotangents that do not fit its callee",
                       self->form->name);
}

/* A qv.pullback if it is given the cotangents, and else a qv.derivatives. */
static void emit_request(const gradient *self, bool pulls_back, MlirValue *out_results) {
  const qv_varied_call *call = &self->call;
  qv_value_list operands = {0};
  MlirType *types = qv_allocate(call->positions.count, sizeof *types);
  for (size_t i = 0; i < call->positions.count; i++) {
    MlirValue variable = qv_varied_operand(call, i);
    qv_shape shape = {0};
    if (!pulls_back) qv_shape_add(&shape, call->rows);
    for (int64_t axis = 0; axis < qv_rank(variable); axis++)
      qv_shape_add(&shape, qv_extent(variable, axis));
    types[i] = qv_shape_type(&shape, qv_element_type(variable));
    QV_PUSH(operands, variable);
  }
  for (size_t r = 0; r < qv_count_results(call->op); r++)
    QV_PUSH(operands, qv_nth_result(call->op, r));
  for (size_t i = 0; pulls_back && i < self->vector_count; i++)
    QV_PUSH(operands, vector_of(self, i));
  MlirOperation request = qv_build(
      self->builder.cursor,
      (qv_op_parts){pulls_back ? "qv.pullback" : "qv.derivatives", self->builder.location,
                    operands.items, operands.count, NULL, 0, types, call->positions.count});
  for (size_t i = 0; i < call->positions.count; i++) out_results[i] = qv_nth_result(request, i);
  free(operands.items);
  free(types);
}

/* The rows of a stack of derivatives that belong to one result, with that result's axes. */
static MlirValue emit_block(const gradient *self, MlirValue stack, size_t result) {
  int64_t first = 0;
  for (size_t r = 0; r < result; r++) first += qv_static_size(qv_nth_result(self->call.op, r));
  MlirValue value = qv_nth_result(self->call.op, result);
  qv_shape rows = qv_shape_of(self->builder, stack), shape = qv_shape_of(self->builder, value);
  rows.sizes[0].constant = qv_static_size(value);
  qv_window_axis window[QV_MAX_RANK];
  for (int64_t axis = 0; axis < rows.rank; axis++) {
    window[axis] =
        (qv_window_axis){{.constant = axis ? 0 : first}, rows.sizes[axis], {.constant = 1}};
    if (axis) qv_shape_add(&shape, rows.sizes[axis].constant);
  }
  MlirType type = qv_shape_type(&rows, qv_element_type(stack));
  return qv_emit_reshape(self->builder, qv_emit_extract_slice(self->builder, type, stack, window),
                         &shape);
}

/* Adds the product of a block and a vector, which runs along its first axes or its last. */
static MlirValue emit_product(qv_builder builder, MlirValue block, MlirValue vector, bool is_first,
                              MlirValue sum) {
  qv_list maps[3] = {qv_list_range(qv_rank(block))};
  int64_t split = is_first ? qv_rank(vector) : qv_rank(sum);
  for (int64_t loop = 0; loop < maps[0].count; loop++)
    qv_list_add(&maps[(loop < split) == is_first ? 1 : 2], loop);
  MlirOperation loops =
      qv_open_loops(&builder, (qv_loops){.count = maps[0].count,
                                         .inputs = 2,
                                         .outputs = 1,
                                         .operands = (MlirValue[]){block, vector, sum},
                                         .maps = maps});
  MlirValue factors[2];
  for (size_t i = 0; i < 2; i++)
    factors[i] =
        qv_convert(builder, qv_loop_element(loops, i), QV_FLOAT, qv_element_type(sum), QV_FLOAT);
  sum = qv_add(builder, qv_loop_element(loops, 2), qv_multiply(builder, factors[0], factors[1]));
  qv_close_loops(&builder, 1, &sum);
  return sum;
}

static void add_from_stacks(gradient *self, const MlirValue *stacks) {
  const qv_varied_call *call = &self->call;
  product kind = self->form->product;
  size_t first = self->results.count;
  size_t sum_count = kind == WITH_COTANGENTS ? call->positions.count : qv_count_results(call->op);
  for (size_t i = 0; kind != NO_PRODUCT && i < sum_count; i++) {
    MlirValue like =
        kind == WITH_TANGENTS ? qv_nth_result(call->op, i) : qv_varied_operand(call, i);
    qv_shape shape = qv_shape_of(self->builder, like);
    QV_PUSH(self->results, qv_emit_fill(self->builder, &shape,
                                        qv_emit_number(self->builder, qv_element_type(like), 0)));
  }
  for (size_t r = 0; r < qv_count_results(call->op); r++) {
    for (size_t i = 0; i < call->positions.count; i++) {
      MlirValue block = emit_block(self, stacks[i], r);
      if (kind == NO_PRODUCT) {
        QV_PUSH(self->results, block);
        continue;
      }
      bool pulls = kind == WITH_COTANGENTS;
      MlirValue *sum = &self->results.items[first + (pulls ? i : r)];
      *sum = emit_product(self->builder, block, vector_of(self, pulls ? r : i), pulls, *sum);
    }
  }
}

static bool replace_results(const gradient *self) {
  bool fits = self->results.count == qv_count_results(self->op);
  for (size_t r = 0; fits && r < self->results.count; r++)
    fits = mlirTypeEqual(mlirValueGetType(self->results.items[r]),
                         mlirValueGetType(qv_nth_result(self->op, r)));
  if (!fits)
    return qv_fail(self->op, "'%s' does not have the results that its callee gives it",
                   self->form->name);
  for (size_t r = 0; r < self->results.count; r++)
    mlirValueReplaceAllUsesOfWith(qv_nth_result(self->op, r), self->results.items[r]);
  mlirOperationDestroy(self->op);
  return true;
}

static bool rewrite(gradient *self, MlirOperation callee) {
  const char *method = qv_string_named(self->op, "method");
  bool takes_differences = method && strcmp(method, "fd") == 0;
  if (!emit_call(self, callee, !takes_differences) || !check_arrays(self)) return false;
  for (size_t r = 0; self->form->has_values && r < qv_count_results(self->call.op); r++)
    QV_PUSH(self->results, qv_nth_result(self->call.op, r));

  MlirValue *derivatives = qv_allocate(self->call.positions.count, sizeof *derivatives);
  bool pulls_back = !takes_differences && self->form->product == WITH_COTANGENTS;
  MlirAttribute step = qv_attribute(self->op, "finiteDiffParam");
  /* The default is Catalyst's. */
  double size = step.ptr && mlirAttributeIsAFloat(step) ? mlirFloatAttrGetValueDouble(step) : 1e-7;
  if (!takes_differences) emit_request(self, pulls_back, derivatives);
  for (size_t i = 0; takes_differences && i < self->call.positions.count; i++)
    derivatives[i] = qv_emit_differences(self->builder, &self->call, i, size);
  for (size_t i = 0; pulls_back && i < self->call.positions.count; i++)
    QV_PUSH(self->results, derivatives[i]);
  if (!pulls_back) add_from_stacks(self, derivatives);
  free(derivatives);
  return replace_results(self);
}

bool qv_rewrite_gradient(MlirOperation op, MlirOperation callee) {
  gradient self = {.op = op, .form = form_of(op), .builder = qv_builder_before(op)};
  bool ok = rewrite(&self, callee);
  free(self.call.positions.items);
  free(self.results.items);
  return ok;
}
