/* A gather of one window is a slice. Any other reads each element of its result by itself. */
#include "transforms/stablehlo/rules.h"

#include <inttypes.h>

enum { OFFSET, COLLAPSED, BATCH, INDEX_BATCH, INDEXED, VECTOR, FIELD_COUNT };

typedef struct gather {
  MlirOperation op;
  MlirValue tensor, indices;
  qv_list fields[FIELD_COUNT], sizes;
  qv_shape shape;
  /* The result's axis that runs along each axis of the tensor and of the indices, or -1. */
  int64_t along_tensor[QV_MAX_RANK], along_indices[QV_MAX_RANK];
} gather;

static bool check_counts(const gather *self) {
  MlirOperation op = self->op;
  const qv_list *fields = self->fields;
  int64_t vector = fields[VECTOR].at[0];
  int64_t rank = qv_rank(self->indices);
  if (!qv_is_integer_kind(qv_kind_of_operand(op, 1))) return qv_reject(op, "needs integer indices");
  if (vector < 0 || vector > rank)
    return qv_reject(op, "needs an 'index_vector_dim' from 0 to %" PRId64, rank);
  if ((vector < rank ? qv_extent(self->indices, vector) : 1) != fields[INDEXED].count)
    return qv_reject(op, "needs index vectors of the static length of 'start_index_map'");
  if (fields[BATCH].count != fields[INDEX_BATCH].count)
    return qv_reject(op, "needs as many batching axes in its operand as in its indices");
  if (fields[OFFSET].count + fields[COLLAPSED].count + fields[BATCH].count != qv_rank(self->tensor))
    return qv_reject(op, "needs each axis of its operand to be an offset, collapsed or batching");
  int64_t result_rank = fields[OFFSET].count + rank - (vector < rank);
  return result_rank == qv_rank(qv_result(op)) ||
         qv_reject(op, "needs a result of rank %" PRId64, result_rank);
}

static bool check_lists(const gather *self) {
  MlirOperation op = self->op;
  const qv_list *fields = self->fields;
  int64_t rank = qv_rank(self->tensor);
  return qv_check_axes(op, &fields[OFFSET], qv_rank(qv_result(op)), true) &&
         qv_check_axes(op, &fields[COLLAPSED], rank, true) &&
         qv_check_axes(op, &fields[BATCH], rank, true) &&
         qv_check_axes(op, &fields[INDEX_BATCH], qv_rank(self->indices), false) &&
         qv_check_axes(op, &fields[INDEXED], rank, false) &&
         qv_check_disjoint(op, &fields[COLLAPSED], &fields[BATCH]) &&
         qv_check_disjoint(op, &fields[INDEXED], &fields[BATCH]) &&
         qv_check_disjoint(op, &fields[VECTOR], &fields[INDEX_BATCH]);
}

static void map_index_axes(qv_builder builder, gather *self) {
  int64_t next = 0;
  for (int64_t axis = 0; axis < qv_rank(self->indices); axis++) {
    self->along_indices[axis] = -1;
    if (axis == self->fields[VECTOR].at[0]) continue;
    while (qv_list_has(&self->fields[OFFSET], next)) next++;
    self->shape.sizes[next] = qv_emit_extent(builder, self->indices, axis);
    self->along_indices[axis] = next++;
  }
}

static bool map_tensor_axes(gather *self) {
  int64_t offsets = 0;
  for (int64_t axis = 0; axis < qv_rank(self->tensor); axis++) {
    int64_t extent = qv_extent(self->tensor, axis);
    int64_t size = self->sizes.at[axis];
    int64_t batch = qv_list_find(&self->fields[BATCH], axis);
    if (size < 0 || (extent >= 0 && size > extent))
      return qv_reject(self->op, "has a window that does not fit axis %" PRId64, axis);
    if (batch >= 0) {
      int64_t index_axis = self->fields[INDEX_BATCH].at[batch];
      if (size > 1 || !qv_may_be_equal(extent, qv_extent(self->indices, index_axis)))
        return qv_reject(self->op,
                         "needs batching axis %" PRId64
                         " as long as that of the indices, with a slice size of 1",
                         axis);
      self->along_tensor[axis] = self->along_indices[index_axis];
    } else if (qv_list_has(&self->fields[COLLAPSED], axis)) {
      if (size != 1 && qv_static_size(qv_result(self->op)))
        return qv_reject(self->op, "needs a slice size of 1 on collapsed axis %" PRId64, axis);
      self->along_tensor[axis] = -1;
    } else {
      self->along_tensor[axis] = self->fields[OFFSET].at[offsets++];
      self->shape.sizes[self->along_tensor[axis]] = (qv_index){.constant = size};
    }
  }
  return true;
}

/* Where the window that holds the result's `point` starts along an axis. */
static qv_index emit_start(qv_builder builder, const gather *self, int64_t axis,
                           const qv_index *point) {
  int64_t component = qv_list_find(&self->fields[INDEXED], axis);
  if (component < 0) return (qv_index){0};
  qv_index at[QV_MAX_RANK];
  for (int64_t i = 0; i < qv_rank(self->indices); i++)
    at[i] = self->along_indices[i] < 0 ? (qv_index){.constant = component}
                                       : point[self->along_indices[i]];
  qv_index last = qv_emit_sum(builder, qv_emit_extent(builder, self->tensor, axis),
                              (qv_index){.constant = -self->sizes.at[axis]});
  return qv_clamped_index(builder, qv_emit_extract(builder, self->indices, at),
                          qv_kind_of_operand(self->op, 1), last);
}

static MlirValue emit(qv_builder builder, const gather *self) {
  int64_t rank = qv_rank(self->tensor);
  qv_index point[QV_MAX_RANK] = {0};
  if (!qv_static_size(qv_result(self->op)))
    return qv_emit_empty(builder, &self->shape, qv_element_type(self->tensor));
  bool is_one_window = qv_static_size(qv_result(self->op)) > 0;
  for (int64_t i = 0; i < qv_rank(self->indices); i++)
    is_one_window =
        is_one_window && (self->along_indices[i] < 0 || qv_extent(self->indices, i) == 1);
  if (is_one_window) {
    qv_window_axis window[QV_MAX_RANK];
    for (int64_t axis = 0; axis < rank; axis++)
      window[axis] = (qv_window_axis){emit_start(builder, self, axis, point),
                                      {.constant = self->sizes.at[axis] ? self->sizes.at[axis] : 1},
                                      {.constant = 1}};
    return qv_emit_window(builder, self->tensor, window, &self->shape);
  }
  qv_open_points(&builder, &self->shape, 1, &self->tensor, point);
  qv_index at[QV_MAX_RANK];
  for (int64_t axis = 0; axis < rank; axis++) {
    at[axis] = emit_start(builder, self, axis, point);
    if (self->along_tensor[axis] >= 0)
      at[axis] = qv_emit_sum(builder, at[axis], point[self->along_tensor[axis]]);
  }
  MlirValue result = qv_emit_extract(builder, self->tensor, at);
  qv_close_loops(&builder, 1, &result);
  return result;
}

static bool check_shape(const gather *self) {
  for (int64_t axis = 0; axis < self->shape.rank; axis++) {
    qv_index size = self->shape.sizes[axis];
    if (!size.value.ptr && size.constant != qv_extent(qv_result(self->op), axis))
      return qv_reject(self->op, "needs an extent of %" PRId64 " on axis %" PRId64 " of its result",
                       size.constant, axis);
  }
  return true;
}

bool qv_lower_gather(qv_builder builder, MlirOperation op, MlirValue *out_results) {
  gather self = {.op = op,
                 .tensor = qv_operand(op, 0),
                 .indices = qv_operand(op, 1),
                 .shape.rank = qv_rank(qv_result(op)),
                 .fields = {[OFFSET].name = "offset_dims",
                            [COLLAPSED].name = "collapsed_slice_dims",
                            [BATCH].name = "operand_batching_dims",
                            [INDEX_BATCH].name = "start_indices_batching_dims",
                            [INDEXED].name = "start_index_map",
                            [VECTOR].name = "index_vector_dim"}};
  if (!qv_read_fields(op, "dimension_numbers", "gather", self.fields, FIELD_COUNT) ||
      !qv_read_list(op, "slice_sizes", qv_rank(self.tensor), &self.sizes) || !check_counts(&self) ||
      !check_lists(&self))
    return false;
  map_index_axes(builder, &self);
  if (!map_tensor_axes(&self) || !check_shape(&self)) return false;
  *out_results = emit(builder, &self);
  return true;
}
