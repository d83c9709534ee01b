#include "call/call.h"

#include "base/heap.h"
#include "base/say.h"
#include "call/argument.h"
#include "call/results.h"
#include "call/signature.h"
#include "output/outputs.h"
#include "run/progress.h"

#include <stdlib.h>

typedef struct job {
  const qv_command *command;
  qv_function *function;
  qv_function_info info;
  qv_run_device *device;
  qv_run_profile *profile;
  qv_diagnostic_sink sink;

  qv_view *arguments;
  qv_storage *storage; /* of each argument */
  qv_results results;
  qv_progress_bar bar;
  double fraction;
} job;

static bool succeeded(const job *j, qv_status status) {
  if (status == QV_OK) return true;
  int64_t row = qv_status_row(status);
  qv_say(j->sink, QV_SEVERITY_ERROR, qv_spot_at(qv_status_location(status)), "%s%s%s",
         qv_status_message(status), row < 0 ? "" : ", in the batch's ",
         row < 0 ? "" : qv_phrase_row((uint64_t)row).text);
  if (qv_status_code(status) == QV_CODE_OUT_OF_MEMORY && j->device->context)
    qv_say(j->sink, QV_SEVERITY_NOTE, QV_NOWHERE,
           "--memory-limit sets the limit, of which the results take %s",
           qv_phrase_bytes((double)j->results.memory_bytes).text);
  qv_status_destroy(status);
  return false;
}

static bool load_arguments(job *j) {
  for (size_t i = 0; i < j->info.argument_count; i++)
    if (!qv_argument_load(j->command->arguments[i], &j->info, i, j->sink, &j->arguments[i],
                          &j->storage[i]))
      return false;
  return true;
}

/* The states get the memory that the results leave. A context is the one to know the default. */
static bool share_memory(job *j) {
  qv_run_profile_enter(j->profile, QV_STAGE_WRITE);
  if (!succeeded(j, qv_run_device_open(j->device)) ||
      !qv_results_open(&j->results, j->command, &j->info, j->profile->context.memory_limit,
                       j->sink))
    return false;
  qv_run_profile_enter(j->profile, QV_STAGE_PLAN);
  return succeeded(j, qv_run_device_set_aside(j->device, j->results.memory_bytes));
}

static bool wait_for_gpu(job *j) {
  if (j->command->context.device != QV_DEVICE_CUDA) return true;
  qv_run_profile_enter(j->profile, QV_STAGE_WAIT);
  return succeeded(j, qv_context_wait_until_started(j->device->context));
}

/* Each batch has a bar of its own, so short ones draw nothing. */
static bool show_progress(void *user, double fraction) {
  job *j = user;
  if (fraction < j->fraction || fraction >= 1) {
    qv_progress_bar_erase(&j->bar);
    j->bar = qv_progress_bar_start(1, true);
  }
  j->fraction = fraction;
  qv_progress_bar_update(&j->bar, fraction);
  return true;
}

static bool call(job *j) {
  qv_run_profile *profile = j->profile;
  j->bar = qv_progress_bar_start(1, true);
  qv_call request = {.context = j->device->context,
                     .arguments = j->arguments,
                     .argument_count = j->info.argument_count,
                     .results = j->results.views,
                     .result_count = j->results.count,
                     .progress = j->bar.is_enabled ? show_progress : NULL,
                     .progress_user = j,
                     .has_seed = j->command->has_seed,
                     .seed = j->command->seed};
  qv_call_report report = {0};
  qv_run_profile_enter(profile, QV_STAGE_COMPUTE);
  qv_status status = qv_function_call(j->function, &request, &report);
  qv_run_profile_enter(profile, QV_STAGE_COUNT);
  qv_progress_bar_erase(&j->bar);
  qv_run_profile_move(profile, report.plan_seconds, QV_STAGE_COMPUTE, QV_STAGE_PLAN);
  profile->counts = report.counts;
  profile->blas_calls = report.blas_calls;
  return succeeded(j, status);
}

static bool run(job *j) {
  qv_run_profile_enter(j->profile, QV_STAGE_PARSE);
  if (!qv_signature_check(&j->info, j->command, j->sink) ||
      !qv_outputs_check(j->command, j->sink) || !load_arguments(j))
    return false;
  return share_memory(j) && wait_for_gpu(j) && call(j);
}

bool qv_call_run(const qv_command *command, qv_compiled *compiled, qv_run_device *device,
                 qv_diagnostic_sink sink) {
  qv_run_profile *profile = device->profile;
  size_t count = command->argument_count;
  job j = {.command = command,
           .function = compiled->function,
           .info = qv_function_describe(compiled->function),
           .device = device,
           .profile = profile,
           .sink = sink,
           .arguments = qv_heap_zeroed(count, sizeof *j.arguments),
           .storage = qv_heap_zeroed(count, sizeof *j.storage)};
  profile->is_of_function = true;
  profile->has_machine_code = j.info.has_machine_code;
  bool ok = run(&j);
  qv_run_profile_enter(profile, QV_STAGE_WRITE);
  /* Writing may need the memory that the states and the arguments take. */
  qv_compiled_destroy(compiled);
  qv_run_device_close(device);
  for (size_t i = 0; i < count; i++) qv_storage_release(&j.storage[i]);
  free(j.storage);
  free(j.arguments);
  ok = ok && qv_results_write(&j.results, profile->context.threads);
  qv_results_close(&j.results);
  return ok;
}
