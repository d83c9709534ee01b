/* A hash table from a few words to an index. MLIR's handles and uniqued names are such words. */
#ifndef QV_PASSES_SUPPORT_MAP_H
#define QV_PASSES_SUPPORT_MAP_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct qv_key {
  uint64_t first, second;
  uint32_t tag;
} qv_key;

/* What a missing key maps to, so no index may be this. */
#define QV_NONE UINT32_MAX

/* Zero is empty. */
typedef struct qv_map {
  struct qv_map_slot *slots;
  size_t count, capacity;
} qv_map;

static inline qv_key qv_key_number(uint64_t number) { return (qv_key){.first = number}; }
static inline qv_key qv_key_pointer(const void *handle) { return qv_key_number((uintptr_t)handle); }

/* By its bits, so that 0 and -0 differ and a NaN equals itself. */
static inline qv_key qv_key_double(double number) {
  qv_key key = {0};
  memcpy(&key.first, &number, sizeof number);
  return key;
}

uint32_t qv_map_get(const qv_map *map, qv_key key);
void qv_map_set(qv_map *map, qv_key key, uint32_t index);

/* Frees the table, which is then empty. */
void qv_map_clear(qv_map *map);

#endif
