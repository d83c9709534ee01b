/* Takes the steps that make no tensor larger, such as a gate on one qubit into its neighbour. */
#include "tensor/order/web.h"

/* Of those on one index. It keeps the work linear where hundreds of diagonal gates share one. */
enum { MAX_NEIGHBOURS = 64 };

/* The neighbour with which the tensor gives the smallest result, or the tensor itself. */
static uint32_t find_partner(qv_web *web, uint32_t tensor) {
  qv_outline_tensor own = web->tensors[tensor];
  uint32_t best = tensor, best_rank = UINT32_MAX;
  for (uint32_t i = 0; i < own.rank; i++) {
    const qv_web_index *index = &web->indices[own.indices[i]];
    for (uint32_t j = 0; j < QV_MIN(index->holder_count, MAX_NEIGHBOURS); j++) {
      uint32_t other = index->holders[j];
      if (other == tensor) continue;
      uint32_t rank = qv_web_rank_of(web, (uint32_t[]){tensor, other}, 2);
      if (rank >= best_rank || rank > QV_MAX(own.rank, web->tensors[other].rank)) continue;
      best = other;
      best_rank = rank;
    }
  }
  return best;
}

static void absorb(qv_web *web) {
  uint32_t scalar = UINT32_MAX;
  /* A result is looked at in its turn, as the list grows. */
  for (uint32_t tensor = 0; tensor < web->tensor_count; tensor++) {
    if (web->is_used[tensor]) continue;
    if (web->tensors[tensor].rank > 0) {
      uint32_t partner = find_partner(web, tensor);
      if (partner != tensor) qv_web_merge(web, tensor, partner);
    } else if (scalar == UINT32_MAX) {
      scalar = tensor;
    } else {
      qv_web_merge(web, scalar, tensor);
      scalar = UINT32_MAX;
    }
  }
}

qv_core qv_core_find(qv_searcher *searcher, const qv_outline *network, qv_arena *arena) {
  qv_web web = qv_web_create(&searcher->brief, network, NULL, 0);
  absorb(&web);
  uint32_t step_count = web.tensor_count - web.leaf_count, count = web.leaf_count - step_count;

  /* The indices keep their order, which follows the circuit's. */
  uint32_t index_count = 0;
  for (qv_index i = 0; i < network->index_count; i++)
    if (web.indices[i].holder_count) web.indices[i].tally = index_count++;
  qv_index *origins = QV_NEW(arena, qv_index, index_count);
  for (qv_index i = 0; i < network->index_count; i++)
    if (web.indices[i].holder_count) origins[web.indices[i].tally] = i;
  qv_index *outputs = QV_NEW(arena, qv_index, network->output_count);
  for (uint32_t i = 0; i < network->output_count; i++)
    outputs[i] = web.indices[network->outputs[i]].tally;

  qv_outline_tensor *tensors = QV_NEW(arena, qv_outline_tensor, count);
  uint32_t *numbers = QV_NEW(arena, uint32_t, count);
  for (uint32_t t = 0, kept = 0; t < web.tensor_count; t++) {
    if (web.is_used[t]) continue;
    qv_outline_tensor tensor = web.tensors[t];
    qv_index *indices = QV_NEW(arena, qv_index, tensor.rank);
    for (uint32_t i = 0; i < tensor.rank; i++) indices[i] = web.indices[tensor.indices[i]].tally;
    tensors[kept] = (qv_outline_tensor){indices, tensor.rank, tensor.varies};
    numbers[kept++] = t;
  }
  qv_core core = {.outline = {tensors, count, index_count, outputs, network->output_count},
                  .steps = qv_arena_copy(arena, web.steps, step_count, sizeof *web.steps),
                  .step_count = step_count,
                  .tensors = numbers,
                  .indices = origins};
  searcher->effort += QV_VISIT_SECONDS * web.visits;
  qv_arena_release(&searcher->brief);
  return core;
}
