/* Bytes under a key, in memory and on disk. It knows nothing of what they mean, and it never fails:
 * what it cannot keep or trust is a miss. */
#ifndef QV_DRIVER_CACHE_STORE_H
#define QV_DRIVER_CACHE_STORE_H

#include "cache/digest.h"
#include "driver/cache.h"

/* A copy, which the caller frees; NULL for a miss. */
void *qv_store_get(const qv_cache *cache, const qv_digest *key, size_t *out_size);

void qv_store_put(const qv_cache *cache, const qv_digest *key, const void *bytes, size_t size);

/* The two levels, with the same meanings. Neither keeps an entry of more than this part of its
 * limit, which would push most others out. */
enum { QV_STORE_LARGEST_PART = 4 };

void *qv_memory_store_get(const qv_digest *key, size_t *out_size);
void qv_memory_store_put(const qv_digest *key, const void *bytes, size_t size, uint64_t limit);
void qv_memory_store_measure(qv_cache_usage *usage);
void qv_memory_store_clear(void);

void *qv_disk_store_get(const qv_cache *cache, const qv_digest *key, size_t *out_size);
void qv_disk_store_put(const qv_cache *cache, const qv_digest *key, const void *bytes, size_t size);
void qv_disk_store_measure(const qv_cache *cache, qv_cache_usage *usage);
qv_status qv_disk_store_clear(const qv_cache *cache);

#endif
