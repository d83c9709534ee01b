#include "ranks/own_hand.h"

#include <string.h>

static void print(qv_own_hand *hand) {
  qv_result_chunk result = qv_chunk_result(hand->chunk);
  size_t bytes = qv_printer_print(&hand->printer, &result);
  if (!bytes) return;
  hand->chunk->text = qv_chunk_text_create(bytes);
  memcpy(hand->chunk->text->bytes, hand->printer.view, bytes);
}

static void *work(void *user) {
  qv_own_hand *hand = user;
  for (;;) {
    if (sem_wait(&hand->given) != 0) continue;
    if (!hand->chunk) return NULL;
    double start = qv_trace_now();
    hand->status = qv_chunk_compute(hand->chunk, hand->room, hand->executable);
    if (hand->status == QV_OK) print(hand);
    hand->seconds = qv_trace_now() - start;
    sem_post(&hand->finished);
  }
}

int qv_own_hand_start(qv_own_hand *hand, const qv_chunk_room *room, qv_executable *executable) {
  *hand = (qv_own_hand){.room = room, .executable = executable};
  sem_init(&hand->given, 0, 0);
  sem_init(&hand->finished, 0, 0);
  return pthread_create(&hand->thread, NULL, work, hand);
}

void qv_own_hand_give(qv_own_hand *hand, qv_chunk *chunk) {
  hand->chunk = chunk;
  sem_post(&hand->given);
}

void qv_own_hand_stop(qv_own_hand *hand) {
  qv_own_hand_give(hand, NULL);
  pthread_join(hand->thread, NULL);
  qv_printer_close(&hand->printer);
  sem_destroy(&hand->given);
  sem_destroy(&hand->finished);
}

bool qv_own_hand_has_finished(qv_own_hand *hand) { return sem_trywait(&hand->finished) == 0; }
