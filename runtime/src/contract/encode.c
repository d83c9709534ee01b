/* Writes a stage's ops. Each tensor of a tile is laid out for the op that reads it, so no op
 * transposes: a step's operands are packed matrices, and its result is scattered into the next. As
 * in the arena, an op reads from one end of the tile and writes to the other. */
#include "contract/planner.h"

#include <string.h>

enum { OP_WORDS = sizeof(qv_tile_op) / sizeof(uint64_t), MAX_WORDS = 160 };

/* A GPU starts small loads first, as each would otherwise stop the block. They get this share. */
enum { AHEAD_SHARE = 8, SMALL_LOAD_SHARE = 64 };

typedef struct encoder {
  const qv_tile_planner *p;
  const qv_tree_node *root;
  qv_tile_code *code;
  qv_recipe_stage *stage;
  uint8_t counter_bits[64]; /* of the fixed indices */
  size_t stack_places, most_places;
} encoder;

/* The places that the two ends of the stack hold, and which of them takes the next result. */
typedef struct stack {
  size_t own_end, other_end;
  bool is_on_top;
} stack;

/* A tensor in the tile: its indices from the lowest, and the move of each. */
typedef struct resident {
  uint8_t order[64];
  int rank;
  uint16_t place, moves[64];
} resident;

typedef struct draft {
  qv_tile_op op;
  uint64_t words[MAX_WORDS];
} draft;

static void add_word(draft *d, uint64_t word) { d->words[d->op.word_count++] = word; }

static void finish(encoder *e, const draft *d, bool is_ahead) {
  bool has_tables = e->p->geometry->thread_bits && d->op.bits >= QV_TILE_THREAD_BITS;
  qv_tile_op op = d->op;
  if (has_tables) op.word_count += QV_TILE_TABLE_WORDS;
  uint64_t header[OP_WORDS];
  memcpy(header, &op, sizeof header);
  __typeof__(e->code->words) *list = is_ahead ? &e->code->words : &e->code->behind;
  for (size_t i = 0; i < OP_WORDS; i++) QV_PUSH(e->p->arena, *list, header[i]);
  for (uint64_t i = 0; has_tables && i < QV_TILE_TABLE_WORDS; i++)
    QV_PUSH(e->p->arena, *list, qv_combine(d->words + 4 * (i / 16), i % 16));
  for (size_t i = 0; i < d->op.word_count; i++) QV_PUSH(e->p->arena, *list, d->words[i]);
}

static uint8_t *list_in_order(uint8_t *list, const uint8_t *order, int count, uint64_t mask) {
  for (int i = 0; i < count; i++)
    if (order[i] < QV_SLICED_BIT && (mask >> order[i] & 1)) *list++ = order[i];
  return list;
}

/* The reader's first threads have the lowest places. Those of the writer, `writers`, each also flip
 * a low bit that the others leave alone, so that neither has two threads in one bank. */
static void set_moves(const encoder *e, resident *r, const uint8_t *writers, int count) {
  int banks = e->p->geometry->bank_bits;
  unsigned free = (1U << banks) - 1;
  for (int i = 0; i < r->rank; i++) r->moves[r->order[i]] = (uint16_t)(1U << i);
  count = QV_MIN(count, banks);
  for (int i = 0; i < count; i++) free &= ~(unsigned)r->moves[writers[i]];
  for (int i = 0; i < count; i++) {
    if (!(r->moves[writers[i]] >> banks)) continue;
    r->moves[writers[i]] |= (uint16_t)(free & -free);
    free &= free - 1;
  }
}

static int layout_length(const qv_tile_planner *p, const qv_tree_node *node) {
  if (!node->leaf) return qv_rank(node->mask);
  return (int)node->leaf->rank + qv_rank(node->mask & qv_rows_mask(p));
}

static void add_fields(const encoder *e, draft *d, const qv_tree_node *node, uint64_t fixed) {
  int from = 0, count = 0;
  bool was_sliced = false;
  for (int i = 0; i < layout_length(e->p, node); i++) {
    int index = node->layout[i];
    bool is_sliced = index >= QV_SLICED_BIT;
    if (!is_sliced && !(fixed >> index & 1)) {
      count = 0;
      continue;
    }
    int bit = is_sliced ? index - QV_SLICED_BIT : e->counter_bits[index];
    if (!count || is_sliced != was_sliced || bit != from + count) {
      from = bit;
      count = 0;
      add_word(d, 0);
      d->op.field_count++;
    }
    was_sliced = is_sliced;
    d->words[d->op.word_count - 1] = qv_tile_field(from, count + 1, i - count, is_sliced);
    count++;
  }
}

static qv_tile_address address_of(const qv_tile_planner *p, const qv_tree_node *node) {
  if (!node->leaf) return node->address;
  uint64_t bytes = node->leaf->first_entry * (uint64_t)p->geometry->entry_bytes;
  if (!node->leaf->varies) return (qv_tile_address){bytes, QV_SPACE_CONSTANTS};
  return (qv_tile_address){bytes << p->row_bits, QV_SPACE_ROWS};
}

static void count_traffic(const qv_tile_planner *p, const qv_tree_node *node,
                          qv_tile_traffic *traffic) {
  traffic->tensors++;
  traffic->bytes += (uint64_t)p->geometry->entry_bytes << qv_rank(node->mask);
  traffic->stored_bytes += qv_stored_bytes(p, node);
}

static void add_transfer(encoder *e, const qv_tree_node *node, qv_cut cut, const resident *r,
                         bool is_ahead) {
  const qv_tile_planner *p = e->p;
  qv_tile_address address = address_of(p, node);
  draft d;
  d.op = (qv_tile_op){.kind = node == e->root ? QV_TILE_STORE : QV_TILE_LOAD,
                      .bits = (uint8_t)r->rank,
                      .space = (uint8_t)address.space,
                      .pack_bits = qv_is_packed(p, node) ? (uint8_t)p->packing.bits : 0,
                      .place = r->place,
                      .address = address.bytes};
  uint64_t lane_entries[8] = {0};
  for (int i = 0; i < layout_length(p, node); i++) {
    int index = node->layout[i];
    if (index >= QV_SLICED_BIT || (cut.fixed >> index & 1)) continue;
    if (cut.lanes >> index & 1)
      lane_entries[qv_rank(e->root->cut.lanes & (QV_BIT(index) - 1))] = QV_BIT(i);
    else
      add_word(&d, QV_BIT(i) << 16 | r->moves[index]);
  }
  for (int i = 0; i < p->geometry->lane_bits; i++) add_word(&d, lane_entries[i]);
  add_fields(e, &d, node, cut.fixed);
  finish(e, &d, is_ahead);

  count_traffic(p, node, &e->stage->all);
  if (d.op.pack_bits)
    count_traffic(p, node, node == e->root ? &e->stage->packed : &e->stage->unpacked);
}

static qv_cut cut_for(const qv_tree_node *node, qv_cut cut) {
  return (qv_cut){cut.fixed & node->mask, cut.lanes & node->mask};
}

static qv_footprint footprint_of(const qv_tree_node *node, qv_cut cut) {
  if (!node) return (qv_footprint){0};
  cut = cut_for(node, cut);
  double size = qv_power(qv_rank(node->mask & ~cut.fixed & ~cut.lanes));
  if (!node->is_fused) return (qv_footprint){size, size};
  return (qv_footprint){
      size, qv_need_of(footprint_of(node->left, cut), footprint_of(node->right, cut), size)};
}

static void take_place(const encoder *e, resident *r, stack s) {
  r->place = (uint16_t)(s.is_on_top ? e->stack_places - s.own_end - QV_BIT(r->rank) : s.own_end);
}

static void add_load(encoder *e, const qv_tree_node *node, qv_cut cut, stack s, resident *r) {
  uint8_t loop[64];
  list_in_order(loop, node->layout, layout_length(e->p, node),
                node->mask & ~cut.fixed & ~cut.lanes);
  set_moves(e, r, loop, r->rank);
  size_t size = QV_BIT(r->rank), *used = &e->stage->tile_places;
  bool is_ahead = size * SMALL_LOAD_SHARE <= (size_t)e->p->geometry->tile_places &&
                  *used + size <= e->most_places;
  if (is_ahead) {
    r->place = (uint16_t)*used;
    *used += size;
  } else {
    take_place(e, r, s);
  }
  add_transfer(e, node, cut, r, is_ahead);
}

/* A step's indices: those of its loop, its sum and its block, each from the fastest. */
typedef struct nest {
  uint8_t indices[64];
  int loop, sum, all;
} nest;

/* A core keeps a block of the left operand while it passes the right one. A GPU's threads read
 * neighbours on the left, and share what they read on the right. */
static nest nest_step(const encoder *e, const qv_step_shape *shape, const resident *out) {
  uint8_t left[64] = {0}, right[64] = {0};
  list_in_order(left, out->order, out->rank, shape->of_left);
  list_in_order(right, out->order, out->rank, shape->of_right);
  uint64_t block = 0;
  for (int i = 0; i < shape->left_bits; i++) block |= QV_BIT(left[i]);
  for (int i = 0; i < shape->right_bits; i++) block |= QV_BIT(right[i]);
  const uint64_t groups[] = {shape->of_right, shape->of_left, shape->batch, shape->of_right};
  nest n = {0};
  uint8_t *end = n.indices;
  for (int i = 0, first = e->p->geometry->thread_bits > 0; i < 3; i++)
    end = list_in_order(end, out->order, out->rank, groups[first + i] & ~block);
  n.loop = (int)(end - n.indices);
  end = qv_list_indices(end, shape->summed);
  n.sum = (int)(end - n.indices);
  end = list_in_order(end, left, shape->left_bits, block);
  n.all = (int)(list_in_order(end, right, shape->right_bits, block) - n.indices);
  return n;
}

static void order_operand(const encoder *e, const nest *n, uint64_t mask, resident *r) {
  uint8_t *end = r->order;
  bool has_threads = e->p->geometry->thread_bits > 0;
  if (has_threads) end = list_in_order(end, n->indices, n->loop, mask);
  end = list_in_order(end, n->indices + n->sum, n->all - n->sum, mask);
  end = list_in_order(end, n->indices + n->loop, n->sum - n->loop, mask);
  if (!has_threads) end = list_in_order(end, n->indices, n->loop, mask);
  r->rank = (int)(end - r->order);
}

static void add_step(encoder *e, const qv_tree_node *step, qv_cut cut, stack s, resident *out) {
  qv_step_shape shape = qv_shape_step(e->p->geometry, step, cut.fixed | cut.lanes);
  nest n = nest_step(e, &shape, out);
  set_moves(e, out, n.indices, n.loop);
  take_place(e, out, s);
  bool accumulates = step == e->root && (cut.fixed & ~step->mask);

  const qv_tree_node *nodes[] = {shape.left, shape.right};
  resident operands[2] = {0};
  stack below = {s.other_end, s.own_end + (accumulates ? QV_BIT(out->rank) : 0), !s.is_on_top};
  int first =
      shape.right && !qv_goes_first(footprint_of(shape.left, cut), footprint_of(shape.right, cut));
  for (int i = 0; i < (shape.right ? 2 : 1); i++) {
    const qv_tree_node *node = nodes[i ^ first];
    resident *r = &operands[i ^ first];
    order_operand(e, &n, node->mask, r);
    (node->is_fused ? add_step : add_load)(e, node, cut_for(node, cut), below, r);
    below.own_end += QV_BIT(r->rank);
  }

  draft d;
  d.op = (qv_tile_op){.kind = shape.right ? QV_TILE_MULTIPLY : QV_TILE_SUM,
                      .bits = (uint8_t)n.loop,
                      .sum_bits = (uint8_t)(n.sum - n.loop),
                      .left_bits = (uint8_t)shape.left_bits,
                      .right_bits = (uint8_t)shape.right_bits,
                      .accumulates = accumulates,
                      .place = out->place,
                      .left = operands[0].place,
                      .right = operands[1].place};
  for (const uint8_t *i = n.indices; i < n.indices + n.all; i++)
    /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): no step has a sliced index */
    add_word(&d, (uint64_t)operands[1].moves[*i] << 32 | (uint64_t)operands[0].moves[*i] << 16 |
                     out->moves[*i]);
  finish(e, &d, false);
  if (step->right) e->stage->multiply_adds += QV_BIT(qv_rank(qv_node_indices(step)));
}

static size_t stack_places_of(const qv_tree_node *root) {
  qv_cut cut = root->cut;
  qv_footprint left = footprint_of(root->left, cut), right = footprint_of(root->right, cut);
  double size = qv_power(qv_rank(root->mask & ~cut.fixed & ~cut.lanes));
  return (size_t)(cut.fixed & ~root->mask ? size + qv_need_of(left, right, 0)
                                          : qv_need_of(left, right, size));
}

qv_recipe_stage qv_encode_stage(const qv_tile_planner *p, const qv_tree_node *root,
                                qv_tile_code *code) {
  const qv_tile_geometry *g = p->geometry;
  uint64_t outer = root->cut.fixed & root->mask, summed = root->cut.fixed & ~root->mask;
  qv_recipe_stage stage = {.code = code->words.count,
                           .outer_bits = qv_rank(outer),
                           .tile_places = stack_places_of(root)};
  encoder e = {p, root, code, &stage, .stack_places = stage.tile_places};
  if (g->thread_bits)
    e.most_places =
        QV_MIN(e.stack_places + (size_t)g->tile_places / AHEAD_SHARE, (size_t)g->tile_places);
  uint8_t counted[64], *end = qv_list_indices(qv_list_indices(counted, summed), outer);
  for (const uint8_t *i = counted; i < end; i++) e.counter_bits[*i] = (uint8_t)(i - counted);

  qv_tile_stage header = {(uint32_t)qv_rank(summed), (uint32_t)stage.outer_bits};
  uint64_t word;
  memcpy(&word, &header, sizeof word);
  QV_PUSH(p->arena, code->words, word);
  code->behind.count = 0;
  uint64_t tile = root->mask & ~root->cut.fixed & ~root->cut.lanes;
  resident out = {.rank = qv_rank(tile)};
  list_in_order(out.order, root->layout, qv_rank(root->mask), tile);
  add_step(&e, root, root->cut, (stack){0}, &out);
  add_transfer(&e, root, root->cut, &out, false);
  for (size_t i = 0; i < code->behind.count; i++)
    QV_PUSH(p->arena, code->words, code->behind.data[i]);

  return stage;
}
