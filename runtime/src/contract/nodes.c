/* Turns a contraction into nodes. The lowest bits of a mask are the row's, where those are indices.
 */
#include "contract/planner.h"

#include <string.h>

enum { NO_BIT = 0xff, MAX_SIDE_BITS = 30 /* a library counts in int */, LOW_LAYOUT_BITS = 6 };

/* A sum of fewer indices than these is not split. */
enum { SHORT_SUM_BITS = 5, SHORT_PRODUCT_BITS = 10 };

typedef struct builder {
  qv_tile_planner *p;
  uint8_t *bits;   /* of each index */
  double *weights; /* of each index: the entries of the tensors that have it */
  uint64_t *masks; /* of each tensor */
  bool has_products;
} builder;

/* Gives bits outside `taken` to the indices that have none. */
static bool find_mask(builder *b, uint32_t number, uint64_t taken) {
  const qv_contraction *contraction = b->p->contraction;
  const qv_tensor *tensor = &contraction->tensors[number];
  uint64_t mask = tensor->varies ? qv_rows_mask(b->p) : 0;
  for (const qv_index *i = tensor->indices; i < tensor->indices + tensor->rank; i++) {
    if (*i < contraction->sliced_count) continue;
    if (b->bits[*i] == NO_BIT) b->bits[*i] = (uint8_t)__builtin_ctzll(~taken);
    taken |= QV_BIT(b->bits[*i]);
    if (qv_rank(taken) > QV_STEP_MAX_INDICES) return false;
    mask |= QV_BIT(b->bits[*i]);
    b->weights[*i] += qv_power((int)QV_MIN(tensor->rank, QV_TENSOR_MAX_WIDTH));
  }
  b->masks[number] = mask;
  return true;
}

static bool suits_library(const qv_tile_planner *p, uint64_t out, uint64_t left, uint64_t right) {
  const uint64_t sides[] = {left & ~right, right & ~left, left & right & ~out};
  for (size_t i = 0; i < QV_LENGTH(sides); i++)
    if (qv_rank(sides[i]) < p->geometry->product_bits || qv_rank(sides[i]) > MAX_SIDE_BITS)
      return false;
  return !p->packing.bits && !p->row_bits;
}

static bool find_masks(builder *b) {
  qv_tile_planner *p = b->p;
  const qv_contraction *contraction = p->contraction;
  uint64_t rows = qv_rows_mask(p);
  double products = 0;
  if (!find_mask(b, contraction->tensor_count - 1, rows)) return false;
  for (uint32_t i = contraction->tensor_count; i-- > contraction->leaf_count;) {
    const qv_tensor *step = &contraction->tensors[i];
    if (!find_mask(b, step->left, rows | b->masks[i]) || !find_mask(b, step->right, 0))
      return false;
    uint64_t left = b->masks[step->left], right = b->masks[step->right];
    p->work += qv_power(qv_rank(left | right));
    if (suits_library(p, b->masks[i], left, right)) products += qv_power(qv_rank(left | right));
  }
  b->has_products =
      products * qv_power((int)contraction->sliced_count) >= p->geometry->product_work;
  return true;
}

static qv_tree_node *add(qv_tile_planner *p, qv_tree_node node) {
  qv_tree_node *added = qv_arena_copy(p->arena, &node, 1, sizeof node);
  QV_PUSH(p->arena, p->nodes, added);
  return added;
}

static qv_tree_node *add_sum(qv_tile_planner *p, qv_tree_node *operand, uint64_t mask) {
  return add(p, (qv_tree_node){.mask = mask, .left = operand, .is_common = operand->is_common});
}

static bool is_common(const qv_contraction *contraction, const qv_tensor *tensor) {
  return contraction->sliced_count ? !tensor->slices : !tensor->varies;
}

static void set_layout(qv_tree_node *node, const uint8_t *layout) {
  node->layout = layout;
  for (int i = 0; i < QV_MIN(qv_rank(node->mask), LOW_LAYOUT_BITS); i++)
    if (layout[i] < QV_SLICED_BIT) node->wanted |= QV_BIT(layout[i]);
}

static void lay_out_list(const builder *b, qv_tree_node *node, const qv_index *indices,
                         uint32_t count) {
  const qv_tile_planner *p = b->p;
  uint8_t *layout = QV_NEW(p->arena, uint8_t, count + (uint32_t)p->row_bits + 1);
  uint8_t *end = qv_list_indices(layout, node->mask & qv_rows_mask(p));
  for (const qv_index *i = indices; i < indices + count; i++)
    *end++ = *i < p->contraction->sliced_count ? (uint8_t)(QV_SLICED_BIT + *i) : b->bits[*i];
  set_layout(node, layout);
}

static void lay_out_matrix(const qv_tile_planner *p, qv_tree_node *node, uint64_t low,
                           uint64_t middle) {
  uint8_t *layout = QV_NEW(p->arena, uint8_t, (size_t)qv_rank(node->mask));
  qv_list_indices(qv_list_indices(qv_list_indices(layout, low), middle),
                  node->mask & ~low & ~middle);
  set_layout(node, layout);
}

/* An operand whose layout is given is copied into the one that the library needs. */
static qv_tree_node *add_product(qv_tile_planner *p, qv_tree_node step) {
  uint64_t rows = step.left->mask & ~step.right->mask,
           columns = step.right->mask & ~step.left->mask;
  uint64_t terms = qv_node_indices(&step) & ~step.mask;
  if (step.left->layout) step.left = add_sum(p, step.left, step.left->mask);
  if (step.right->layout) step.right = add_sum(p, step.right, step.right->mask);
  lay_out_matrix(p, step.left, terms, rows);
  lay_out_matrix(p, step.right, terms, columns);
  lay_out_matrix(p, &step, columns, rows);
  return add(p, step);
}

/* A small result gives lanes and workers too little to share, so some summed indices stay for a
 * later step. */
static int count_kept(const qv_tile_planner *p, uint64_t out, int summed, int operand, int least) {
  int most = QV_MIN(p->geometry->parallel_bits, operand - (SHORT_SUM_BITS - 1)) - qv_rank(out);
  return QV_MAX(QV_MIN(summed - least, most), 0);
}

/* Those on the most entries below, since every step of a stage should have its lanes. */
static uint64_t choose_kept(const builder *b, const qv_tensor *operand, uint64_t summed,
                            int count) {
  uint64_t kept = 0;
  while (qv_rank(kept) < count) {
    const qv_index *best = NULL;
    for (const qv_index *i = operand->indices; i < operand->indices + operand->rank; i++)
      if (*i >= b->p->contraction->sliced_count && (summed & ~kept & QV_BIT(b->bits[*i])) &&
          (!best || b->weights[*i] > b->weights[*best]))
        best = i;
    if (!best) break;
    kept |= QV_BIT(b->bits[*best]);
  }
  return kept;
}

static qv_tree_node *add_step(const builder *b, uint32_t number, qv_tree_node *left,
                              qv_tree_node *right) {
  qv_tile_planner *p = b->p;
  const qv_tensor *tensors = p->contraction->tensors, *tensor = &tensors[number];
  uint64_t out = b->masks[number], summed = left->mask & ~out;
  qv_tree_node step = {.left = left,
                       .right = right,
                       .is_common = is_common(p->contraction, tensor),
                       .is_product =
                           b->has_products && suits_library(p, out, left->mask, right->mask)};
  int count = count_kept(p, out, qv_rank(summed), QV_MAX(qv_rank(left->mask), qv_rank(right->mask)),
                         step.is_product ? SHORT_PRODUCT_BITS : SHORT_SUM_BITS);
  uint64_t kept = choose_kept(b, &tensors[tensor->left], summed, count);
  step.mask = out | kept;
  qv_tree_node *node = step.is_product ? add_product(p, step) : add(p, step);
  while (kept) {
    count = count_kept(p, out, qv_rank(kept), qv_rank(node->mask), SHORT_SUM_BITS + 1);
    while (qv_rank(kept) > count) kept &= kept - 1;
    node = add_sum(p, node, out | kept);
  }
  return node;
}

bool qv_build_nodes(qv_tile_planner *p) {
  const qv_contraction *contraction = p->contraction;
  builder b = {.p = p,
               .bits = QV_NEW(p->arena, uint8_t, contraction->index_count + 1),
               .weights = QV_NEW(p->arena, double, contraction->index_count + 1),
               .masks = QV_NEW(p->arena, uint64_t, contraction->tensor_count)};
  memset(b.bits, NO_BIT, contraction->index_count);
  if (!find_masks(&b)) return false;

  qv_tree_node **nodes = QV_NEW(p->arena, qv_tree_node *, contraction->tensor_count);
  for (uint32_t i = 0; i < contraction->tensor_count; i++) {
    const qv_tensor *tensor = &contraction->tensors[i];
    if (i >= contraction->leaf_count) {
      nodes[i] = add_step(&b, i, nodes[tensor->left], nodes[tensor->right]);
      continue;
    }
    nodes[i] = add(p, (qv_tree_node){.mask = b.masks[i],
                                     .leaf = tensor,
                                     .is_common = is_common(contraction, tensor)});
    lay_out_list(&b, nodes[i], tensor->indices, tensor->rank);
  }
  qv_tree_node *last = qv_last_node(p);
  if (last->layout) last = add_sum(p, last, last->mask);
  last->is_common = false;
  lay_out_list(&b, last, contraction->outputs, contraction->output_count);
  return true;
}
