/* An engine's life, the geometry that it plans for, and what its faults mean. */
#include "base/error.h"
#include "cuda/engine/adjoint.h"
#include "cuda/engine/shots.h"

#include <math.h>
#include <stdlib.h>

const char *qv_engine_kernel_name(int kernel) {
#define NAME(number, name) #name,
  static const char *const names[] = {QV_GPU_KERNELS(NAME)};
  return kernel >= 0 && kernel < QV_KERNEL_COUNT ? names[kernel] : NULL;
}

qv_geometry qv_engine_geometry(const qv_card *card, qv_precision precision) {
  enum {
    TILE_BYTE_BITS = 15,
    WHOLE_BITS = 13,
    PAIR_BYTE_BITS = 16,
    RUN_BYTE_BITS = 7,
    SLOT_BYTES = 28 << 10
  };
  int amplitude = precision == QV_PRECISION_F32 ? 3 : 4;
  size_t spare = card->shared_bytes - QV_MIN(card->shared_bytes / 2, SLOT_BYTES);
  int whole = QV_MIN(63 - __builtin_clzll(spare | 1) - amplitude, WHOLE_BITS);
  /* Two tiles, and no more threads than the registers allow. */
  int pair = QV_MIN(63 - __builtin_clzll(spare / 2 | 1), PAIR_BYTE_BITS) - amplitude;
  return (qv_geometry){
      .vector_byte_bits = amplitude,
      .register_bits = QV_GPU_REGISTER_BITS,
      .tile_bits = QV_MIN(whole, TILE_BYTE_BITS - amplitude),
      .whole_bits = whole,
      .pair_bits = pair,
      .run_bits = RUN_BYTE_BITS - amplitude,
      .slots_per_pass = 768,
      .pass_operations = 20000,
      .lists_actions = true,
      .min_stage_bits = QV_GPU_REGISTER_BITS + QV_WARP_BITS - 1,
      .launch_stage_bits = 6,
      .table_margin = 7,
  };
}

/* A small stage leaves most of a block's warps waiting. Where that would be so for most of the
 * gates, it gets a launch of its own, with smaller blocks; the whole state still stays on the chip.
 */
static bool is_resident(const qv_plan *plan) {
  enum { MIN_SPLIT_BITS = 11 }; /* below it, binding in a launch apart costs more than that saves */
  size_t early = 0, late = 0;
  /* Picked outcomes are added up in the tile, over the state that the backward passes need. */
  const qv_readout *last = plan->passes[plan->pass_count - 1].readout;
  if (plan->gradient && last && last->has_picks) return false;
  /* Beyond a warp a row, the forward passes gain more from their own kernel, which has more warps,
   * than the state's way through memory costs. */
  if (plan->gradient && plan->vector_bits > QV_GPU_REGISTER_BITS + QV_WARP_BITS) return false;
  for (size_t i = plan->shared_pass_count; i < plan->pass_count; i++)
    *(plan->passes[i].state_bits < plan->vector_bits ? &early : &late) +=
        plan->passes[i].action_count;
  return plan->vector_bits <= plan->geometry.whole_bits &&
         (early <= late || plan->vector_bits < MIN_SPLIT_BITS);
}

static bool has_forks(const qv_plan *plan) {
  for (const qv_pass *pass = plan->passes; pass < plan->passes + plan->pass_count; pass++)
    for (size_t i = 0; i < pass->action_count; i++)
      if (pass->actions[i].forks) return true;
  return false;
}

/* Apart from its caller, so that no local that the jump could clobber is read after it. */
static __attribute__((noinline)) qv_status guard_build(qv_builder *builder, qv_plan *plan,
                                                       jmp_buf *out_of_memory) {
  if (setjmp(*out_of_memory)) return qv_status_out_of_memory();
  if (plan->gradient) {
    builder->adjoint = QV_NEW(builder->scratch, struct qv_adjoint_builder, 1);
    builder->adjoint->adjoints = QV_NEW(builder->scratch, qv_shares, plan->value_count + 1);
    qv_add_backward_passes(builder, plan);
  }
  qv_build_courses(builder);
  return QV_OK;
}

static qv_status check_jobs(const qv_engine *engine, const qv_course *course) {
  for (const qv_job *job = course->jobs.data; job < course->jobs.data + course->jobs.count; job++)
    if (job->shared_bytes > engine->card.shared_bytes ||
        job->shape.tally_offset > QV_MAX_SLOT_BYTES)
      return qv_status_create(QV_CODE_UNAVAILABLE,
                              "a block needs %s of shared memory, and this GPU allows %s",
                              qv_size_format(job->shared_bytes).text,
                              qv_size_format((double)engine->card.shared_bytes).text);
  return QV_OK;
}

qv_status qv_engine_create(const qv_plan *plan, const qv_card *card, qv_precision precision,
                           qv_engine **out_engine) {
  *out_engine = NULL;
  if (plan->sampling) return qv_shot_engine_create(plan, card, out_engine);
  if (plan->vector_bits > QV_GPU_PLACE_BITS + QV_GPU_REGISTER_BITS)
    return qv_status_create(QV_CODE_OUT_OF_MEMORY,
                            "a GPU holds at most %d qubits, and the state has %d",
                            QV_GPU_PLACE_BITS + QV_GPU_REGISTER_BITS, plan->vector_bits);
  qv_engine *engine = malloc(sizeof *engine);
  if (!engine) return qv_status_out_of_memory();
  jmp_buf out_of_memory;
  qv_arena scratch = {.out_of_memory = &out_of_memory};
  *engine = (qv_engine){.arena = scratch,
                        .plan = plan,
                        .card = *card,
                        .is_f32 = precision == QV_PRECISION_F32,
                        .has_forks = has_forks(plan),
                        .is_resident = is_resident(plan),
                        .handed_amplitudes = is_resident(plan) ? qv_choose_handed_stages(plan) : 0,
                        .max_tables = QV_MIN(plan->parameter_count, QV_MAX_LISTED_TABLES)};
  qv_plan extended = *plan;
  extended.arena = scratch;
  qv_builder builder = {.scratch = &scratch,
                        .engine = engine,
                        .plan = &extended,
                        .end_pass = plan->pass_count,
                        .amplitude_bits = plan->geometry.vector_byte_bits};
  qv_status status = guard_build(&builder, &extended, &out_of_memory);
  qv_arena_release(&extended.arena);
  qv_arena_release(&scratch);
  engine->arena.out_of_memory = NULL;
  if (status == QV_OK) status = check_jobs(engine, &engine->start);
  if (status == QV_OK) status = check_jobs(engine, &engine->rest);
  if (status == QV_OK)
    *out_engine = engine;
  else
    qv_engine_destroy(engine);
  return status;
}

void qv_engine_destroy(qv_engine *engine) {
  if (!engine) return;
  if (engine->shots) qv_shot_engine_destroy(engine->shots);
  free(engine->image.data);
  qv_arena_release(&engine->arena);
  free(engine);
}

/* A multiprocessor does about 10^11 FMAs a second in f64. An op's share of loads and stores takes
 * as long as its arithmetic, and a pass through memory as long as 180 FMAs. */
static double row_seconds(const qv_engine *engine) {
  const qv_plan *plan = engine->plan;
  double operations = 50 * (double)plan->value_count;
  for (size_t i = plan->shared_pass_count; i < plan->pass_count; i++)
    operations += ldexp(fmax(2 * plan->passes[i].operations, engine->is_resident ? 30 : 180),
                        plan->passes[i].state_bits - engine->is_f32);
  if (plan->gradient) operations *= 1 + 3 * (double)plan->gradient->round_count;
  return operations / (1e11 * engine->card.multiprocessors);
}

qv_engine_info qv_engine_describe(const qv_engine *engine) {
  if (engine->shots) return qv_shot_engine_describe(engine->shots);
  /* A launch on this many amplitudes for each multiprocessor outlasts its start and its tail. */
  enum { BUSY_BITS = 14, AMPLE_BITS = 19, AMPLE_BYTE_BITS = 31 };
  uint64_t multiprocessors = (uint64_t)engine->card.multiprocessors;
  uint64_t busy = QV_MAX(multiprocessors << BUSY_BITS >> engine->plan->vector_bits, 1);
  uint64_t ample = QV_MIN(multiprocessors << AMPLE_BITS >> engine->plan->vector_bits,
                          QV_BIT(AMPLE_BYTE_BITS + (engine->plan->gradient ? 2 : 0)) /
                              QV_MAX(qv_row_bytes(engine), 1));
  return (qv_engine_info){.image = engine->image.data,
                          .image_bytes = engine->image.count,
                          .row_multiple = busy,
                          .rows_in_flight = QV_MAX(ample, engine->start.jobs.count ? 2U : 1U),
                          .row_seconds = row_seconds(engine)};
}

qv_status qv_engine_blame(const qv_engine *engine, uint64_t fault) {
  if (fault == QV_NO_FAULT) return QV_OK;
  if (engine->shots) return qv_shot_engine_blame(engine->shots, fault);
  const qv_plan *plan = engine->plan;
  int64_t row = (int64_t)(fault / qv_faults_per_row(plan));
  size_t suspect = fault % qv_faults_per_row(plan) / 2, columns = qv_source_columns(plan);
  const char *what = fault % 2 ? "not a number" : "infinite";
  if (suspect < columns)
    return qv_status_locate(qv_status_create(QV_CODE_NON_FINITE,
                                             "amplitude %zu of the prepared state is %s",
                                             suspect / 2, what),
                            plan->source->location, row);
  if (suspect - columns >= plan->use_count)
    return qv_status_create(QV_CODE_INVALID_ARGUMENT, "the GPU reported a fault that no row has");
  const qv_value_use *use = &plan->uses[suspect - columns];
  qv_status status =
      use->gate
          ? qv_status_create(QV_CODE_NON_FINITE, "%s of '%s' is %s", use->role, use->gate, what)
          : qv_status_create(QV_CODE_NON_FINITE, "%s of an observable is %s", use->role, what);
  return qv_status_locate(status, use->location, row);
}
