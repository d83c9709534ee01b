/* The steps of planning. A set of indices is a mask: each index takes a bit that is free in the
 * step that sums it, so a bit means one index only along a path on which the tensors have it. */
#ifndef QV_CONTRACT_PLANNER_H
#define QV_CONTRACT_PLANNER_H

#include "contract/recipe.h"

enum { QV_STEP_MAX_INDICES = 58, QV_SLICED_BIT = 64 };

/* What a stage takes out of its tile: fixed indices count its tiles, and lanes are its vectors. */
typedef struct qv_cut {
  uint64_t fixed, lanes;
} qv_cut;

typedef struct qv_tree_node qv_tree_node;

/* A leaf has no operand, and a step that only sums or copies has no right one. */
struct qv_tree_node {
  uint64_t mask;
  qv_tree_node *left, *right;
  const qv_tensor *leaf;
  /* Its indices in memory, the lowest first. A leaf's sliced index i is QV_SLICED_BIT + i. */
  const uint8_t *layout;
  bool is_common, is_product;

  /* The estimated cycles to compute it and all below, without storing it. */
  double inner_cycles;
  bool is_fused; /* into its reader's stage */

  /* If it is stored. */
  bool is_stored;
  qv_cut cut;
  uint64_t wanted, wanted_lanes; /* its reader's tile, or the low part of a layout that is given */
  qv_tree_node *reader;          /* the node that the reading stage stores */
  double cycles;
  uint32_t stage, wave;
  qv_tile_address address;
};

typedef struct qv_tile_planner {
  qv_arena *arena; /* for what the recipe does not keep */
  const qv_contraction *contraction;
  const qv_tile_geometry *geometry;
  int row_bits, width;
  qv_packing packing;
  QV_ARRAY(qv_tree_node *) nodes;  /* operands first */
  QV_ARRAY(qv_tree_node *) stored; /* the same */
  double work;
} qv_tile_planner;

static inline int qv_rank(uint64_t mask) { return __builtin_popcountll(mask); }
static inline double qv_power(int bits) { return (double)(int64_t)QV_BIT(bits); }
static inline uint64_t qv_rows_mask(const qv_tile_planner *p) { return QV_BIT(p->row_bits) - 1; }

static inline uint64_t qv_node_indices(const qv_tree_node *step) {
  return step->left->mask | (step->right ? step->right->mask : 0);
}

static inline qv_tree_node *qv_last_node(const qv_tile_planner *p) {
  /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a contraction has a step */
  return p->nodes.data[p->nodes.count - 1];
}

static inline bool qv_is_packed(const qv_tile_planner *p, const qv_tree_node *node) {
  return p->packing.bits && !node->leaf && node != qv_last_node(p) &&
         qv_rank(node->mask) >= p->packing.least_rank;
}

/* Appends the indices of `mask`, and returns the new end. */
static inline uint8_t *qv_list_indices(uint8_t *list, uint64_t mask) {
  for (; mask; mask &= mask - 1) *list++ = (uint8_t)__builtin_ctzll(mask);
  return list;
}

/* nodes.c: the tree, with long sums in two steps and matrix products marked. False if a step has
 * too many indices. */
bool qv_build_nodes(qv_tile_planner *p);

/* costs.c. `gone` are the indices that a tile lacks. */
typedef struct qv_step_shape {
  const qv_tree_node *left, *right; /* the left has at least as many indices of its own */
  uint64_t batch, summed, of_left, of_right;
  int left_bits, right_bits; /* of the block of results that stays in registers */
} qv_step_shape;

qv_step_shape qv_shape_step(const qv_tile_geometry *g, const qv_tree_node *step, uint64_t gone);
/* These leave out the cycles of starting an op. */
double qv_step_cycles(const qv_tile_geometry *g, const qv_tree_node *step, uint64_t gone);
double qv_entry_cycles(const qv_tile_geometry *g, const qv_tree_node *node, int run_bits);

/* The places that computing a tensor takes, from those of its operands' computations. */
typedef struct qv_footprint {
  double size, need;
} qv_footprint;

static inline bool qv_goes_first(qv_footprint a, qv_footprint b) {
  return a.need - a.size >= b.need - b.size;
}

static inline double qv_need_of(qv_footprint a, qv_footprint b, double size) {
  double operands =
      qv_goes_first(a, b) ? QV_MAX(a.need, a.size + b.need) : QV_MAX(b.need, b.size + a.need);
  return QV_MAX(operands, a.size + b.size + size);
}

/* cuts.c: the large steps of a stage, and the cut at which they fit a tile. */
enum { QV_MAX_MEMBERS = 49 };

typedef struct qv_member {
  qv_tree_node *node;
  uint64_t reach;  /* its indices that the last step has too */
  int left, right; /* later members; both 0 for an input */
} qv_member;

typedef struct qv_skeleton {
  qv_member members[QV_MAX_MEMBERS];
  int count;
  qv_cut cut;
  double cycles, need;
} qv_skeleton;

/* Adds to the fixed indices, and chooses the lanes. False if no cut fits. */
bool qv_fit_skeleton(const qv_tile_planner *p, qv_skeleton *skeleton);
double qv_load_cycles(const qv_tile_geometry *g, const qv_tree_node *node, qv_cut cut);

/* stages.c: chooses the tensors that are stored. */
void qv_choose_stages(qv_tile_planner *p);

/* places.c: gives them layouts, waves and addresses. Returns the arena's bytes. */
uint64_t qv_place_tensors(qv_tile_planner *p);
uint64_t qv_stored_bytes(const qv_tile_planner *p, const qv_tree_node *node);

/* encode.c: appends the ops that make a stored node, and describes them. */
typedef struct qv_tile_code {
  QV_ARRAY(uint64_t) words, behind; /* the second is a stage's, after the loads that go first */
} qv_tile_code;

qv_recipe_stage qv_encode_stage(const qv_tile_planner *p, const qv_tree_node *root,
                                qv_tile_code *code);

#endif
