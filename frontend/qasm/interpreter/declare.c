/* Types, and the declarations of variables, inputs, registers and aliases. */
#include "interpreter/machine.h"

#include <math.h>

static uint32_t evaluate_size(qv_qasm_machine *machine, const qv_qasm_expression *size) {
  int64_t value = qv_qasm_evaluate_integer(machine, size, "a size");
  if (value < 1)
    QV_QASM_FAIL_HERE(machine, "a size must be at least 1, not %lld", (long long)value);
  if (value > QV_QASM_MAX_ELEMENTS)
    QV_QASM_FAIL_HERE(machine, "a size of %lld passes the limit of %d", (long long)value,
                      QV_QASM_MAX_ELEMENTS);
  return (uint32_t)value;
}

qv_qasm_type qv_qasm_evaluate_type(qv_qasm_machine *machine, const qv_qasm_type_syntax *syntax) {
  static const qv_qasm_kind kinds[KEYWORD_COUNT] = {
      [KEYWORD_QUBIT] = KIND_QUBITS,      [KEYWORD_BIT] = KIND_BITS,
      [KEYWORD_BOOL] = KIND_BOOL,         [KEYWORD_INT] = KIND_INT,
      [KEYWORD_UINT] = KIND_UINT,         [KEYWORD_FLOAT] = KIND_FLOAT,
      [KEYWORD_ANGLE] = KIND_ANGLE,       [KEYWORD_COMPLEX] = KIND_COMPLEX,
      [KEYWORD_DURATION] = KIND_DURATION, [KEYWORD_STRETCH] = KIND_DURATION,
      [KEYWORD_ARRAY] = KIND_ARRAY,
  };
  return (qv_qasm_type){kinds[syntax->keyword],
                        syntax->width ? evaluate_size(machine, syntax->width) : 0};
}

/* With "#dim", the dimensions are 0. */
qv_qasm_shape *qv_qasm_evaluate_shape(qv_qasm_machine *machine, const qv_qasm_type_syntax *syntax) {
  qv_qasm_shape *shape = qv_qasm_allocate(machine->unit, &machine->unit->scratch, 1, sizeof *shape);
  shape->element = qv_qasm_evaluate_type(machine, syntax->element);
  /* An element is one cell, so bits are held as the number that they spell. */
  if (shape->element.kind == KIND_BITS)
    shape->element.kind = shape->element.width ? KIND_UINT : KIND_BOOL;
  shape->rank = syntax->rank ? evaluate_size(machine, syntax->rank) : syntax->dimensions.count;
  if (shape->rank > QV_QASM_MAX_RANK)
    qv_qasm_fail(machine->unit, syntax->place, "an array may have at most %d dimensions",
                 QV_QASM_MAX_RANK);
  size_t axis = 0;
  for (const qv_qasm_expression *size = syntax->dimensions.first; size; size = size->next)
    shape->dimensions[axis++] = evaluate_size(machine, size);
  return shape;
}

qv_qasm_value qv_qasm_new_storage(qv_qasm_machine *machine, qv_qasm_type type) {
  if (qv_qasm_is_view(type.kind) && type.kind != KIND_BITS)
    QV_QASM_FAIL_HERE(machine, "expected a scalar type or bits here");
  if (type.kind == KIND_BITS) return qv_qasm_new_bits(&machine->memory, type.width);
  return (qv_qasm_value){.type = type, .view = qv_qasm_new_cells(&machine->memory, 1)};
}

static qv_qasm_value new_array(qv_qasm_machine *machine, const qv_qasm_type_syntax *syntax) {
  const qv_qasm_shape *shape = qv_qasm_evaluate_shape(machine, syntax);
  qv_qasm_move_to(machine, syntax->place);
  if (syntax->rank)
    QV_QASM_FAIL_HERE(machine,
                      "'#dim' is only for a subroutine's parameters; give the array's sizes");
  size_t count = 1;
  for (size_t axis = 0; axis < shape->rank; axis++) {
    count *= shape->dimensions[axis];
    if (count > QV_QASM_MAX_ELEMENTS)
      QV_QASM_FAIL_HERE(machine, "this array passes the limit of %d elements",
                        QV_QASM_MAX_ELEMENTS);
  }
  return (qv_qasm_value){
      .type = {KIND_ARRAY, 0}, .view = qv_qasm_new_cells(&machine->memory, count), .shape = shape};
}

typedef struct initializer {
  qv_qasm_value storage;
  const qv_qasm_expression *value;
} initializer;

static void store_value(qv_qasm_machine *machine, const void *what) {
  const initializer *pair = what;
  qv_qasm_store(machine, pair->storage, qv_qasm_evaluate(machine, pair->value));
}

void qv_qasm_initialize(qv_qasm_machine *machine, qv_qasm_value storage,
                        const qv_qasm_expression *value) {
  if (value->kind != EXPRESSION_SET || storage.type.kind != KIND_ARRAY) {
    qv_qasm_for_each_choice(machine, store_value, &(initializer){storage, value});
    return;
  }
  const qv_qasm_shape *shape = storage.shape;
  if (value->items.count != shape->dimensions[0])
    qv_qasm_fail(machine->unit, value->place, "this list has %u value%s, but the array has %u here",
                 value->items.count, qv_qasm_plural(value->items.count), shape->dimensions[0]);
  qv_qasm_shape inner = {.element = shape->element, .rank = shape->rank - 1};
  for (size_t axis = 0; axis < inner.rank; axis++)
    inner.dimensions[axis] = shape->dimensions[axis + 1];
  /* Lists fill only new arrays, whose cells are consecutive. */
  qv_qasm_value row = {.type = inner.rank ? storage.type : shape->element,
                       .view = {NULL, storage.view.first, storage.view.count / value->items.count},
                       .shape = &inner};
  for (const qv_qasm_expression *item = value->items.first; item; item = item->next) {
    qv_qasm_initialize(machine, row, item);
    row.view.first += row.view.count;
  }
}

static const char *element_name(qv_qasm_machine *machine, const char *name,
                                const qv_qasm_value *storage, uint32_t position) {
  if (storage->type.kind == KIND_BITS && storage->type.width)
    return qv_qasm_format(machine->unit, "%s[%u]", name, position);
  uint32_t stride = storage->view.count;
  for (size_t axis = 0; storage->type.kind == KIND_ARRAY && axis < storage->shape->rank; axis++) {
    stride /= storage->shape->dimensions[axis];
    name = qv_qasm_format(machine->unit, "%s[%u]", name, position / stride);
    position %= stride;
  }
  return name;
}

/* A table's value that does not fit its integer type is a mistake, and must not wrap around. */
static qv_qasm_value read_column(qv_qasm_machine *machine, qv_qasm_real column, qv_qasm_type type) {
  if (type.kind == KIND_ANGLE)
    return qv_qasm_convert(&machine->memory, qv_qasm_float_value(column), type, true);
  if (qv_qasm_is_integral(type.kind) && type.width > 0 && type.width <= QV_QASM_EXACT_BITS) {
    double count = ldexp(1, (int)type.width), least = type.kind == KIND_INT ? -count / 2 : 0;
    column = qv_qasm_within(machine->circuit, column, least, least + count - 1);
  }
  return qv_qasm_make_scalar(type, column);
}

static void connect_inputs(qv_qasm_machine *machine, const qv_qasm_statement *statement,
                           qv_qasm_value storage) {
  static const qv_input_type columns[] = {[KIND_BOOL] = QV_INPUT_BOOL,
                                          [KIND_INT] = QV_INPUT_INT,
                                          [KIND_UINT] = QV_INPUT_UINT,
                                          [KIND_FLOAT] = QV_INPUT_FLOAT,
                                          [KIND_ANGLE] = QV_INPUT_ANGLE};
  qv_qasm_type type = storage.type.kind == KIND_ARRAY ? storage.shape->element : storage.type;
  if (type.kind == KIND_BITS) type = (qv_qasm_type){KIND_BOOL, 0};
  if (type.kind > KIND_ANGLE)
    qv_qasm_fail(machine->unit, statement->type->place,
                 "an input must be a float, angle, int, uint, bool or bit, or an array of them");
  qv_qasm_move_to(machine, statement->name_place);
  if (machine->circuit->inputs.count + storage.view.count > QV_QASM_MAX_ELEMENTS)
    QV_QASM_FAIL_HERE(machine, "the program passes the limit of %d inputs", QV_QASM_MAX_ELEMENTS);
  for (uint32_t i = 0; i < storage.view.count; i++) {
    qv_qasm_real column = qv_qasm_circuit_add_input(
        machine->circuit, element_name(machine, statement->name->text, &storage, i),
        columns[type.kind], type.kind == KIND_INT || type.kind == KIND_UINT ? type.width : 0);
    *qv_qasm_cell(&machine->memory, storage.view, i) = read_column(machine, column, type);
  }
}

static qv_qasm_register register_of(const qv_qasm_statement *statement, qv_qasm_type type) {
  return (qv_qasm_register){.name = statement->name->text,
                            .place = statement->name_place,
                            .count = type.width ? type.width : 1,
                            .indexed = type.width > 0,
                            .physical_number = -1};
}

static void add_result_bits(qv_qasm_machine *machine, const qv_qasm_statement *statement,
                            qv_qasm_value storage) {
  qv_qasm_register bits = register_of(statement, storage.type);
  bits.first = storage.view.first;
  bits.is_initialized = statement->value != NULL;
  *QV_QASM_EXTEND(machine->unit, machine->circuit->bit_registers, 1) = bits;
  for (size_t i = 0; i < storage.view.count; i++)
    qv_qasm_cell(&machine->memory, storage.view, i)->is_result = true;
}

/* Qiskit exports empty registers, and never refers to them. */
static bool declares_an_empty_register(const qv_qasm_statement *statement) {
  const qv_qasm_expression *size = statement->type->width;
  qv_qasm_keyword keyword = statement->type->keyword;
  if (!size || statement->value || statement->qualifier ||
      (keyword != KEYWORD_QUBIT && keyword != KEYWORD_BIT))
    return false;
  return size->kind == EXPRESSION_REAL ? size->real == 0
                                       : size->kind == EXPRESSION_INTEGER && size->integer == 0;
}

void qv_qasm_declare(qv_qasm_machine *machine, const qv_qasm_statement *statement) {
  if (declares_an_empty_register(statement)) {
    qv_qasm_bind(machine, statement->name, statement->name_place, (qv_qasm_value){0});
    return;
  }
  qv_qasm_type type = qv_qasm_evaluate_type(machine, statement->type);
  bool is_input = statement->qualifier == KEYWORD_INPUT,
       is_constant = statement->qualifier == KEYWORD_CONST;
  qv_qasm_move_to(machine, statement->place);
  if (type.kind == KIND_QUBITS) {
    if (statement->value || statement->qualifier)
      QV_QASM_FAIL_HERE(machine,
                        "qubits take no value, and cannot be 'const', 'input' or 'output'");
    qv_qasm_bind(machine, statement->name, statement->name_place,
                 qv_qasm_add_qubits(machine, register_of(statement, type)));
    return;
  }
  if (is_constant && !statement->value) QV_QASM_FAIL_HERE(machine, "a constant needs a value");
  if (is_input && statement->value)
    QV_QASM_FAIL_HERE(machine, "an input takes its value from the table, and has no default; for a "
                               "fixed value write 'const'");
  qv_qasm_value storage = type.kind == KIND_ARRAY ? new_array(machine, statement->type)
                                                  : qv_qasm_new_storage(machine, type);
  if (type.kind == KIND_BITS && machine->scope == 0 && !is_input && !is_constant)
    add_result_bits(machine, statement, storage);
  if (is_input)
    connect_inputs(machine, statement, storage);
  else if (statement->value)
    qv_qasm_initialize(machine, storage, statement->value);
  else if (statement->type->keyword == KEYWORD_STRETCH)
    qv_qasm_store(machine, storage, qv_qasm_make_scalar(type, qv_qasm_constant(NAN)));
  qv_qasm_symbol *symbol = qv_qasm_bind(machine, statement->name, statement->name_place, storage);
  symbol->is_constant = is_constant;
  symbol->is_input = is_input;
}

/* Whether an alias of `expression` would give a way to write to a constant. */
static bool reaches_a_constant(const qv_qasm_machine *machine,
                               const qv_qasm_expression *expression) {
  while (expression->kind == EXPRESSION_INDEX) expression = expression->operand;
  if (expression->kind == EXPRESSION_NAME) {
    const qv_qasm_symbol *symbol = qv_qasm_find_symbol(machine, expression->name);
    return symbol && symbol->is_constant;
  }
  for (const qv_qasm_expression *part = expression->items.first; part; part = part->next)
    if (reaches_a_constant(machine, part)) return true;
  return false;
}

/* Qiskit writes registers that overlap as lists of their qubits or bits. */
static qv_qasm_value evaluate_members(qv_qasm_machine *machine, const qv_qasm_expression *set) {
  if (set->items.count == 0) qv_qasm_fail(machine->unit, set->place, "an alias must not be empty");
  uint32_t *list =
      qv_qasm_allocate(machine->unit, &machine->unit->scratch, set->items.count, sizeof *list);
  qv_qasm_value joined = {.type = {KIND_NONE, set->items.count}, .view = {list, 0, 0}};
  for (const qv_qasm_expression *item = set->items.first; item; item = item->next) {
    qv_qasm_value member = qv_qasm_evaluate(machine, item);
    qv_qasm_kind kind = member.type.kind;
    if (joined.view.count == 0) joined.type.kind = kind;
    if ((kind != KIND_QUBITS && kind != KIND_BITS) || kind != joined.type.kind || member.type.width)
      QV_QASM_FAIL_HERE(machine,
                        "an alias in braces lists single qubits or single bits, but this is %s",
                        qv_qasm_describe(&machine->memory, &member));
    list[joined.view.count++] = qv_qasm_view_at(member.view, 0);
  }
  return joined;
}

void qv_qasm_declare_alias(qv_qasm_machine *machine, const qv_qasm_statement *statement) {
  qv_qasm_value value = statement->value->kind == EXPRESSION_SET
                            ? evaluate_members(machine, statement->value)
                            : qv_qasm_evaluate(machine, statement->value);
  if (!qv_qasm_is_view(value.type.kind))
    QV_QASM_FAIL_HERE(
        machine,
        "'let' names qubits, bits or a part of an array, not %s; declare a variable instead",
        qv_qasm_describe(&machine->memory, &value));
  if (value.type.kind == KIND_QUBITS && value.view.list) {
    machine->claims++;
    for (size_t i = 0; i < value.view.count; i++)
      qv_qasm_claim_qubit(machine, value.view.list[i], statement->value->place);
  }
  bool is_constant = reaches_a_constant(machine, statement->value);
  qv_qasm_bind(machine, statement->name, statement->name_place, value)->is_constant = is_constant;
}
