/* Runs a tree depth first. A *batch* is branches of one level, of any rows, which one run of that
 * level's executable takes on. A *round* is the rows whose first batch is the same. Each row's
 * leaves are reached in an order that only its own tree decides, so no division of the work changes
 * a bit of its results. */
#ifndef QV_DYNAMIC_WALK_H
#define QV_DYNAMIC_WALK_H

#include "dynamic/tree.h"

/* Without shots, a row may have any tree with up to the first number of leaves. In a larger one,
 * the numbers of outcomes along each branch must multiply to at most the second. */
enum { QV_FEW_BRANCHES = 1 << 12, QV_MAX_BRANCHES = 1 << 20 };

/* Below this, a copy on a GPU costs more than a state's way across the bus and back. */
enum { QV_DEVICE_QUBITS = 12 };

typedef struct qv_branch {
  uint32_t row;    /* in the round */
  uint64_t source; /* its parent's place in that batch, and below it the outcomes */
  double norm;     /* of its state, squared; without shots that is its probability */
  double share;    /* of the run's work */
  double paths;    /* the product of the numbers of outcomes so far */
  uint64_t name;   /* of the way to it, which chooses its random numbers */
  uint64_t first_shot, shots;
} qv_branch;

typedef struct qv_room {
  char *data;
  size_t bytes;
} qv_room;

typedef QV_ARRAY(uint64_t) qv_words;
typedef QV_ARRAY(qv_branch) qv_branches;
typedef QV_ARRAY(double) qv_reals;

/* A batch that has run, and those of its children that still wait. */
typedef struct qv_fork {
  size_t level, next;
  qv_room states;
  bool is_evicted; /* memory was short, and each child's state is computed again from its row */
  qv_words bits;
  qv_branches children;
} qv_fork;

/* A row's tree so far. */
typedef struct qv_growth {
  uint64_t leaves;
  double paths;   /* of its first branch beyond the limit, or 0 */
  size_t level;   /* at which that came */
  qv_draws draws; /* a branch's differ from these by its name */
} qv_growth;

/* Where a round adds up one result, in 8-byte elements. */
typedef struct qv_outlet {
  void *data;
  ptrdiff_t row_stride;
  bool is_staged, is_on_gpu;
} qv_outlet;

typedef struct qv_hit {
  uint64_t outcome, shots;
} qv_hit;

/* Sizes that tests shrink. Zero is the default of each. */
typedef struct qv_walk_tuning {
  size_t batch_bytes;
  uint32_t device_qubits; /* states of this many qubits stay on a GPU */
  bool always_shares;     /* a run among the threads, however small it is */
} qv_walk_tuning;

typedef struct qv_walk_counts {
  uint64_t runs, branches, leaves; /* of executables; at all levels; at the last */
  uint64_t replays;                /* of branches whose states were evicted */
  uint64_t shifts;                 /* runs that a team shared */
  size_t most_forks;
} qv_walk_counts;

/* Some of a row's shots, in the order of its branches. A leaf belongs where its first shot does. */
typedef struct qv_stretch {
  uint64_t first, end;
} qv_stretch;

typedef struct qv_budget {
  uint64_t least, limit;                                       /* of the host's memory */
  uint64_t for_executable, for_idle_executables, for_rooms[2]; /* the host's and the device's */
  size_t batch_bytes;
  uint64_t spare[2]; /* of the rooms' share, beyond what single branches need */
} qv_budget;

typedef struct qv_walker {
  qv_context *context;
  const qv_tree *tree;
  uint64_t shots;
  qv_precision precision;
  qv_walk_tuning tuning;
  qv_walk_counts counts;
  size_t words; /* of a branch's bits */

  qv_memory_kind state_kind;
  qv_budget budget;
  uint64_t held[2];
  size_t *capacities; /* of a batch, for each level */
  bool *releases;     /* for each executable: it gives its memory back after a run */

  const qv_run *run;
  double done, reported, unreported_bytes;
  size_t run_rows;           /* those that this walker takes */
  qv_stretch stretch;        /* or zeros for all shots */
  size_t first_row, rows;    /* of the round */
  qv_reals parameters, sums; /* for each row: the tree's, and two for each result */
  QV_ARRAY(qv_growth) growths;
  qv_outlet *sinks;
  qv_words staging, packed;

  QV_ARRAY(qv_fork) forks; /* those from `depth` on only keep their memory */
  size_t depth;
  qv_branches batch;
  qv_words bits, scratch;
  qv_reals inputs, values, urn, leaf_sums;
  qv_room gathered, readings;
  const char *source; /* the data of the room that the batch's states lie in */
  QV_ARRAY(qv_table) tables;
  QV_ARRAY(qv_slice) slices;
  QV_ARRAY(qv_hit) hits;
} qv_walker;

static inline size_t qv_state_bytes(uint32_t qubits) { return 2 * sizeof(double) << qubits; }

static inline bool qv_bit_at(const uint64_t *words, size_t bit) {
  return words[bit / 64] >> bit % 64 & 1;
}

/* rooms.c. The walker has its context, tree, shots, precision and tuning. */
qv_status qv_walker_start(qv_walker *walker, uint64_t memory_limit);
qv_status qv_walker_limit_memory(qv_walker *walker, uint64_t bytes);
void qv_walker_describe(const qv_walker *walker, qv_executable_info *info);
void qv_walker_destroy(qv_walker *walker);
/* What the room held is lost. It may evict any room of states but the source. */
qv_status qv_room_reserve(qv_walker *walker, qv_room *room, qv_memory_kind kind, size_t bytes);

/* walk.c. The second runs the batch, whose tables are set, into the walker's slices. The third
 * runs it through a segment that forks, into that room and the readings. */
qv_status qv_walk_rows(qv_walker *walker, const qv_run *run, size_t first, size_t end);
qv_status qv_walker_execute(qv_walker *walker, size_t number);
qv_status qv_run_segment(qv_walker *walker, size_t level, qv_room *states);

/* walk.c: one walker opens and closes a round of all the run's rows. In between, others add the
 * counts and samples of stretches to it, at the same time. */
qv_status qv_open_round(qv_walker *walker, const qv_run *run);
qv_status qv_walk_stretch(qv_walker *walker, const qv_run *run, const qv_walker *opener, size_t row,
                          qv_stretch stretch);
qv_status qv_close_round(qv_walker *walker);

/* batch.c: makes the round's rows, or some of a fork's children, the batch, with bits and tables.
 */
qv_status qv_load_roots(qv_walker *walker);
qv_status qv_load_batch(qv_walker *walker, qv_fork *fork, size_t count);

/* split.c. The first lists the batch's children. The second deals a branch's shots into `hits`. */
qv_status qv_split_batch(qv_walker *walker, qv_fork *fork, const double *weights);
qv_status qv_deal_shots(qv_walker *walker, const qv_branch *branch, uint64_t name,
                        const double *weights, uint32_t bits);

static inline uint64_t qv_name_below(uint64_t name, uint64_t choice) {
  return qv_scramble(qv_scramble(name) + choice + 1);
}

/* leaves.c: runs the last segment and adds up its results; and completes them for the round. */
qv_status qv_add_leaves(qv_walker *walker);
void qv_finish_results(qv_walker *walker);

/* ferry.c: a round's parameters from the caller's tables, and its results to the caller's slices.
 */
qv_status qv_ferry_in(qv_walker *walker);
qv_status qv_open_sinks(qv_walker *walker);
qv_status qv_ferry_out(qv_walker *walker);
/* Between any two kinds of memory, in the run's stream. */
qv_status qv_ferry_bytes(qv_walker *walker, void *to, const void *from, size_t bytes, bool waits);

#endif
