/* The entries in the process's memory. They are few, so one array in the order of use serves. */
#include "cache/store.h"

#include <pthread.h>
#include <stdlib.h>

enum { MAX_ENTRIES = 1024 };

typedef struct entry {
  qv_digest key;
  void *bytes;
  size_t size;
} entry;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static entry entries[MAX_ENTRIES]; /* the last was used last */
static size_t count;
static uint64_t total;

static void take_mutex(void) { pthread_mutex_lock(&mutex); }
static void unlock(void) { pthread_mutex_unlock(&mutex); }

/* A child must not inherit the mutex from a thread that it does not have. */
static void guard_forks(void) { pthread_atfork(take_mutex, unlock, unlock); }

static void lock(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, guard_forks);
  take_mutex();
}

/* Returns `count` if there is none. */
static size_t find(const qv_digest *key) {
  for (size_t i = count; i-- > 0;)
    if (qv_digest_equal(&entries[i].key, key)) return i;
  return count;
}

static entry take(size_t index) {
  entry taken = entries[index];
  memmove(entries + index, entries + index + 1, (--count - index) * sizeof *entries);
  total -= taken.size;
  return taken;
}

static void append(entry added) {
  entries[count++] = added;
  total += added.size;
}

static void *copy_of(const void *bytes, size_t size) {
  void *copy = malloc(size + 1);
  return copy ? memcpy(copy, bytes, size) : NULL;
}

void *qv_memory_store_get(const qv_digest *key, size_t *out_size) {
  void *copy = NULL;
  lock();
  size_t index = find(key);
  if (index < count) {
    entry found = take(index);
    append(found);
    copy = copy_of(found.bytes, found.size);
    *out_size = found.size;
  }
  unlock();
  return copy;
}

void qv_memory_store_put(const qv_digest *key, const void *bytes, size_t size, uint64_t limit) {
  void *copy = limit && size <= limit / QV_STORE_LARGEST_PART ? copy_of(bytes, size) : NULL;
  if (!copy) return;
  lock();
  size_t index = find(key);
  if (index < count) free(take(index).bytes);
  /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): take moves the next entry to the front */
  while (count == MAX_ENTRIES || total + size > limit) free(take(0).bytes);
  append((entry){*key, copy, size});
  unlock();
}

void qv_memory_store_measure(qv_cache_usage *usage) {
  lock();
  usage->memory_entries = count;
  usage->memory_bytes = total;
  unlock();
}

void qv_memory_store_clear(void) {
  lock();
  while (count) free(take(count - 1).bytes);
  unlock();
}
