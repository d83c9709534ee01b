#include "thread_ranks.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

typedef struct world world;

typedef struct member {
  world *world;
  qv_communicator communicator;
  pthread_t thread;
  const void *contribution;
  const qv_message *sends; /* on offer, until each is taken */
  bool *is_taken;
  size_t send_count, untaken;
} member;

struct world {
  pthread_mutex_t lock;
  pthread_cond_t changed;
  pthread_barrier_t barrier;
  member *members;
  thread_traffic traffic;
  void (*body)(const qv_communicator *, void *);
  void *user;
};

static const qv_message *take_next(member *from, uint32_t to) {
  for (size_t i = 0; i < from->send_count; i++) {
    if (from->is_taken[i] || from->sends[i].peer != to) continue;
    from->is_taken[i] = true;
    from->untaken--;
    return &from->sends[i];
  }
  return NULL;
}

/* Returns how many of the outstanding messages it received. */
static size_t receive_offered(member *me, const qv_message *receives, size_t count, bool *is_done,
                              bool *out_differs) {
  world *w = me->world;
  size_t received = 0;
  for (size_t i = 0; i < count; i++) {
    member *from = &w->members[receives[i].peer];
    const qv_message *sent = is_done[i] ? NULL : take_next(from, me->communicator.rank);
    if (!sent) continue;
    is_done[i] = true;
    received++;
    if (sent->bytes != receives[i].bytes)
      *out_differs = true;
    else if (sent->bytes)
      memcpy(receives[i].data, sent->data, sent->bytes);
    w->traffic.messages += from != me;
    w->traffic.bytes += from != me ? sent->bytes : 0;
  }
  return received;
}

static qv_status exchange(void *user, const qv_message *sends, size_t send_count,
                          const qv_message *receives, size_t receive_count) {
  member *me = user;
  world *w = me->world;
  bool *flags = calloc(send_count + receive_count + 1, sizeof *flags), differs = false;
  if (!flags) abort();
  pthread_mutex_lock(&w->lock);
  me->sends = sends;
  me->is_taken = flags;
  me->send_count = me->untaken = send_count;
  pthread_cond_broadcast(&w->changed);
  for (size_t left = receive_count;; pthread_cond_wait(&w->changed, &w->lock)) {
    size_t received = receive_offered(me, receives, receive_count, flags + send_count, &differs);
    if (received) pthread_cond_broadcast(&w->changed);
    left -= received;
    if (left == 0 && me->untaken == 0) break;
  }
  me->send_count = 0;
  pthread_mutex_unlock(&w->lock);
  free(flags);
  return differs ? qv_status_create(QV_CODE_IO, "a message's two sizes differ") : QV_OK;
}

static qv_status all_gather(void *user, const void *mine, size_t bytes, void *out_all) {
  member *me = user;
  world *w = me->world;
  me->contribution = mine;
  pthread_barrier_wait(&w->barrier);
  if (me->communicator.rank == 0) w->traffic.gathers++;
  for (uint32_t rank = 0; bytes && rank < me->communicator.size; rank++)
    memcpy((char *)out_all + rank * bytes, w->members[rank].contribution, bytes);
  pthread_barrier_wait(&w->barrier);
  return QV_OK;
}

static void *run_member(void *user) {
  member *me = user;
  me->world->body(&me->communicator, me->world->user);
  return NULL;
}

thread_traffic run_on_thread_ranks(uint32_t size, void (*body)(const qv_communicator *, void *user),
                                   void *user) {
  world w = {.lock = PTHREAD_MUTEX_INITIALIZER,
             .changed = PTHREAD_COND_INITIALIZER,
             .members = calloc(size, sizeof *w.members),
             .body = body,
             .user = user};
  if (!w.members || pthread_barrier_init(&w.barrier, NULL, size) != 0) abort();
  for (uint32_t rank = 0; rank < size; rank++)
    w.members[rank] = (member){.world = &w,
                               .communicator = {.rank = rank,
                                                .size = size,
                                                .user = &w.members[rank],
                                                .exchange = exchange,
                                                .all_gather = all_gather}};
  for (uint32_t rank = 0; rank < size; rank++)
    if (pthread_create(&w.members[rank].thread, NULL, run_member, &w.members[rank]) != 0) abort();
  for (uint32_t rank = 0; rank < size; rank++) pthread_join(w.members[rank].thread, NULL);
  pthread_barrier_destroy(&w.barrier);
  free(w.members);
  return w.traffic;
}
