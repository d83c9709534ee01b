/* Cuts a stage into tiles. A step that lacks a fixed index is repeated for both its values, and so
 * is a load, so each choice is the one that frees the most room for the fewest cycles. */
#include "contract/planner.h"

#include <math.h>

/* This share of a tile is left for the small steps that a stage takes in later. */
#define SPARE_SHARE (1.0 / 64)

typedef struct price {
  double cycles, need, bulk;
} price;

static int run_bits(const qv_tree_node *node, uint64_t tile) {
  return qv_rank(node->layout && !node->leaf ? tile & node->wanted : tile);
}

double qv_load_cycles(const qv_tile_geometry *g, const qv_tree_node *node, qv_cut cut) {
  uint64_t tile = node->mask & ~cut.fixed;
  return g->costs.op + qv_power(qv_rank(tile & ~cut.lanes)) * g->costs.place +
         qv_power(qv_rank(tile)) * qv_entry_cycles(g, node, run_bits(node, tile));
}

static double store_cycles(const qv_tile_geometry *g, const qv_tree_node *node, qv_cut cut) {
  uint64_t tile = node->mask & ~cut.fixed, wanted = node->wanted ? node->wanted : node->mask;
  /* Lanes are stored fastest where they are the reader's, and slowest where they lie far apart. */
  double scattered = qv_rank(cut.lanes & ~node->wanted_lanes) / 8.0 + qv_rank(cut.lanes & ~wanted);
  return g->costs.op + qv_power(qv_rank(tile & ~cut.lanes)) * g->costs.place +
         qv_power(qv_rank(tile)) * (qv_entry_cycles(g, node, qv_rank(tile & wanted)) +
                                    scattered * g->costs.cached_entry / 2);
}

/* `assumed` lanes are yet to be chosen, and are taken to lie on every tensor. */
static price find_price(const qv_tile_planner *p, const qv_skeleton *s, qv_cut cut, int assumed) {
  const qv_tile_geometry *g = p->geometry;
  qv_footprint footprints[QV_MAX_MEMBERS];
  double share = 1 / qv_power(assumed), cycles = 0, bulk = 0;
  footprints[0] = (qv_footprint){0};
  for (int i = s->count; i-- > 0;) {
    const qv_member *member = &s->members[i];
    qv_cut own = {cut.fixed & member->reach, cut.lanes & member->reach};
    uint64_t gone = own.fixed | own.lanes;
    double size = share * qv_power(qv_rank(member->node->mask & ~gone)), need = size;
    if (member->left) {
      need = qv_need_of(footprints[member->left], footprints[member->right], size);
      cycles += g->costs.op + share * qv_step_cycles(g, member->node, gone);
    } else {
      cycles += qv_load_cycles(g, member->node, own);
    }
    footprints[i] = (qv_footprint){size, need};
    bulk += size;
  }
  const qv_member *last = s->members;
  int summed = qv_rank(cut.fixed & ~last->node->mask);
  double need = footprints[0].need;
  if (summed) /* the sum stays while its terms are made */
    need = footprints[0].size + qv_need_of(footprints[last->left], footprints[last->right], 0);
  cycles = cycles * qv_power(summed) + store_cycles(g, last->node, cut);
  double tasks = qv_power(qv_rank(cut.fixed) - summed);
  double idle = p->row_bits ? 0 : QV_MAX(g->costs.workers - tasks, 0);
  return (price){cycles * tasks + idle * QV_MAX(cycles - g->costs.short_task, 0), need, bulk};
}

/* The indices that the price cannot tell from `index`. */
static uint64_t alike(const qv_skeleton *s, uint64_t index) {
  const qv_tree_node *last = s->members->node;
  const uint64_t sets[] = {last->mask, last->wanted, last->wanted_lanes};
  uint64_t same = UINT64_MAX;
  for (size_t i = 0; i < QV_LENGTH(sets); i++) same &= sets[i] & index ? sets[i] : ~sets[i];
  for (const qv_member *m = s->members; m < s->members + s->count; m++) {
    same &= m->reach & index ? m->reach : ~m->reach;
    if (m->node->is_product) same &= m->node->wanted & index ? m->node->wanted : ~m->node->wanted;
  }
  return same;
}

static uint64_t highest(uint64_t mask) { return QV_BIT(63 - __builtin_clzll(mask)); }

static uint64_t fixable(const qv_tile_planner *p, const qv_skeleton *s, int assumed) {
  const qv_tree_node *last = s->members->node;
  uint64_t free = s->members->reach & ~s->cut.fixed & ~s->cut.lanes;
  int least = qv_is_packed(p, last) ? QV_PACK_BLOCK_BITS : assumed;
  return qv_rank(last->mask & ~s->cut.fixed) > least ? free : free & ~last->mask;
}

/* Fixes indices until the tile fits, and with `goes_on` for as long as that saves cycles. */
static bool fix(const qv_tile_planner *p, qv_skeleton *s, int assumed, bool goes_on) {
  const qv_tile_geometry *g = p->geometry;
  double room = g->tile_places * (1 - SPARE_SHARE);
  price now = find_price(p, s, s->cut, assumed);
  for (;;) {
    s->cycles = now.cycles;
    s->need = now.need;
    bool fits = now.need <= room;
    if (fits && (!goes_on || now.cycles < g->costs.short_task)) return true;
    uint64_t best = 0;
    price then = now;
    double least = INFINITY;
    for (uint64_t rest = fixable(p, s, assumed); rest; rest &= ~alike(s, highest(rest))) {
      price tried = find_price(p, s, (qv_cut){s->cut.fixed | highest(rest), s->cut.lanes}, assumed);
      double loss = tried.cycles / now.cycles - 1;
      if (loss >= 0) loss = (loss + 1e-6) / (1 - tried.bulk / now.bulk + 1e-9);
      if (loss >= least) continue;
      least = loss;
      best = highest(rest);
      then = tried;
    }
    if (!best || (fits && least > -0.01)) return fits;
    s->cut.fixed |= best;
    now = then;
  }
}

static void choose_lane(const qv_tile_planner *p, qv_skeleton *s, int assumed) {
  uint64_t best = 0, free = s->members->node->mask & ~s->cut.fixed & ~s->cut.lanes;
  double least = INFINITY;
  for (uint64_t rest = free; rest; rest &= ~alike(s, rest & -rest)) {
    qv_cut cut = {s->cut.fixed, s->cut.lanes | (rest & -rest)};
    double cycles = find_price(p, s, cut, assumed).cycles;
    if (cycles >= least) continue;
    least = cycles;
    best = rest & -rest;
  }
  s->cut.lanes |= best;
}

bool qv_fit_skeleton(const qv_tile_planner *p, qv_skeleton *skeleton) {
  uint64_t out = skeleton->members->node->mask;
  int lanes = QV_MIN(p->geometry->lane_bits, qv_rank(out));
  skeleton->cut.lanes = lanes ? out & qv_rows_mask(p) : 0;
  if (lanes && !skeleton->cut.lanes) {
    if (!fix(p, skeleton, lanes, false)) return false;
    while (lanes-- > 0) choose_lane(p, skeleton, lanes);
  }
  return fix(p, skeleton, 0, true);
}
