/* The host's side of the contract: reads a site's words, and does what concerns memory. */
#include "call/frame.h"

#include <inttypes.h>
#include <string.h>

static void read_arrays(const qv_site *site, const qv_word *words, qv_view *views) {
  words += site->scalar_count;
  for (size_t i = 0; i < site->array_count; i++) {
    qv_view *view = &views[i];
    view->dtype = site->arrays[i].dtype;
    view->rank = site->arrays[i].rank;
    char *base = words[QV_WORD_BASE].pointer;
    int64_t offset = words[QV_WORD_OFFSET].integer * (int64_t)qv_dtype_size(view->dtype);
    view->data = base ? base + offset : NULL;
    for (size_t axis = 0; axis < view->rank; axis++) {
      view->shape[axis] = words[QV_WORD_SHAPE + axis].integer;
      view->strides[axis] = words[QV_WORD_SHAPE + view->rank + axis].integer;
    }
    words += qv_array_words(view->rank);
  }
}

/* The strides are worked out anew, since a caller's axis of one element may have any. */
static void write_dense_array(const qv_view *view, qv_word *words) {
  words[QV_WORD_BLOCK].pointer = words[QV_WORD_BASE].pointer = view->data;
  words[QV_WORD_OFFSET].integer = 0;
  int64_t stride = 1;
  for (size_t axis = view->rank; axis--;) {
    words[QV_WORD_SHAPE + axis].integer = view->shape[axis];
    words[QV_WORD_SHAPE + view->rank + axis].integer = stride;
    stride *= view->shape[axis];
  }
}

static void take_shape(qv_view *view, const qv_view *model) {
  view->dtype = model->dtype;
  view->rank = model->rank;
  for (size_t i = 0; i < model->rank; i++) view->shape[i] = model->shape[i];
}

static qv_status allocate(qv_function *function, qv_view *view) {
  QV_TRY(qv_heap_allocate(&function->heap, view));
  function->report.counts.allocations++;
  function->report.counts.bytes_allocated += qv_view_bytes(view);
  return QV_OK;
}

/* In the caller's buffer, if the array is to be that result. */
static qv_status place(qv_function *function, const qv_site *site, qv_view *view) {
  const qv_view *result = site->is_result ? &function->call->results[site->result] : NULL;
  size_t bytes;
  if (!result || !result->data || !qv_view_make_dense(view, &bytes) ||
      bytes != qv_view_bytes(result))
    return allocate(function, view);
  view->data = result->data;
  return QV_OK;
}

static qv_status copy(qv_function *function, const qv_view *from, const qv_view *to) {
  QV_REQUIRE(qv_same_shape(from, to), "cannot copy an array %s to one of %s",
             qv_shape_format(from).text, qv_shape_format(to).text);
  for (size_t i = 0; i < from->rank; i++)
    QV_REQUIRE(from->shape[i] >= 0, "an array %s has a negative extent",
               qv_shape_format(from).text);
  qv_copy(from, to);
  function->report.counts.copies++;
  function->report.counts.bytes_copied += qv_view_bytes(from);
  return QV_OK;
}

static qv_status yield_argument(qv_function *function, const qv_site *site, qv_view *view) {
  const qv_view *argument = &function->call->arguments[site->index];
  take_shape(view, argument);
  view->data = argument->data;
  if (!site->is_written) return QV_OK;
  QV_TRY(place(function, site, view));
  return copy(function, argument, view);
}

/* A splat is spread out by the first call that needs it, so that compiling does not pay for it. */
static qv_status yield_constant(qv_function *function, const qv_site *site, qv_view *view) {
  const qv_constant *constant = &function->image->constants[site->index];
  void **spread = &function->splats[site->index];
  take_shape(view, &constant->view);
  if (constant->is_splat && !*spread) {
    QV_TRY(qv_heap_allocate(&function->heap, view));
    qv_view element = {.data = constant->view.data};
    take_shape(&element, view);
    qv_copy(&element, view);
    qv_heap_release(&function->heap, *spread = view->data);
  }
  view->data = constant->is_splat ? *spread : constant->view.data;
  return QV_OK;
}

static qv_status yield_allocation(qv_function *function, const qv_site *site, const qv_word *shape,
                                  qv_view *view) {
  view->dtype = site->yields.dtype;
  view->rank = site->yields.rank;
  for (size_t i = 0; i < view->rank; i++) view->shape[i] = shape[i].integer;
  return place(function, site, view);
}

static bool is_free_to_give(const qv_function *function, const qv_view *view) {
  for (size_t i = 0; i < function->image->result_count; i++)
    if (function->results[i].data == view->data) return false;
  return qv_heap_holds(&function->heap, view);
}

static qv_status keep_result(qv_function *function, size_t index, qv_view *computed) {
  computed->dtype = function->image->results[index].dtype;
  QV_TRY(qv_check_result(function, index, computed));
  const qv_view *given = &function->call->results[index];
  if (given->data) {
    bool is_there = given->data == computed->data && qv_view_is_dense(computed);
    return is_there ? QV_OK : copy(function, computed, given);
  }
  qv_view *result = &function->results[index];
  take_shape(result, computed);
  size_t bytes;
  if (is_free_to_give(function, computed) && qv_view_make_dense(result, &bytes)) {
    result->data = computed->data;
    return QV_OK;
  }
  QV_TRY(allocate(function, result));
  return copy(function, computed, result);
}

static qv_status check_equal(const qv_site *site, int64_t a, int64_t b) {
  QV_REQUIRE(a == b, "%s: %" PRId64 " and %" PRId64, site->text, a, b);
  return QV_OK;
}

static qv_status check_window(const qv_site *site, const qv_word *scalars) {
  uint64_t first = (uint64_t)scalars[0].integer;
  int64_t size = scalars[1].integer;
  uint64_t last = first + (((uint64_t)size - 1) * (uint64_t)scalars[2].integer);
  uint64_t extent = (uint64_t)scalars[3].integer;
  QV_REQUIRE(size >= 0, "%s has the size %" PRId64, site->text, size);
  QV_REQUIRE(!size || (first < extent && last < extent),
             "%s reaches index %" PRId64 " of an axis of %" PRIu64 " elements", site->text,
             (int64_t)(first < extent ? last : first), extent);
  return QV_OK;
}

static qv_status dispatch(qv_function *function, const qv_site *site, const qv_word *words) {
  qv_view *views = function->views;
  switch (site->kind) {
  case QV_SITE_ARGUMENT:
    return yield_argument(function, site, views);
  case QV_SITE_CONSTANT:
    return yield_constant(function, site, views);
  case QV_SITE_ALLOCATE:
    return yield_allocation(function, site, words, views);
  case QV_SITE_FREE:
    qv_heap_free(&function->heap, words[QV_WORD_BLOCK].pointer);
    return QV_OK;
  case QV_SITE_COPY:
    return copy(function, &views[0], &views[1]);
  case QV_SITE_RESULT:
    return keep_result(function, site->index, views);
  case QV_SITE_FAIL:
    return qv_status_create(QV_CODE_INVALID_ARGUMENT, "%s", site->text);
  case QV_SITE_CHECK_EQUAL:
    return check_equal(site, words[0].integer, words[1].integer);
  case QV_SITE_CHECK_WINDOW:
    return check_window(site, words);
  case QV_SITE_PRODUCT:
    return qv_perform_product(function, site);
  case QV_SITE_BATCH:
    return qv_perform_batch(function, site);
  default:
    return qv_perform_tape(function, site, words);
  }
}

void *qv_perform(qv_host *host, uint32_t site_number, qv_word *words) {
  qv_function *function = (qv_function *)host;
  const qv_site *site = &function->image->sites[site_number];
  read_arrays(site, words, function->views);
  qv_status status = dispatch(function, site, words);
  if (status) {
    if (!qv_status_location(status).file)
      status = qv_status_locate(status, site->location, qv_status_row(status));
    function->status = status;
    longjmp(function->on_failure, 1);
  }
  if (!qv_site_yields(site)) return NULL;
  write_dense_array(function->views, words);
  return function->views->data;
}
