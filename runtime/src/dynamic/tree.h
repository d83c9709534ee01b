/* A script, cut into static segments. Each starts from the state of the wires that are open, and
 * all but the last end where the outcomes of closed wires are taken. A row's branches form a tree
 * with one level for each segment. */
#ifndef QV_DYNAMIC_TREE_H
#define QV_DYNAMIC_TREE_H

#include "dynamic/writer.h"
#include "executable.h"
#include "shots/survey.h"

#define QV_NO_SLOT UINT32_MAX

/* One of the parameters that a tree reads, or the bit in one of a branch's slots. */
typedef struct qv_input {
  uint32_t number;
  bool is_parameter;
} qv_input;

/* A step in computing a branch's bits. A QV_NODE_BIT loads slot `a`, a parameter is one of the
 * tree's, and an operation's operands are earlier steps. */
typedef struct qv_recipe_step {
  qv_node node;
  uint32_t slot; /* that gets the result, or QV_NO_SLOT */
} qv_recipe_step;

typedef struct qv_segment {
  size_t first_line, end_line;
  uint32_t first_outcome, closed; /* it takes this many outcomes, whose numbers are their slots */
  uint32_t carried, width;        /* the wires at its start, and all that it has */
  const uint32_t *wires;          /* by their qubits: those that stay open, then the closed */
  qv_closing last_closing;
  size_t executable; /* its number in the tree */
  QV_ARRAY(qv_recipe_step) recipe;
  /* The first segment takes the caller's tables. The others take their state, and then these. */
  QV_ARRAY(qv_input) inputs;
} qv_segment;

/* A classical bit of a result. */
typedef struct qv_known_bit {
  uint32_t position, slot;
} qv_known_bit;

/* How a result comes from the last segment's. Outcomes are numbers of `words` words. */
typedef struct qv_leaf_result {
  qv_result_kind kind;
  size_t columns;
  size_t source; /* the first of the last segment's results that it uses, without shots */
  size_t words, wire_count;
  const uint64_t *masks; /* for each bit of that result's index: the bits that it sets */
  QV_ARRAY(qv_known_bit) known;
  /* For each chosen outcome, or NULL: the index that has it, and the known bits that it needs. */
  const uint64_t *pick_indices, *pick_rests;
} qv_leaf_result;

typedef struct qv_tree {
  qv_arena arena;
  QV_ARRAY(qv_segment) segments;
  /* Segments that are the same program share one, as the rounds of a loop do. With shots, the last
   * segment has one for each of the survey's bases. */
  QV_ARRAY(qv_executable *) executables;
  QV_ARRAY(uint32_t) parameters; /* the columns of a row that the host reads */
  uint32_t slot_count;
  size_t longest_recipe;
  QV_ARRAY(qv_leaf_result) results;
  qv_survey *survey;       /* with shots */
  uint32_t *survey_inputs; /* each one's number among the last segment's */
  bool has_state, is_prepared;
} qv_tree;

typedef struct qv_tree_order {
  qv_tree *tree;
  qv_writer *writer;
  qv_context *context;
  const qv_geometry *geometry;
} qv_tree_order;

/* cuts.c: sets the segments' lines, outcomes and wires, which is enough to estimate their cost. */
void qv_tree_cut(qv_tree *tree, qv_script *script);

/* segments.c: the rest, for a tree that has been cut. */
qv_status qv_tree_build(const qv_tree_order *order);
void qv_tree_destroy(qv_tree *tree);
/* Gives a bit a slot, and the segment the recipe for it unless an earlier one has. */
uint32_t qv_tree_slot_of(qv_tree *tree, qv_script *script, qv_segment *segment, qv_value bit);

/* choice.c: a row's operations on an amplitude, if one outcome occurs each time and if all do. */
typedef struct qv_cost_range {
  double best, worst;
} qv_cost_range;

qv_cost_range qv_branching_cost(const qv_tree *tree, const qv_context *context, uint64_t shots);

/* digest.c: of a static program that measures nothing, places included. */
qv_digest qv_program_digest(const qv_program *program);

/* last_segment.c. The first fills in the writer's request, and the second the tree's results. */
void qv_tree_ask(const qv_tree_order *order);
qv_status qv_tree_finish(const qv_tree_order *order);

static inline qv_executable **qv_tree_next_executable(qv_tree *tree) {
  QV_PUSH(&tree->arena, tree->executables, NULL);
  return &tree->executables.data[tree->executables.count - 1];
}

static inline qv_executable *qv_executable_at(const qv_tree *tree, size_t level) {
  return tree->executables.data[tree->segments.data[level].executable];
}

static inline qv_segment *qv_last_segment(const qv_tree *tree) {
  return &tree->segments.data[tree->segments.count - 1];
}

#endif
