/* Keys and checksums, from the BLAKE3 that LLVM brings. */
#ifndef QV_DRIVER_CACHE_DIGEST_H
#define QV_DRIVER_CACHE_DIGEST_H

#include "llvm-c/blake3.h"

#include <stdbool.h>
#include <string.h>

typedef struct qv_digest {
  uint8_t bytes[LLVM_BLAKE3_OUT_LEN];
} qv_digest;

typedef llvm_blake3_hasher qv_hasher;

/* With its size, so that no two lists of parts give one stream. */
static inline void qv_hasher_add(qv_hasher *hasher, const void *part, size_t size) {
  llvm_blake3_hasher_update(hasher, &size, sizeof size);
  if (size) llvm_blake3_hasher_update(hasher, part, size);
}

/* NULL differs from "". */
static inline void qv_hasher_add_text(qv_hasher *hasher, const char *text) {
  qv_hasher_add(hasher, text, text ? strlen(text) + 1 : 0);
}

/* Digests for different purposes never agree. */
static inline void qv_hasher_begin(qv_hasher *out_hasher, const char *purpose) {
  llvm_blake3_hasher_init(out_hasher);
  qv_hasher_add_text(out_hasher, purpose);
}

static inline qv_digest qv_hasher_end(const qv_hasher *hasher) {
  qv_digest digest;
  llvm_blake3_hasher_finalize(hasher, digest.bytes, sizeof digest.bytes);
  return digest;
}

static inline bool qv_digest_equal(const qv_digest *a, const qv_digest *b) {
  return memcmp(a->bytes, b->bytes, sizeof a->bytes) == 0;
}

#endif
