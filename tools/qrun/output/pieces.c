#include "output/pieces.h"

#include "base/descriptor.h"
#include "base/heap.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

/* More threads than this would wait for the one that writes. */
enum { PIECE_BYTES = 512 << 10, MAX_THREADS = 16 };

typedef struct team {
  const qv_pieces *pieces;
  int fd;
  size_t piece_items;
  atomic_size_t next_item;
  pthread_mutex_t lock;
  pthread_cond_t turn_passed;
  size_t written_items;
  int error;
} team;

static bool write_in_turn(team *t, size_t first, const char *text, size_t length) {
  pthread_mutex_lock(&t->lock);
  while (t->written_items != first) pthread_cond_wait(&t->turn_passed, &t->lock);
  if (!t->error && !qv_descriptor_write(t->fd, text, length)) t->error = errno;
  bool ok = !t->error;
  t->written_items += t->piece_items;
  pthread_cond_broadcast(&t->turn_passed);
  pthread_mutex_unlock(&t->lock);
  return ok;
}

static void *work(void *argument) {
  team *t = argument;
  const qv_pieces *pieces = t->pieces;
  size_t capacity = 0;
  char *text = qv_heap_reserve(NULL, &capacity, t->piece_items * pieces->max_item_bytes, 1);
  for (size_t first;
       (first = atomic_fetch_add(&t->next_item, t->piece_items)) < pieces->item_count;) {
    size_t left = pieces->item_count - first;
    char *end =
        pieces->render(pieces->user, first, left < t->piece_items ? left : t->piece_items, text);
    if (!write_in_turn(t, first, text, (size_t)(end - text))) break;
  }
  free(text);
  return NULL;
}

bool qv_pieces_write(const qv_pieces *pieces, int fd, uint32_t threads) {
  team t = {.pieces = pieces,
            .fd = fd,
            .piece_items = PIECE_BYTES / pieces->max_item_bytes + 1,
            .lock = PTHREAD_MUTEX_INITIALIZER,
            .turn_passed = PTHREAD_COND_INITIALIZER};
  size_t whole_pieces = pieces->item_count / t.piece_items;
  pthread_t others[MAX_THREADS];
  size_t started = 0;
  while (started + 1 < threads && started + 1 < MAX_THREADS && started < whole_pieces &&
         pthread_create(&others[started], NULL, work, &t) == 0)
    started++;
  work(&t);
  while (started) pthread_join(others[--started], NULL);
  errno = t.error;
  return !t.error;
}
