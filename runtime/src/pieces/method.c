/* An executable's journeys: one, or with shots one for each of their plans. Rows take them in turn.
 */
#include "auto/auto.h"
#include "base/error.h"
#include "base/memo.h"
#include "base/parcel.h"
#include "pieces/pieces.h"
#include "pieces/shots.h"

#include <stdlib.h>

/* For the estimate of a row's time, in bytes a second: a core's packing or unpacking, and a rank's
 * messages or its GPU's bus. */
#define PACKING_SPEED 4e9
#define LINK_SPEED 10e9

typedef struct pieces {
  qv_journey *journeys;
  size_t journey_count;
  qv_piece_shots shots;
  qv_workspace space;
} pieces;

static uint64_t fixed_bytes(const pieces *self) {
  return self->space.fixed_bytes + self->shots.bytes;
}

static const qv_journey *widest(const pieces *self) {
  const qv_journey *best = self->journeys;
  for (size_t i = 1; i < self->journey_count; i++)
    if (self->journeys[i].qubits > best->qubits) best = &self->journeys[i];
  return best;
}

static const qv_plan *front_of(const pieces *self) {
  return self->shots.sampling ? &self->shots.sampling->front : &self->journeys->outline;
}

static qv_status check_limit(const pieces *self, uint64_t bytes) {
  uint64_t least = fixed_bytes(self) + self->space.least_depot_bytes;
  return bytes < least ? qv_journey_refuse(widest(self), (double)least, (double)bytes) : QV_OK;
}

static qv_status limit_memory(qv_executable *executable, uint64_t bytes) {
  pieces *self = executable->state;
  QV_TRY(
      qv_communicator_agree(executable->context->options.communicator, check_limit(self, bytes)));
  qv_workspace_limit(&self->space, bytes - self->shots.bytes);
  return QV_OK;
}

static qv_status plan_journeys(pieces *self, qv_journey_order *order) {
  if (order->program->is_dynamic)
    return qv_status_create(QV_CODE_UNSUPPORTED,
                            "a state that is compressed or split among ranks takes no reset, no "
                            "condition and no measurement before the end");
  if (qv_request_has_derivatives(order->request))
    return qv_status_create(QV_CODE_UNSUPPORTED,
                            "a state that is compressed or split among ranks gives no derivatives, "
                            "but rows of shifted parameters do");
  if (order->request->shots) QV_TRY(qv_piece_shots_create(&self->shots, order));
  size_t count = order->request->shots ? self->shots.sampling->plans.count : 1;
  self->journeys = calloc(count, sizeof *self->journeys);
  if (!self->journeys) return qv_status_out_of_memory();
  self->journey_count = count;
  if (!order->request->shots) return qv_journey_create(order, self->journeys);
  for (size_t i = 0; i < count; i++)
    QV_TRY(qv_piece_shots_plan(&self->shots, order, i, &self->journeys[i]));
  return QV_OK;
}

static qv_status build(qv_executable *executable, qv_journey_order *order) {
  pieces *self = executable->state = calloc(1, sizeof *self);
  if (!self) return qv_status_out_of_memory();
  QV_TRY(plan_journeys(self, order));
  qv_context *context = executable->context;
  qv_context_begin_turn(context);
  QV_TRY(qv_context_end_turn(context, qv_workspace_create(&self->space, context, self->journeys,
                                                          self->journey_count, order->room)));
  QV_TRY(check_limit(self, executable->memory_limit));
  qv_workspace_limit(&self->space, executable->memory_limit - self->shots.bytes);
  executable->parameter_count = order->program->parameter_count;
  const qv_plan *front = front_of(self);
  for (size_t i = 0; i < front->result_count; i++)
    QV_TRY(qv_executable_add_result(executable, front->results[i].kind, front->results[i].columns,
                                    order->request->precision));
  return QV_OK;
}

static void destroy(qv_executable *executable) {
  pieces *self = executable->state;
  if (!self) return;
  qv_workspace_destroy(&self->space);
  for (size_t i = 0; i < self->journey_count; i++) qv_journey_destroy(&self->journeys[i]);
  qv_piece_shots_destroy(&self->shots);
  free(self->journeys);
  free(self);
}

static void describe_leg(const qv_context *context, const qv_journey *journey, const qv_leg *leg,
                         qv_executable_info *info) {
  const qv_binding *binding = &leg->binding;
  int outer = qv_count_bits(leg->started & ~leg->local);
  double bytes = (double)(qv_amplitude_bytes(journey) << journey->piece_bits);
  double seconds =
      2 * bytes / (PACKING_SPEED * context->options.threads) +
      (leg->traded_ranks ? bytes / LINK_SPEED : 0) +
      (binding->backend->gpu ? 2 * bytes / LINK_SPEED
                             : qv_estimate_on_cpu(binding, context->options.threads, 1));
  info->row_seconds += ldexp(seconds, QV_MAX(outer - journey->rank_bits, 0));
  info->operations_per_amplitude +=
      ldexp(binding->info.operations_per_amplitude,
            (int)binding->info.simulated_qubits + outer - (int)info->simulated_qubits);
  info->min_gpu_bytes = QV_MAX(info->min_gpu_bytes, binding->info.min_gpu_bytes);
  info->exchanges += leg->traded_ranks != 0;
}

static qv_executable_info describe(const qv_executable *executable) {
  const pieces *self = executable->state;
  const qv_context *context = executable->context;
  const qv_journey *most = widest(self);
  const qv_result *first = front_of(self)->results;
  qv_executable_info info = {
      .result_bits =
          first->kind == QV_RESULT_PROBS || first->kind == QV_RESULT_SAMPLES ? first->bits : 0,
      .element_size = qv_amplitude_bytes(most) / 2,
      .simulated_qubits = (uint32_t)most->qubits,
      .state_bytes = qv_share_bytes(most) << most->rank_bits,
      .min_workspace_bytes = fixed_bytes(self) + self->space.least_depot_bytes,
      .workspace_bytes = fixed_bytes(self) + self->space.depot_bytes,
      .row_multiple = 1,
      .device = context->backend->device,
      .ranks = context->options.communicator ? context->options.communicator->size : 1,
      .piece_qubits = (uint32_t)most->piece_bits,
      .is_compressed = most->compression > 0,
      .plan_digest = 1 + self->shots.draws};
  const qv_sampling *sampling = self->shots.sampling;
  for (size_t round = 1; round < (sampling ? sampling->rounds.count : 2); round++) {
    const qv_journey *j = &self->journeys[sampling ? sampling->rounds.data[round].plan : 0];
    uint64_t cut = (uint64_t)j->piece_bits << 16 | (uint64_t)j->rank_bits << 8 |
                   (j->compression > 0) | (uint64_t)j->packs_on_gpu << 1;
    info.plan_digest = qv_scramble(info.plan_digest) ^ cut;
    info.passes += j->legs.count;
    for (size_t i = 0; i < j->legs.count; i++) describe_leg(context, j, &j->legs.data[i], &info);
  }
  return info;
}

static qv_status prepare_run(qv_executable *executable, const qv_run *run) {
  pieces *self = executable->state;
  bool is_on_gpu = false;
  for (size_t i = 0; i < run->table_count; i++)
    is_on_gpu |= run->inputs.tables[i].columns &&
                 qv_executable_finds_on_gpu(executable, run->inputs.tables[i].data);
  for (size_t i = 0; i < executable->results.count; i++)
    is_on_gpu |= qv_executable_finds_on_gpu(executable, run->results[i].data);
  if (is_on_gpu)
    return qv_status_create(QV_CODE_UNSUPPORTED, "a state that is compressed or split among ranks "
                                                 "needs its tables and results on the host");
  /* Earlier work may still be writing a table in pinned memory. */
  if (executable->context->backend->gpu) QV_TRY(qv_stream_synchronize(run->stream));
  if (self->shots.sampling) QV_TRY(qv_piece_shots_reserve(&self->shots, run));
  return qv_workspace_reserve(&self->space);
}

static qv_status run_row(qv_executable *executable, const qv_run *run, size_t row) {
  pieces *self = executable->state;
  double span = 1 / (double)run->inputs.rows, error = 0;
  qv_travel travel = {.space = &self->space,
                      .journey = self->journeys,
                      .run = run,
                      .inputs = run->inputs,
                      .row = row,
                      .results = run->results,
                      .element_size = qv_amplitude_bytes(self->journeys) / 2,
                      .done = (double)row * span,
                      .span = span};
  if (self->shots.sampling) {
    QV_TRY(qv_piece_shots_run(&self->shots, travel, &error));
  } else {
    QV_TRY(qv_travel_run(&travel));
    error = qv_harvest_error(&travel);
  }
  executable->error_estimate = fmax(executable->error_estimate, error);
  return QV_OK;
}

static qv_status run_rows(qv_executable *executable, const qv_run *run) {
  qv_context *context = executable->context;
  qv_profile *profile = &context->profile;
  bool is_gpu = context->backend->gpu, is_warm = ((pieces *)executable->state)->space.depot_memory;
  qv_trace_span span = qv_trace_begin(context->options.trace, is_gpu ? "run" : "compute");
  qv_status status =
      qv_communicator_agree_by_name(context->options.communicator, prepare_run(executable, run));
  for (size_t row = 0; row < run->inputs.rows && status == QV_OK; row++)
    status = run_row(executable, run, row);
  double seconds = qv_trace_end(span);
  *(is_warm ? &profile->warm_runs : &profile->cold_runs) += 1;
  *(is_warm ? &profile->warm_seconds : &profile->cold_seconds) += seconds;
  if (!is_gpu) profile->compute_seconds += seconds;
  if (status == QV_OK) *(is_gpu ? &profile->gpu_rows : &profile->cpu_rows) += run->inputs.rows;
  return status;
}

/* QV_DEVICE_AUTO keeps pieces on the CPU. */
static void expect_rows(qv_executable *executable, uint64_t rows, bool at_least) {
  (void)executable;
  (void)rows;
  (void)at_least;
}

static const qv_method method = {.destroy = destroy,
                                 .describe = describe,
                                 .limit_memory = limit_memory,
                                 .expect_rows = expect_rows,
                                 .run = run_rows};

qv_status qv_pieces_create(const qv_pieces_order *order, qv_executable **out_executable) {
  qv_context *context = order->context;
  const qv_communicator *ranks = context->options.communicator;
  uint64_t room, gpu_room = UINT64_MAX, is_on_gpus;
  QV_TRY(qv_communicator_agree(ranks, qv_context_wait_until_started(context)));
  if (context->backend->gpu)
    gpu_room = QV_MIN(context->options.gpu_memory_limit,
                      context->backend->gpu->traits(context->device).memory_bytes);
  QV_TRY(qv_communicator_least(ranks, context->options.memory_limit, &room));
  QV_TRY(qv_communicator_least(ranks, gpu_room, &gpu_room));
  QV_TRY(qv_communicator_least(ranks, context->backend->gpu != NULL, &is_on_gpus));
  qv_journey_order own = {.context = context,
                          .program = order->program,
                          .request = order->request,
                          .geometry = order->geometry,
                          .compression = order->request->approach.compression,
                          .room = fmin((double)room, 0x1p63),
                          .gpu_room = (double)gpu_room,
                          .is_on_gpus = is_on_gpus,
                          .piece_bits = order->piece_bits};
  qv_executable *executable = malloc(sizeof *executable);
  if (executable)
    *executable = (qv_executable){.context = context,
                                  .method = &method,
                                  .shots = order->request->shots,
                                  .memory_limit = context->options.memory_limit};
  qv_status status = qv_communicator_agree(ranks, executable ? build(executable, &own)
                                                             : qv_status_out_of_memory());
  if (status == QV_OK)
    *out_executable = executable;
  else
    qv_executable_destroy(executable);
  return status;
}
