/* Whether views can be mapped over a batch, and hold what an executable takes and gives. */
#include "base/error.h"
#include "executable.h"
#include "host/map.h"

#include <inttypes.h>

static qv_status check_axes(qv_mapped_view mapped, size_t batch_rank, bool is_input, size_t index) {
  const char *role = is_input ? "input" : "result";
  QV_TRY(qv_view_check(mapped.view, role, index));
  QV_REQUIRE(mapped.axes || batch_rank == 0, "the axes of %s %zu are NULL", role, index);
  uint64_t taken = 0;
  for (size_t b = 0; b < batch_rank; b++) {
    int32_t axis = mapped.axes[b];
    if (axis == -1 && is_input) continue;
    QV_REQUIRE(axis >= 0 && (size_t)axis < mapped.view->rank,
               "axis %zu of the batch runs along axis %" PRId32 " of %s %zu, which has %zu axes", b,
               axis, role, index, mapped.view->rank);
    QV_REQUIRE(!(taken >> axis & 1), "two axes of the batch run along axis %" PRId32 " of %s %zu",
               axis, role, index);
    taken |= UINT64_C(1) << axis;
  }
  return QV_OK;
}

static size_t extent_along(qv_mapped_view mapped, size_t batch_axis) {
  int32_t axis = mapped.axes[batch_axis];
  return axis < 0 ? 1 : (size_t)mapped.view->shape[axis];
}

static qv_status check_extents(const qv_batch_shape *batch, qv_mapped_view mapped, const char *role,
                               size_t index) {
  for (size_t b = 0; b < batch->rank; b++) {
    if (mapped.axes[b] < 0) continue;
    size_t extent = extent_along(mapped, b);
    QV_REQUIRE(extent == batch->extents[b],
               "axis %zu of the batch has extent %zu in result 0, and %zu in %s %zu", b,
               batch->extents[b], extent, role, index);
  }
  return QV_OK;
}

static size_t count_columns(const qv_map *map, qv_mapped_view mapped) {
  qv_walk row;
  qv_walk_row(mapped, map->batch.rank, &row);
  return row.count * qv_columns_per_element(mapped.view->dtype);
}

static qv_status check_dtype(const qv_map *map, size_t index) {
  qv_dtype dtype = map->results[index].view->dtype;
  qv_result_shape shape = map->executable->results.data[index];
  if (shape.kind == QV_RESULT_SAMPLES) {
    QV_REQUIRE(dtype == QV_DTYPE_UINT64, "result %zu is %s, and samples must be uint64", index,
               qv_dtype_name(dtype));
    return QV_OK;
  }
  bool single = shape.element_size == sizeof(float);
  qv_dtype real = single ? QV_DTYPE_FLOAT32 : QV_DTYPE_FLOAT64;
  qv_dtype pair = single ? QV_DTYPE_COMPLEX64 : QV_DTYPE_COMPLEX128;
  QV_REQUIRE(dtype == real || dtype == pair, "result %zu is %s, and must be %s or %s", index,
             qv_dtype_name(dtype), qv_dtype_name(real), qv_dtype_name(pair));
  return QV_OK;
}

static qv_status check_result(const qv_map *map, size_t index) {
  qv_mapped_view result = map->results[index];
  const qv_view *view = result.view;
  QV_TRY(check_extents(&map->batch, result, "result", index));
  QV_TRY(check_dtype(map, index));
  size_t columns = count_columns(map, result);
  size_t expected = qv_executable_result_columns(map->executable, index);
  QV_REQUIRE(columns == expected,
             "a row of result %zu has room for %zu real numbers, and the circuit gives %zu", index,
             columns, expected);
  for (size_t i = 0; i < view->rank && map->batch.rows > 0; i++)
    QV_REQUIRE(view->strides[i] != 0 || view->shape[i] < 2,
               "the elements of result %zu overlap: its axis %zu has stride 0", index, i);
  return QV_OK;
}

static qv_status check_inputs(const qv_map *map) {
  size_t columns = 0;
  for (size_t i = 0; i < map->input_count; i++) {
    qv_mapped_view input = map->inputs[i];
    QV_TRY(check_axes(input, map->batch.rank, true, i));
    QV_TRY(check_extents(&map->batch, input, "input", i));
    QV_REQUIRE(input.view->dtype == QV_DTYPE_FLOAT64 || input.view->dtype == QV_DTYPE_COMPLEX128,
               "input %zu is %s, and must be float64 or complex128", i,
               qv_dtype_name(input.view->dtype));
    if (__builtin_add_overflow(columns, count_columns(map, input), &columns)) columns = SIZE_MAX;
  }
  QV_REQUIRE(columns == map->info.parameter_count,
             "a row of the inputs has %zu real numbers, and the circuit takes %zu", columns,
             map->info.parameter_count);
  return QV_OK;
}

qv_status qv_map_check(qv_map *map) {
  qv_batch_shape *batch = &map->batch;
  QV_REQUIRE(batch->rank <= QV_VIEW_MAX_RANK, "a batch has at most %d axes, not %zu",
             QV_VIEW_MAX_RANK, batch->rank);
  QV_REQUIRE(map->result_count == map->info.result_count,
             "the circuit has %zu result(s), and there are views for %zu", map->info.result_count,
             map->result_count);
  QV_REQUIRE(map->results && (map->inputs || map->input_count == 0),
             "a list of views is NULL but not empty");
  for (size_t i = 0; i < map->result_count; i++)
    QV_TRY(check_axes(map->results[i], batch->rank, false, i));
  batch->rows = 1;
  for (size_t b = 0; b < batch->rank; b++) {
    batch->extents[b] = extent_along(map->results[0], b);
    batch->rows *= batch->extents[b];
  }
  for (size_t i = 0; i < map->result_count; i++) QV_TRY(check_result(map, i));
  return check_inputs(map);
}
