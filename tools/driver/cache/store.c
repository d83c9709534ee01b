/* The settings, and the memory in front of the disk. */
#include "cache/store.h"

#include "base/error.h"

#include <stdio.h>
#include <stdlib.h>

enum { MIB_BITS = 20, DEFAULT_DISK_MIB = 512, MEMORY_MIB = 64, MAX_MIB = 1 << 30 };

/* An empty variable counts as unset. */
static const char *variable(const char *name) {
  const char *value = secure_getenv(name);
  return value && *value ? value : NULL;
}

static qv_status find_folder(char out_folder[PATH_MAX]) {
  static const struct {
    const char *variable, *suffix;
  } places[] = {{"QVMAP_CACHE_DIR", ""}, {"XDG_CACHE_HOME", "/qvmap"}, {"HOME", "/.cache/qvmap"}};
  for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
    const char *base = variable(places[i].variable);
    /* The XDG specification has a relative path ignored. */
    if (!base || (i > 0 && *base != '/')) continue;
    QV_REQUIRE(snprintf(out_folder, PATH_MAX, "%s%s", base, places[i].suffix) < PATH_MAX,
               "%s is too long for the name of the cache's folder", places[i].variable);
    break;
  }
  return QV_OK;
}

qv_status qv_cache_from_environment(qv_cache *out_cache) {
  const char *off = variable("QVMAP_NO_CACHE");
  const char *size = variable("QVMAP_CACHE_MIB");
  uint64_t mib = size ? strtoull(size, NULL, 10) : DEFAULT_DISK_MIB;
  *out_cache = (qv_cache){.is_off = off && strcmp(off, "0") != 0,
                          .disk_limit = mib << MIB_BITS,
                          .memory_limit = (uint64_t)MEMORY_MIB << MIB_BITS};
  QV_REQUIRE(!size || (!size[strspn(size, "0123456789")] && mib <= MAX_MIB),
             "QVMAP_CACHE_MIB is '%.40s'; expected a whole number of MiB from 0 to %d", size,
             MAX_MIB);
  return find_folder(out_cache->folder);
}

static bool uses_disk(const qv_cache *cache) { return *cache->folder && cache->disk_limit; }

void *qv_store_get(const qv_cache *cache, const qv_digest *key, size_t *out_size) {
  if (cache->is_off) return NULL;
  void *bytes = cache->memory_limit ? qv_memory_store_get(key, out_size) : NULL;
  if (bytes || !uses_disk(cache)) return bytes;
  bytes = qv_disk_store_get(cache, key, out_size);
  if (bytes) qv_memory_store_put(key, bytes, *out_size, cache->memory_limit);
  return bytes;
}

void qv_store_put(const qv_cache *cache, const qv_digest *key, const void *bytes, size_t size) {
  if (cache->is_off) return;
  qv_memory_store_put(key, bytes, size, cache->memory_limit);
  if (uses_disk(cache)) qv_disk_store_put(cache, key, bytes, size);
}

qv_cache_usage qv_cache_measure(const qv_cache *cache) {
  qv_cache_usage usage = {0};
  qv_memory_store_measure(&usage);
  if (*cache->folder)
    qv_disk_store_measure(cache, &usage);
  else
    snprintf(usage.problem, sizeof usage.problem,
             "there is no folder; set QVMAP_CACHE_DIR, XDG_CACHE_HOME or HOME");
  return usage;
}

qv_status qv_cache_clear(const qv_cache *cache, qv_cache_usage *out_removed) {
  *out_removed = qv_cache_measure(cache);
  qv_memory_store_clear();
  return *cache->folder ? qv_disk_store_clear(cache) : QV_OK;
}
