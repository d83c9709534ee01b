/* Indices, ranges and index sets, on registers, arrays and the bits of scalars. */
#include "interpreter/machine.h"

/* Positions along one dimension. */
typedef struct selection {
  qv_qasm_view positions;
  bool is_lone; /* a plain index, which removes the dimension */
} selection;

qv_qasm_integer qv_qasm_range_length(int64_t start, int64_t step, int64_t stop) {
  if (step > 0 ? stop < start : stop > start) return 0;
  return ((qv_qasm_integer)stop - start) / step + 1;
}

int64_t qv_qasm_evaluate_step(qv_qasm_machine *machine, const qv_qasm_expression *step) {
  if (step->kind == EXPRESSION_OMITTED) return 1;
  int64_t value = qv_qasm_evaluate_integer(machine, step, "a range's step");
  if (value == 0)
    QV_QASM_FAIL_HERE(machine, "a range's step must not be 0; the order is start:step:end");
  return value;
}

static const char *name_of(const qv_qasm_reference *base) {
  return base->symbol ? base->symbol->name->text : "the value";
}

static uint32_t known_position(qv_qasm_machine *machine, const qv_qasm_reference *base,
                               int64_t position, uint32_t size, bool ends_range) {
  if (position < -(int64_t)size || position >= size)
    QV_QASM_FAIL_HERE(machine, "index %lld is out of range: '%s' has indices 0 to %u%s",
                      (long long)position, name_of(base), size - 1,
                      ends_range && position == size ? ", and a range includes its end" : "");
  return (uint32_t)(position < 0 ? position + size : position);
}

static uint32_t evaluate_bound(qv_qasm_machine *machine, const qv_qasm_reference *base,
                               const qv_qasm_expression *bound, uint32_t size, bool is_end) {
  return known_position(machine, base, qv_qasm_evaluate_integer(machine, bound, "a slice's bound"),
                        size, is_end);
}

static uint32_t evaluate_position(qv_qasm_machine *machine, const qv_qasm_reference *base,
                                  const qv_qasm_expression *index, uint32_t size) {
  qv_qasm_value value = qv_qasm_to_scalar(&machine->memory, qv_qasm_evaluate(machine, index));
  if (!value.node)
    return known_position(
        machine, base, qv_qasm_to_known_integer(&machine->memory, value, "an index"), size, false);
  if (!qv_qasm_is_integral(value.type.kind))
    QV_QASM_FAIL_HERE(machine, "an index must be an integer, not %s",
                      qv_qasm_describe(&machine->memory, &value));
  if (!qv_qasm_can_choose(machine))
    QV_QASM_FAIL_HERE(machine,
                      "an index that depends on an input or a measurement cannot follow, in one "
                      "statement, a call that acts on qubits or changes outer variables, or stand "
                      "in a 'let', a 'switch' or a "
                      "loop's range; store the call's result or the element in a variable first");
  return qv_qasm_choose_position(machine, qv_qasm_scalar_real(&value), size);
}

static uint32_t *new_list(qv_qasm_machine *machine, size_t count) {
  if (count > QV_QASM_MAX_ELEMENTS)
    QV_QASM_FAIL_HERE(machine, "this selects more than the limit of %d elements",
                      QV_QASM_MAX_ELEMENTS);
  qv_qasm_spend(machine->unit, count);
  return qv_qasm_allocate(machine->unit, &machine->unit->scratch, count, sizeof(uint32_t));
}

static qv_qasm_view select_range(qv_qasm_machine *machine, const qv_qasm_reference *base,
                                 const qv_qasm_expression *range, uint32_t size) {
  const qv_qasm_expression *from = range->items.first, *to = from->next->next;
  int64_t step = qv_qasm_evaluate_step(machine, from->next);
  uint32_t start = step > 0 ? 0 : size - 1, stop = size - 1 - start;
  if (from->kind != EXPRESSION_OMITTED) start = evaluate_bound(machine, base, from, size, false);
  if (to->kind != EXPRESSION_OMITTED) stop = evaluate_bound(machine, base, to, size, true);
  uint32_t count = (uint32_t)qv_qasm_range_length(start, step, stop);
  if (count == 0)
    qv_qasm_fail(machine->unit, range->place,
                 "this range selects nothing; the order is start:step:end");
  if (step == 1) return (qv_qasm_view){NULL, start, count};
  uint32_t *list = new_list(machine, count);
  for (uint32_t i = 0; i < count; i++) list[i] = (uint32_t)(start + i * step);
  return (qv_qasm_view){list, 0, count};
}

static selection select_positions(qv_qasm_machine *machine, const qv_qasm_reference *base,
                                  const qv_qasm_expression *index, uint32_t size) {
  if (index->kind == EXPRESSION_RANGE)
    return (selection){select_range(machine, base, index, size), false};
  if (index->kind != EXPRESSION_SET)
    return (selection){{NULL, evaluate_position(machine, base, index, size), 1}, true};
  if (index->items.count == 0)
    qv_qasm_fail(machine->unit, index->place, "an index set must not be empty");
  uint32_t *list = new_list(machine, index->items.count);
  size_t count = 0;
  for (const qv_qasm_expression *item = index->items.first; item; item = item->next)
    list[count++] = evaluate_position(machine, base, item, size);
  return (selection){{list, 0, index->items.count}, false};
}

/* The elements of `whole` at `positions`. */
static qv_qasm_view subview(qv_qasm_machine *machine, qv_qasm_view whole, qv_qasm_view positions) {
  if (!positions.list && whole.list)
    return (qv_qasm_view){whole.list + positions.first, 0, positions.count};
  if (!positions.list) return (qv_qasm_view){NULL, whole.first + positions.first, positions.count};
  uint32_t *list = new_list(machine, positions.count);
  for (size_t i = 0; i < positions.count; i++) list[i] = qv_qasm_view_at(whole, positions.list[i]);
  return (qv_qasm_view){list, 0, positions.count};
}

/* Row-major positions after one more dimension of `size` is indexed. */
static qv_qasm_view descend(qv_qasm_machine *machine, qv_qasm_view outer, uint32_t size,
                            qv_qasm_view inner) {
  if (outer.count == 1 && !inner.list)
    return (qv_qasm_view){NULL, qv_qasm_view_at(outer, 0) * size + inner.first, inner.count};
  uint32_t *list = new_list(machine, (size_t)outer.count * inner.count);
  for (size_t i = 0; i < outer.count; i++)
    for (size_t j = 0; j < inner.count; j++)
      list[i * inner.count + j] = qv_qasm_view_at(outer, i) * size + qv_qasm_view_at(inner, j);
  return (qv_qasm_view){list, 0, outer.count * inner.count};
}

static qv_qasm_reference index_array(qv_qasm_machine *machine, qv_qasm_reference base,
                                     qv_qasm_list indices) {
  const qv_qasm_shape *shape = base.storage.shape;
  if (indices.count > shape->rank)
    QV_QASM_FAIL_HERE(machine, "'%s' has %u dimension%s, but %u indices are given", name_of(&base),
                      shape->rank, qv_qasm_plural(shape->rank), indices.count);
  qv_qasm_shape kept = {.element = shape->element};
  qv_qasm_view positions = {NULL, 0, 1};
  const qv_qasm_expression *index = indices.first;
  for (size_t axis = 0; axis < shape->rank; axis++) {
    uint32_t size = shape->dimensions[axis];
    selection chosen = {{NULL, 0, size}, false};
    if (index) {
      chosen = select_positions(machine, &base, index, size);
      index = index->next;
    }
    if (!chosen.is_lone) kept.dimensions[kept.rank++] = chosen.positions.count;
    positions = descend(machine, positions, size, chosen.positions);
  }
  base.storage.view = subview(machine, base.storage.view, positions);
  if (kept.rank == 0) {
    base.storage.type = shape->element;
    return base;
  }
  qv_qasm_shape *stored =
      qv_qasm_allocate(machine->unit, &machine->unit->scratch, 1, sizeof *stored);
  *stored = kept;
  base.storage.shape = stored;
  return base;
}

static qv_qasm_reference index_scalar(qv_qasm_machine *machine, qv_qasm_reference base,
                                      const qv_qasm_expression *index) {
  qv_qasm_type type = base.storage.type;
  if (base.bits.count == 0) base.bits.count = type.width ? type.width : 64;
  selection chosen = select_positions(machine, &base, index, base.bits.count);
  base.bits = subview(machine, base.bits, chosen.positions);
  base.is_lone_bit = chosen.is_lone;
  return base;
}

qv_qasm_reference qv_qasm_index(qv_qasm_machine *machine, qv_qasm_reference base,
                                const qv_qasm_expression *indexed) {
  qv_qasm_type type = base.storage.type;
  qv_qasm_move_to(machine, indexed->place);
  if (type.kind == KIND_ARRAY) return index_array(machine, base, indexed->items);
  bool is_integer = type.kind == KIND_INT || type.kind == KIND_UINT;
  if (!is_integer && (type.width == 0 || (type.kind != KIND_ANGLE && !qv_qasm_is_view(type.kind))))
    QV_QASM_FAIL_HERE(machine, "'%s' is %s, and takes no index", name_of(&base),
                      qv_qasm_describe(&machine->memory, &base.storage));
  if (indexed->items.count > 1)
    QV_QASM_FAIL_HERE(
        machine, "'%s' takes one index; several elements are chosen with braces, as in [{0, 2}]",
        name_of(&base));
  if (!qv_qasm_is_view(type.kind)) return index_scalar(machine, base, indexed->items.first);
  selection chosen =
      select_positions(machine, &base, indexed->items.first, base.storage.view.count);
  base.storage.view = subview(machine, base.storage.view, chosen.positions);
  base.storage.type.width = chosen.is_lone ? 0 : chosen.positions.count;
  return base;
}
