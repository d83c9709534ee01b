/* The cache of what the compiler yields, as its users see it: where it lies and how large it is. */
#ifndef QV_DRIVER_CACHE_H
#define QV_DRIVER_CACHE_H

#include "qvmap/status.h"

#include <limits.h>

/* Settings alone, so any number of threads may use one. The entries in memory are the process's. */
typedef struct qv_cache {
  bool is_off;
  char folder[PATH_MAX];             /* empty for none */
  uint64_t disk_limit, memory_limit; /* in bytes; 0 keeps nothing there */
} qv_cache;

/* Reads QVMAP_NO_CACHE, QVMAP_CACHE_MIB, and QVMAP_CACHE_DIR, XDG_CACHE_HOME or HOME. It touches no
 * file. */
QV_MUST_USE qv_status qv_cache_from_environment(qv_cache *out_cache);

typedef struct qv_cache_usage {
  uint64_t disk_entries, disk_bytes, memory_entries, memory_bytes;
  char problem[128]; /* why the folder is not read or not written, or empty */
} qv_cache_usage;

qv_cache_usage qv_cache_measure(const qv_cache *cache);

/* Empties the memory, and removes the cache's own files from the folder and nothing else. */
QV_MUST_USE qv_status qv_cache_clear(const qv_cache *cache, qv_cache_usage *out_removed);

#endif
