/* Chooses which tensors are stored, and which live only in a tile. A stage grows from its last step
 * through the largest operands for as long as that pays, and then takes in the small ones. */
#include "contract/planner.h"

enum {
  LARGE_BITS = 7, /* of an operand that may change its reader's cut */
  PATIENCE = 4,   /* steps that a stage grows by without a gain, since a small tensor may follow */
  MAX_DEPTH = 200,
  ASSUMED_COPIES = 32,
  PEAK_PASSES = 4,      /* that are worth spending so that the widest tensor is not stored */
  OVERSIZE_PASSES = 16, /* and so that packing does not raise the largest rank */
  TYPICAL_STEPS = 3,    /* of a stage */
};

static bool is_large(const qv_tile_planner *p, const qv_tree_node *node) {
  return !node->leaf && qv_rank(node->mask & ~qv_rows_mask(p)) >= LARGE_BITS;
}

/* Of one load or store at its best. */
static double transfer_cycles(const qv_tile_geometry *g, const qv_tree_node *node) {
  int rank = qv_rank(node->mask);
  return g->costs.op + qv_power(QV_MAX(rank - g->lane_bits, 0)) * g->costs.place +
         qv_power(rank) * qv_entry_cycles(g, node, rank);
}

/* A store, and what the memory is worth: the largest tensors make the peak. */
static double passes_for(const qv_tile_planner *p, int rank) {
  if (p->packing.bits && rank > p->packing.most_rank) return OVERSIZE_PASSES;
  return rank > p->geometry->cached_bits ? 1 + PEAK_PASSES / qv_power(p->width - rank) : 1;
}

/* To have it stored for a stage that makes `reader`. */
static double stored_cycles(const qv_tile_planner *p, const qv_tree_node *node,
                            const qv_tree_node *reader) {
  if (node->leaf) return 0;
  double cycles = node->inner_cycles + p->geometry->costs.stage +
                  passes_for(p, qv_rank(node->mask)) * transfer_cycles(p->geometry, node);
  return node->is_common && !reader->is_common ? cycles / ASSUMED_COPIES : cycles;
}

/* A first guess: perfect lanes, and a share of a pass through memory for each tensor beyond a tile.
 */
static double guess_cycles(const qv_tile_planner *p, const qv_tree_node *step) {
  const qv_tile_geometry *g = p->geometry;
  int indices = qv_rank(qv_node_indices(step));
  double lanes = qv_power(QV_MIN(g->lane_bits, qv_rank(step->mask)));
  double cycles = step->is_product ? qv_power(indices) * g->costs.product
                                   : g->costs.op + qv_step_cycles(g, step, 0) / lanes;
  const qv_tree_node *operands[] = {step->left, step->right};
  for (size_t i = 0; i < 2 && operands[i]; i++) {
    const qv_tree_node *operand = operands[i];
    double load = transfer_cycles(g, operand), stored = load + stored_cycles(p, operand, step);
    bool is_beyond = qv_power(qv_rank(operand->mask)) / lanes > g->tile_places / 4.0;
    double fused = operand->inner_cycles + (is_beyond ? 2 * load / TYPICAL_STEPS : 0);
    cycles += operand->leaf || operand->is_product ? stored : QV_MIN(fused, stored);
  }
  return cycles;
}

static int add_member(qv_skeleton *s, qv_tree_node *node, uint64_t reach) {
  if (!node) return 0;
  s->members[s->count] = (qv_member){.node = node, .reach = reach & node->mask};
  return s->count++;
}

static void open_member(qv_skeleton *s, int number) {
  qv_member *member = &s->members[number];
  member->left = add_member(s, member->node->left, member->reach);
  member->right = add_member(s, member->node->right, member->reach);
}

static double total_cycles(const qv_tile_planner *p, const qv_skeleton *s) {
  double cycles = s->cycles;
  for (const qv_member *m = s->members; m < s->members + s->count; m++) {
    if (m->left) continue;
    double stored = stored_cycles(p, m->node, s->members->node);
    cycles += is_large(p, m->node) ? stored : QV_MIN(stored, m->node->inner_cycles);
  }
  return cycles;
}

/* 0 if there is none. */
static int largest_input(const qv_tile_planner *p, const qv_skeleton *s, uint64_t refused) {
  int best = 0;
  for (int i = 1; i < s->count; i++) {
    const qv_tree_node *node = s->members[i].node;
    if (s->members[i].left || refused >> i & 1 || !is_large(p, node) || node->is_product) continue;
    if (!best || qv_rank(node->mask) > qv_rank(s->members[best].node->mask)) best = i;
  }
  return best;
}

static qv_skeleton grow(const qv_tile_planner *p, qv_tree_node *root) {
  qv_skeleton now = {.members = {{.node = root, .reach = qv_node_indices(root)}}, .count = 1};
  open_member(&now, 0);
  (void)qv_fit_skeleton(p, &now); /* one step always fits */
  qv_skeleton best = now;
  double least = total_cycles(p, &now);
  uint64_t refused = 0;
  for (int losses = 0; !root->is_product && losses < PATIENCE && now.count + 2 <= QV_MAX_MEMBERS;) {
    int input = largest_input(p, &now, refused);
    if (!input) break;
    qv_skeleton next = now;
    open_member(&next, input);
    const qv_member *opened = &next.members[input];
    uint64_t left = next.members[opened->left].reach;
    uint64_t right = opened->right ? next.members[opened->right].reach : 0;
    next.cut.fixed &= qv_rank(left) > qv_rank(right) ? left : right;
    bool fits = qv_fit_skeleton(p, &next);
    /* Loading the input again would cost less than such a cut. */
    if (fits && next.cycles < 2 * (now.cycles + stored_cycles(p, opened->node, root)) &&
        total_cycles(p, &next) < least + now.cycles)
      now = next;
    else
      refused |= QV_BIT(input);
    double cycles = total_cycles(p, &now);
    losses = cycles < least ? 0 : losses + 1;
    if (losses) continue;
    least = cycles;
    best = now;
  }
  return best;
}

typedef struct intake {
  const qv_tile_planner *p;
  const qv_tree_node *root;
  double tiles, room;
} intake;

typedef struct offer {
  double cycles;
  qv_footprint footprint;
} offer;

/* The cheaper of loading a tensor and computing it in each tile. */
static offer take_in(const intake *in, qv_tree_node *node, qv_cut cut, int depth) {
  if (!node) return (offer){0};
  const qv_tile_geometry *g = in->p->geometry;
  cut = (qv_cut){cut.fixed & node->mask, cut.lanes & node->mask};
  uint64_t gone = cut.fixed | cut.lanes;
  double size = qv_power(qv_rank(node->mask & ~gone));
  offer loaded = {in->tiles * qv_load_cycles(g, node, cut) + stored_cycles(in->p, node, in->root),
                  {size, size}};
  node->is_fused = false;
  if (node->leaf || node->is_product || depth == MAX_DEPTH || size > in->room) return loaded;
  double cycles = in->tiles * (g->costs.op + qv_step_cycles(g, node, gone));
  double below = node->left->inner_cycles + (node->right ? node->right->inner_cycles : 0);
  if (cycles + below / 2 >= loaded.cycles) return loaded;
  offer left = take_in(in, node->left, cut, depth + 1);
  offer right = take_in(in, node->right, cut, depth + 1);
  offer fused = {cycles + left.cycles + right.cycles,
                 {size, qv_need_of(left.footprint, right.footprint, size)}};
  node->is_fused = fused.cycles < loaded.cycles && fused.footprint.need <= in->room;
  return node->is_fused ? fused : loaded;
}

/* Tells a stage's inputs who reads them, and returns the cycles of a tile's loads and steps. */
static double claim_operands(const qv_tile_planner *p, qv_tree_node *root, const qv_tree_node *step,
                             qv_cut cut) {
  const qv_tile_geometry *g = p->geometry;
  double cycles = g->costs.op + qv_step_cycles(g, step, cut.fixed | cut.lanes);
  qv_tree_node *operands[] = {step->left, step->right};
  for (size_t i = 0; i < 2 && operands[i]; i++) {
    qv_tree_node *node = operands[i];
    qv_cut own = {cut.fixed & node->mask, cut.lanes & node->mask};
    cycles += node->is_fused ? claim_operands(p, root, node, own) : qv_load_cycles(g, node, own);
    if (node->is_fused) continue;
    node->reader = root;
    node->is_stored = !node->leaf;
    if (node->layout) continue;
    node->wanted = node->mask & ~own.fixed;
    node->wanted_lanes = own.lanes;
  }
  return cycles;
}

static void plan_stage(const qv_tile_planner *p, qv_tree_node *root) {
  const qv_tile_geometry *g = p->geometry;
  qv_skeleton s = grow(p, root);
  root->cut = s.cut;
  intake in = {.p = p, .root = root, .tiles = qv_power(qv_rank(s.cut.fixed))};
  for (const qv_member *m = s.members + 1; m < s.members + s.count; m++) {
    m->node->is_fused = m->left;
    if (m->left || root->is_product) continue;
    qv_cut own = {s.cut.fixed & m->reach, s.cut.lanes & m->reach};
    in.room = g->tile_places - s.need + qv_power(qv_rank(m->node->mask & ~own.fixed & ~own.lanes));
    take_in(&in, m->node, own, 0);
  }
  root->cycles = in.tiles * claim_operands(p, root, root, s.cut) + transfer_cycles(g, root);
  if (root->is_product) root->cycles = qv_power(qv_rank(s.members->reach)) * g->costs.product;
}

void qv_choose_stages(qv_tile_planner *p) {
  const qv_tile_geometry *g = p->geometry;
  /* A search plans the best stage for every large tensor, as if it were stored. */
  bool searches = p->work * qv_power((int)p->contraction->sliced_count) >= g->search_work;
  for (size_t i = 0; i < p->nodes.count; i++)
    p->width = QV_MAX(p->width, qv_rank(p->nodes.data[i]->mask));
  for (size_t i = 0; i < p->nodes.count; i++) {
    qv_tree_node *node = p->nodes.data[i];
    if (node->leaf) continue;
    node->inner_cycles = guess_cycles(p, node);
    if (!searches || node->is_product || node->inner_cycles < g->costs.short_task) continue;
    qv_skeleton s = grow(p, node);
    node->inner_cycles = total_cycles(p, &s) - transfer_cycles(g, node);
  }
  qv_last_node(p)->is_stored = true;
  for (size_t i = p->nodes.count; i-- > 0;)
    if (p->nodes.data[i]->is_stored) plan_stage(p, p->nodes.data[i]);
  for (size_t i = 0; i < p->nodes.count; i++)
    if (p->nodes.data[i]->is_stored) QV_PUSH(p->arena, p->stored, p->nodes.data[i]);
}
