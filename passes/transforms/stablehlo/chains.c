/* A chain is an element-wise op, with those before it whose results only the chain uses. It becomes
 * one linalg.generic, so no element is computed twice and none between is stored. Upstream's fusion
 * copies the body anew for each op, and recomputes a broadcast operand for each element. */
#include "transforms/stablehlo/steps.h"

#include "support/map.h"
#include "transforms/stablehlo/scalar.h"
#include "transforms/stablehlo/tensors.h"

/* A loop over very many tensors runs out of registers. */
enum { MAX_CHAIN = 256 };

typedef struct chain {
  qv_op_list ops; /* from the last to the first */
  qv_map by_value;
  QV_ARRAY(MlirValue) elements; /* null for a tensor's, until the body is open */
  QV_ARRAY(MlirValue) operands;
  QV_ARRAY(qv_list) maps;
  QV_ARRAY(uint32_t) element_of_operand;
} chain;

static uint32_t find(const chain *self, MlirValue value) {
  return qv_map_get(&self->by_value, qv_key_pointer(value.ptr));
}

static uint32_t add_element(chain *self, MlirValue value, MlirValue element) {
  uint32_t index = (uint32_t)self->elements.count;
  qv_map_set(&self->by_value, qv_key_pointer(value.ptr), index);
  QV_PUSH(self->elements, element);
  return index;
}

static void add_operand(chain *self, MlirValue tensor, const qv_list *map, uint32_t element) {
  QV_PUSH(self->operands, tensor);
  QV_PUSH(self->maps, *map);
  QV_PUSH(self->element_of_operand, element);
}

/* A broadcast is read from its source. */
static void add_input(chain *self, qv_builder builder, MlirValue value) {
  MlirValue scalar = qv_emit_uniform(builder, value);
  uint32_t element = add_element(self, value, scalar);
  if (scalar.ptr) return;
  qv_list map = qv_list_range(qv_rank(value));
  MlirOperation producer = qv_definition(value);
  qv_list added;
  if (qv_op_is(producer, "linalg.broadcast") && qv_is_tensor(qv_operand(producer, 0)) &&
      qv_read_list(producer, "dimensions", QV_ANY_COUNT, &added)) {
    map.count = 0;
    for (int64_t axis = 0; axis < qv_rank(value); axis++)
      if (!qv_list_has(&added, axis)) qv_list_add(&map, axis);
    value = qv_operand(producer, 0);
  }
  add_operand(self, value, &map, element);
}

/* Whether `value` is a slice of the tensor that the result is written into. The loop then works in
 * that slice, and needs no buffer of its own. */
static bool is_updated(MlirValue value, MlirValue result) {
  MlirOperation read = qv_definition(value);
  MlirOpOperand use = mlirValueGetFirstUse(result);
  if (!qv_op_is(read, "tensor.extract_slice") || !use.ptr || mlirOpOperandGetNextUse(use).ptr ||
      !mlirTypeEqual(mlirValueGetType(value), mlirValueGetType(result)))
    return false;
  MlirOperation write = mlirOpOperandGetOwner(use);
  if (!qv_op_is(write, "tensor.insert_slice") ||
      !qv_same(qv_window_tensor(write), qv_window_tensor(read)))
    return false;
  for (int64_t axis = 0; axis < qv_rank(qv_window_tensor(read)); axis++)
    if (!qv_index_equal(qv_window_axis_of(read, axis).offset,
                        qv_window_axis_of(write, axis).offset))
      return false;
  return true;
}

/* Of the result, with its dynamic extents from an input. */
static qv_shape shape_of(qv_builder builder, MlirValue result, MlirValue input) {
  qv_shape shape = {.rank = qv_rank(result)};
  for (int64_t axis = 0; axis < shape.rank; axis++) {
    if (qv_extent(result, axis) >= 0)
      shape.sizes[axis].constant = qv_extent(result, axis);
    else
      shape.sizes[axis].value = qv_emit_index(builder, qv_emit_extent(builder, input, axis));
  }
  return shape;
}

static void add_operands(chain *self, qv_builder builder, MlirValue result) {
  MlirValue output = {0};
  MlirValue shaped = {0};
  uint32_t old = QV_NONE;
  for (size_t i = self->ops.count; i-- > 0;) {
    MlirOperation op = self->ops.items[i];
    for (size_t j = 0; j < qv_operand_count(op); j++) {
      MlirValue value = qv_operand(op, j);
      if (find(self, value) != QV_NONE) continue;
      if (qv_rank(value)) shaped = value;
      if (output.ptr || !is_updated(value, result)) {
        add_input(self, builder, value);
      } else {
        output = value;
        old = add_element(self, value, (MlirValue){0});
      }
    }
    add_element(self, qv_result(op), (MlirValue){0});
  }
  qv_shape shape = shape_of(builder, result, shaped);
  qv_list map = qv_list_range(shape.rank);
  if (!output.ptr) output = qv_emit_empty(builder, &shape, qv_element_type(result));
  add_operand(self, output, &map, old);
}

static void emit(chain *self) {
  MlirValue result = qv_result(self->ops.items[0]);
  qv_builder builder = qv_builder_before(self->ops.items[0]);
  add_operands(self, builder, result);
  MlirOperation loops = qv_open_loops(&builder, (qv_loops){.count = qv_rank(result),
                                                           .inputs = self->operands.count - 1,
                                                           .outputs = 1,
                                                           .operands = self->operands.items,
                                                           .maps = self->maps.items});
  for (size_t i = 0; i < self->operands.count; i++)
    if (self->element_of_operand.items[i] != QV_NONE)
      self->elements.items[self->element_of_operand.items[i]] = qv_loop_element(loops, i);
  MlirValue value = {0};
  for (size_t i = self->ops.count; i-- > 0;) {
    MlirOperation op = self->ops.items[i];
    MlirValue elements[QV_MAX_ARITY] = {0};
    for (size_t j = 0; j < qv_operand_count(op); j++)
      elements[j] = self->elements.items[find(self, qv_operand(op, j))];
    builder.location = mlirOperationGetLocation(op);
    value = self->elements.items[find(self, qv_result(op))] = qv_scalar_emit(builder, op, elements);
  }
  qv_close_loops(&builder, 1, &value);
  mlirValueReplaceAllUsesOfWith(result, value);
  for (size_t i = 0; i < self->ops.count; i++) mlirOperationDestroy(self->ops.items[i]);
}

/* The one chain that holds all users of the op, in its block; or QV_NONE. */
static uint32_t chain_of_users(const qv_map *chain_by_op, MlirOperation op) {
  uint32_t found = QV_NONE;
  for (MlirOpOperand use = mlirValueGetFirstUse(qv_result(op)); use.ptr;
       use = mlirOpOperandGetNextUse(use)) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    uint32_t index = qv_map_get(chain_by_op, qv_key_pointer(user.ptr));
    if (index == QV_NONE || (found != QV_NONE && index != found) ||
        !mlirBlockEqual(mlirOperationGetBlock(user), mlirOperationGetBlock(op)))
      return QV_NONE;
    found = index;
  }
  return found;
}

void qv_chains_lower(const qv_op_list *ops) {
  chain *chains = qv_allocate(ops->count, sizeof *chains);
  uint32_t count = 0;
  qv_map chain_by_op = {0};
  for (size_t i = ops->count; i-- > 0;) {
    uint32_t index = chain_of_users(&chain_by_op, ops->items[i]);
    if (index == QV_NONE || chains[index].ops.count == MAX_CHAIN) index = count++;
    QV_PUSH(chains[index].ops, ops->items[i]);
    qv_map_set(&chain_by_op, qv_key_pointer(ops->items[i].ptr), index);
  }
  for (chain *each = chains; each < chains + count; each++) {
    emit(each);
    qv_map_clear(&each->by_value);
    free(each->ops.items);
    free(each->elements.items);
    free(each->operands.items);
    free(each->maps.items);
    free(each->element_of_operand.items);
  }
  qv_map_clear(&chain_by_op);
  free(chains);
}
