/* What kernels save and what they cost. The constants are fitted to the benchmark's circuits, and
 * only their ratios decide, so they hold on a faster processor too. */
#include "cpu/cpu.h"

#include <math.h>

#define CYCLE_SECONDS (1 / 2.8e9)
/* What a batch spends on reading its parameters and computing its coefficients. Kernels that save
 * less than this part of that alone make no difference. */
#define BATCH_CYCLES 1000
#define VALUE_CYCLES 30
#define FORMULA_CYCLES 35
#define LEAST_GAIN 0.04
#define START_SECONDS 0.014
#define SKETCH_SECONDS 4.5e-3
#define OP_SECONDS 1.6e-4
#define RECALL_SECONDS 2e-4
#define RECALL_SECONDS_AN_OP 3e-7

size_t qv_count_passes(const qv_plan *plan) {
  return plan->pass_count + (plan->gradient ? plan->gradient->pass_count : 0);
}

qv_pass_use qv_pass_use_at(const qv_cpu_runner *runner, size_t index) {
  const qv_plan *plan = runner->plan;
  if (index >= plan->pass_count)
    return (qv_pass_use){&plan->gradient->passes[index - plan->pass_count], (double)runner->rounds,
                         true};
  return (qv_pass_use){&plan->passes[index], index >= plan->shared_pass_count, false};
}

static size_t count_ops(const qv_group *group) {
  size_t count = 0;
  for (const qv_op *op = group->ops; op->code != QV_OP_CODE(QV_OP_END, 0, 0); op++)
    count += op->code != QV_OP_CODE(QV_OP_RESCALE, 0, 0);
  return count;
}

double qv_saved_cycles(const qv_cpu_runner *runner, qv_pass_use use, const qv_group *group) {
  /* For a set of registers, beside one for each op: by AVX-512 or not, and backward or not. */
  static const double cycles[2][2] = {{8, 12}, {24, 33}};
  if (group->dense) return 0;
  int set_bits = use.is_backward ? QV_BACKWARD_SET_BITS : runner->kernels->register_bits;
  double per_set = cycles[runner->kernels->register_bits == QV_MAX_REGISTER_BITS][use.is_backward] +
                   (double)count_ops(group);
  return use.runs * ldexp(per_set, use.pass->state_bits - set_bits);
}

double qv_sketch_seconds(const qv_sketch *sketch) {
  return SKETCH_SECONDS + OP_SECONDS * (double)sketch->op_count;
}

static void weigh(qv_cpu_runner *runner) {
  qv_special *special = &runner->special;
  special->is_weighed = true;
  double other_cycles = BATCH_CYCLES + VALUE_CYCLES * (double)runner->plan->value_count;
  for (size_t i = 0; i < qv_count_passes(runner->plan); i++) {
    qv_pass_use use = qv_pass_use_at(runner, i);
    other_cycles += FORMULA_CYCLES * use.runs *
                    (double)(use.pass->formula_count - use.pass->shared_formula_count);
    for (size_t g = 0; g < use.pass->group_count; g++) {
      const qv_group *group = &use.pass->groups[g];
      special->saved_cycles += qv_saved_cycles(runner, use, group);
      special->op_count += group->dense ? 0 : count_ops(group);
    }
  }
  if (special->saved_cycles < LEAST_GAIN * other_cycles) special->saved_cycles = 0;
}

qv_tier_costs qv_special_costs(qv_cpu_runner *runner, const qv_run *run) {
  qv_special *special = &runner->special;
  if (!special->is_weighed) weigh(runner);
  const qv_portfolio *portfolio = special->portfolio;
  double rows = (double)run->inputs.rows;
  double batches = runner->plan->rows_agree ? 1 : ceil(rows / (double)runner->batch_rows);
  double threads = fmin((double)runner->max_workers, batches * (double)runner->tiles);
  double cycles = portfolio ? portfolio->saved_cycles : special->saved_cycles;
  return (qv_tier_costs){
      .saved_per_row = cycles * CYCLE_SECONDS * batches / threads / rows,
      .compile = portfolio ? START_SECONDS + portfolio->compile_seconds : INFINITY,
      .overlap = 1 - 1 / threads,
      .recall = RECALL_SECONDS + RECALL_SECONDS_AN_OP * (double)special->op_count};
}
