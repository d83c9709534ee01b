/* Builds the circuit of a recording, and its call. */
#include "stage/inputs.h"
#include "stage/recording.h"

typedef struct circuit_builder {
  const qv_recording *recording;
  qv_ops *ops;
  qv_cursor cursor;
  QV_ARRAY(qv_formula) formulas; /* those that the steps need, in rising order */
  qv_map place_by_formula;
  MlirValue *values; /* of each of them, up to `value_count` */
  size_t value_count;
  QV_ARRAY(MlirValue) operands;
  QV_ARRAY(MlirValue) results;
  QV_ARRAY(MlirType) result_types;
} circuit_builder;

MlirType qv_recording_result_type(const qv_recording *recording, qv_step result) {
  MlirType f64 = recording->trace->ops->f64;
  if (result.op_class == QV_OP_EXPVAL || result.op_class == QV_OP_VARIANCE)
    return mlirRankedTensorTypeGet(0, NULL, f64, mlirAttributeGetNull());
  uint32_t bits = result.qubits.count ? result.qubits.count : recording->qubit_count;
  if (result.op_class == QV_OP_SAMPLES && recording->shots && bits <= 64)
    return mlirRankedTensorTypeGet(1, (int64_t[]){recording->shots},
                                   mlirIntegerTypeGet(mlirTypeGetContext(f64), 64),
                                   mlirAttributeGetNull());
  if (bits > 62 || result.op_class == QV_OP_SAMPLES) return (MlirType){0};
  return mlirRankedTensorTypeGet(1, (int64_t[]){INT64_C(1) << bits},
                                 result.op_class == QV_OP_STATE ? mlirComplexTypeGet(f64) : f64,
                                 mlirAttributeGetNull());
}

static void need(circuit_builder *self, qv_formula formula) {
  if (qv_map_get(&self->place_by_formula, qv_key_number(formula)) != QV_NONE) return;
  qv_map_set(&self->place_by_formula, qv_key_number(formula), 0);
  QV_PUSH(self->formulas, formula);
}

static int compare_formulas(const void *a, const void *b) {
  qv_formula left = *(const qv_formula *)a, right = *(const qv_formula *)b;
  return (left > right) - (left < right);
}

static void find_formulas(circuit_builder *self) {
  const qv_recording *recording = self->recording;
  for (size_t s = 0; s < recording->steps.count; s++) {
    qv_span operands = recording->steps.items[s].operands;
    for (uint32_t i = 0; i < operands.count; i++)
      need(self, recording->operands.items[operands.first + i]);
  }
  for (size_t i = 0; i < self->formulas.count; i++) {
    qv_formula_entry entry = recording->trace->formulas.entries.items[self->formulas.items[i]];
    if (entry.kind != QV_FORMULA_OPERATION) continue;
    need(self, entry.operands[0]);
    need(self, entry.operands[1]);
  }
  if (self->formulas.count)
    qsort(self->formulas.items, self->formulas.count, sizeof(qv_formula), compare_formulas);
  for (size_t i = 0; i < self->formulas.count; i++)
    qv_map_set(&self->place_by_formula, qv_key_number(self->formulas.items[i]), (uint32_t)i);
}

static MlirValue value_of(const circuit_builder *self, qv_formula formula) {
  return self->values[qv_map_get(&self->place_by_formula, qv_key_number(formula))];
}

static MlirValue build_formula(const circuit_builder *self, qv_formula_entry entry,
                               qv_input_column place) {
  if (entry.kind == QV_FORMULA_CONSTANT)
    return qv_ops_build_constant(self->ops, self->cursor, qv_ops_number(self->ops, entry.constant),
                                 entry.location);
  if (entry.kind == QV_FORMULA_OPERATION)
    return qv_ops_build_arithmetic(self->ops, self->cursor, entry.op,
                                   value_of(self, entry.operands[0]),
                                   value_of(self, entry.operands[1]), entry.location);
  MlirValue argument = mlirBlockGetArgument(self->cursor.block, place.argument);
  MlirNamedAttribute index =
      qv_named("index", qv_integer_attribute(self->ops->context, place.column));
  return qv_result(qv_build(self->cursor, (qv_op_parts){.name = "qv.element",
                                                        .location = entry.location,
                                                        .operands = &argument,
                                                        .operand_count = 1,
                                                        .attributes = &index,
                                                        .attribute_count = 1,
                                                        .results = &self->ops->f64,
                                                        .result_count = 1}));
}

static const uint32_t *qubits_of(const circuit_builder *self, qv_step step) {
  return step.qubits.count ? self->recording->qubits.items + step.qubits.first : NULL;
}

static MlirNamedAttribute name_qubits(const circuit_builder *self, const char *name, qv_step step) {
  return qv_named(name, mlirDenseI32ArrayGet(self->ops->context, step.qubits.count,
                                             (const int32_t *)qubits_of(self, step)));
}

/* Returns how many attributes it wrote. */
static size_t describe_term(const circuit_builder *self, qv_step term,
                            MlirNamedAttribute *out_attributes) {
  out_attributes[0] = name_qubits(self, "qubits", term);
  out_attributes[1] = qv_named("paulis", qv_attribute(term.source, "paulis"));
  QV_ARRAY(int32_t) sizes = {0};
  for (size_t i = 1 + term.qubits.count; i < qv_operand_count(term.source); i++)
    QV_PUSH(sizes, __builtin_ctzll((uint64_t)qv_extent(qv_operand(term.source, i), 0)));
  out_attributes[2] = qv_named(
      "matrices", mlirDenseI32ArrayGet(self->ops->context, (intptr_t)sizes.count, sizes.items));
  free(sizes.items);
  return sizes.count ? 3 : 2;
}

static void build_step(circuit_builder *self, qv_step step, uint32_t amplitudes) {
  static const char *const names[] = {
      [QV_OP_PREPARE] = "qv.prepare", [QV_OP_TERM] = "qv.term",
      [QV_OP_PROBS] = "qv.probs",     [QV_OP_STATE] = "qv.state",
      [QV_OP_EXPVAL] = "qv.expval",   [QV_OP_VARIANCE] = "qv.variance",
      [QV_OP_SAMPLES] = "qv.samples"};
  const qv_recording *recording = self->recording;
  MlirLocation location = mlirOperationGetLocation(step.source);
  self->operands.count = 0;
  for (uint32_t i = 0; i < step.operands.count; i++)
    QV_PUSH(self->operands, value_of(self, recording->operands.items[step.operands.first + i]));
  if (step.op_class == QV_OP_GATE) {
    qv_circuit_gate gate = {
        .kind = step.gate,
        .targets = qubits_of(self, step),
        .target_count = step.qubits.count,
        .controls = step.controls.count ? recording->controls.items + step.controls.first : NULL,
        .control_count = step.controls.count,
        .operands = self->operands.items,
        .operand_count = self->operands.count};
    qv_ops_build_gate(self->ops, self->cursor, &gate, location);
    return;
  }
  MlirNamedAttribute attributes[3];
  MlirType type;
  qv_op_parts parts = {
      .name = names[step.op_class], .location = location, .attributes = attributes};
  if (step.op_class == QV_OP_TERM) {
    parts.attribute_count = describe_term(self, step, attributes);
  } else if (step.op_class == QV_OP_PREPARE) {
    attributes[parts.attribute_count++] = name_qubits(self, "targets", step);
    QV_PUSH(self->operands, mlirBlockGetArgument(self->cursor.block, amplitudes));
  } else {
    if (step.qubits.count) attributes[parts.attribute_count++] = name_qubits(self, "qubits", step);
    type = qv_recording_result_type(recording, step);
    parts.results = &type;
    parts.result_count = 1;
  }
  parts.operands = self->operands.items;
  parts.operand_count = self->operands.count;
  MlirOperation op = qv_build(self->cursor, parts);
  if (!parts.result_count) return;
  QV_PUSH(self->results, qv_result(op));
  QV_PUSH(self->result_types, mlirValueGetType(qv_result(op)));
}

/* Those after an outcome may read it, so they wait for its measurement. */
static void build_formulas(circuit_builder *self, const qv_circuit_inputs *inputs) {
  for (; self->value_count < self->formulas.count; self->value_count++) {
    size_t i = self->value_count;
    qv_formula_entry entry =
        self->recording->trace->formulas.entries.items[self->formulas.items[i]];
    if (entry.kind == QV_FORMULA_OUTCOME) return;
    self->values[i] = build_formula(self, entry, inputs->columns[i]);
  }
}

static void build_outcome(circuit_builder *self, qv_step step) {
  const qv_recording *recording = self->recording;
  qv_formula truth = recording->operands.items[step.operands.first];
  MlirLocation location = mlirOperationGetLocation(step.source);
  MlirValue condition = value_of(self, truth);
  bool is_guarded = !qv_formula_is(&recording->trace->formulas, truth, 1);
  if (is_guarded)
    qv_build(self->cursor, (qv_op_parts){"qv.begin_if", location, &condition, 1, NULL, 0, NULL, 0});
  MlirNamedAttribute qubit =
      qv_named("qubit", qv_integer_attribute(self->ops->context,
                                             recording->qubits.items[step.qubits.first]));
  self->values[self->value_count++] = qv_result(qv_build(
      self->cursor, (qv_op_parts){"qv.outcome", location, NULL, 0, &qubit, 1, &self->ops->f64, 1}));
  if (is_guarded) qv_build(self->cursor, (qv_op_parts){.name = "qv.end_if", .location = location});
}

static void build_body(circuit_builder *self, const qv_circuit_inputs *inputs, MlirOperation run) {
  const qv_recording *recording = self->recording;
  MlirContext context = self->ops->context;
  MlirNamedAttribute attributes[] = {
      qv_named("name", qv_string_attribute(context, "q")),
      qv_named("size", qv_integer_attribute(context, recording->qubit_count))};
  qv_build(self->cursor, (qv_op_parts){.name = "qv.qubits",
                                       .location = mlirOperationGetLocation(recording->begin),
                                       .attributes = attributes,
                                       .attribute_count = QV_COUNT_OF(attributes)});
  self->values = qv_allocate(self->formulas.count, sizeof *self->values);
  MlirNamedAttribute shots = qv_named("count", qv_integer_attribute(context, recording->shots));
  if (recording->shots)
    qv_build(self->cursor, (qv_op_parts){"qv.shots", mlirOperationGetLocation(recording->begin),
                                         NULL, 0, &shots, 1, NULL, 0});
  for (size_t i = 0; i < recording->steps.count; i++) {
    build_formulas(self, inputs);
    if (recording->steps.items[i].op_class == QV_OP_OUTCOME)
      build_outcome(self, recording->steps.items[i]);
    else
      build_step(self, recording->steps.items[i], inputs->amplitudes);
  }
  qv_build(self->cursor, (qv_op_parts){.name = "func.return",
                                       .location = mlirOperationGetLocation(run),
                                       .operands = self->results.items,
                                       .operand_count = self->results.count});
}

static MlirOperation build_function(MlirBlock body, MlirType type, MlirLocation location) {
  MlirContext context = mlirTypeGetContext(type);
  MlirOperationState state = mlirOperationStateGet(qv_ref("func.func"), location);
  MlirNamedAttribute attributes[] = {
      qv_named("function_type", mlirTypeAttrGet(type)),
      qv_named("sym_visibility", qv_string_attribute(context, "private")),
      qv_named("qv.circuit", mlirUnitAttrGet(context))};
  mlirOperationStateAddAttributes(&state, QV_COUNT_OF(attributes), attributes);
  MlirRegion region = mlirRegionCreate();
  mlirRegionAppendOwnedBlock(region, body);
  mlirOperationStateAddOwnedRegions(&state, 1, &region);
  return mlirOperationCreate(&state);
}

MlirOperation qv_recording_build(const qv_recording *recording, MlirOperation run,
                                 MlirOperation *out_call) {
  circuit_builder self = {.recording = recording,
                          .ops = recording->trace->ops,
                          .cursor.block = mlirBlockCreate(0, NULL, NULL)};
  MlirLocation location = mlirOperationGetLocation(recording->begin);
  find_formulas(&self);
  bool prepares = recording->steps.items[0].op_class == QV_OP_PREPARE;
  qv_circuit_inputs inputs =
      qv_circuit_inputs_build(recording->trace, self.formulas.items, self.formulas.count,
                              prepares ? recording->amplitudes : QV_NONE, run);
  MlirType *types = qv_allocate(inputs.values.count, sizeof *types);
  for (size_t i = 0; i < inputs.values.count; i++) {
    types[i] = mlirValueGetType(inputs.values.items[i]);
    mlirBlockAddArgument(self.cursor.block, types[i], location);
  }
  build_body(&self, &inputs, run);
  MlirType type = mlirFunctionTypeGet(self.ops->context, (intptr_t)inputs.values.count, types,
                                      (intptr_t)self.results.count, self.result_types.items);
  *out_call =
      qv_build(qv_cursor_before(run), (qv_op_parts){.name = "func.call",
                                                    .location = mlirOperationGetLocation(run),
                                                    .operands = inputs.values.items,
                                                    .operand_count = inputs.values.count,
                                                    .results = self.result_types.items,
                                                    .result_count = self.results.count});
  free(types);
  free(inputs.values.items);
  free(inputs.columns);
  free(self.formulas.items);
  qv_map_clear(&self.place_by_formula);
  free(self.values);
  free(self.operands.items);
  free(self.results.items);
  free(self.result_types.items);
  return build_function(self.cursor.block, type, location);
}
