/* Builds a circuit's body for a front end. */
#include "dialect/circuit_module.h"
#include "dialect/ops.h"
#include "passes/places.h"
#include "support/near.h"

#include <stdio.h>

typedef struct physical_qubit {
  uint32_t number, qubit;
  MlirLocation location;
  MlirOperation op;
} physical_qubit;

struct qv_circuit_builder {
  qv_ops *ops;
  MlirLocation location;
  /* The circuit's body. Its one argument is the row, whose length is known only at the end. */
  MlirBlock block;
  MlirOperation last_declaration;
  uint32_t input_count, qubit_count;
  QV_ARRAY(physical_qubit) physical;
  qv_near_map constant_by_number;
  QV_ARRAY(MlirValue) constants;
};

qv_circuit_builder *qv_circuit_builder_create(MlirContext context, qv_location location) {
  qv_circuit_builder *builder = qv_allocate(1, sizeof *builder);
  builder->ops = qv_ops_create(context);
  builder->location = qv_location_to_mlir(context, location);
  MlirType row = mlirUnrankedTensorTypeGet(builder->ops->f64);
  builder->block = mlirBlockCreate(1, &row, &builder->location);
  return builder;
}

void qv_circuit_builder_destroy(qv_circuit_builder *builder) {
  if (!builder) return;
  if (builder->block.ptr) mlirBlockDestroy(builder->block);
  qv_ops_destroy(builder->ops);
  qv_near_clear(&builder->constant_by_number);
  free(builder->constants.items);
  free(builder->physical.items);
  free(builder);
}

static qv_cursor at_end(const qv_circuit_builder *builder) {
  return (qv_cursor){.block = builder->block};
}

static MlirLocation locate(const qv_circuit_builder *builder, qv_location location) {
  return qv_places_location(builder->ops->context, location);
}

static MlirNamedAttribute integer(const qv_circuit_builder *builder, const char *name, int64_t n) {
  return qv_named(name, qv_integer_attribute(builder->ops->context, n));
}

static MlirNamedAttribute string(const qv_circuit_builder *builder, const char *name,
                                 const char *text) {
  return qv_named(name, qv_string_attribute(builder->ops->context, text));
}

static MlirOperation build_at(const qv_circuit_builder *builder, qv_cursor cursor,
                              qv_location location, qv_op_parts parts) {
  parts.location = locate(builder, location);
  MlirOperation op = qv_build(cursor, parts);
  qv_places_note(op, location);
  return op;
}

static MlirOperation append(const qv_circuit_builder *builder, qv_location location,
                            qv_op_parts parts) {
  return build_at(builder, at_end(builder), location, parts);
}

/* Declarations gather at the top, where no pass has to look past them. */
static MlirOperation declare(qv_circuit_builder *builder, qv_location location, qv_op_parts parts) {
  MlirOperation next = builder->last_declaration.ptr
                           ? mlirOperationGetNextInBlock(builder->last_declaration)
                           : mlirBlockGetFirstOperation(builder->block);
  builder->last_declaration = build_at(builder, (qv_cursor){builder->block, next}, location, parts);
  return builder->last_declaration;
}

MlirValue qv_circuit_builder_declare_input(qv_circuit_builder *builder, const char *name,
                                           qv_input_type type, uint32_t width,
                                           qv_location location) {
  MlirValue row = mlirBlockGetArgument(builder->block, 0);
  builder->input_count++;
  MlirNamedAttribute attributes[2] = {string(builder, "name", name)};
  size_t count = 1;
  if (type != QV_INPUT_FLOAT) {
    char spelling[32];
    (void)snprintf(spelling, sizeof spelling, width ? "%s[%u]" : "%s", qv_input_type_name(type),
                   width);
    attributes[count++] = string(builder, "type", spelling);
  }
  return qv_result(declare(builder, location,
                           (qv_op_parts){.name = "qv.input",
                                         .operands = &row,
                                         .operand_count = 1,
                                         .attributes = attributes,
                                         .attribute_count = count,
                                         .results = &builder->ops->f64,
                                         .result_count = 1}));
}

static void declare_register(qv_circuit_builder *builder, const char *op_name, const char *name,
                             uint32_t count, bool indexed, qv_location location) {
  MlirNamedAttribute attributes[] = {string(builder, "name", name),
                                     integer(builder, "size", count)};
  declare(builder, location,
          (qv_op_parts){.name = op_name,
                        .attributes = attributes,
                        .attribute_count = indexed || count != 1 ? 2 : 1});
}

void qv_circuit_builder_declare_qubits(qv_circuit_builder *builder, const char *name,
                                       uint32_t count, bool indexed, qv_location location) {
  declare_register(builder, "qv.qubits", name, count, indexed, location);
  builder->qubit_count += count;
}

void qv_circuit_builder_declare_bits(qv_circuit_builder *builder, const char *name, uint32_t count,
                                     bool indexed, qv_location location) {
  declare_register(builder, "qv.bits", name, count, indexed, location);
}

void qv_circuit_builder_declare_physical_qubit(qv_circuit_builder *builder, uint32_t number,
                                               qv_location location) {
  MlirNamedAttribute attribute = integer(builder, "number", number);
  physical_qubit qubit = {
      number, builder->qubit_count++, qv_location_to_mlir(builder->ops->context, location), {0}};
  qubit.op = declare(
      builder, location,
      (qv_op_parts){.name = "qv.physical_qubit", .attributes = &attribute, .attribute_count = 1});
  QV_PUSH(builder->physical, qubit);
}

MlirValue qv_circuit_builder_constant(qv_circuit_builder *builder, double constant) {
  MlirAttribute number = qv_ops_number(builder->ops, constant);
  uint32_t index = qv_near_get(&builder->constant_by_number, qv_near_float(number));
  if (index != QV_NONE) return builder->constants.items[index];
  MlirValue value = qv_ops_build_constant(builder->ops, at_end(builder), number, builder->location);
  qv_near_set(&builder->constant_by_number, qv_near_float(number),
              (uint32_t)builder->constants.count);
  QV_PUSH(builder->constants, value);
  qv_places_note_constant(builder->ops->context);
  return value;
}

MlirValue qv_circuit_builder_operation(qv_circuit_builder *builder, qv_operator op, MlirValue a,
                                       MlirValue b, qv_location location) {
  MlirValue value =
      qv_ops_build_arithmetic(builder->ops, at_end(builder), op, a, b, locate(builder, location));
  qv_places_note(qv_definition(value), location);
  return value;
}

void qv_circuit_builder_gate(qv_circuit_builder *builder, const qv_circuit_gate *gate) {
  qv_places_note(
      qv_ops_build_gate(builder->ops, at_end(builder), gate, locate(builder, gate->location)),
      gate->location);
}

void qv_circuit_builder_measure(qv_circuit_builder *builder, uint32_t qubit, uint32_t bit,
                                qv_location location) {
  MlirNamedAttribute attributes[] = {integer(builder, "bit", bit),
                                     integer(builder, "qubit", qubit)};
  append(builder, location,
         (qv_op_parts){.name = "qv.measure",
                       .attributes = attributes,
                       .attribute_count = QV_COUNT_OF(attributes)});
}

MlirValue qv_circuit_builder_outcome(qv_circuit_builder *builder, uint32_t qubit,
                                     qv_location location) {
  MlirNamedAttribute attribute = integer(builder, "qubit", qubit);
  return qv_result(append(builder, location,
                          (qv_op_parts){.name = "qv.outcome",
                                        .attributes = &attribute,
                                        .attribute_count = 1,
                                        .results = &builder->ops->f64,
                                        .result_count = 1}));
}

void qv_circuit_builder_reset(qv_circuit_builder *builder, uint32_t qubit, qv_location location) {
  MlirNamedAttribute attribute = integer(builder, "qubit", qubit);
  append(builder, location,
         (qv_op_parts){.name = "qv.reset", .attributes = &attribute, .attribute_count = 1});
}

MlirValue qv_circuit_builder_read_bit(qv_circuit_builder *builder, uint32_t bit,
                                      qv_location location) {
  MlirValue value =
      qv_ops_build_read_bit(builder->ops, at_end(builder), bit, locate(builder, location));
  qv_places_note(qv_definition(value), location);
  return value;
}

void qv_circuit_builder_write_bit(qv_circuit_builder *builder, uint32_t bit, MlirValue value,
                                  qv_location location) {
  MlirNamedAttribute attribute = integer(builder, "bit", bit);
  append(builder, location,
         (qv_op_parts){.name = "qv.write_bit",
                       .operands = &value,
                       .operand_count = 1,
                       .attributes = &attribute,
                       .attribute_count = 1});
}

void qv_circuit_builder_begin_if(qv_circuit_builder *builder, MlirValue condition,
                                 qv_location location) {
  append(builder, location,
         (qv_op_parts){.name = "qv.begin_if", .operands = &condition, .operand_count = 1});
}

void qv_circuit_builder_end_if(qv_circuit_builder *builder, qv_location location) {
  append(builder, location, (qv_op_parts){.name = "qv.end_if"});
}

static void set_number(MlirOperation op, const char *name, int64_t n) {
  mlirOperationSetAttributeByName(op, qv_ref(name),
                                  qv_integer_attribute(mlirOperationGetContext(op), n));
}

static uint32_t renumbered(const qv_map *moves, uint32_t qubit) {
  uint32_t moved = qv_map_get(moves, qv_key_number(qubit));
  return moved == QV_NONE ? qubit : moved;
}

static void renumber_list(MlirOperation gate, const char *name, const qv_map *moves) {
  MlirAttribute list = qv_attribute(gate, name);
  if (!list.ptr) return;
  intptr_t count = mlirDenseArrayGetNumElements(list);
  int32_t *qubits = qv_allocate((size_t)count, sizeof *qubits);
  for (intptr_t i = 0; i < count; i++)
    qubits[i] = (int32_t)renumbered(moves, (uint32_t)mlirDenseI32ArrayGetElement(list, i));
  mlirOperationSetAttributeByName(
      gate, qv_ref(name), mlirDenseI32ArrayGet(mlirOperationGetContext(gate), count, qubits));
  free(qubits);
}

static int compare_numbers(const void *a, const void *b) {
  uint32_t left = ((const physical_qubit *)a)->number;
  uint32_t right = ((const physical_qubit *)b)->number;
  return (left > right) - (left < right);
}

/* The declarations stay where they are, and trade their numbers. */
static void sort_physical_qubits(qv_circuit_builder *builder) {
  size_t count = builder->physical.count;
  if (!count) return;
  physical_qubit *sorted = qv_allocate(count, sizeof *sorted);
  memcpy(sorted, builder->physical.items, count * sizeof *sorted);
  qsort(sorted, count, sizeof *sorted, compare_numbers);
  qv_map moves = {0};
  for (size_t i = 0; i < count; i++) {
    physical_qubit place = builder->physical.items[i];
    set_number(place.op, "number", sorted[i].number);
    mlirOperationSetLocation(place.op, sorted[i].location);
    qv_map_set(&moves, qv_key_number(sorted[i].qubit), place.qubit);
  }
  QV_EACH_OP(op, builder->block) {
    qv_op_class op_class = qv_ops_classify(builder->ops, op).op_class;
    if (op_class == QV_OP_MEASURE || op_class == QV_OP_OUTCOME || op_class == QV_OP_RESET)
      set_number(op, "qubit", renumbered(&moves, qv_number(op, "qubit")));
    if (op_class != QV_OP_GATE) continue;
    renumber_list(op, "targets", &moves);
    renumber_list(op, "controls", &moves);
    renumber_list(op, "negcontrols", &moves);
  }
  qv_map_clear(&moves);
  free(sorted);
}

MlirModule qv_circuit_builder_finish(qv_circuit_builder *builder) {
  sort_physical_qubits(builder);
  MlirBlock body = builder->block;
  builder->block = (MlirBlock){0};
  return qv_circuit_module_create(body, builder->input_count, builder->location);
}
