#include "tier/tier.h"

#include "base/error.h"
#include "tier/errand.h"

enum { PROGRESS_MILLISECONDS = 20 };

qv_tier qv_tier_create(qv_context *context, const qv_tier_calls *calls, void *owner) {
  const qv_context_options *options = &context->options;
  qv_precompiled precompiled =
      context->precompiled && !calls->loads_slowly ? *context->precompiled : (qv_precompiled){0};
  bool is_off = options->jit == QV_JIT_OFF ||
                !(options->kernel_source.supply || calls->compile || precompiled.size);
  return (qv_tier){.context = context,
                   .calls = calls,
                   .owner = owner,
                   .source = options->kernel_source,
                   .precompiled = precompiled,
                   .mode = options->jit,
                   .stage = is_off ? QV_TIER_SETTLED : QV_TIER_UNASKED};
}

void *qv_tier_kernels(const qv_tier *tier) {
  return tier->errand && qv_errand_is_done(tier->errand) ? tier->errand->kernels : NULL;
}

static void drop_errand(qv_tier *tier, qv_tier_stage stage) {
  qv_errand_abandon(tier->errand);
  tier->errand = NULL;
  tier->stage = stage;
}

/* Takes what a finished errand found. */
static qv_status collect(qv_tier *tier) {
  qv_errand *errand = tier->errand;
  if (tier->stage != QV_TIER_ORDERED || !qv_errand_is_done(errand)) return QV_OK;
  qv_profile *profile = &tier->context->profile;
  qv_status status = errand->status;
  errand->status = QV_OK;
  profile->jit_compiles += errand->has_compiled;
  profile->jit_cache_hits += errand->kernels && !errand->has_compiled;
  profile->jit_failures += status != QV_OK;
  profile->jit_seconds += errand->end - errand->start;
  qv_trace_add(tier->context->options.trace, "jit",
               errand->has_compiled ? "compile kernels" : "look for kernels", errand->start,
               errand->end);
  bool may_ask_again = !errand->order.may_compile && (tier->source.supply || tier->calls->compile);
  if (errand->kernels)
    tier->stage = QV_TIER_SETTLED;
  else
    drop_errand(tier, may_ask_again ? QV_TIER_NOT_KEPT : QV_TIER_SETTLED);
  return status;
}

static qv_status order(qv_tier *tier, bool may_compile) {
  tier->errand = qv_errand_create(tier, may_compile);
  tier->stage = tier->errand ? QV_TIER_ORDERED : QV_TIER_SETTLED;
  if (!tier->errand) return qv_status_out_of_memory();
  if (may_compile || (tier->calls->loads_slowly && tier->mode == QV_JIT_AUTO))
    qv_errand_start(tier->errand);
  else
    qv_errand_run(tier->errand);
  return collect(tier);
}

static qv_status wait_for_kernels(qv_tier *tier, const qv_run *run) {
  if (tier->stage == QV_TIER_UNASKED) qv_status_destroy(order(tier, false));
  if (tier->stage == QV_TIER_NOT_KEPT) QV_TRY(order(tier, true));
  while (tier->stage == QV_TIER_ORDERED && !qv_errand_wait(tier->errand, PROGRESS_MILLISECONDS))
    if (run->progress && !run->progress(run->progress_user, 0))
      return qv_status_create(QV_CODE_CANCELLED, "the run was cancelled");
  return collect(tier);
}

static double certain_seconds(const qv_run *run, qv_tier_costs costs) {
  return costs.saved_per_row * (double)QV_MAX(run->inputs.rows, run->rows_to_come);
}

/* The past stands for the future: runs that have forgone as much as a step costs will likely go on
 * for as long again. */
static double foreseen_seconds(const qv_tier *tier, const qv_run *run, qv_tier_costs costs) {
  return tier->forgone_seconds + certain_seconds(run, costs);
}

/* Rows that are sure to come need only repay what a compile holds them up. Half-way from there to
 * its whole time, either estimate may err the most before the choice is wrong. Runs that may end at
 * any time wait until the loss against never compiling equals that against compiling at once. */
static bool is_compile_repaid(const qv_tier *tier, const qv_run *run, qv_tier_costs costs) {
  return foreseen_seconds(tier, run, costs) >= costs.compile * (1 - costs.overlap / 4) ||
         certain_seconds(run, costs) >= costs.compile * (1 - costs.overlap / 2);
}

bool qv_tier_will_ask(const qv_tier *tier, const qv_run *run, qv_tier_costs costs) {
  return tier->mode == QV_JIT_ON || foreseen_seconds(tier, run, costs) >= costs.recall;
}

static void order_if_repaid(qv_tier *tier, const qv_run *run, qv_tier_costs costs) {
  if (!(costs.saved_per_row > 0)) return;
  double saved = foreseen_seconds(tier, run, costs);
  bool repays_compile = is_compile_repaid(tier, run, costs);
  tier->forgone_seconds += costs.saved_per_row * (double)run->inputs.rows;
  if (tier->stage == QV_TIER_UNASKED && saved >= costs.recall)
    qv_status_destroy(order(tier, repays_compile && tier->calls->loads_slowly));
  if (tier->stage == QV_TIER_NOT_KEPT && repays_compile) qv_status_destroy(order(tier, true));
}

qv_status qv_tier_begin_run(qv_tier *tier, const qv_run *run, qv_tier_costs costs) {
  if (tier->stage == QV_TIER_ORDERED && qv_errand_is_lost(tier->errand))
    drop_errand(tier, QV_TIER_UNASKED);
  if (tier->mode == QV_JIT_AUTO) {
    qv_status_destroy(collect(tier));
    order_if_repaid(tier, run, costs);
    return QV_OK;
  }
  qv_status status = wait_for_kernels(tier, run);
  /* The next run tries again, so that none of them falls back in silence. */
  if (status != QV_OK && tier->stage == QV_TIER_SETTLED) tier->stage = QV_TIER_UNASKED;
  return status;
}

void qv_tier_end_run(qv_tier *tier, bool used_kernels) {
  if (tier->mode == QV_JIT_AUTO) qv_status_destroy(collect(tier));
  tier->context->profile.jit_runs += used_kernels;
}

void qv_tier_destroy(qv_tier *tier) {
  qv_status_destroy(collect(tier));
  drop_errand(tier, QV_TIER_SETTLED);
}
