/* Deferring or branching. How many outcomes can occur is not known before a run, so branching is
 * priced at the geometric mean of its best and its worst case. */
#include "dynamic/dynamic.h"

/* In operations on an amplitude. */
typedef struct prices {
  double branch, amplitude; /* for each segment, beside its gates */
} prices;

static prices prices_on(const qv_context *context, uint32_t qubits) {
  if (!context->backend->gpu) return (prices){1000, 40};
  return qubits < QV_DEVICE_QUBITS ? (prices){3e5, 1e4} : (prices){3e7, 150};
}

/* A deferred state may be four times as large as a branch's, or of a size that any limit allows. */
static uint32_t most_deferred_qubits(const qv_tree *tree, uint64_t shots) {
  uint32_t most = shots ? 14 : 20;
  for (size_t i = 0; i < tree->segments.count; i++)
    most = QV_MAX(most, tree->segments.data[i].width + 2);
  return most;
}

qv_cost_range qv_branching_cost(const qv_tree *tree, const qv_context *context, uint64_t shots) {
  enum { OPERATIONS_A_LINE = 2 };
  qv_cost_range range = {0};
  double branches = 1, most = shots ? (double)shots : QV_MAX_BRANCHES;
  for (const qv_segment *s = tree->segments.data; s <= qv_last_segment(tree); s++) {
    prices price = prices_on(context, s->carried);
    double lines = (double)(s->end_line - s->first_line);
    double cost = ldexp(OPERATIONS_A_LINE * lines + price.amplitude, (int)s->width) + price.branch;
    range.best += cost;
    range.worst += branches * cost;
    branches = fmin(ldexp(branches, (int)s->closed), most);
  }
  return range;
}

bool qv_deferring_is_cheaper(const qv_tree *tree, const qv_executable *deferred) {
  enum { OPERATIONS_A_PASS = 8 };
  qv_executable_info info = qv_executable_describe(deferred);
  if (info.simulated_qubits > most_deferred_qubits(tree, deferred->shots)) return false;
  qv_cost_range branching = qv_branching_cost(tree, deferred->context, deferred->shots);
  double cost = ldexp(info.operations_per_amplitude + OPERATIONS_A_PASS * (double)info.passes,
                      (int)info.simulated_qubits);
  return cost <= sqrt(branching.best * branching.worst);
}
