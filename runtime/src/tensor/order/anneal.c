/* Simulated annealing of a tree of steps. A move turns ((A B) C) into ((A C) B), which changes only
 * the inner result, and is judged by the ratio of the two steps' costs after it and before. So the
 * cheap parts of the tree are annealed along with the dear ones.
 * Layout: each tensor's indices are a set of bits. Bound by: counting them, and branches. */
#include "tensor/order/web.h"

#include <math.h>

#define INLINE static inline __attribute__((always_inline))

/* Beyond these, the sets would take more memory and time than the moves repay. */
enum { MAX_WORDS = 128 };

enum { TEMPERATURES = 48, THRESHOLDS = 32 };
#define FROZEN_BETA 3.3

typedef struct node {
  uint32_t operands[2];
  uint16_t rank, span; /* the indices of the result, and those of both operands */
  bool varies;
} node;

typedef struct tree {
  node *nodes;
  uint64_t *sets;
  uint32_t leaf_count, words, width;
  double weights[2];             /* by `varies` */
  double thresholds[THRESHOLDS]; /* of the ratio; a move draws one */
  uint64_t random;
} tree;

INLINE double entries(uint32_t rank) { return QV_ENTRY_COST * qv_two_to(rank); }

INLINE void try_move(tree *t, uint32_t top, uint64_t random, uint32_t words) {
  node *nodes = t->nodes, *p = &nodes[top];
  uint32_t side = random & 1, which = random >> 1 & 1;
  side ^= p->operands[side] < t->leaf_count;
  uint32_t inner = p->operands[side];
  if (inner < t->leaf_count) return;
  node *x = &nodes[inner];
  uint32_t a = x->operands[which], b = x->operands[!which], c = p->operands[!side];
  const uint64_t *of_a = t->sets + (size_t)a * words, *of_b = t->sets + (size_t)b * words,
                 *of_c = t->sets + (size_t)c * words, *of_p = t->sets + (size_t)top * words;
  uint32_t rank = 0, inner_span = 0, outer_span = 0;
  for (uint32_t i = 0; i < words; i++) {
    uint64_t both = of_a[i] | of_c[i], kept = both & (of_b[i] | of_p[i]);
    inner_span += (uint32_t)__builtin_popcountll(both);
    rank += (uint32_t)__builtin_popcountll(kept);
    outer_span += (uint32_t)__builtin_popcountll(kept | of_b[i]);
  }
  bool varies = nodes[a].varies | nodes[c].varies;
  double outer = t->weights[p->varies];
  double before = t->weights[x->varies] * (qv_two_to(x->span) + 2 * entries(x->rank)) +
                  outer * qv_two_to(p->span);
  double after = t->weights[varies] * (qv_two_to(inner_span) + 2 * entries(rank)) +
                 outer * qv_two_to(outer_span);
  before *= qv_two_to(QV_MAX(x->rank, t->width) - t->width);
  after *= qv_two_to(QV_MAX(rank, t->width) - t->width);
  if (after > before * t->thresholds[(random >> 2) % THRESHOLDS]) return;

  uint64_t *of_x = t->sets + (size_t)inner * words;
  for (uint32_t i = 0; i < words; i++) of_x[i] = (of_a[i] | of_c[i]) & (of_b[i] | of_p[i]);
  x->operands[!which] = c;
  p->operands[!side] = b;
  x->rank = (uint16_t)rank;
  x->span = (uint16_t)inner_span;
  x->varies = varies;
  p->span = (uint16_t)outer_span;
}

INLINE void sweep_with(tree *t, uint64_t sweeps, uint32_t words) {
  uint64_t random = t->random;
  for (; sweeps > 0; sweeps--)
    for (uint32_t top = 2 * t->leaf_count - 2; top >= t->leaf_count; top--) {
      random = random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
      try_move(t, top, random >> 48, words);
    }
  t->random = random;
}

INLINE void sweep_any(tree *t, uint64_t sweeps) {
  if (t->words == 2)
    sweep_with(t, sweeps, 2);
  else if (t->words == 4)
    sweep_with(t, sweeps, 4);
  else
    sweep_with(t, sweeps, t->words);
}

#if defined(__x86_64__)
static __attribute__((target("popcnt"))) void sweep_with_popcnt(tree *t, uint64_t sweeps) {
  sweep_any(t, sweeps);
}
#endif

static void sweep(tree *t, uint64_t sweeps) {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("popcnt")) {
    sweep_with_popcnt(t, sweeps);
    return;
  }
#endif
  sweep_with(t, sweeps, t->words);
}

static void plant(tree *t, const qv_web *web) {
  t->nodes = QV_NEW(web->arena, node, web->tensor_count);
  t->sets = QV_NEW(web->arena, uint64_t, (size_t)web->tensor_count * t->words);
  t->weights[false] = web->shared_weight;
  t->weights[true] = 1;
  for (uint32_t i = 0; i < web->tensor_count; i++) {
    qv_outline_tensor tensor = web->tensors[i];
    uint64_t *set = t->sets + (size_t)i * t->words;
    for (uint32_t j = 0; j < tensor.rank; j++)
      set[tensor.indices[j] / 64] |= UINT64_C(1) << tensor.indices[j] % 64;
    t->nodes[i] = (node){.rank = (uint16_t)tensor.rank, .varies = tensor.varies};
    if (i < t->leaf_count) continue;
    qv_merge step = web->steps[i - t->leaf_count];
    t->nodes[i].operands[0] = step.left;
    t->nodes[i].operands[1] = step.right;
    for (size_t w = 0; w < t->words; w++)
      t->nodes[i].span += (uint16_t)__builtin_popcountll(
          t->sets[(size_t)step.left * t->words + w] | t->sets[(size_t)step.right * t->words + w]);
  }
}

/* A move is taken with the probability ratio^-beta. The thresholds are rounded, so that the last
 * bit of a C library's power cannot change an order. */
static void set_temperature(tree *t, double beta) {
  for (int i = 0; i < THRESHOLDS; i++)
    t->thresholds[i] = (float)exp2(-log((i + 0.5) / THRESHOLDS) / beta);
}

/* The tree sets before FROZEN_BETA. The rest of the time takes out what the heat left in it. */
static double beta_at(double first, double progress) {
  const double quench = 0.88;
  if (progress <= quench) return first + (FROZEN_BETA - first) * progress / quench;
  return FROZEN_BETA * (1 + 6 * (progress - quench) / (1 - quench));
}

void qv_order_anneal(qv_searcher *searcher, const qv_outline *outline, qv_cooling cooling,
                     qv_order *order) {
  uint32_t count = outline->tensor_count, words = (outline->index_count + 127) / 128 * 2;
  if (count < 3 || words > MAX_WORDS) return;
  qv_web web = qv_web_replay(&searcher->brief, outline, order);
  tree t = {.leaf_count = count,
            .words = words,
            .width = cooling.width,
            .random = qv_searcher_draw(searcher)};
  plant(&t, &web);

  double sweep_seconds = qv_sweep_seconds(outline);
  uint64_t sweeps = (uint64_t)(cooling.seconds / sweep_seconds) + 1;
  uint64_t stages = QV_MIN(sweeps / 4 + 1, TEMPERATURES);
  for (uint64_t stage = 1; stage <= stages; stage++) {
    set_temperature(&t, beta_at(cooling.first_beta, (double)stage / (double)stages));
    sweep(&t, sweeps * stage / stages - sweeps * (stage - 1) / stages);
  }

  for (uint32_t i = 0; i + 1 < count; i++)
    web.steps[i] = (qv_merge){t.nodes[count + i].operands[0], t.nodes[count + i].operands[1]};
  qv_steps_sort(&searcher->brief, web.steps, count, order->steps);
  searcher->effort += QV_VISIT_SECONDS * 2 * web.visits + (double)sweeps * sweep_seconds;
  qv_arena_release(&searcher->brief);
}
