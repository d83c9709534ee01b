/* A table from a number to an index, in which near numbers have near entries.
 *
 * MLIR allocates what it builds in sequence mostly in sequence too. So a walk that looks up its
 * handles here reads memory in order, where a hash table of a million would miss every cache. */
#ifndef QV_PASSES_SUPPORT_NEAR_H
#define QV_PASSES_SUPPORT_NEAR_H

#include "mlir-c/IR.h"
#include "support/map.h"

/* Zero is empty. */
typedef struct qv_near_map {
  struct qv_near_slot *slots; /* lead to the pages */
  struct qv_near_page *pages;
  size_t slot_count, page_count, page_capacity;
} qv_near_map;

/* Each divides an address by a size that no two such objects lie within. */
static inline uint64_t qv_near_op(MlirOperation op) { return (uintptr_t)op.ptr / 32; }
static inline uint64_t qv_near_value(MlirValue value) { return (uintptr_t)value.ptr / 16; }
static inline uint64_t qv_near_float(MlirAttribute number) { return (uintptr_t)number.ptr / 16; }

/* QV_NONE for a missing number. */
uint32_t qv_near_get(const qv_near_map *map, uint64_t number);
void qv_near_set(qv_near_map *map, uint64_t number, uint32_t index);

/* Frees the table, which is then empty. */
void qv_near_clear(qv_near_map *map);

#endif
