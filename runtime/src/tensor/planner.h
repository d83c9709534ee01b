/* What the steps of the tensor method's planning share. */
#ifndef QV_TENSOR_PLANNER_H
#define QV_TENSOR_PLANNER_H

#include "tensor/network/loom.h"
#include "tensor/order/search.h"
#include "tensor/plan.h"

typedef struct qv_kept_network {
  qv_network network;
  size_t puzzle;
  bool has_portrait;
} qv_kept_network;

typedef struct qv_tensor_planner {
  qv_tensor_plan *plan;
  const qv_tensor_limits *limits;
  qv_planner base; /* the state vector's, which checks the request and lists the values */
  qv_arena scratch;
  qv_arena brief; /* for one network */
  qv_loom loom;
  QV_ARRAY(qv_kept_network) networks; /* each becomes the contraction of its number */
  double network_bytes;
  qv_memo sketches, portraits, outlines, summands;
  qv_search search;
  qv_searcher searcher;
} qv_tensor_planner;

/* summands.c: a network for each term, marginal and amplitude of the request. */
qv_status qv_plan_summands(qv_tensor_planner *planner);

/* catalogue.c. Finishes the loom's network, and gives the number of one that is equal to it. */
qv_status qv_catalogue_add(qv_tensor_planner *planner, const uint32_t *outputs,
                           uint32_t output_count, uint32_t *out_number);
qv_status qv_check_effort(const qv_tensor_planner *planner);

/* refusal.c: with the puzzles' figures. The second is for a memory limit that is at fault. */
qv_status qv_refuse_width(const qv_tensor_planner *planner);
qv_status qv_refuse_slices(const qv_tensor_planner *planner);

/* assemble.c. The contraction lies in the plan. */
qv_contraction qv_contraction_assemble(qv_tensor_planner *planner, const qv_kept_network *kept,
                                       qv_contraction_facts *out_facts);

#endif
