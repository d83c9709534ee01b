/* A tensor is passed whole, so that nothing is copied. Scalars, booleans and stray elements are
 * gathered into one further tensor. */
#include "stage/inputs.h"

enum {
  /* A batch keeps a computed argument for all its rows at once, so a mostly unread one is costly.
   */
  MAX_ELEMENTS_PER_READ = 64,
  /* Beyond these, a tensor becomes an argument only if that saves many extractions. */
  MAX_COMPUTED_ARGUMENTS = 32,
  MANY_READS = 16,
};

typedef struct source {
  qv_node_id node;
  uint32_t read_count, argument;
} source;

static int compare_sources(const void *a, const void *b) {
  qv_node_id left = ((const source *)a)->node, right = ((const source *)b)->node;
  return (left > right) - (left < right);
}

static bool is_computed(const qv_trace *trace, qv_node_id node) {
  MlirValue value = qv_node_at(trace, node)->value;
  return !value.ptr || qv_definition(value).ptr;
}

static bool can_pass_whole(const qv_trace *trace, source tensor, size_t computed_count) {
  MlirType type = qv_node_at(trace, tensor.node)->type;
  int64_t size = qv_type_size(type);
  if (!mlirTypeIsARankedTensor(type) || size > INT32_MAX / 2) return false;
  if (!is_computed(trace, tensor.node) && !qv_integer_width(qv_type_element(type))) return true;
  return size / MAX_ELEMENTS_PER_READ <= tensor.read_count &&
         (computed_count < MAX_COMPUTED_ARGUMENTS || tensor.read_count >= MANY_READS);
}

static MlirValue emit_whole(qv_trace *trace, qv_node_id node, MlirOperation user) {
  MlirValue tensor = qv_residual(trace, node, user);
  if (!qv_integer_width(qv_element_type(tensor))) return tensor;
  qv_shape shape = {0};
  qv_shape_read(mlirValueGetType(tensor), &shape);
  MlirType type =
      mlirRankedTensorTypeGet(shape.rank, shape.extents, trace->ops->f64, mlirAttributeGetNull());
  return qv_emit(qv_builder_before(user), "arith.uitofp", type, 1, &tensor);
}

static MlirValue emit_column(qv_trace *trace, qv_formula_entry column, MlirOperation user) {
  qv_builder builder = qv_builder_before(user);
  MlirValue value = qv_residual(trace, column.node, user);
  bool is_complex = mlirTypeIsAComplex(qv_element_type(value));
  trace->code_size++;
  if (qv_is_tensor(value)) {
    qv_shape shape = {0};
    int64_t position[QV_MAX_RANK] = {0};
    qv_index at[QV_MAX_RANK];
    qv_shape_read(mlirValueGetType(value), &shape);
    qv_shape_position(&shape, is_complex ? column.column / 2 : column.column, position);
    for (int64_t axis = 0; axis < shape.rank; axis++)
      at[axis] = (qv_index){.constant = position[axis]};
    value = qv_emit_extract(builder, value, at);
  }
  if (mlirTypeIsAF64(mlirValueGetType(value))) return value;
  const char *part = column.column % 2 ? "complex.im" : "complex.re";
  return qv_emit(builder, is_complex ? part : "arith.uitofp", trace->ops->f64, 1, &value);
}

typedef struct source_list {
  QV_ARRAY(source) sources;
  qv_map by_node;
} source_list;

static source *find_source(source_list *list, qv_node_id node) {
  uint32_t index = qv_map_get(&list->by_node, qv_key_number(node));
  if (index != QV_NONE && index < list->sources.count) return &list->sources.items[index];
  qv_map_set(&list->by_node, qv_key_number(node), (uint32_t)list->sources.count);
  QV_PUSH(list->sources, (source){node, 0, QV_NONE});
  return &list->sources.items[list->sources.count - 1];
}

qv_circuit_inputs qv_circuit_inputs_build(qv_trace *trace, const qv_formula *formulas, size_t count,
                                          qv_node_id amplitudes, MlirOperation user) {
  qv_circuit_inputs inputs = {.columns = qv_allocate(count, sizeof *inputs.columns)};
  const qv_formula_entry *entries = trace->formulas.entries.items;
  source_list list = {0};
  if (amplitudes != QV_NONE) find_source(&list, amplitudes);
  for (size_t i = 0; i < count; i++)
    if (entries[formulas[i]].kind == QV_FORMULA_COLUMN)
      find_source(&list, entries[formulas[i]].node)->read_count++;

  /* The function's arguments have the first nodes, so they keep their order. */
  if (list.sources.count)
    qsort(list.sources.items, list.sources.count, sizeof *list.sources.items, compare_sources);
  size_t computed_count = 0;
  for (size_t i = 0; i < list.sources.count; i++) {
    source *tensor = &list.sources.items[i];
    qv_map_set(&list.by_node, qv_key_number(tensor->node), (uint32_t)i);
    if (tensor->node != amplitudes && !can_pass_whole(trace, *tensor, computed_count)) continue;
    computed_count += is_computed(trace, tensor->node);
    tensor->argument = (uint32_t)inputs.values.count;
    if (tensor->node == amplitudes) inputs.amplitudes = tensor->argument;
    QV_PUSH(inputs.values, emit_whole(trace, tensor->node, user));
  }

  QV_ARRAY(MlirValue) gathered = {0};
  for (size_t i = 0; i < count; i++) {
    qv_formula_entry entry = entries[formulas[i]];
    if (entry.kind != QV_FORMULA_COLUMN) continue;
    inputs.columns[i] = (qv_input_column){find_source(&list, entry.node)->argument, entry.column};
    if (inputs.columns[i].argument != QV_NONE) continue;
    inputs.columns[i] = (qv_input_column){(uint32_t)inputs.values.count, (int64_t)gathered.count};
    QV_PUSH(gathered, emit_column(trace, entry, user));
  }
  if (gathered.count) {
    MlirType type = mlirRankedTensorTypeGet(1, (int64_t[]){(int64_t)gathered.count},
                                            trace->ops->f64, mlirAttributeGetNull());
    QV_PUSH(inputs.values, qv_emit(qv_builder_before(user), "tensor.from_elements", type,
                                   gathered.count, gathered.items));
  }
  free(gathered.items);
  free(list.sources.items);
  qv_map_clear(&list.by_node);
  return inputs;
}
