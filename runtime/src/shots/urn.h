/* Outcomes from their weights, for C and for the GPU's kernels.
 *
 * An urn of 2^bits outcomes is a binary tree in 2^(bits + 1) doubles. Node 1 is the root, the
 * children of node n are 2n and 2n + 1, and outcome i is leaf 2^bits + i. Each node is the sum of
 * its two children, so no division of the work changes a rounding. Weights need not add up to 1. */
#ifndef QV_SHOTS_URN_H
#define QV_SHOTS_URN_H

#include "shots/binomial.h"

#include <stdbool.h>

/* The most shots that one call draws. They descend together, which hides each other's loads. */
enum { QV_URN_HANDFUL = 16 };

/* Computes `depth` levels, up to the nodes from `first` to `end`, from the level below them. A
 * whole urn is (1, 2, bits). */
QV_EVERYWHERE void qv_urn_sum(double *urn, uint64_t first, uint64_t end, uint32_t depth) {
  while (depth-- > 0)
    for (uint64_t node = first << depth; node < end << depth; node++)
      urn[node] = urn[2 * node] + urn[2 * node + 1];
}

QV_EVERYWHERE bool qv_urn_is_sound(const double *urn) { return urn[1] > 0 && urn[1] < INFINITY; }

#if defined(__AVX2__) && !defined(__cplusplus)
#include "shots/urn_avx2.h"
#else
/* The outcomes of the shots from `first_shot` on, which is even. None has a weight of 0. */
QV_EVERYWHERE void qv_urn_draw(const double *urn, uint32_t bits, qv_draws draws,
                               uint64_t first_shot, uint64_t out_outcomes[QV_URN_HANDFUL]) {
  double rests[QV_URN_HANDFUL];
  uint64_t nodes[QV_URN_HANDFUL];
  for (uint32_t i = 0; i < QV_URN_HANDFUL; i += 2) {
    qv_random_bits pair = qv_pair_bits(draws, (first_shot + i) / 2);
    rests[i] = qv_uniform_from(pair.low) * urn[1];
    rests[i + 1] = qv_uniform_from(pair.high) * urn[1];
    nodes[i] = nodes[i + 1] = 1;
  }
  for (uint32_t level = 0; level < bits; level++)
    for (uint32_t i = 0; i < QV_URN_HANDFUL; i++) {
      double left = urn[2 * nodes[i]];
      /* Rounding may leave a rest beyond the node's weight. */
      int goes_right = (int)(rests[i] >= left) & (int)(urn[2 * nodes[i] + 1] > 0);
      rests[i] -= left * goes_right;
      nodes[i] = 2 * nodes[i] + (uint64_t)goes_right;
    }
  for (uint32_t i = 0; i < QV_URN_HANDFUL; i++) out_outcomes[i] = nodes[i] ^ (uint64_t)1 << bits;
}
#endif

/* The nodes from `first` to `end` hold numbers of shots. This deals them to the `depth` levels
 * below, whose weights become numbers too. For a whole urn, set the root, and give (1, 2, bits). */
QV_EVERYWHERE void qv_urn_deal(double *urn, uint64_t first, uint64_t end, uint32_t depth,
                               qv_draws draws) {
  for (uint32_t level = 0; level < depth; level++)
    for (uint64_t node = first << level; node < end << level; node++) {
      urn[2 * node] = qv_binomial(urn[node], urn[2 * node], urn[2 * node + 1], draws, node);
      urn[2 * node + 1] = urn[node] - urn[2 * node];
    }
}

#endif
