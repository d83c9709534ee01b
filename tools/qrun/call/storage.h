/* The memory behind an argument or a result. */
#ifndef QV_QRUN_CALL_STORAGE_H
#define QV_QRUN_CALL_STORAGE_H

#include <stdbool.h>
#include <stddef.h>

/* Zero is an empty one. */
typedef struct qv_storage {
  char *bytes;
  size_t size;
  bool is_mapped; /* else it is from the heap */
} qv_storage;

/* Aligned to a cache line, and not cleared. False if there is no memory. */
bool qv_storage_allocate(qv_storage *storage, size_t size);

/* Takes over a mapping of a file. If the file fails under it, the process ends with an error. */
qv_storage qv_storage_adopt_mapping(void *bytes, size_t size);

void qv_storage_release(qv_storage *storage);

#endif
