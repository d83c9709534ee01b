/* Finds the groups that can share a kernel, and keeps the kernels that repay their compile best. */
#include "base/memo.h"
#include "cpu/cpu.h"

#include <stdlib.h>
#include <string.h>

/* The least gainful kernels are left out, as long as they hold no more of the gain than this. */
#define SPARED_GAIN 0.03
#define MAX_COMPILE_SECONDS 2.0

typedef struct candidate {
  qv_sketch sketch;
  double saved_cycles, seconds;
  uint32_t number; /* in the order of discovery */
} candidate;

typedef struct gatherer {
  const qv_cpu_runner *runner;
  qv_portfolio *portfolio;
  jmp_buf out_of_memory;
  qv_arena scratch;
  qv_memo memo;
  qv_sketch sketch;
  QV_ARRAY(candidate) candidates;
  QV_ARRAY(qv_special_group *) members;
} gatherer;

static qv_digest digest_of(const qv_sketch *sketch) {
  qv_digest digest = {sketch->is_backward, sketch->creates + 2U * sketch->fetches};
  for (size_t i = 0; i < sketch->op_count; i++) {
    uint64_t halves[2];
    _Static_assert(sizeof halves == sizeof *sketch->ops, "an op has no padding");
    memcpy(halves, &sketch->ops[i], sizeof halves);
    digest.low = qv_scramble(digest.low + halves[0]) ^ digest.high;
    digest.high = qv_scramble(digest.high + halves[1] + 1) + digest.low;
  }
  return digest;
}

static candidate *find_candidate(gatherer *self) {
  const qv_sketch *sketch = &self->sketch;
  uint32_t *number = qv_memo_find(&self->memo, digest_of(sketch));
  if (*number == QV_MEMO_NONE) {
    *number = (uint32_t)self->candidates.count;
    candidate first = {*sketch, 0, qv_sketch_seconds(sketch), *number};
    first.sketch.ops =
        qv_arena_copy(&self->scratch, sketch->ops, sketch->op_count, sizeof *sketch->ops);
    first.sketch.words =
        qv_arena_copy(&self->scratch, sketch->words, sketch->word_count, sizeof *sketch->words);
    QV_PUSH(&self->scratch, self->candidates, first);
  }
  return &self->candidates.data[*number];
}

static void list_rescales(qv_arena *arena, const qv_group *group, qv_special_group *special) {
  uint32_t slots[QV_MAX_GROUP_OPS];
  for (const qv_op *op = group->ops; op->code != QV_OP_CODE(QV_OP_END, 0, 0); op++)
    if (op->code == QV_OP_CODE(QV_OP_RESCALE, 0, 0)) slots[special->rescale_count++] = *op->table;
  special->rescales = qv_arena_copy(arena, slots, special->rescale_count, sizeof *slots);
}

static void add_group(gatherer *self, qv_pass_use use, const qv_group *group,
                      qv_special_group *special) {
  qv_arena *arena = &self->portfolio->arena;
  double saved_cycles = qv_saved_cycles(self->runner, use, group);
  if (saved_cycles <= 0) return;
  qv_sketch_group(group, qv_sketch_set_size(self->portfolio->target, use.is_backward),
                  use.is_backward, &self->sketch);
  self->sketch.fetches = qv_cpu_fetches(self->runner, 1 + use.is_backward) ||
                         qv_cpu_fetches_results(self->runner, use.pass);
  candidate *shared = find_candidate(self);
  shared->saved_cycles += saved_cycles;
  uint64_t *words = QV_NEW(arena, uint64_t, self->sketch.word_count);
  for (size_t i = 0; i < self->sketch.word_count; i++) {
    words[i] = self->sketch.words[i].value;
    shared->sketch.words[i].varies |= shared->sketch.words[i].value != words[i];
  }
  *special = (qv_special_group){.words = words, .kernel = shared->number};
  list_rescales(arena, group, special);
  QV_PUSH(&self->scratch, self->members, special);
}

static const qv_special_group *add_pass(gatherer *self, qv_pass_use use) {
  const qv_pass *pass = use.pass;
  qv_special_group *all = QV_NEW(&self->portfolio->arena, qv_special_group, pass->group_count);
  for (size_t g = 0; g < pass->group_count; g++) add_group(self, use, &pass->groups[g], &all[g]);
  return all;
}

static int by_falling_yield(const void *first, const void *second) {
  const candidate *a = first, *b = second;
  double more = b->saved_cycles * a->seconds - a->saved_cycles * b->seconds;
  return more != 0 ? (more > 0) - (more < 0) : (a->number > b->number) - (a->number < b->number);
}

static void choose(gatherer *self) {
  qv_portfolio *portfolio = self->portfolio;
  qv_arena *arena = &portfolio->arena;
  size_t count = self->candidates.count, kept = 0;
  candidate *all = self->candidates.data;
  if (count) qsort(all, count, sizeof *all, by_falling_yield);
  double total = 0;
  for (size_t i = 0; i < count; i++) total += all[i].saved_cycles;
  double left = total;
  for (; kept < count && left > SPARED_GAIN * total; kept++) {
    if (portfolio->compile_seconds > MAX_COMPILE_SECONDS) break;
    left -= all[kept].saved_cycles;
    portfolio->compile_seconds += all[kept].seconds;
  }
  portfolio->saved_cycles = total - left;

  qv_sketch *sketches = QV_NEW(arena, qv_sketch, kept);
  uint32_t *places = QV_NEW(&self->scratch, uint32_t, count);
  for (size_t i = 0; i < count; i++) places[all[i].number] = (uint32_t)i;
  for (size_t i = 0; i < kept; i++) {
    const qv_sketch *from = &all[i].sketch;
    sketches[i] = *from;
    sketches[i].ops = qv_arena_copy(arena, from->ops, from->op_count, sizeof *from->ops);
    sketches[i].words = qv_arena_copy(arena, from->words, from->word_count, sizeof *from->words);
  }
  for (size_t i = 0; i < self->members.count; i++) {
    qv_special_group *member = self->members.data[i];
    member->kernel = places[member->kernel];
    if (member->kernel >= kept) member->words = NULL;
  }
  portfolio->sketches = sketches;
  portfolio->sketch_count = kept;
}

static bool gather(gatherer *self) {
  const qv_cpu_runner *runner = self->runner;
  qv_portfolio *portfolio = self->portfolio;
  self->scratch.out_of_memory = portfolio->arena.out_of_memory = &self->out_of_memory;
  if (setjmp(self->out_of_memory)) return false;
  self->memo.arena = &self->scratch;
  self->sketch.ops = QV_NEW(&self->scratch, qv_sketch_op, QV_MAX_SKETCH_OPS);
  self->sketch.words = QV_NEW(&self->scratch, qv_sketch_word, QV_MAX_SKETCH_WORDS);
  portfolio->target =
      (qv_sketch_target){.vector_bytes = 1 << (runner->kernels->vector_byte_bits - 1),
                         .real_bytes = (int)runner->element_size};
  size_t count = qv_count_passes(runner->plan);
  portfolio->passes = QV_NEW(&portfolio->arena, const qv_special_group *, count);
  for (size_t i = 0; i < count; i++)
    portfolio->passes[i] = add_pass(self, qv_pass_use_at(runner, i));
  choose(self);
  return true;
}

qv_portfolio *qv_portfolio_create(const qv_cpu_runner *runner) {
  gatherer self = {.runner = runner, .portfolio = calloc(1, sizeof(qv_portfolio))};
  bool ok = self.portfolio && gather(&self);
  qv_arena_release(&self.scratch);
  if (self.portfolio) self.portfolio->arena.out_of_memory = NULL;
  if (ok) return self.portfolio;
  qv_portfolio_destroy(self.portfolio);
  return NULL;
}

void qv_portfolio_destroy(qv_portfolio *portfolio) {
  if (portfolio) qv_arena_release(&portfolio->arena);
  free(portfolio);
}

void qv_put_portfolio(qv_sink *sink, const qv_portfolio *portfolio) {
  size_t section;
  size_t frame = qv_begin_sketches(sink, portfolio->target, portfolio->sketch_count, &section);
  for (size_t i = 0; i < portfolio->sketch_count; i++) qv_put_sketch(sink, &portfolio->sketches[i]);
  qv_end_section(sink, section);
  qv_end_frame(sink, frame);
}
