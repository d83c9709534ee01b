/* Finds a batch's children: the outcomes that can occur, or with shots those that got any. */
#include "base/error.h"
#include "dynamic/walk.h"

#include <string.h>

/* Of a branch's own probability. Rounding leaves an impossible outcome about 1e-30. */
#define IMPOSSIBLE 1e-20

/* From this many qubits on, a branch's heaviest child is its last. That one replaces the fork, and
 * each other has at most half the weight, which bounds the states that wait. */
enum { ORDERED_QUBITS = 10 };

static qv_status blame(const qv_walker *walker, const qv_branch *branch, qv_status status,
                       qv_location location) {
  return qv_status_locate(status, location, (int64_t)(walker->first_row + branch->row));
}

static void deal(qv_walker *walker, qv_draws draws, uint64_t leaves, uint64_t node,
                 uint64_t shots) {
  const double *urn = walker->urn.data;
  if (shots == 1 && node < leaves) {
    double rest = qv_uniform_from(qv_attempt_bits(draws, node, 0).low) * urn[node];
    while (node < leaves) {
      node *= 2;
      if (rest >= urn[node] && urn[node + 1] > 0) rest -= urn[node++];
    }
  }
  if (node >= leaves) {
    walker->hits.data[walker->hits.count++] = (qv_hit){node - leaves, shots};
    return;
  }
  uint64_t left =
      (uint64_t)qv_binomial((double)shots, urn[2 * node], urn[2 * node + 1], draws, node);
  if (left) deal(walker, draws, leaves, 2 * node, left);
  if (left < shots) deal(walker, draws, leaves, 2 * node + 1, shots - left);
}

static double total_of(const double *weights, uint64_t count) {
  double total = 0;
  for (uint64_t i = 0; i < count; i++) total += weights[i];
  return total;
}

qv_status qv_deal_shots(qv_walker *walker, const qv_branch *branch, uint64_t name,
                        const double *weights, uint32_t bits) {
  uint64_t leaves = QV_BIT(bits), possible = 0, last = 0;
  double total = total_of(weights, leaves);
  if (!(total > 0 && total < INFINITY))
    return blame(walker, branch,
                 qv_status_create(QV_CODE_NON_FINITE,
                                  "no shot can be drawn, as the probabilities add up to %g", total),
                 (qv_location){0});
  if (!QV_RESIZE(walker->urn, 2 * leaves) ||
      !QV_RESIZE(walker->hits, QV_MIN(leaves, branch->shots)))
    return qv_status_out_of_memory();
  walker->hits.count = 0;
  for (uint64_t i = 0; i < leaves; i++) {
    bool is_possible = weights[i] > IMPOSSIBLE * total;
    walker->urn.data[leaves + i] = is_possible ? weights[i] : 0;
    possible += is_possible;
    last = is_possible ? i : last;
  }
  if (possible == 1) {
    walker->hits.data[walker->hits.count++] = (qv_hit){last, branch->shots};
    return QV_OK;
  }
  qv_urn_sum(walker->urn.data, 1, 2, bits);
  qv_draws draws = walker->growths.data[branch->row].draws;
  draws.counter_high ^= name;
  deal(walker, draws, leaves, 1, branch->shots);
  return QV_OK;
}

static const char *name_of(qv_closing closing) {
  return closing.is_reset ? "reset" : "measurement";
}

static qv_status check_growth(qv_walker *walker, size_t level, const qv_branch *branch,
                              uint64_t children) {
  const qv_segment *segments = walker->tree->segments.data;
  if (children < 2) return QV_OK;
  if (walker->tree->has_state) {
    qv_closing closing = segments[level].last_closing;
    return blame(
        walker, branch,
        qv_status_create(
            QV_CODE_UNSUPPORTED,
            "after this %s of qubit %u the circuit is in a mixture of %ju branches, which has no "
            "state; ask for probabilities or expectation values",
            name_of(closing), closing.qubit, (uintmax_t)children),
        closing.location);
  }
  qv_growth *growth = &walker->growths.data[branch->row];
  double paths = branch->paths * (double)children;
  growth->leaves += children - 1;
  if (paths > QV_MAX_BRANCHES && growth->paths == 0) {
    growth->paths = paths;
    growth->level = level;
  }
  if (growth->paths == 0 || growth->leaves <= QV_FEW_BRANCHES) return QV_OK;
  qv_closing closing = segments[growth->level].last_closing;
  return blame(
      walker, branch,
      qv_status_create(
          QV_CODE_UNSUPPORTED,
          "with this %s of qubit %u the outcomes multiply to %.0f branches, and exact results take "
          "up to %d; sample the circuit with shots",
          name_of(closing), closing.qubit, growth->paths, QV_MAX_BRANCHES),
      closing.location);
}

static qv_status list_possible(qv_walker *walker, size_t level, const qv_branch *branch,
                               const double *weights) {
  uint64_t outcomes = QV_BIT(walker->tree->segments.data[level].closed), count = 0;
  double total = total_of(weights, outcomes);
  if (!isfinite(total))
    return blame(walker, branch,
                 qv_status_create(QV_CODE_NON_FINITE,
                                  "the probabilities of a measurement add up to %g", total),
                 (qv_location){0});
  for (uint64_t i = 0; i < outcomes; i++) count += weights[i] > IMPOSSIBLE * total;
  QV_TRY(check_growth(walker, level, branch, count));
  if (!QV_RESIZE(walker->hits, count)) return qv_status_out_of_memory();
  qv_hit *hit = walker->hits.data;
  for (uint64_t i = 0; i < outcomes; i++)
    if (weights[i] > IMPOSSIBLE * total) *hit++ = (qv_hit){.outcome = i};
  return QV_OK;
}

static void put_heaviest_last(qv_branch *children, size_t count) {
  qv_branch *last = &children[count - 1], *heaviest = last;
  for (qv_branch *child = children; child < last; child++)
    if (child->shots ? child->shots > heaviest->shots : child->norm > heaviest->norm)
      heaviest = child;
  qv_branch moved = *heaviest;
  *heaviest = *last;
  *last = moved;
}

/* Drops the children whose leaves all belong to other stretches, and returns how many are left. */
static size_t keep_own(const qv_walker *walker, size_t level, qv_branch *children, size_t count) {
  bool are_leaves = level + 1 == walker->tree->segments.count;
  size_t kept = 0;
  for (const qv_branch *child = children; child < children + count; child++)
    if (child->first_shot < walker->stretch.end &&
        child->first_shot + (are_leaves ? 1 : child->shots) > walker->stretch.first)
      children[kept++] = *child;
  return kept;
}

qv_status qv_split_batch(qv_walker *walker, qv_fork *fork, const double *weights) {
  const qv_segment *segment = &walker->tree->segments.data[fork->level];
  fork->children.count = 0;
  for (size_t i = 0; i < walker->batch.count; i++, weights += QV_BIT(segment->closed)) {
    const qv_branch *parent = &walker->batch.data[i];
    QV_TRY(walker->shots ? qv_deal_shots(walker, parent, parent->name, weights, segment->closed)
                         : list_possible(walker, fork->level, parent, weights));
    size_t count = walker->hits.count;
    if (count == 0) continue;
    if (!QV_RESERVE(fork->children, count)) return qv_status_out_of_memory();
    qv_branch *children = fork->children.data + fork->children.count, child = *parent;
    child.share /= (double)count;
    child.paths *= (double)count;
    for (size_t j = 0; j < count; j++, child.first_shot += child.shots) {
      qv_hit hit = walker->hits.data[j];
      child.source = (uint64_t)i << segment->closed | hit.outcome;
      child.norm = weights[hit.outcome];
      child.name = qv_name_below(parent->name, hit.outcome);
      child.shots = hit.shots;
      children[j] = child;
    }
    if (walker->stretch.end) count = keep_own(walker, fork->level + 1, children, count);
    if (count && segment[1].carried >= ORDERED_QUBITS) put_heaviest_last(children, count);
    fork->children.count += count;
  }
  return QV_OK;
}
