#include "transforms/scatter/dimensions.h"

#include "support/array.h"

#include <ctype.h>
#include <inttypes.h>

typedef struct axis_list {
  const char *name;
  int64_t count;
  int64_t axes[QV_MAX_RANK];
} axis_list;

enum { WINDOW, INSERTED, INPUT_BATCH, INDEX_BATCH, INDEXED, VECTOR, FIELD_COUNT };

static const char *const field_names[FIELD_COUNT] = {
    [WINDOW] = "update_window_dims",
    [INSERTED] = "inserted_window_dims",
    [INPUT_BATCH] = "input_batching_dims",
    [INDEX_BATCH] = "scatter_indices_batching_dims",
    [INDEXED] = "scatter_dims_to_operand_dims",
    [VECTOR] = "index_vector_dim",
};

typedef struct reader {
  const char *at, *end;
} reader;

static bool take(reader *text, const char *word) {
  while (text->at < text->end && isspace((unsigned char)*text->at)) text->at++;
  size_t length = strlen(word);
  if ((size_t)(text->end - text->at) < length || memcmp(text->at, word, length) != 0) return false;
  text->at += length;
  return true;
}

static bool take_axis(reader *text, axis_list *list) {
  int64_t sign = take(text, "-") ? -1 : 1;
  const char *start = text->at;
  int64_t axis = 0;
  for (; text->at < text->end && isdigit((unsigned char)*text->at) && axis <= INT32_MAX; text->at++)
    axis = (axis * 10) + (*text->at - '0');
  if (text->at == start || list->count == QV_MAX_RANK) return false;
  list->axes[list->count++] = sign * axis;
  return true;
}

static bool take_list(reader *text, axis_list *list) {
  if (!take(text, "[")) return false;
  if (take(text, "]")) return true;
  do {
    if (!take_axis(text, list)) return false;
  } while (take(text, ","));
  return take(text, "]");
}

/* scatter<name = [1, 2], ..., index_vector_dim = 1>, where a field that is empty or 0 may lack. */
static bool take_fields(reader *text, axis_list *fields) {
  bool seen[FIELD_COUNT] = {0};
  if (!take(text, "scatter") || !take(text, "<")) return false;
  if (take(text, ">")) return true;
  do {
    int field = 0;
    while (field < FIELD_COUNT && !take(text, field_names[field])) field++;
    if (field == FIELD_COUNT || seen[field] || !take(text, "=")) return false;
    seen[field] = true;
    if (!(field == VECTOR ? take_axis : take_list)(text, &fields[field])) return false;
  } while (take(text, ","));
  return take(text, ">");
}

static bool read_fields(MlirOperation op, axis_list *fields) {
  for (int field = 0; field < FIELD_COUNT; field++)
    fields[field] = (axis_list){.name = field_names[field]};
  MlirAttribute numbers = qv_attribute(op, "scatter_dimension_numbers");
  if (!numbers.ptr || !mlirAttributeIsAOpaque(numbers))
    return qv_fail(op, "a scatter needs 'scatter_dimension_numbers = #stablehlo.scatter<...>'");
  MlirStringRef data = mlirOpaqueAttrGetData(numbers);
  reader text = {data.data, data.data + data.length};
  return take_fields(&text, fields) ||
         qv_fail(op, "cannot read 'scatter_dimension_numbers' at '%.*s'", (int)(text.end - text.at),
                 text.at);
}

static bool may_be_equal(int64_t a, int64_t b) { return a < 0 || b < 0 || a == b; }

static bool same_shape(MlirValue a, MlirValue b) {
  if (qv_rank(a) != qv_rank(b)) return false;
  for (int64_t axis = 0; axis < qv_rank(a); axis++)
    if (qv_extent(a, axis) != qv_extent(b, axis)) return false;
  return true;
}

static bool is_index_type(MlirType type) {
  if (!mlirTypeIsAInteger(type)) return mlirTypeIsAIndex(type);
  return mlirIntegerTypeGetWidth(type) >= 2 && mlirIntegerTypeGetWidth(type) <= 64;
}

static bool read_operands(qv_scatter *scatter) {
  MlirOperation op = scatter->op;
  size_t count = scatter->count = (size_t)mlirOperationGetNumResults(op);
  if (!count || qv_operand_count(op) != (2 * count) + 1 || mlirOperationGetNumSuccessors(op))
    return qv_fail(op, "a scatter takes N inputs, the indices and N updates, and has N results");
  for (size_t i = 0; i < qv_operand_count(op); i++) {
    MlirValue operand = qv_operand(op, i);
    if (!qv_is_tensor(operand) || qv_rank(operand) > QV_MAX_RANK ||
        mlirRankedTensorTypeGetEncoding(mlirValueGetType(operand)).ptr)
      return qv_fail(op, "operand %zu must be a tensor of rank 0 to %d, without an encoding", i,
                     QV_MAX_RANK);
    if (mlirOperationEqual(qv_definition(operand), op))
      return qv_fail(op, "a scatter cannot use its own result");
  }
  scatter->input = qv_operand(op, 0);
  scatter->indices = qv_operand(op, count);
  scatter->update = qv_operand(op, count + 1);
  if (!is_index_type(qv_element_type(scatter->indices)))
    return qv_fail(op, "the indices must be integers of 2 to 64 bits");
  for (size_t i = 0; i < count; i++) {
    MlirValue input = qv_operand(op, i);
    MlirValue update = qv_operand(op, count + 1 + i);
    if (!same_shape(input, scatter->input) || !same_shape(update, scatter->update))
      return qv_fail(op, "all inputs must have one shape, and so must all updates");
    if (!mlirTypeEqual(qv_element_type(input), qv_element_type(update)))
      return qv_fail(op, "update %zu must have the element type of its input", i);
    if (!mlirTypeEqual(mlirValueGetType(input),
                       mlirValueGetType(mlirOperationGetResult(op, (intptr_t)i))))
      return qv_fail(op, "result %zu must have the type of its input", i);
  }
  return true;
}

static int64_t find(const axis_list *list, int64_t axis) {
  for (int64_t i = 0; i < list->count; i++)
    if (list->axes[i] == axis) return i;
  return QV_NO_AXIS;
}

static bool check_list(MlirOperation op, const axis_list *list, MlirValue tensor, bool ascends) {
  for (int64_t i = 0; i < list->count; i++) {
    int64_t axis = list->axes[i];
    if (axis < 0 || axis >= qv_rank(tensor))
      return qv_fail(op, "'%s' names axis %" PRId64 " of a tensor of rank %" PRId64, list->name,
                     axis, qv_rank(tensor));
    if (find(list, axis) != i)
      return qv_fail(op, "'%s' names axis %" PRId64 " twice", list->name, axis);
    if (ascends && i && axis < list->axes[i - 1])
      return qv_fail(op, "'%s' must ascend", list->name);
  }
  return true;
}

static bool check_disjoint(MlirOperation op, const axis_list *a, const axis_list *b) {
  for (int64_t i = 0; i < a->count; i++)
    if (find(b, a->axes[i]) != QV_NO_AXIS)
      return qv_fail(op, "'%s' and '%s' both name axis %" PRId64, a->name, b->name, a->axes[i]);
  return true;
}

static bool check_lists(const qv_scatter *scatter, const axis_list *fields) {
  MlirOperation op = scatter->op;
  return check_list(op, &fields[WINDOW], scatter->update, true) &&
         check_list(op, &fields[INSERTED], scatter->input, true) &&
         check_list(op, &fields[INPUT_BATCH], scatter->input, true) &&
         check_list(op, &fields[INDEX_BATCH], scatter->indices, false) &&
         check_list(op, &fields[INDEXED], scatter->input, false) &&
         check_disjoint(op, &fields[INSERTED], &fields[INPUT_BATCH]) &&
         check_disjoint(op, &fields[INDEXED], &fields[INPUT_BATCH]) &&
         check_disjoint(op, &fields[VECTOR], &fields[INDEX_BATCH]);
}

static bool check_counts(const qv_scatter *scatter, const axis_list *fields) {
  MlirOperation op = scatter->op;
  int64_t vector = fields[VECTOR].axes[0];
  int64_t rank = qv_rank(scatter->indices);
  if (vector < 0 || vector > rank)
    return qv_fail(op, "'index_vector_dim' must be from 0 to the indices' rank, %" PRId64, rank);
  int64_t components = vector < rank ? qv_extent(scatter->indices, vector) : 1;
  if (components != fields[INDEXED].count)
    return qv_fail(op, "an index vector must have the static length of '%s', %" PRId64,
                   fields[INDEXED].name, fields[INDEXED].count);
  if (fields[INPUT_BATCH].count != fields[INDEX_BATCH].count)
    return qv_fail(op, "'%s' and '%s' must have one length", fields[INPUT_BATCH].name,
                   fields[INDEX_BATCH].name);
  int64_t named = fields[WINDOW].count + fields[INSERTED].count + fields[INPUT_BATCH].count;
  if (named != qv_rank(scatter->input))
    return qv_fail(op,
                   "the input has rank %" PRId64 ", but there are %" PRId64
                   " window, inserted and batching axes",
                   qv_rank(scatter->input), named);
  int64_t update_rank = fields[WINDOW].count + rank - (vector < rank);
  return update_rank == qv_rank(scatter->update) ||
         qv_fail(op, "the updates must have rank %" PRId64, update_rank);
}

static bool map_index_axes(qv_scatter *scatter, const axis_list *fields) {
  for (int64_t i = 0; i < fields[WINDOW].count; i++)
    scatter->is_window[fields[WINDOW].axes[i]] = true;
  int64_t next = 0;
  for (int64_t axis = 0; axis < qv_rank(scatter->indices); axis++) {
    scatter->update_axis_of[axis] = QV_NO_AXIS;
    if (axis == fields[VECTOR].axes[0]) continue;
    while (scatter->is_window[next]) next++;
    if (!may_be_equal(qv_extent(scatter->indices, axis), qv_extent(scatter->update, next)))
      return qv_fail(scatter->op,
                     "axis %" PRId64 " of the updates must be as long as axis %" PRId64
                     " of the indices",
                     next, axis);
    scatter->update_axis_of[axis] = next++;
  }
  return true;
}

static bool map_input_axes(qv_scatter *scatter, const axis_list *fields) {
  int64_t windows = 0;
  for (int64_t axis = 0; axis < qv_rank(scatter->input); axis++) {
    qv_scatter_axis *mapped = &scatter->axes[axis];
    *mapped = (qv_scatter_axis){find(&fields[INDEXED], axis), QV_NO_AXIS};
    int64_t extent = qv_extent(scatter->input, axis);
    int64_t batch = find(&fields[INPUT_BATCH], axis);
    if (batch != QV_NO_AXIS) {
      int64_t index_axis = fields[INDEX_BATCH].axes[batch];
      mapped->update_axis = scatter->update_axis_of[index_axis];
      if (!may_be_equal(extent, qv_extent(scatter->indices, index_axis)))
        return qv_fail(scatter->op,
                       "batching axis %" PRId64 " of the input must be as long as axis %" PRId64
                       " of the indices",
                       axis, index_axis);
    } else if (find(&fields[INSERTED], axis) == QV_NO_AXIS) {
      mapped->update_axis = fields[WINDOW].axes[windows++];
      if (extent >= 0 && qv_extent(scatter->update, mapped->update_axis) > extent)
        return qv_fail(scatter->op, "the window is longer than axis %" PRId64 " of the input",
                       axis);
    }
  }
  return true;
}

bool qv_scatter_read(MlirOperation op, qv_scatter *out_scatter) {
  *out_scatter = (qv_scatter){.op = op};
  axis_list fields[FIELD_COUNT];
  if (!read_operands(out_scatter) || !read_fields(op, fields)) return false;
  fields[VECTOR].count = 1;
  return check_lists(out_scatter, fields) && check_counts(out_scatter, fields) &&
         map_index_axes(out_scatter, fields) && map_input_axes(out_scatter, fields);
}
