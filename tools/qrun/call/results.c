#include "call/results.h"

#include "base/descriptor.h"
#include "base/heap.h"
#include "call/array_text.h"
#include "call/element.h"
#include "call/signature.h"
#include "input/npy_header.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* A smaller result is still in the cache when it is copied to its file. */
enum { MIN_MAPPED_BYTES = 16 << 20 };

static qv_prose npy_header(const qv_view *view) {
  uint64_t shape[QV_VIEW_MAX_RANK];
  for (size_t i = 0; i < view->rank; i++) shape[i] = (uint64_t)view->shape[i];
  return qv_npy_header_make(qv_element_type(view->dtype), view->rank, shape);
}

static size_t data_bytes(const qv_view *view) {
  return qv_element_count(view) * qv_dtype_size(view->dtype);
}

static bool reserve(qv_result_file *file, const qv_view *view) {
  if (file->is_reserved) return true;
  file->is_reserved = true;
  /* As text, an element takes a digit and a comma at least. */
  if (file->format != QV_FORMAT_NPY)
    return qv_destination_reserve(&file->destination, 2 * (double)qv_element_count(view), false);
  qv_prose header = npy_header(view);
  free(header.text);
  return qv_destination_reserve(&file->destination, (double)(header.length + data_bytes(view)),
                                true);
}

/* Lets the call write straight into the file. Only blocks that are set aside already will do, since
 * a full disk could not be reported. */
static bool map_file(qv_result_file *file, qv_view *view) {
  int fd = file->destination.fd;
  if (!file->destination.is_allocated) return false;
  qv_prose header = npy_header(view);
  size_t size = header.length + data_bytes(view);
  void *bytes = ftruncate(fd, (off_t)size) == 0
                    ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
                    : MAP_FAILED;
  if (bytes != MAP_FAILED) {
    file->storage = qv_storage_adopt_mapping(bytes, size);
    view->data = mempcpy(bytes, header.text, header.length);
  }
  free(header.text);
  return bytes != MAP_FAILED;
}

static bool find_room(qv_results *results, size_t index, const qv_array_type *type, uint64_t limit,
                      qv_diagnostic_sink sink) {
  qv_view *view = &results->views[index];
  qv_result_file *file = &results->files[index];
  *view = (qv_view){.dtype = type->dtype, .rank = type->rank};
  for (size_t i = 0; i < type->rank; i++) {
    if (type->shape[i] < 0) return true;
    view->shape[i] = type->shape[i];
  }
  size_t bytes;
  if (!qv_view_make_dense(view, &bytes))
    return QV_SAY_ERROR(sink, QV_NOWHERE, "result %zu, %s, is too large for any memory", index + 1,
                        qv_phrase_type(type).text);
  if (!reserve(file, view)) return false;
  uint64_t total = results->memory_bytes + bytes;
  /* The states need room too. */
  bool fits = total <= limit / 2;
  if ((bytes >= MIN_MAPPED_BYTES || !fits) && map_file(file, view)) {
    /* The file's pages are made now, so that the profile tells their cost from the call's. */
    if (fits) madvise(file->storage.bytes, file->storage.size, MADV_POPULATE_WRITE);
    return true;
  }
  if (total >= limit)
    return QV_SAY_ERROR(sink, QV_NOWHERE,
                        "result %zu, %s, brings the results to %s, and the memory limit is %s; a "
                        "result that goes to a .npy file need not fit in memory",
                        index + 1, qv_phrase_type(type).text, qv_phrase_bytes((double)total).text,
                        qv_phrase_bytes((double)limit).text);
  if (!qv_storage_allocate(&file->storage, bytes))
    return QV_SAY_ERROR(sink, QV_NOWHERE, "out of memory for result %zu, %s, which takes %s",
                        index + 1, qv_phrase_type(type).text, qv_phrase_bytes((double)bytes).text);
  view->data = file->storage.bytes;
  results->memory_bytes = total;
  return true;
}

bool qv_results_open(qv_results *results, const qv_command *command,
                     const qv_function_info *function, uint64_t memory_limit,
                     qv_diagnostic_sink sink) {
  size_t count = function->result_count;
  *results = (qv_results){.views = qv_heap_zeroed(count, sizeof *results->views),
                          .files = qv_heap_zeroed(count, sizeof *results->files),
                          .count = count};
  for (size_t i = 0; i < count; i++) {
    qv_output_flag output = command->outputs[command->output_count ? i : 0];
    results->files[i].format = output.format;
    if (!qv_destination_open(&results->files[i].destination, output.path, sink) ||
        !find_room(results, i, &function->results[i], memory_limit, sink))
      return false;
  }
  return true;
}

static bool write_and_free(int fd, qv_prose text) {
  bool ok = qv_descriptor_write(fd, text.text, text.length);
  free(text.text);
  return ok;
}

/* False with errno set. */
static bool write_result(const qv_result_file *file, const qv_view *view, size_t index,
                         uint32_t threads) {
  int fd = file->destination.fd;
  if (file->format == QV_FORMAT_CSV) return qv_array_write_csv(view, fd, threads);
  if (file->format == QV_FORMAT_JSON) return qv_array_write_json(view, fd, threads);
  if (file->format == QV_FORMAT_NPY)
    return file->storage.is_mapped || (write_and_free(fd, npy_header(view)) &&
                                       qv_descriptor_write(fd, view->data, data_bytes(view)));
  qv_prose text = {0};
  qv_prose_add(&text, "%sresult %zu: %s\n", index ? "\n" : "", index + 1,
               qv_phrase_array(qv_dtype_name(view->dtype), view->rank, view->shape).text);
  qv_array_print(&text, view);
  return write_and_free(fd, text);
}

static bool publish(qv_results *results) {
  qv_destination **all = (qv_destination **)qv_heap_zeroed(results->count, sizeof *all);
  for (size_t i = 0; i < results->count; i++) all[i] = &results->files[i].destination;
  bool ok = qv_destinations_commit(all, results->count);
  free((void *)all);
  return ok;
}

bool qv_results_write(qv_results *results, uint32_t threads) {
  /* The call allocated those whose shape it decided. */
  for (size_t i = 0; i < results->count; i++)
    if (!results->files[i].storage.bytes) results->files[i].storage.bytes = results->views[i].data;
  for (size_t i = 0; i < results->count; i++) {
    qv_result_file *file = &results->files[i];
    if (!reserve(file, &results->views[i])) return false;
    if (!write_result(file, &results->views[i], i, threads))
      return qv_destination_fail(&file->destination);
    qv_storage_release(&file->storage);
  }
  return publish(results);
}

void qv_results_close(qv_results *results) {
  for (size_t i = 0; i < results->count; i++) {
    qv_storage_release(&results->files[i].storage);
    qv_destination_close(&results->files[i].destination);
  }
  free(results->views);
  free(results->files);
  *results = (qv_results){0};
}
