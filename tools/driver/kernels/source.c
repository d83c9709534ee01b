/* Answers a tier's order from the cache, and else compiles it and keeps the code there. */
#include "driver/kernels.h"

#include "base/error.h"
#include "cache/store.h"
#include "kernels/child.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#define LIBRARY_PATH "LD_LIBRARY_PATH"

/* From identity.cmake. */
extern const char qv_build_identity[];

typedef struct source {
  struct source *next;
  qv_cache cache;
  /* Read when the source is made, as no thread may read the environment while another sets it. */
  char *library_path;
} source;

/* They are never freed, since an abandoned order may use one at any time. */
static _Atomic(source *) sources;
static atomic_uint_least64_t compiles, cache_hits;

static qv_digest key_of(const qv_kernel_order *order) {
  qv_hasher hasher;
  qv_hasher_begin(&hasher, "kernels");
  qv_hasher_add_text(&hasher, qv_build_identity);
  qv_hasher_add(&hasher, order->plan, order->plan_size);
  return qv_hasher_end(&hasher);
}

static qv_status supply(void *user, const qv_kernel_order *order, qv_kernel_code *out_code) {
  const source *self = user;
  qv_digest key = key_of(order);
  out_code->bytes = qv_store_get(&self->cache, &key, &out_code->size);
  if (out_code->bytes) cache_hits++;
  if (out_code->bytes || !order->may_compile) return QV_OK;
  QV_TRY(order->compile ? order->compile(order, out_code)
                        : qv_generate_in_child(order, self->library_path, out_code));
  if (!out_code->bytes) return QV_OK;
  out_code->is_new = true;
  compiles++;
  qv_store_put(&self->cache, &key, out_code->bytes, out_code->size);
  return QV_OK;
}

static bool are_equal(const qv_cache *a, const qv_cache *b) {
  if (a->is_off || b->is_off) return a->is_off == b->is_off;
  return a->disk_limit == b->disk_limit && a->memory_limit == b->memory_limit &&
         strcmp(a->folder, b->folder) == 0;
}

static source *add_source(const qv_cache *cache) {
  source *added = malloc(sizeof *added);
  if (!added) return NULL;
  *added = (source){.next = sources, .cache = *cache};
  const char *path = secure_getenv(LIBRARY_PATH);
  if (path && asprintf(&added->library_path, LIBRARY_PATH "=%s", path) < 0) {
    free(added);
    return NULL;
  }
  while (!atomic_compare_exchange_weak(&sources, &added->next, added)) {
  }
  return added;
}

qv_status qv_driver_kernel_source(const qv_cache *cache, qv_kernel_source *out_source) {
  static const qv_cache none = {.is_off = true};
  if (!cache) cache = &none;
  source *found = sources;
  while (found && !are_equal(&found->cache, cache)) found = found->next;
  if (!found) found = add_source(cache);
  if (!found) return qv_status_out_of_memory();
  *out_source = (qv_kernel_source){supply, found};
  return QV_OK;
}

qv_kernel_counts qv_driver_kernel_counts(void) { return (qv_kernel_counts){compiles, cache_hits}; }
