/* Greedy choice of subspaces: add the dimension that lets the most gates run, until none is left.
 * Only a window of the next ops is looked at, so the time is linear in the circuit. */
#include "plan/conflicts.h"

#include <string.h>

enum { MAX_WINDOW = 512, WORDS = MAX_WINDOW / 64 };

/* In place of what an op's flips lack of the subspace, where that is more than one dimension. */
#define SEVERAL UINT64_MAX

typedef struct slot_set {
  uint64_t words[WORDS];
} slot_set;

/* A subspace on trial, and the window's ops that it leaves waiting. */
typedef struct trial {
  qv_span span;
  slot_set waiting;
  size_t gain;
  uint64_t *lacks; /* by slot */
} trial;

struct qv_partitioner {
  qv_planner *planner;
  size_t window, words, starts;
  qv_part whole;
  size_t admitted;
  qv_conflicts *conflicts; /* for each word of slots; they hold the ops */
  slot_set *before;        /* by slot, the earlier ops that it conflicts with */
  slot_set live;
  uint16_t *order; /* the first `count` slots are live, oldest first */
  size_t count;
  trial first, current;
};

qv_partitioner *qv_partitioner_create(qv_planner *planner, size_t window, size_t starts) {
  qv_partitioner *self = QV_NEW(planner->scratch, qv_partitioner, 1);
  self->planner = planner;
  self->window = QV_MIN(window, MAX_WINDOW);
  self->words = (self->window + 63) / 64;
  self->starts = starts;
  self->conflicts = QV_NEW(planner->scratch, qv_conflicts, self->words);
  self->before = QV_NEW(planner->scratch, slot_set, self->window);
  self->order = QV_NEW(planner->scratch, uint16_t, self->window);
  self->first.lacks = QV_NEW(planner->scratch, uint64_t, self->window);
  self->current.lacks = QV_NEW(planner->scratch, uint64_t, self->window);
  for (size_t i = 0; i < self->window; i++) self->order[i] = (uint16_t)i;
  return self;
}

static bool has(const slot_set *set, size_t slot) { return set->words[slot / 64] >> slot % 64 & 1; }
static void toggle(slot_set *set, size_t slot) { set->words[slot / 64] ^= QV_BIT(slot % 64); }

static const qv_frame_op *op_in(const qv_partitioner *self, size_t slot) {
  return self->conflicts[slot / 64].ops[slot % 64];
}

static bool is_ready(const qv_partitioner *self, size_t slot, const slot_set *waiting) {
  uint64_t blocked = 0;
  for (size_t i = 0; i < self->words; i++)
    blocked |= self->before[slot].words[i] & waiting->words[i];
  return !blocked;
}

static uint64_t lack_of(const qv_partitioner *self, const qv_span *span, const qv_frame_op *op) {
  uint64_t lack = 0;
  for (uint32_t i = 0; i < op->target_count; i++) {
    uint64_t left = qv_span_reduce(span, qv_vector_part(self->planner, op->flips[i]));
    if (left && lack && left != lack) return SEVERAL;
    lack |= left;
  }
  return lack;
}

static void add_flips(const qv_partitioner *self, qv_span *span, const qv_frame_op *op) {
  for (uint32_t i = 0; i < op->target_count; i++)
    qv_span_add(span, qv_vector_part(self->planner, op->flips[i]));
}

static void fill_window(qv_partitioner *self) {
  while (self->count < self->window && self->admitted < self->whole.op_count) {
    const qv_frame_op *op = self->whole.ops[self->admitted++];
    size_t slot = self->order[self->count];
    for (size_t i = 0; i < self->words; i++)
      self->before[slot].words[i] = qv_conflicts_with(&self->conflicts[i], op);
    qv_conflicts_add(&self->conflicts[slot / 64], slot % 64, op);
    toggle(&self->live, slot);
    self->count++;
  }
}

/* Adds what the chosen op lacks, takes what then runs out of `waiting`, and counts the gates. */
static void extend(const qv_partitioner *self, trial *t, size_t chosen) {
  int rank = t->span.rank;
  add_flips(self, &t->span, op_in(self, chosen));
  uint64_t added = t->span.reduced[rank];
  for (size_t i = 0; i < self->count; i++) {
    size_t slot = self->order[i];
    if (!has(&t->waiting, slot)) continue;
    uint64_t *lack = &t->lacks[slot];
    if (*lack == SEVERAL || t->span.rank > rank + 1)
      *lack = lack_of(self, &t->span, op_in(self, slot));
    else
      *lack = QV_MIN(*lack, *lack ^ added);
    if (*lack || !is_ready(self, slot, &t->waiting)) continue;
    toggle(&t->waiting, slot);
    t->gain += op_in(self, slot)->primitive != QV_PRIMITIVE_PHASE;
  }
}

/* The ready ops that each lack another dimension, oldest first. A matrix that lacks several is
 * offered alone, if it fits or nothing else can start the part. */
static size_t find_choices(const qv_partitioner *self, const trial *t, int rank,
                           uint16_t *choices) {
  size_t count = 0;
  for (size_t i = 0; i < self->count && count < QV_MAX_DIMENSIONS; i++) {
    uint16_t slot = self->order[i];
    if (!has(&t->waiting, slot) || !is_ready(self, slot, &t->waiting)) continue;
    if (t->lacks[slot] == SEVERAL) {
      qv_span wider = t->span;
      add_flips(self, &wider, op_in(self, slot));
      if (count > 0 || (wider.rank > rank && t->gain > 0)) continue;
      choices[0] = slot;
      return 1;
    }
    size_t same = 0;
    while (same < count && t->lacks[choices[same]] != t->lacks[slot]) same++;
    if (same == count) choices[count++] = slot;
  }
  return count;
}

/* The first waiting op that a slot conflicts with, or MAX_WINDOW if it is ready. */
static size_t a_blocker(const qv_partitioner *self, size_t slot, const slot_set *waiting) {
  for (size_t i = 0; i < self->words; i++) {
    uint64_t blockers = self->before[slot].words[i] & waiting->words[i];
    if (blockers) return (64 * i) + (size_t)__builtin_ctzll(blockers);
  }
  return MAX_WINDOW;
}

/* The first of the choices whose dimension lets the most gates run. One pass tries them all, since
 * an op can run only by the choice that frees the ops before it. */
static size_t best_choice(const qv_partitioner *self, const trial *t, const uint16_t *choices,
                          size_t count) {
  slot_set waiting[QV_MAX_DIMENSIONS];
  size_t gains[QV_MAX_DIMENSIONS] = {0}, best = 0;
  uint8_t freed_by[MAX_WINDOW]; /* a choice, or `count` */
  memset(freed_by, (int)count, self->window);
  for (size_t c = 0; c < count; c++) waiting[c] = t->waiting;
  for (size_t i = 0; i < self->count; i++) {
    size_t slot = self->order[i];
    if (!has(&t->waiting, slot)) continue;
    size_t blocker = a_blocker(self, slot, &t->waiting), c = 0;
    uint64_t lack = t->lacks[slot];
    if (blocker < MAX_WINDOW)
      c = freed_by[blocker];
    else
      while (c < count && t->lacks[choices[c]] != lack) c++;
    if (c == count || (lack && lack != t->lacks[choices[c]]) || !is_ready(self, slot, &waiting[c]))
      continue;
    freed_by[slot] = (uint8_t)c;
    toggle(&waiting[c], slot);
    gains[c] += op_in(self, slot)->primitive != QV_PRIMITIVE_PHASE;
  }
  for (size_t c = 1; c < count; c++)
    if (gains[c] > gains[best]) best = c;
  return best;
}

static void grow_greedily(const qv_partitioner *self, trial *t, int rank) {
  while (t->span.rank < rank) {
    uint16_t choices[QV_MAX_DIMENSIONS];
    size_t count = find_choices(self, t, rank, choices);
    if (count == 0) return;
    extend(self, t, choices[count > 1 ? best_choice(self, t, choices, count) : 0]);
  }
}

/* Widens `span` by the best of several greedy searches. */
static void choose_span(qv_partitioner *self, int rank, bool has_gates, qv_span *span) {
  trial *first = &self->first, *current = &self->current;
  first->span = *span;
  first->waiting = self->live;
  first->gain = has_gates;
  for (size_t i = 0; i < self->count; i++)
    first->lacks[self->order[i]] = lack_of(self, span, op_in(self, self->order[i]));
  uint16_t choices[QV_MAX_DIMENSIONS];
  size_t count = find_choices(self, first, rank, choices), best_gain = 0;
  for (size_t i = 0; i < QV_MIN(count, self->starts); i++) {
    memcpy(current, first, offsetof(trial, lacks));
    memcpy(current->lacks, first->lacks, self->window * sizeof *first->lacks);
    extend(self, current, choices[i]);
    grow_greedily(self, current, rank);
    if (current->gain <= best_gain) continue;
    best_gain = current->gain;
    *span = current->span;
  }
}

/* Moves all that can run in `span` to the part, and says whether a gate was among it. */
static bool take_ops(qv_partitioner *self, const qv_span *span, qv_part *part) {
  bool has_gates = false;
  for (size_t taken = 1; taken > 0;) {
    fill_window(self);
    uint16_t freed[MAX_WINDOW];
    size_t kept = taken = 0;
    for (size_t i = 0; i < self->count; i++) {
      uint16_t slot = self->order[i];
      if (!is_ready(self, slot, &self->live) || lack_of(self, span, op_in(self, slot))) {
        self->order[kept++] = slot;
        continue;
      }
      toggle(&self->live, slot);
      qv_conflicts_remove(&self->conflicts[slot / 64], slot % 64);
      freed[taken++] = slot;
      part->ops[part->op_count++] = op_in(self, slot);
      has_gates |= op_in(self, slot)->primitive != QV_PRIMITIVE_PHASE;
    }
    memcpy(&self->order[kept], freed, taken * sizeof *freed);
    self->count = kept;
    for (size_t i = 0; taken > 0 && i < kept; i++)
      for (size_t j = 0; j < self->words; j++)
        self->before[self->order[i]].words[j] &= self->live.words[j];
  }
  return has_gates;
}

void qv_partition(qv_partitioner *self, qv_part whole, qv_basis given, int rank,
                  qv_parts *out_parts) {
  qv_arena *arena = self->planner->scratch;
  self->whole = whole;
  self->admitted = 0;
  /* Parts take their ops no faster than the window admits them, so they reuse the list. */
  const qv_frame_op **next = whole.ops;
  out_parts->count = 0;
  do {
    qv_span span;
    span.rank = 0;
    qv_span_extend(&span, given.vectors, given.rank, given.rank);
    qv_part part = {.ops = next};
    bool has_gates = take_ops(self, &span, &part);
    for (int before = -1; span.rank < rank && span.rank > before;) {
      before = span.rank;
      choose_span(self, rank, has_gates, &span);
      has_gates |= take_ops(self, &span, &part);
    }
    qv_span_extend(&span, whole.basis.vectors, whole.basis.rank, rank);
    take_ops(self, &span, &part);
    part.basis.rank = span.rank;
    part.basis.vectors = qv_arena_copy(arena, span.basis, (size_t)span.rank, sizeof *span.basis);
    next += part.op_count;
    QV_PUSH(arena, *out_parts, part);
  } while (self->count > 0);
}
