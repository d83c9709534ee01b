/* The layout of DLPack's capsules, as version 1 fixes it. Debian's header is older than that. */
#ifndef QV_PYTHON_DLPACK_H
#define QV_PYTHON_DLPACK_H

#include <stdint.h>

enum { QV_DLPACK_CPU = 1, QV_DLPACK_CUDA = 2, QV_DLPACK_PINNED = 3, QV_DLPACK_MANAGED = 13 };
enum { QV_DLPACK_READ_ONLY = 1, QV_DLPACK_IS_COPIED = 2 };

/* A capsule named "dltensor" starts with this. */
typedef struct qv_dlpack_tensor {
  void *data;
  int32_t device_type, device_number;
  int32_t rank;
  uint8_t type_code, type_bits;
  uint16_t type_lanes;
  const int64_t *shape;
  const int64_t *strides; /* in elements; NULL for a dense array */
  uint64_t byte_offset;
} qv_dlpack_tensor;

/* A capsule named "dltensor_versioned". Only the first three fields hold for any major version. */
typedef struct qv_dlpack_versioned {
  uint32_t major, minor;
  void *manager;
  void (*deleter)(struct qv_dlpack_versioned *self);
  uint64_t flags;
  qv_dlpack_tensor tensor;
} qv_dlpack_versioned;

#endif
