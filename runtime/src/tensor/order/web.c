#include "tensor/order/web.h"

qv_web qv_web_create(qv_arena *arena, const qv_outline *outline, const qv_index *sliced,
                     uint32_t sliced_count) {
  uint32_t count = outline->tensor_count;
  qv_web web = {.arena = arena,
                .tensors = QV_NEW(arena, qv_outline_tensor, 2 * (size_t)count),
                .is_used = QV_NEW(arena, bool, 2 * (size_t)count),
                .leaf_count = count,
                .tensor_count = count,
                .steps = QV_NEW(arena, qv_merge, count),
                .indices = QV_NEW(arena, qv_web_index, outline->index_count),
                .shared_weight = 1};
  for (uint32_t i = 0; i < outline->output_count; i++)
    web.indices[outline->outputs[i]].is_output = true;
  for (uint32_t i = 0; i < sliced_count; i++) web.indices[sliced[i]].is_sliced = true;
  for (const qv_outline_tensor *t = outline->tensors; t < outline->tensors + count; t++)
    for (uint32_t i = 0; i < t->rank; i++) web.indices[t->indices[i]].tally++;
  for (qv_web_index *index = web.indices; index < web.indices + outline->index_count; index++) {
    index->holders = QV_NEW(arena, uint32_t, index->tally);
    if (index->tally > QV_MAX_SCANNED && !web.places)
      web.places = QV_NEW(arena, uint32_t *, 2 * (size_t)count);
  }

  for (uint32_t t = 0; t < count; t++) {
    qv_outline_tensor leaf = outline->tensors[t];
    qv_index *kept = QV_NEW(arena, qv_index, leaf.rank);
    if (web.places) web.places[t] = QV_NEW(arena, uint32_t, leaf.rank);
    uint32_t rank = 0;
    for (uint32_t i = 0; i < leaf.rank; i++) {
      qv_web_index *index = &web.indices[leaf.indices[i]];
      if (index->is_sliced) continue;
      if (web.places) web.places[t][rank] = index->holder_count;
      index->holders[index->holder_count++] = t;
      kept[rank++] = leaf.indices[i];
    }
    web.tensors[t] = (qv_outline_tensor){kept, rank, leaf.varies};
    web.width = QV_MAX(web.width, rank);
    web.visits += 4 + 2 * leaf.rank;
    if (leaf.varies) web.shared_weight = QV_SHARED_WEIGHT;
  }
  return web;
}

uint32_t qv_web_rank_of(qv_web *web, const uint32_t *tensors, uint32_t count) {
  uint32_t stamp = ++web->stamp, rank = 0, visits = 0;
  for (uint32_t t = 0; t < count; t++) {
    qv_outline_tensor tensor = web->tensors[tensors[t]];
    for (uint32_t i = 0; i < tensor.rank; i++) {
      qv_web_index *index = &web->indices[tensor.indices[i]];
      bool is_new = index->stamp != stamp;
      index->stamp = stamp;
      index->tally = is_new ? 1 : index->tally + 1;
      rank += (uint32_t)is_new - (index->tally == index->holder_count && !index->is_output);
    }
    visits += 1 + tensor.rank;
  }
  web->visits += visits;
  return rank;
}

/* NULL if the tensor lacks the index. */
static uint32_t *find_place(qv_web *web, uint32_t tensor, qv_index number) {
  qv_outline_tensor own = web->tensors[tensor];
  web->visits += own.rank;
  for (uint32_t i = 0; i < own.rank; i++)
    if (own.indices[i] == number) return &web->places[tensor][i];
  return NULL;
}

static void leave_crowd(qv_web *web, uint32_t tensor, qv_index number) {
  const uint32_t *place = find_place(web, tensor, number);
  if (!place) return;
  qv_web_index *index = &web->indices[number];
  uint32_t last = index->holders[*place] = index->holders[--index->holder_count];
  uint32_t *moved = find_place(web, last, number);
  if (moved) *moved = *place;
}

/* Takes both operands from the index's holders. False if that leaves it to be summed. */
static bool release(qv_web *web, qv_index number, qv_merge step) {
  qv_web_index *index = &web->indices[number];
  if (web->places && index->holder_count > QV_MAX_SCANNED) {
    leave_crowd(web, step.left, number);
    leave_crowd(web, step.right, number);
    return true;
  }
  web->visits += index->holder_count;
  uint32_t kept = 0;
  for (uint32_t i = 0; i < index->holder_count; i++)
    if (index->holders[i] != step.left && index->holders[i] != step.right)
      index->holders[kept++] = index->holders[i];
  index->holder_count = kept;
  return kept > 0 || index->is_output;
}

uint32_t qv_web_merge(qv_web *web, uint32_t left, uint32_t right) {
  uint32_t result = web->tensor_count++, stamp = ++web->stamp, rank = 0, span = 0;
  qv_merge step = web->steps[result - web->leaf_count] = (qv_merge){left, right};
  qv_outline_tensor a = web->tensors[left], b = web->tensors[right];
  qv_index *kept = QV_NEW(web->arena, qv_index, a.rank + b.rank);
  if (web->places) web->places[result] = QV_NEW(web->arena, uint32_t, a.rank + b.rank);
  for (uint32_t i = 0; i < a.rank + b.rank; i++) {
    qv_index number = i < a.rank ? a.indices[i] : b.indices[i - a.rank];
    qv_web_index *index = &web->indices[number];
    if (index->stamp == stamp) continue;
    index->stamp = stamp;
    span++;
    if (!release(web, number, step)) continue;
    if (web->places) web->places[result][rank] = index->holder_count;
    index->holders[index->holder_count++] = result;
    kept[rank++] = number;
  }
  web->is_used[left] = web->is_used[right] = true;
  web->tensors[result] = (qv_outline_tensor){kept, rank, a.varies || b.varies};
  web->width = QV_MAX(web->width, rank);
  web->visits += 8;
  web->products += qv_two_to(span);
  web->cost += (a.varies || b.varies ? 1 : web->shared_weight) *
               (QV_STEP_COST + qv_two_to(span) +
                QV_ENTRY_COST * (qv_two_to(a.rank) + qv_two_to(b.rank) + qv_two_to(rank)));
  return result;
}

qv_web qv_web_replay(qv_arena *arena, const qv_outline *outline, const qv_order *order) {
  qv_web web = qv_web_create(arena, outline, order->sliced, order->sliced_count);
  for (uint32_t i = 0; i + 1 < outline->tensor_count; i++)
    qv_web_merge(&web, order->steps[i].left, order->steps[i].right);
  return web;
}

void qv_web_sum_up(const qv_web *web, qv_order *order) {
  order->width = web->width;
  order->products = web->products * qv_two_to(order->sliced_count);
  order->cost = web->cost * qv_two_to(order->sliced_count);
}

void qv_steps_sort(qv_arena *scratch, const qv_merge *tree, uint32_t leaf_count, qv_merge *out) {
  if (leaf_count < 2) return;
  /* From the root down, the right operand first: that is the wanted list, backwards. */
  uint32_t *stack = QV_NEW(scratch, uint32_t, leaf_count), depth = 0, place = leaf_count - 1;
  uint32_t *numbers = QV_NEW(scratch, uint32_t, 2 * (size_t)leaf_count);
  stack[depth++] = 2 * leaf_count - 2;
  while (depth) {
    uint32_t tensor = stack[--depth];
    if (tensor < leaf_count) {
      numbers[tensor] = tensor;
      continue;
    }
    qv_merge step = out[--place] = tree[tensor - leaf_count];
    numbers[tensor] = leaf_count + place;
    stack[depth++] = step.left;
    stack[depth++] = step.right;
  }
  for (uint32_t i = 0; i + 1 < leaf_count; i++)
    out[i] = (qv_merge){numbers[out[i].left], numbers[out[i].right]};
}
