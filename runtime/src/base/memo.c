#include "base/memo.h"

#include <string.h>

struct qv_memo_entry {
  qv_digest key;
  uint32_t number;
  uint32_t live_in; /* the memo's generation plus one */
};

qv_digest qv_digest_of(uint32_t kind, uint32_t a, uint32_t b, uint32_t c, double x, double y) {
  uint64_t words[4] = {(uint64_t)kind << 32 | a, (uint64_t)b << 32 | c};
  memcpy(&words[2], &x, sizeof x);
  memcpy(&words[3], &y, sizeof y);
  qv_digest digest = {UINT64_C(0x9e3779b97f4a7c15), UINT64_C(0xd1b54a32d192ed03)};
  for (size_t i = 0; i < QV_LENGTH(words); i++) digest = qv_digest_extend(digest, words[i]);
  return digest;
}

static struct qv_memo_entry *probe(const qv_memo *memo, qv_digest key) {
  for (size_t i = key.low;; i++) {
    struct qv_memo_entry *entry = &memo->entries[i & (memo->capacity - 1)];
    if (entry->live_in != memo->generation + 1) return entry;
    if (entry->key.low == key.low && entry->key.high == key.high) return entry;
  }
}

static void grow(qv_memo *memo) {
  qv_memo old = *memo;
  memo->capacity = QV_MAX(4 * old.capacity, 128);
  memo->entries = QV_NEW(memo->arena, struct qv_memo_entry, memo->capacity);
  for (size_t i = 0; i < old.capacity; i++)
    if (old.entries[i].live_in == memo->generation + 1)
      *probe(memo, old.entries[i].key) = old.entries[i];
}

uint32_t *qv_memo_find(qv_memo *memo, qv_digest key) {
  if (4 * memo->count >= 3 * memo->capacity) grow(memo);
  struct qv_memo_entry *entry = probe(memo, key);
  if (entry->live_in != memo->generation + 1) {
    *entry = (struct qv_memo_entry){key, QV_MEMO_NONE, memo->generation + 1};
    memo->count++;
  }
  return &entry->number;
}

void qv_memo_clear(qv_memo *memo) {
  memo->generation++;
  memo->count = 0;
}
