#include "output/tally.h"

#include "base/heap.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A counter for every outcome costs less than sorting the shots, up to this many outcomes each. */
enum { COUNTERS_PER_SHOT = 4 };

static bool has_samples(const qv_tally *tally) {
  return tally->shape->quantity == QV_QUANTITY_SAMPLES;
}

static bool has_counters(const qv_result_shape *shape) {
  if (shape->bit_count >= 64) return false;
  return shape->quantity == QV_QUANTITY_FREQUENCIES ||
         exp2((double)shape->bit_count) <= COUNTERS_PER_SHOT * (double)shape->shots;
}

static size_t capacity(const qv_result_shape *shape) {
  if (!qv_result_is_counted(shape)) return 0;
  if (shape->outcomes) return shape->outcome_count;
  return has_counters(shape) ? (size_t)1 << shape->bit_count : shape->shots;
}

double qv_tally_bytes(const qv_result_shape *shape) {
  /* The C library sorts through a second array. */
  return (has_counters(shape) ? 1 : 2) * (double)capacity(shape) * sizeof(qv_tally_entry);
}

qv_tally qv_tally_create(const qv_result_shape *shape) {
  size_t bits = shape->bit_count;
  qv_tally tally = {.shape = shape, .words = bits > 64 ? (bits + 63) / 64 : 1};
  if (!qv_result_is_counted(shape)) return tally;
  tally.entries = qv_heap_zeroed(capacity(shape), sizeof *tally.entries);
  tally.kept = qv_heap_zeroed(shape->outcome_count * tally.words, sizeof *tally.kept);
  for (size_t i = 0; i < shape->outcome_count; i++)
    for (size_t bit = 0; bit < bits; bit++)
      if (shape->outcomes[i][bits - 1 - bit] == '1')
        tally.kept[i * tally.words + bit / 64] |= (uint64_t)1 << bit % 64;
  return tally;
}

void qv_tally_destroy(qv_tally *tally) {
  free(tally->entries);
  free(tally->kept);
  *tally = (qv_tally){0};
}

static const uint64_t *words_of(const qv_tally *tally, const qv_tally_entry *entry) {
  return tally->words == 1 ? &entry->outcome : tally->samples + entry->outcome * tally->words;
}

static int compare_words(const uint64_t *a, const uint64_t *b, size_t words) {
  while (words--)
    if (a[words] != b[words]) return a[words] < b[words] ? -1 : 1;
  return 0;
}

static int compare_entries(const void *a, const void *b, void *user) {
  const qv_tally *tally = user;
  return compare_words(words_of(tally, a), words_of(tally, b), tally->words);
}

static void count_by_sorting(qv_tally *tally) {
  size_t shots = tally->shape->shots;
  qv_tally_entry *entries = tally->entries;
  for (size_t i = 0; i < shots; i++)
    entries[i] = (qv_tally_entry){tally->words == 1 ? tally->samples[i] : i, 1};
  qsort_r(entries, shots, sizeof *entries, compare_entries, tally);
  tally->count = 1;
  for (size_t i = 1; i < shots; i++) {
    if (compare_entries(&entries[tally->count - 1], &entries[i], tally) == 0) {
      entries[tally->count - 1].count++;
    } else {
      entries[tally->count++] = entries[i];
    }
  }
}

static uint64_t count_of_frequency(const qv_result_shape *shape, const qv_result_chunk *chunk,
                                   size_t row, size_t outcome) {
  return (uint64_t)llround(qv_result_cell(shape, chunk, row, outcome) * (double)shape->shots);
}

static void count_all(qv_tally *tally, const qv_result_chunk *chunk, size_t row) {
  const qv_result_shape *shape = tally->shape;
  size_t outcomes = (size_t)1 << shape->bit_count;
  qv_tally_entry *entries = tally->entries;
  for (size_t i = 0; i < outcomes; i++)
    entries[i] =
        (qv_tally_entry){i, has_samples(tally) ? 0 : count_of_frequency(shape, chunk, row, i)};
  for (size_t i = 0; has_samples(tally) && i < shape->shots; i++)
    entries[tally->samples[i]].count++;
  tally->count = 0;
  for (size_t i = 0; i < outcomes; i++)
    if (entries[i].count) entries[tally->count++] = entries[i];
}

static void count_kept(qv_tally *tally, const qv_result_chunk *chunk, size_t row) {
  const qv_result_shape *shape = tally->shape;
  size_t words = tally->words;
  tally->count = shape->outcome_count;
  for (size_t i = 0; i < tally->count; i++) {
    const uint64_t *kept = tally->kept + i * words;
    uint64_t count = has_samples(tally) ? 0 : count_of_frequency(shape, chunk, row, *kept);
    for (size_t shot = 0; has_samples(tally) && shot < shape->shots; shot++)
      count += compare_words(tally->samples + shot * words, kept, words) == 0;
    tally->entries[i] = (qv_tally_entry){i, count};
  }
}

void qv_tally_count(qv_tally *tally, const qv_result_chunk *chunk, size_t row) {
  const qv_result_shape *shape = tally->shape;
  if (has_samples(tally)) tally->samples = (const uint64_t *)chunk->values + row * shape->columns;
  if (shape->outcomes) {
    count_kept(tally, chunk, row);
  } else if (has_counters(shape)) {
    count_all(tally, chunk, row);
  } else {
    count_by_sorting(tally);
  }
}

char *qv_tally_write_label(const qv_tally *tally, size_t entry, char *out) {
  const qv_result_shape *shape = tally->shape;
  if (shape->outcomes) return qv_result_write_label(shape, entry, out);
  const uint64_t *words = words_of(tally, &tally->entries[entry]);
  for (size_t bit = shape->bit_count; bit--;)
    *out++ = (char)('0' + (words[bit / 64] >> bit % 64 & 1));
  return out;
}
