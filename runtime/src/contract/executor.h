/* The inside of a contractor.
 *
 * A run is cut into convoys: as many copies of contractions as are worth having in memory at once.
 * They go through their waves together, so a device gets one launch a wave, however many rows,
 * slices and light cones there are. All that a convoy sends and gets back is one buffer, its cargo.
 */
#ifndef QV_CONTRACT_EXECUTOR_H
#define QV_CONTRACT_EXECUTOR_H

#include "contract/recipe.h"

/* Copies of one task: groups of rows, or for one row its slices. */
typedef struct qv_passenger {
  const qv_contraction_task *task;
  const qv_recipe *recipe;
  size_t first_row, copies;
  uint64_t first_slice;
  uint64_t arena, answers; /* offsets among the convoy's */
  uint32_t next_stage;
} qv_passenger;

/* A wave, or one matrix product. */
typedef struct qv_tile_launch {
  qv_tile_wave wave;
  size_t tile_bytes;
  double cycles;
  const qv_tile_product *product;
  uint64_t out, left, right;
} qv_tile_launch;

/* A device's addresses. */
typedef struct qv_tile_memory {
  uint64_t image, cargo, arena;
} qv_tile_memory;

typedef struct qv_tile_device {
  double cycles_per_second, launch_seconds;
  uint64_t arena_bytes, cargo_bytes; /* worth filling; on the CPU, for each thread */
  /* A run's other calls come between these two. Leaving returns `status`. */
  qv_status (*enter)(qv_contractor *c);
  qv_status (*leave)(qv_contractor *c, qv_status status);
  bool (*has_library)(qv_contractor *c);
  qv_status (*reserve)(qv_contractor *c, uint64_t arena_bytes, qv_tile_memory *out_memory);
  /* The cargo up to, and from, an offset. Fetching waits, and gives the seconds of the launches. */
  qv_status (*send)(qv_contractor *c, size_t end);
  qv_status (*launch)(qv_contractor *c, const qv_tile_launch *launch);
  qv_status (*fetch)(qv_contractor *c, size_t begin, double *out_seconds);
  void (*close)(qv_contractor *c);
} qv_tile_device;

extern const qv_tile_device qv_cpu_tile_device;
extern const qv_tile_device *const qv_gpu_tile_device; /* NULL in a build without the toolkit */

/* Where the leaves' entries lie in the cargo: the constants, rows one by one, and rows in groups.
 */
typedef struct qv_entry_layout {
  size_t row_bytes[2], starts[2], end;
  size_t first_row, rows;
} qv_entry_layout;

struct qv_contractor {
  qv_contractor_options options;
  qv_tile_geometry geometry;
  const qv_tile_device *device;
  void *state; /* the device's */
  qv_arena memory;
  QV_ARRAY(qv_recipe) recipes;
  QV_ARRAY(size_t) code_starts;
  QV_ARRAY(uint64_t) image;
  size_t constant_count, varying_counts[2]; /* the second for groups of rows */
  size_t tile_bytes;
  bool has_products;
  /* A second contractor repeats the contractions that pack, to measure their error. */
  qv_contractor *check, *checked;

  /* What the memory limit allows. */
  size_t threads, chunk_rows;
  uint64_t arena_budget, notes_budget, workspace_bytes, least_bytes;

  /* Kept, so that the next run allocates nothing. */
  QV_ARRAY(char) cargo;
  QV_ARRAY(qv_passenger) passengers;
  QV_ARRAY(qv_tile_launch) launches;
  QV_ARRAY(qv_contraction_task) check_tasks;
  QV_ARRAY(double) check_sums;

  /* The run under way. */
  const qv_contractor_run *run;
  qv_entry_layout entries;
  double leaf_exponent; /* every leaf is multiplied by 2^this */
  uint64_t arena_bytes, unpacked_bytes, answer_bytes, item_count; /* of its next convoy */
  double all_cycles, convoy_cycles;
  double launch_share[2]; /* of the run that is done before and after the launch under way */
};

/* contractor.c */
qv_status qv_contractor_create_with(const qv_contractor_options *options,
                                    const qv_tile_geometry *geometry,
                                    const qv_contraction *contractions, size_t count,
                                    qv_contractor **out_contractor);

static inline size_t qv_tile_place_bytes(const qv_tile_geometry *geometry) {
  return (size_t)geometry->entry_bytes << geometry->lane_bits;
}

/* Of a passenger's part of the cargo. */
static inline uint64_t qv_notes_bytes(const qv_recipe *recipe, uint64_t copies) {
  return sizeof(qv_tile_passenger) + recipe->stage_count * sizeof(qv_tile_item) +
         copies * recipe->answer_bytes;
}

/* budget.c: raises the budgets to what one copy needs; and last, spends the rest of the limit. */
void qv_budget_add_recipe(qv_contractor *c, const qv_recipe *recipe);
void qv_budget_settle(qv_contractor *c);

/* convoy.c: runs the passengers, and leaves none. */
qv_status qv_run_convoy(qv_contractor *c);
/* Calls the run's callback, if any, with this share of the launch under way done. */
qv_status qv_contractor_report(const qv_contractor *c, double share);

/* entries.c: between the caller's numbers and the cargo. */
qv_entry_layout qv_lay_out_entries(const qv_contractor *c, size_t first_row, size_t rows);
void qv_pack_entries(qv_contractor *c);
void qv_collect_answers(const qv_contractor *c, const qv_passenger *passenger, const char *answers);

/* check.c. It may lower the precision. */
qv_packing qv_check_packing(qv_packing packing, qv_precision *precision);
/* The check's run, which may have no tasks. */
qv_status qv_check_prepare(qv_contractor *c, const qv_contractor_run *run,
                           qv_contractor_run *out_run);
/* After the first run, and after both. */
double qv_check_leaf_exponent(const qv_contractor *c, const qv_contractor_run *run);
void qv_check_compare(const qv_contractor *c, const qv_contractor_run *run);

#endif
