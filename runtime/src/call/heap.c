/* The arrays of a call. All are listed, so that a call that fails anywhere can free them. */
#include "call/frame.h"

#include <stdlib.h>
#include <sys/mman.h>

enum {
  ALIGNMENT = 64,
  HUGE_PAGE = 2 << 20,
  /* The largest block that stays spare from one call to the next. */
  KEPT_BYTES = 1 << 20,
};

static void *acquire(size_t bytes) {
  void *data;
  if (posix_memalign(&data, bytes >= HUGE_PAGE ? HUGE_PAGE : ALIGNMENT, bytes ? bytes : 1))
    return NULL;
  /* Only advice: small pages work too. */
  if (bytes >= HUGE_PAGE) (void)madvise(data, bytes / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
  return data;
}

static void drop_spares(qv_heap *heap, size_t least_bytes) {
  for (size_t i = heap->spare_count; i--;) {
    if (heap->spare[i].bytes < least_bytes) continue;
    free(heap->spare[i].data);
    heap->spare[i] = heap->spare[--heap->spare_count];
  }
}

static void *take_spare(qv_heap *heap, size_t bytes) {
  for (size_t i = heap->spare_count; i--;) {
    qv_block block = heap->spare[i];
    if (block.bytes != bytes) continue;
    heap->spare[i] = heap->spare[--heap->spare_count];
    return block.data;
  }
  /* Large spares must not add to the peak. */
  drop_spares(heap, KEPT_BYTES + 1);
  return NULL;
}

static void keep_spare(qv_heap *heap, qv_block block) {
  if (heap->spare_count == QV_SPARE_BLOCKS) free(heap->spare[--heap->spare_count].data);
  heap->spare[heap->spare_count++] = block;
}

static bool make_room(qv_heap *heap) {
  if (heap->live_count < heap->live_capacity) return true;
  size_t capacity = (2 * heap->live_capacity) + 16;
  qv_block *live = realloc(heap->live, capacity * sizeof *live);
  if (!live) return false;
  heap->live = live;
  heap->live_capacity = capacity;
  return true;
}

static qv_status too_large(const qv_heap *heap, const qv_view *view) {
  double bytes = (double)qv_dtype_size(view->dtype);
  for (size_t i = 0; i < view->rank; i++) bytes *= (double)view->shape[i];
  return qv_status_create(QV_CODE_OUT_OF_MEMORY,
                          "an array %s needs %s; the memory limit is %s, and other arrays take %s",
                          qv_shape_format(view).text, qv_size_format(bytes).text,
                          qv_size_format((double)heap->limit).text,
                          qv_size_format((double)heap->live_bytes).text);
}

qv_status qv_heap_allocate(qv_heap *heap, qv_view *view) {
  for (size_t i = 0; i < view->rank; i++)
    QV_REQUIRE(view->shape[i] >= 0, "an array %s has a negative extent",
               qv_shape_format(view).text);
  size_t bytes;
  if (!qv_view_make_dense(view, &bytes) || bytes > heap->limit - heap->live_bytes)
    return too_large(heap, view);
  if (!make_room(heap)) return qv_status_out_of_memory();
  void *data = take_spare(heap, bytes);
  if (!data) data = acquire(bytes);
  if (!data)
    return qv_status_create(QV_CODE_OUT_OF_MEMORY, "the system refused %s for an array %s",
                            qv_size_format((double)bytes).text, qv_shape_format(view).text);
  heap->live[heap->live_count++] = (qv_block){data, bytes};
  heap->live_bytes += bytes;
  view->data = data;
  return QV_OK;
}

/* From the end, since the newest block is usually the first to go. */
static qv_block *find(const qv_heap *heap, const void *data) {
  for (size_t i = heap->live_count; i--;)
    if (heap->live[i].data == data) return &heap->live[i];
  return NULL;
}

static void forget(qv_heap *heap, qv_block *block) {
  heap->live_bytes -= block->bytes;
  *block = heap->live[--heap->live_count];
}

void qv_heap_free(qv_heap *heap, void *data) {
  qv_block *block = find(heap, data);
  if (!block) return;
  keep_spare(heap, *block);
  forget(heap, block);
}

bool qv_heap_holds(const qv_heap *heap, const qv_view *view) {
  const qv_block *block = find(heap, view->data);
  return block && block->bytes == qv_view_bytes(view) && qv_view_is_dense(view);
}

void qv_heap_release(qv_heap *heap, const void *data) {
  qv_block *block = find(heap, data);
  if (block) forget(heap, block);
}

void qv_heap_reset(qv_heap *heap) {
  while (heap->live_count) keep_spare(heap, heap->live[--heap->live_count]);
  heap->live_bytes = 0;
  drop_spares(heap, KEPT_BYTES + 1);
}

void qv_heap_destroy(qv_heap *heap) {
  qv_heap_reset(heap);
  drop_spares(heap, 0);
  free(heap->live);
}
