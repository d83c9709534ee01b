#include "tensor/order/search.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

/* An order whose leaves vary is found once and run for many rows. Their true number must not count:
 * a row's bits would depend on the others. */
#define ASSUMED_ROWS 8.0

#define MIN_SWEEPS 24.0
#define EARLY_SWEEPS 10000.0
#define THREAD_SECONDS 3e-4 /* of work, to repay one */

typedef struct trial {
  qv_puzzle *puzzle;
  uint64_t number;
  double seconds, effort;
  qv_order order; /* it starts as the puzzle's best */
} trial;

typedef struct round_of_trials {
  QV_ARRAY(trial) trials;
  void (*run)(qv_searcher *searcher, trial *t);
  atomic_size_t next;
  atomic_bool lacks_memory;
} round_of_trials;

/* After so many sweeps or seconds, more search may cut the exponent of the cost to this share. */
static const struct {
  double sweeps, seconds, share;
} stages[] = {{20000, 1.5, 0.96}, {2000, 0.4, 0.92}, {200, 0.08, 0.8}, {0, 0, 0.58}};

/* The least search that is likely to bring a first order below the ceiling. */
static double seconds_owed(const qv_search *search, const qv_puzzle *puzzle) {
  if (puzzle->best.cost <= search->ceiling) return 0;
  double sweep = qv_sweep_seconds(&puzzle->core.outline), seconds = MIN_SWEEPS * sweep;
  const size_t last = QV_LENGTH(stages) - 1;
  for (size_t i = last; i-- > 0;)
    if (pow(puzzle->best.cost, stages[last].share / stages[i].share) > search->ceiling)
      seconds = fmax(seconds, fmin(stages[i].seconds, stages[i].sweeps * sweep));
  return puzzle->effort + seconds;
}

qv_puzzle *qv_search_add(qv_search *search, qv_searcher *searcher, const qv_outline *network) {
  double start = searcher->effort;
  qv_puzzle puzzle = {.core = qv_core_find(searcher, network, search->arena)};
  const qv_outline *outline = &puzzle.core.outline;
  for (uint32_t i = 0; i < outline->tensor_count; i++) puzzle.varies |= outline->tensors[i].varies;
  qv_order first = qv_order_greedily(searcher, outline, (qv_greed){.growth = 0.5});
  qv_order second = qv_order_greedily(
      searcher, outline, (qv_greed){.follows_numbers = true, .cost_to_beat = first.cost});
  bool is_better = !second.is_abandoned && (first.is_abandoned || second.cost < first.cost);
  puzzle.best = qv_order_copy(search->arena, is_better ? &second : &first, outline);
  puzzle.whole_width = puzzle.best.width;
  puzzle.effort = searcher->effort - start;
  search->owed += seconds_owed(search, &puzzle);
  qv_arena_release(&searcher->kept);
  QV_PUSH(search->arena, search->puzzles, puzzle);
  return &search->puzzles.data[search->puzzles.count - 1];
}

/* The lowest cost that more search is likely to reach. It cuts the exponent of a greedy order's by
 * up to two fifths, and that of an annealed one by ever less. */
static double hope_for(const qv_search *search, const qv_puzzle *puzzle) {
  if (puzzle->best.is_abandoned) return INFINITY;
  double effort = search->persists ? 0 : puzzle->effort;
  size_t i = 0;
  while (effort < stages[i].seconds &&
         effort < stages[i].sweeps * qv_sweep_seconds(&puzzle->core.outline))
    i++;
  return puzzle->uses * pow(puzzle->best.cost, stages[i].share);
}

bool qv_search_despairs_of(const qv_search *search, const qv_puzzle *puzzle) {
  return hope_for(search, puzzle) > search->ceiling ||
         (search->puzzles.count > 1 && search->owed > search->seconds);
}

double qv_search_cost(const qv_search *search) {
  double cost = 0;
  for (size_t i = 0; i < search->puzzles.count; i++)
    cost += search->puzzles.data[i].uses * search->puzzles.data[i].best.cost;
  return cost;
}

static void try_greedily(qv_searcher *searcher, const qv_outline *outline, qv_order *order) {
  qv_greed greed = {.growth = fmin(1.2 * qv_searcher_uniform(searcher), 1),
                    .noise = 0.5 + 1.5 * qv_searcher_uniform(searcher),
                    .cost_to_beat = order->cost};
  qv_order found = qv_order_greedily(searcher, outline, greed);
  if (!found.is_abandoned && found.cost < order->cost) qv_order_assign(order, &found, outline);
  qv_arena_release(&searcher->kept);
}

/* A hot start forgets the order that it came from, and a warm one mends it. */
static void try_to_improve(qv_searcher *searcher, trial *t) {
  const qv_outline *outline = &t->puzzle->core.outline;
  do try_greedily(searcher, outline, &t->order);
  while (searcher->effort < t->seconds / 16);
  qv_order annealed = qv_order_copy(&searcher->kept, &t->order, outline);
  double beta = (t->number % 2 ? 0.8 : 1.5) + 0.8 * qv_searcher_uniform(searcher);
  double seconds = fmax(t->seconds - searcher->effort, t->seconds / 2);
  qv_order_anneal(searcher, outline, (qv_cooling){seconds, beta, QV_MAX_EXPONENT}, &annealed);
  qv_order_measure(searcher, outline, &annealed);
  if (annealed.cost < t->order.cost) qv_order_assign(&t->order, &annealed, outline);
  /* A network may be too large to anneal. */
  while (searcher->effort < t->seconds / 2) try_greedily(searcher, outline, &t->order);
}

static void try_to_slice(qv_searcher *searcher, trial *t) {
  qv_order_slice(searcher, &t->puzzle->core.outline, t->puzzle->width, t->seconds, &t->order);
}

/* Apart from its caller, so that no local that the jump could clobber is read after it. */
static __attribute__((noinline)) void guard_trial(round_of_trials *r, qv_searcher *searcher,
                                                  trial *t) {
  if (setjmp(*searcher->kept.out_of_memory))
    r->lacks_memory = true;
  else
    r->run(searcher, t);
}

static void work(void *argument, size_t thread) {
  (void)thread;
  round_of_trials *r = argument;
  jmp_buf out_of_memory;
  for (size_t i; (i = atomic_fetch_add(&r->next, 1)) < r->trials.count;) {
    trial *t = &r->trials.data[i];
    qv_searcher searcher = {.kept.out_of_memory = &out_of_memory,
                            .brief.out_of_memory = &out_of_memory,
                            .random = qv_scramble(t->number)};
    guard_trial(r, &searcher, t);
    t->effort = fmax(searcher.effort, t->seconds / 2); /* so that every round is a step forward */
    qv_arena_release(&searcher.kept);
    qv_arena_release(&searcher.brief);
  }
}

/* Longer trials find more, and several of them keep threads busy. */
static void add_trials(qv_search *search, round_of_trials *r, qv_puzzle *puzzle, double seconds) {
  int count = seconds < 0.004 ? 1 : seconds < 0.1 ? 2 : seconds < 1 ? 4 : seconds < 8 ? 8 : 16;
  for (int i = 0; i < count; i++) {
    qv_order order = qv_order_copy(search->arena, &puzzle->best, &puzzle->core.outline);
    QV_PUSH(search->arena, r->trials,
            (trial){puzzle, puzzle->trials++, seconds / count, .order = order});
  }
}

/* An order that is too wide is worse than any that is not. */
static bool beats(const qv_order *order, const qv_order *other, uint32_t width) {
  uint32_t own = QV_MAX(order->width, width), others = QV_MAX(other->width, width);
  return own != others ? own < others : order->cost < other->cost;
}

static void play(qv_search *search, round_of_trials *r) {
  double seconds = 0;
  for (size_t i = 0; i < r->trials.count; i++) seconds += r->trials.data[i].seconds;
  double threads = fmin((double)QV_MIN(search->threads, r->trials.count), seconds / THREAD_SECONDS);
  qv_pool_run(search->pool, (size_t)fmax(threads, 1), work, r);
  if (r->lacks_memory) longjmp(*search->arena->out_of_memory, 1);
  for (const trial *t = r->trials.data; t < r->trials.data + r->trials.count; t++) {
    t->puzzle->effort += t->effort;
    if (beats(&t->order, &t->puzzle->best, r->run == try_to_slice ? t->puzzle->width : UINT32_MAX))
      t->puzzle->best = t->order;
  }
}

static double running_seconds(const qv_puzzle *puzzle) {
  return puzzle->uses * puzzle->best.cost * QV_COST_SECONDS * (puzzle->varies ? ASSUMED_ROWS : 1);
}

/* The seconds of search that repay. The first sweeps gain factors, and later ones percents. */
static double deserved_seconds(const qv_search *search, const qv_puzzle *puzzle) {
  double running = running_seconds(puzzle);
  if (search->persists) return 1000 * running;
  return fmax(fmin(0.3 * running, EARLY_SWEEPS * qv_sweep_seconds(&puzzle->core.outline)),
              0.05 * running);
}

/* Each round is longer than all before it, as a better order lowers what a puzzle deserves. */
static bool spend(qv_search *search, double seconds, void (*run)(qv_searcher *, trial *)) {
  qv_puzzle *first = search->puzzles.data, *end = first + search->puzzles.count;
  for (;;) {
    double total = 0, hope = 0;
    for (const qv_puzzle *p = first; p < end; p++) {
      total += deserved_seconds(search, p);
      hope += hope_for(search, p);
    }
    if (hope > search->ceiling) return false;
    double rate = fmin(1, seconds / total);
    round_of_trials r = {.run = run};
    for (qv_puzzle *p = first; p < end; p++) {
      double left = rate * deserved_seconds(search, p) - p->effort;
      double least = MIN_SWEEPS * qv_sweep_seconds(&p->core.outline);
      bool can_gain = run == try_to_slice ? p->best.sliced_count > 0 && p->best.width <= p->width
                                          : p->core.outline.tensor_count > 2;
      if (can_gain && left > fmax(least, p->effort / 3))
        add_trials(search, &r, p, fmin(left, fmax(least, 2.5 * p->effort)));
    }
    if (r.trials.count == 0) return true;
    play(search, &r);
  }
}

bool qv_search_improve(qv_search *search) {
  bool has_hope = spend(search, search->seconds, try_to_improve);
  for (size_t i = 0; i < search->puzzles.count; i++)
    search->puzzles.data[i].whole_width = search->puzzles.data[i].best.width;
  return has_hope && qv_search_cost(search) <= search->ceiling;
}

/* Slices that raise the cost deserve more search than the order had before. */
bool qv_search_slice(qv_search *search) {
  round_of_trials r = {.run = try_to_slice};
  for (size_t i = 0; i < search->puzzles.count; i++) {
    qv_puzzle *p = &search->puzzles.data[i];
    if (p->best.width > p->width) add_trials(search, &r, p, p->effort / 5);
  }
  if (r.trials.count == 0) return true;
  play(search, &r);
  for (const trial *t = r.trials.data; t < r.trials.data + r.trials.count; t++)
    if (t->puzzle->best.width > t->puzzle->width &&
        t->puzzle->best.sliced_count == QV_TENSOR_MAX_SLICED)
      return false;
  return spend(search, 1.2 * search->seconds, try_to_slice) &&
         qv_search_cost(search) <= search->ceiling;
}
