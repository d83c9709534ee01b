/* Bucket elimination: all tensors with the chosen index become one, the smallest first. */
#include "tensor/order/web.h"

#include <math.h>

/* An order this wide will be refused, and is finished for its figures only if that is quick. */
enum { HOPELESS_WIDTH = 80 };
#define HOPELESS_VISITS 1e7

/* A binary heap of the indices that are left, by score. */
typedef struct queue {
  qv_index *heap;
  uint32_t *places, count; /* a place counts from 1, and is 0 outside the heap */
  double *scores;
} queue;

static void put(queue *q, qv_index index, uint32_t place) {
  q->heap[place] = index;
  q->places[index] = place;
}

/* Puts the index into the hole at `place`, or wherever above or below it belongs. */
static void settle(queue *q, qv_index index, uint32_t place) {
  double score = q->scores[index];
  for (; place > 1 && q->scores[q->heap[place / 2]] > score; place /= 2)
    put(q, q->heap[place / 2], place);
  for (uint32_t child; (child = 2 * place) <= q->count; place = child) {
    child += child < q->count && q->scores[q->heap[child + 1]] < q->scores[q->heap[child]];
    if (q->scores[q->heap[child]] >= score) break;
    put(q, q->heap[child], place);
  }
  put(q, index, place);
}

static qv_index take_lowest(queue *q) {
  qv_index lowest = q->heap[1], last = q->heap[q->count--];
  if (q->count) settle(q, last, 1);
  q->places[lowest] = 0;
  return lowest;
}

typedef struct eliminator {
  qv_searcher *searcher;
  qv_greed greed;
  qv_web web;
  queue queue;
  uint32_t *bucket;
} eliminator;

static void score(eliminator *self, qv_index number) {
  const qv_web_index *index = &self->web.indices[number];
  double value = number;
  if (!self->greed.follows_numbers && index->holder_count > QV_MAX_SCANNED) {
    value = index->holder_count; /* a crowd waits until its neighbours have thinned it */
  } else if (!self->greed.follows_numbers) {
    uint32_t largest = 0;
    for (uint32_t i = 0; i < index->holder_count; i++)
      largest = QV_MAX(largest, self->web.tensors[index->holders[i]].rank);
    value = qv_web_rank_of(&self->web, index->holders, index->holder_count) -
            self->greed.growth * largest + self->greed.noise * qv_searcher_uniform(self->searcher);
  }
  queue *q = &self->queue;
  q->scores[number] = value;
  settle(q, number, q->places[number] ? q->places[number] : ++q->count);
  self->web.visits += 6;
}

/* Takes the smallest of the bucket's first `count` tensors, or of the last few of a crowd. */
static uint32_t take_smallest(eliminator *self, uint32_t count) {
  uint32_t *bucket = self->bucket, scanned = QV_MIN(count, QV_MAX_SCANNED), at = count - scanned;
  for (uint32_t i = at + 1; i < count; i++)
    if (self->web.tensors[bucket[i]].rank < self->web.tensors[bucket[at]].rank) at = i;
  uint32_t smallest = bucket[at];
  bucket[at] = bucket[count - 1];
  self->web.visits += scanned;
  return smallest;
}

static uint32_t merge_bucket(eliminator *self, uint32_t count) {
  for (; count > 1; count--) {
    uint32_t first = take_smallest(self, count), second = take_smallest(self, count - 1);
    self->bucket[count - 2] = qv_web_merge(&self->web, first, second);
  }
  return self->bucket[0];
}

static bool gives_up(const eliminator *self) {
  const qv_web *web = &self->web;
  return (self->greed.cost_to_beat > 0 && web->cost > self->greed.cost_to_beat) ||
         web->width >= QV_MAX_EXPONENT / 2 ||
         (web->width > HOPELESS_WIDTH && web->visits > HOPELESS_VISITS);
}

static bool eliminate_all(eliminator *self) {
  qv_web *web = &self->web;
  while (self->queue.count) {
    const qv_web_index *index = &web->indices[take_lowest(&self->queue)];
    if (index->holder_count < 2) continue;
    memcpy(self->bucket, index->holders, index->holder_count * sizeof *self->bucket);
    qv_outline_tensor result = web->tensors[merge_bucket(self, index->holder_count)];
    if (gives_up(self)) return false;
    for (uint32_t i = 0; i < result.rank && !self->greed.follows_numbers; i++)
      if (self->queue.places[result.indices[i]]) score(self, result.indices[i]);
  }
  /* What is left has only outputs. */
  uint32_t count = 0;
  for (uint32_t t = 0; t < web->tensor_count; t++)
    if (!web->is_used[t]) self->bucket[count++] = t;
  merge_bucket(self, count);
  return true;
}

qv_order qv_order_greedily(qv_searcher *searcher, const qv_outline *outline, qv_greed greed) {
  qv_arena *arena = &searcher->brief;
  size_t count = outline->index_count;
  eliminator self = {.searcher = searcher,
                     .greed = greed,
                     .web = qv_web_create(arena, outline, NULL, 0),
                     .queue = {.heap = QV_NEW(arena, qv_index, count + 1),
                               .places = QV_NEW(arena, uint32_t, count),
                               .scores = QV_NEW(arena, double, count)},
                     .bucket = QV_NEW(arena, uint32_t, outline->tensor_count)};
  for (qv_index i = 0; i < count; i++)
    if (!self.web.indices[i].is_output) score(&self, i);
  qv_order order = {.is_abandoned = !eliminate_all(&self)};
  if (!order.is_abandoned)
    order.steps =
        qv_arena_copy(&searcher->kept, self.web.steps, outline->tensor_count, sizeof *order.steps);
  qv_web_sum_up(&self.web, &order);
  searcher->effort += QV_VISIT_SECONDS * self.web.visits;
  qv_arena_release(arena);
  return order;
}
