/* Writes a network and its puzzle's order as a contraction. */
#include "tensor/order/web.h"
#include "tensor/planner.h"

#include <math.h>

/* The core's own steps, and then the order's, in the network's numbers. */
static qv_order whole_order(qv_arena *arena, const qv_outline *network, const qv_puzzle *puzzle) {
  const qv_core *core = &puzzle->core;
  qv_order order = puzzle->best;
  order.steps = QV_NEW(arena, qv_merge, network->tensor_count);
  memcpy(order.steps, core->steps, core->step_count * sizeof *order.steps);
  uint32_t count = core->outline.tensor_count;
  uint32_t shift = network->tensor_count + core->step_count - count;
  for (uint32_t i = 0; i + 1 < count; i++) {
    qv_merge step = puzzle->best.steps[i];
    order.steps[core->step_count + i] =
        (qv_merge){step.left < count ? core->tensors[step.left] : step.left + shift,
                   step.right < count ? core->tensors[step.right] : step.right + shift};
  }
  for (uint32_t i = 0; i < order.sliced_count; i++)
    order.sliced[i] = core->indices[order.sliced[i]];
  return order;
}

/* Of two operands, the one comes first whose making takes more room beyond its own. */
static void spare_memory(qv_arena *arena, const qv_outline *network, qv_order *order) {
  qv_web web = qv_web_replay(arena, network, order);
  double *peaks = QV_NEW(arena, double, web.tensor_count);
  for (uint32_t t = web.leaf_count; t < web.tensor_count; t++) {
    qv_merge *step = &web.steps[t - web.leaf_count];
    double left = qv_two_to(web.tensors[step->left].rank);
    double right = qv_two_to(web.tensors[step->right].rank);
    double left_first = fmax(peaks[step->left], left + peaks[step->right]);
    double right_first = fmax(peaks[step->right], right + peaks[step->left]);
    if (right_first < left_first) *step = (qv_merge){step->right, step->left};
    peaks[t] = fmax(fmin(left_first, right_first), left + right + qv_two_to(web.tensors[t].rank));
  }
  qv_steps_sort(arena, web.steps, web.leaf_count, order->steps);
}

/* The sliced indices get the lowest numbers. */
static qv_index *renumber(qv_arena *arena, const qv_web *web, uint32_t count,
                          const qv_order *order) {
  qv_index *numbers = QV_NEW(arena, qv_index, count), next = order->sliced_count;
  for (uint32_t i = 0; i < order->sliced_count; i++) numbers[order->sliced[i]] = i;
  for (qv_index i = 0; i < count; i++)
    if (!web->indices[i].is_sliced) numbers[i] = next++;
  return numbers;
}

static qv_index *translate(qv_arena *arena, const qv_index *indices, uint32_t count,
                           const qv_index *numbers) {
  qv_index *translated = QV_NEW(arena, qv_index, count);
  for (uint32_t i = 0; i < count; i++) translated[i] = numbers[indices[i]];
  return translated;
}

/* By insertion: the lists are short. */
static qv_index *sorted(qv_index *indices, uint32_t count) {
  for (uint32_t i = 1; i < count; i++) {
    qv_index index = indices[i];
    uint32_t place = i;
    for (; place > 0 && indices[place - 1] > index; place--) indices[place] = indices[place - 1];
    indices[place] = index;
  }
  return indices;
}

qv_contraction qv_contraction_assemble(qv_tensor_planner *planner, const qv_kept_network *kept,
                                       qv_contraction_facts *out_facts) {
  qv_arena *brief = &planner->brief, *arena = &planner->plan->base.arena;
  qv_arena_release(brief);
  const qv_outline *network = &kept->network.outline;
  qv_order order = whole_order(brief, network, &planner->search.puzzles.data[kept->puzzle]);
  spare_memory(brief, network, &order);
  qv_web web = qv_web_replay(brief, network, &order);
  qv_web_sum_up(&web, &order);
  *out_facts = (qv_contraction_facts){.products = order.products, .width = order.width};

  const qv_index *numbers = renumber(brief, &web, network->index_count, &order);
  qv_tensor *tensors = QV_NEW(arena, qv_tensor, web.tensor_count);
  for (uint32_t t = 0; t < web.leaf_count; t++) {
    qv_outline_tensor leaf = network->tensors[t];
    tensors[t] = (qv_tensor){
        translate(arena, leaf.indices, leaf.rank, numbers), leaf.rank, leaf.varies,
        .first_entry = planner->plan->stock.patterns.data[kept->network.patterns[t]].first_entry};
    for (uint32_t i = 0; i < leaf.rank; i++)
      if (tensors[t].indices[i] < order.sliced_count)
        tensors[t].slices |= QV_BIT(tensors[t].indices[i]);
  }
  for (uint32_t t = web.leaf_count; t < web.tensor_count; t++) {
    qv_outline_tensor result = web.tensors[t];
    qv_merge step = order.steps[t - web.leaf_count];
    tensors[t] =
        (qv_tensor){sorted(translate(arena, result.indices, result.rank, numbers), result.rank),
                    result.rank,
                    result.varies,
                    .slices = tensors[step.left].slices | tensors[step.right].slices,
                    .left = step.left,
                    .right = step.right};
  }
  return (qv_contraction){.tensors = tensors,
                          .leaf_count = web.leaf_count,
                          .tensor_count = web.tensor_count,
                          .index_count = network->index_count,
                          .sliced_count = order.sliced_count,
                          .outputs =
                              translate(arena, network->outputs, network->output_count, numbers),
                          .output_count = network->output_count};
}
