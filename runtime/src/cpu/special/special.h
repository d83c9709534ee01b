/* The CPU's second tier: a kernel of its own for each group of ops that takes much time. */
#ifndef QV_CPU_SPECIAL_SPECIAL_H
#define QV_CPU_SPECIAL_SPECIAL_H

#include "cpu/kernels.h"
#include "tier/tier.h"

/* A plan's sketches, and what each of its groups passes to its kernel. */
typedef struct qv_portfolio {
  qv_arena arena;
  qv_sketch_target target;
  const qv_sketch *sketches;
  size_t sketch_count;
  const qv_special_group **passes; /* the forward ones, then the backward ones */
  double saved_cycles, compile_seconds;
} qv_portfolio;

typedef struct qv_special {
  qv_tier tier;
  qv_portfolio *portfolio; /* NULL until the work repays making it */
  bool is_weighed;
  double saved_cycles; /* on a batch; 0 if too few to notice */
  size_t op_count;
} qv_special;

struct qv_cpu_runner;

/* special.c */
void qv_special_create(struct qv_cpu_runner *runner, qv_context *context);
void qv_special_destroy(struct qv_cpu_runner *runner);
qv_status qv_special_begin_run(struct qv_cpu_runner *runner, const qv_run *run);
/* Gives the work its pass's kernels, if they have come. */
void qv_special_choose(const struct qv_cpu_runner *runner, qv_tile_work *work);

/* foresee.c: shows the plan to the device's visitor. */
qv_status qv_special_foresee(const struct qv_cpu_runner *runner);

/* portfolio.c. Pure. NULL without memory. */
qv_portfolio *qv_portfolio_create(const struct qv_cpu_runner *runner);
void qv_portfolio_destroy(qv_portfolio *portfolio);
void qv_put_portfolio(qv_sink *sink, const qv_portfolio *portfolio);

/* sketch.c. The sketch's lists have room for the most. */
void qv_sketch_group(const qv_group *group, int set_size, bool is_backward, qv_sketch *sketch);

/* costs.c */
typedef struct qv_pass_use {
  const qv_pass *pass;
  double runs; /* for each batch */
  bool is_backward;
} qv_pass_use;

size_t qv_count_passes(const qv_plan *plan);
qv_pass_use qv_pass_use_at(const struct qv_cpu_runner *runner, size_t index);
double qv_saved_cycles(const struct qv_cpu_runner *runner, qv_pass_use use, const qv_group *group);
double qv_sketch_seconds(const qv_sketch *sketch);
qv_tier_costs qv_special_costs(struct qv_cpu_runner *runner, const qv_run *run);

#endif
