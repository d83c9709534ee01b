/* Follows an element through insertions. A loop that updates a tensor makes a long chain of them,
 * and walking it for each element would take quadratic time. So each link keeps a persistent tree
 * of what has been written up to there. */
#include "stage/trace.h"

/* A larger window is not worth listing. It ends the chain, and is tested for each element. */
enum { MAX_LISTED_WINDOW = 256 };

static int levels_of(int64_t size) {
  return size > 1 ? 64 - __builtin_clzll((uint64_t)size - 1) : 0;
}

/* Returns the new tree. Branches from `first_own` on belong to no other, and change in place. */
static uint32_t tree_set(qv_trace *trace, uint32_t tree, int levels, int64_t index, uint32_t leaf,
                         size_t first_own) {
  if (!levels) return leaf;
  if (tree == QV_NONE || tree < first_own) {
    qv_update_branch copy = {{QV_NONE, QV_NONE}};
    if (tree != QV_NONE) copy = trace->branches.items[tree];
    tree = (uint32_t)trace->branches.count;
    QV_PUSH(trace->branches, copy);
  }
  int64_t side = (index >> (levels - 1)) & 1;
  uint32_t child = trace->branches.items[tree].children[side];
  child = tree_set(trace, child, levels - 1, index, leaf, first_own);
  trace->branches.items[tree].children[side] = child;
  return tree;
}

static bool is_insertion(qv_trace *trace, qv_node_id node) {
  qv_node found = *qv_node_at(trace, node);
  if (found.kind != QV_NODE_OP) return false;
  qv_opcode code = qv_trace_facts(trace, found.op).code;
  return code == QV_CODE_INSERT || code == QV_CODE_INSERT_SLICE;
}

/* Skips the branches whose conditions are known, such as a scatter's test of its bounds. */
static qv_node_id destination_of(qv_trace *trace, qv_node_id insertion) {
  qv_node_id node = qv_node_operand(trace, insertion, 1);
  while (qv_node_at(trace, node)->kind == QV_NODE_OP &&
         qv_trace_facts(trace, qv_node_at(trace, node)->op).code == QV_CODE_IF) {
    qv_node_id taken = qv_unroll_result(trace, node);
    if (taken == QV_NONE) break;
    node = taken;
  }
  return node;
}

/* Lists an insertion whose destination is listed, or is no insertion. One that cannot be listed
 * becomes the base of a new chain. */
static void list_one(qv_trace *trace, qv_node_id node, qv_node_id destination) {
  qv_node_id source = qv_node_operand(trace, node, 0);
  int64_t count = qv_type_size(qv_node_at(trace, source)->type);
  qv_updates updates = {node, QV_NONE};
  qv_known_window window = {0};
  if (count >= 0 && count <= MAX_LISTED_WINDOW && qv_window_evaluate(trace, node, &window)) {
    updates = is_insertion(trace, destination)
                  ? trace->updates.items[qv_node_at(trace, destination)->derived]
                  : (qv_updates){destination, QV_NONE};
    int levels = levels_of(qv_type_size(qv_node_at(trace, node)->type));
    size_t first_own = trace->branches.count;
    for (int64_t i = 0; i < count; i++) {
      updates.root = tree_set(trace, updates.root, levels, qv_window_locate(&window, i),
                              (uint32_t)trace->written.count, first_own);
      QV_PUSH(trace->written, (qv_element_request){source, i});
    }
    trace->steps_left -= count / 4;
  }
  if (qv_is_deferring(trace)) return;
  qv_node_at(trace, node)->derived = (uint32_t)trace->updates.count;
  QV_PUSH(trace->updates, updates);
}

static bool list_chain(qv_trace *trace, qv_node_id last) {
  QV_ARRAY(qv_node_id) chain = {0};
  qv_node_id node = last;
  while (!qv_is_deferring(trace) && is_insertion(trace, node) &&
         qv_node_at(trace, node)->derived == QV_NONE && trace->steps_left-- > 0) {
    QV_PUSH(chain, node);
    node = destination_of(trace, node);
  }
  while (chain.count && !qv_is_deferring(trace) && trace->steps_left > 0) {
    qv_node_id next = chain.items[--chain.count];
    list_one(trace, next, node);
    node = next;
  }
  free(chain.items);
  return qv_node_at(trace, last)->derived != QV_NONE;
}

static qv_scalar unlisted_element(qv_trace *trace, qv_node_id node, int64_t index) {
  qv_known_window window = {0};
  if (!qv_window_evaluate(trace, node, &window)) return QV_UNKNOWN;
  int64_t at[QV_MAX_RANK] = {0};
  qv_shape_position(&window.tensor, index, at);
  for (int64_t axis = 0; axis < window.tensor.rank; axis++) {
    int64_t distance = at[axis] - window.offsets[axis], stride = window.strides[axis];
    at[axis] = stride && distance % stride == 0 ? distance / stride : -1;
  }
  int64_t inside = qv_shape_index(&window.shape, at);
  return inside < 0 ? qv_trace_element(trace, qv_node_operand(trace, node, 1), index)
                    : qv_trace_element(trace, qv_node_operand(trace, node, 0), inside);
}

qv_scalar qv_updated_element(qv_trace *trace, qv_node_id node, int64_t index) {
  if (!list_chain(trace, node)) {
    /* From this deep, every link's offsets might be deferred in turn, each with a new walk. */
    if (qv_is_deferring(trace) && trace->depth > 1)
      trace->deferred = (qv_element_request){node, index};
    return QV_UNKNOWN;
  }
  qv_updates updates = trace->updates.items[qv_node_at(trace, node)->derived];
  if (updates.base == node) return unlisted_element(trace, node, index);
  uint32_t tree = updates.root;
  for (int level = levels_of(qv_type_size(qv_node_at(trace, node)->type)); level && tree != QV_NONE;
       level--)
    tree = trace->branches.items[tree].children[(index >> (level - 1)) & 1];
  if (tree == QV_NONE) return qv_trace_element(trace, updates.base, index);
  return qv_trace_element(trace, trace->written.items[tree].node, trace->written.items[tree].index);
}
