/* Finds an equal thing that was made before, by a 128-bit digest of it. The digests are not
 * cryptographic; among the most entries that fit in memory, a chance collision is below 2^-60. */
#ifndef QV_BASE_MEMO_H
#define QV_BASE_MEMO_H

#include "base/arena.h"

#include <stdint.h>

typedef struct qv_digest {
  uint64_t low, high;
} qv_digest;

#define QV_MEMO_NONE UINT32_MAX

/* All zeros but `arena` is empty. */
typedef struct qv_memo {
  qv_arena *arena;
  struct qv_memo_entry *entries;
  size_t count, capacity;
  uint32_t generation;
} qv_memo;

/* SplitMix64's finaliser: a bijection that spreads every bit. */
static inline uint64_t qv_scramble(uint64_t x) {
  x = (x ^ (x >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
  x = (x ^ (x >> 27)) * UINT64_C(0x94d049bb133111eb);
  return x ^ (x >> 31);
}

qv_digest qv_digest_of(uint32_t kind, uint32_t a, uint32_t b, uint32_t c, double x, double y);

/* The digest of a sequence, from that of its start and its next word. */
static inline qv_digest qv_digest_extend(qv_digest digest, uint64_t word) {
  return (qv_digest){qv_scramble(digest.low ^ word), qv_scramble(digest.high + word)};
}

/* The number stored under `key`, to read or set; QV_MEMO_NONE if the key is new. The pointer lasts
 * until the next call. */
uint32_t *qv_memo_find(qv_memo *memo, qv_digest key);

/* Takes constant time. */
void qv_memo_clear(qv_memo *memo);

#endif
