/* Random contractions, a plain way to do them, and runs of a contractor on them. */
#ifndef QV_CONTRACT_TESTS_FOREST_H
#define QV_CONTRACT_TESTS_FOREST_H

#include "conformance.h"
#include "contract/executor.h"
#include "helpers.h"

enum { FOREST_MAX_TREES = 4 };

typedef struct forest_shape {
  size_t trees, rows;
  int steps, width, sliced; /* of each tree; some have fewer sliced indices */
  int least_summed;         /* by the last step but one, which makes a matrix product of it */
} forest_shape;

typedef struct forest {
  forest_shape shape;
  qv_contraction trees[FOREST_MAX_TREES];
  qv_leaf_entries entries;
  qv_arena memory;
} forest;

forest forest_create(uint64_t *seed, forest_shape shape);
void forest_destroy(forest *f);

/* Each tree is one task. */
typedef struct harvest {
  qv_contraction_task tasks[FOREST_MAX_TREES];
  size_t lengths[FOREST_MAX_TREES], rows[FOREST_MAX_TREES]; /* the first in doubles a row */
  qv_contractor_run run;
} harvest;

void harvest_create(const forest *f, harvest *out_harvest);
void harvest_destroy(harvest *h);
bool harvests_are_same(const harvest *a, const harvest *b);

/* Fills the sums, one product at a time in f64. */
void harvest_plainly(const forest *f, harvest *h);
/* Each part is within `tolerance` of the largest in its tree, or within its estimated error. */
void check_harvest(const harvest *found, const harvest *expected, double tolerance);

/* With tiles so small that tensors of a few indices are cut, stored, and packed. */
qv_tile_geometry small_geometry(uint64_t *seed, const qv_contractor_options *options);
qv_contractor_options options_for(qv_context *context, qv_precision precision);
void harvest_with(const qv_contractor_options *options, const qv_tile_geometry *geometry,
                  const forest *f, harvest *h);

/* They run on this context, which each back end's test defines. */
extern const test_case contraction_cases[];
qv_context *contraction_context(void);

#endif
