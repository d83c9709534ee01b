/* Chooses the indices to slice. The tree is annealed between two choices, so that it grows around
 * the slices, and the choices are then revised one by one. */
#include "tensor/order/web.h"

#include <math.h>

#define WARM_BETA 2.5

void qv_order_measure(qv_searcher *searcher, const qv_outline *outline, qv_order *order) {
  qv_web web = qv_web_replay(&searcher->brief, outline, order);
  qv_web_sum_up(&web, order);
  searcher->effort += QV_VISIT_SECONDS * web.visits;
  qv_arena_release(&searcher->brief);
}

/* Of what an index lies on: the cost, which slicing it does not double, and the tensors that are
 * too wide, which it halves. */
typedef struct reach {
  double cost, excess;
} reach;

static reach add_up_reach(qv_web *web, uint32_t width, reach *of_index) {
  reach all = {0};
  for (uint32_t t = 0; t < web->tensor_count; t++) {
    qv_outline_tensor tensor = web->tensors[t];
    double size = qv_two_to(tensor.rank), excess = tensor.rank > width ? size : 0;
    all.cost += 2 * QV_ENTRY_COST * size;
    all.excess += excess;
    for (uint32_t i = 0; i < tensor.rank; i++) {
      of_index[tensor.indices[i]].cost += 2 * QV_ENTRY_COST * size;
      of_index[tensor.indices[i]].excess += excess;
    }
    if (t < web->leaf_count) continue;
    qv_merge step = web->steps[t - web->leaf_count];
    qv_outline_tensor a = web->tensors[step.left], b = web->tensors[step.right];
    uint32_t stamp = ++web->stamp, span = a.rank;
    for (uint32_t i = 0; i < a.rank; i++) web->indices[a.indices[i]].stamp = stamp;
    for (uint32_t i = 0; i < b.rank; i++) span += web->indices[b.indices[i]].stamp != stamp;
    all.cost += qv_two_to(span);
    for (uint32_t i = 0; i < a.rank; i++) of_index[a.indices[i]].cost += qv_two_to(span);
    for (uint32_t i = 0; i < b.rank; i++)
      if (web->indices[b.indices[i]].stamp != stamp) of_index[b.indices[i]].cost += qv_two_to(span);
  }
  return all;
}

/* Measures the order. If it is too wide and can be sliced, slices one more index and says so. */
static bool slice_one(qv_searcher *searcher, const qv_outline *outline, uint32_t width,
                      qv_order *order) {
  qv_web web = qv_web_replay(&searcher->brief, outline, order);
  qv_web_sum_up(&web, order);
  double best = 0;
  if (order->width > width && order->sliced_count < QV_TENSOR_MAX_SLICED) {
    reach *of_index = QV_NEW(&searcher->brief, reach, outline->index_count);
    reach all = add_up_reach(&web, width, of_index);
    for (qv_index i = 0; i < outline->index_count; i++) {
      if (of_index[i].excess == 0 || web.indices[i].is_output) continue;
      double merit = of_index[i].cost / all.cost + 0.25 * of_index[i].excess / all.excess;
      merit *= 1 + 0.05 * qv_searcher_uniform(searcher);
      if (merit > best) order->sliced[order->sliced_count] = i;
      best = fmax(best, merit);
    }
  }
  order->sliced_count += best > 0;
  searcher->effort += QV_VISIT_SECONDS * 2 * web.visits;
  qv_arena_release(&searcher->brief);
  return best > 0;
}

static void slice_until_narrow(qv_searcher *searcher, const qv_outline *outline, qv_cooling cooling,
                               qv_order *order) {
  while (slice_one(searcher, outline, cooling.width, order))
    qv_order_anneal(searcher, outline, cooling, order);
}

void qv_order_slice(qv_searcher *searcher, const qv_outline *outline, uint32_t width,
                    double seconds, qv_order *order) {
  enum { REVISIONS_AN_INDEX = 4 };
  double end = searcher->effort + seconds;
  uint32_t excess = QV_MAX(order->width, width + 1) - width;
  qv_cooling cooling = {seconds / (2 * REVISIONS_AN_INDEX * (excess + 1)), WARM_BETA, width};
  slice_until_narrow(searcher, outline, cooling, order);
  qv_order other = qv_order_copy(&searcher->kept, order, outline);
  while (searcher->effort < end && order->sliced_count && order->width <= width) {
    qv_order_assign(&other, order, outline);
    uint64_t dropped = qv_searcher_draw(searcher) % other.sliced_count--;
    other.sliced[dropped] = other.sliced[other.sliced_count];
    qv_order_anneal(searcher, outline, cooling, &other);
    slice_until_narrow(searcher, outline, cooling, &other);
    if (other.width <= width && other.cost < order->cost) qv_order_assign(order, &other, outline);
  }
}
