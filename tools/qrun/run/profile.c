#include "run/profile.h"

#include "run/profile_gpu.h"
#include "run/profile_ranks.h"
#include "run/profile_tensors.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static const char *const stage_names[QV_STAGE_COUNT] = {"parse",    "compile", "plan", "compute",
                                                        "transfer", "wait",    "write"};

qv_run_profile qv_run_profile_start(qv_trace *trace) {
  return (qv_run_profile){.started = qv_trace_now(), .trace = trace, .stage = QV_STAGE_COUNT};
}

void qv_run_profile_enter(qv_run_profile *profile, qv_stage stage) {
  if (stage == profile->stage) return;
  if (profile->stage != QV_STAGE_COUNT)
    profile->seconds[profile->stage] += qv_trace_end(profile->span);
  profile->stage = stage;
  if (stage != QV_STAGE_COUNT) profile->span = qv_trace_begin(profile->trace, stage_names[stage]);
}

void qv_run_profile_move(qv_run_profile *profile, double seconds, qv_stage from, qv_stage to) {
  profile->seconds[from] -= seconds;
  profile->seconds[to] += seconds;
}

void qv_run_profile_take_totals(qv_run_profile *profile, qv_context *context) {
  size_t room = sizeof profile->gpus / sizeof *profile->gpus;
  while (profile->gpu_count < room &&
         qv_context_describe_gpu(context, profile->gpu_count, &profile->gpus[profile->gpu_count]))
    profile->gpu_count++;
  qv_profile totals = profile->totals = qv_context_profile(context);
  if (!profile->gpu_count) return;
  double *seconds = profile->seconds;
  /* A function under `auto` starts its GPU within the call. What that and the runs leave of the
   * call is classical code. */
  double starting = fmax(totals.start_wait_seconds - seconds[QV_STAGE_WAIT], 0);
  double running = totals.cold_seconds + totals.warm_seconds;
  double classical = fmax(seconds[QV_STAGE_COMPUTE] - starting - running, 0);
  seconds[QV_STAGE_COMPUTE] = classical + totals.compute_seconds;
  seconds[QV_STAGE_TRANSFER] = totals.upload.seconds + totals.download.seconds;
  seconds[QV_STAGE_WAIT] = totals.start_wait_seconds + totals.wait_seconds;
}

/* getrusage is second best: its peak includes that of the parent at the time of the fork. */
static uint64_t peak_resident_bytes(void) {
  uint64_t kibibytes = 0;
  FILE *status = fopen("/proc/self/status", "re");
  if (status) {
    const char *key = "VmHWM:";
    for (char line[256]; !kibibytes && fgets(line, sizeof line, status);)
      if (strncmp(line, key, strlen(key)) == 0) kibibytes = strtoull(line + strlen(key), NULL, 10);
    (void)fclose(status);
  }
  struct rusage usage;
  if (!kibibytes && getrusage(RUSAGE_SELF, &usage) == 0) kibibytes = (uint64_t)usage.ru_maxrss;
  return kibibytes * 1024;
}

void qv_run_profile_count(qv_run_profile *profile, size_t rows, double seconds) {
  profile->counts.runs++;
  profile->own.chunks++;
  profile->own.rows += rows;
  profile->own.seconds += seconds;
}

qv_rank_report qv_run_profile_report(const qv_run_profile *profile, const char *host) {
  qv_rank_report report = profile->own;
  (void)snprintf(report.host, sizeof report.host, "%s", host);
  report.threads = profile->context.threads;
  report.peak_bytes = peak_resident_bytes();
  for (size_t i = 0; i < profile->gpu_count; i++)
    report.gpus |= UINT64_C(1) << profile->gpus[i].number;
  return report;
}

static const char *device_name(const qv_run_profile *profile) {
  return profile->context.device == QV_DEVICE_CUDA || profile->totals.gpu_rows ? "cuda" : "cpu";
}

/* A description opens no device, and runs nothing. */
static bool has_device(const qv_run_profile *profile) { return profile->context.threads > 0; }

static const char *instruction_set(const qv_run_profile *profile) {
  return profile->context.instruction_set ? profile->context.instruction_set : "none";
}

static void print_and_free(qv_prose *text, FILE *stream) {
  (void)fputs(text->text, stream);
  free(text->text);
}

static void add_device(qv_prose *text, const qv_run_profile *profile) {
  const qv_profile *totals = &profile->totals;
  qv_prose_add(text, "%-12s ", "device");
  if (strcmp(device_name(profile), "cuda") == 0) {
    qv_prose_add(text, "cuda, %s", qv_phrase_count(totals->gpu_rows, "row").text);
    if (totals->cpu_rows)
      qv_prose_add(text, "; cpu, %s", qv_phrase_count(totals->cpu_rows, "row").text);
  } else {
    qv_prose_add(text, "cpu, %s, %s", instruction_set(profile),
                 qv_phrase_count(profile->context.threads, "thread").text);
  }
  qv_prose_add(text, "\n");
  if (profile->gpu_count) qv_gpu_profile_add_text(text, profile);
}

static void add_rows(qv_prose *text, const qv_run_profile *profile) {
  qv_prose_add(text, "%-12s %" PRIu64 ", in chunks of %zu\n", "rows", profile->rows,
               profile->chunk_rows);
  if (profile->resumed_rows)
    qv_prose_add(text, "%-12s %s\n", "resumed", qv_phrase_count(profile->resumed_rows, "row").text);
  if (profile->shots)
    qv_prose_add(text, "%-12s %" PRIu64 " a row, seed %" PRIu64 "\n", "shots", profile->shots,
                 profile->seed);
  const qv_executable_info *info = &profile->executable;
  if (info->method == QV_METHOD_TENSOR)
    qv_prose_add(text, "%-12s %s, %s; width %" PRIu32 ", %s\n", "tensors",
                 qv_phrase_count(info->contractions, "contraction").text,
                 qv_phrase_count(info->slices, "slice").text, info->simulated_qubits,
                 qv_phrase_bytes((double)info->state_bytes).text);
  else
    qv_prose_add(text, "%-12s %s, %s; passes over it: %zu\n", "state",
                 qv_phrase_count(info->simulated_qubits, "qubit").text,
                 qv_phrase_bytes((double)info->state_bytes).text, info->passes);
  if (info->error_estimate > 0) qv_prose_add(text, "%-12s %.3g\n", "error", info->error_estimate);
}

static void add_call(qv_prose *text, const qv_run_profile *profile) {
  const qv_work_counts *counts = &profile->counts;
  qv_prose_add(text, "%-12s %" PRIu64 "\n%-12s %" PRIu64 "\n", "plans", counts->plans, "runs",
               counts->runs);
  qv_prose_add(text, "%-12s %" PRIu64 ", %s\n", "allocations", counts->allocations,
               qv_phrase_bytes((double)counts->bytes_allocated).text);
  qv_prose_add(text, "%-12s %" PRIu64 ", %s\n", "copies", counts->copies,
               qv_phrase_bytes((double)counts->bytes_copied).text);
  qv_prose_add(text, "%-12s %" PRIu64 "\n", "BLAS calls", profile->blas_calls);
  qv_prose_add(text, "%-12s %s\n", "machine code", profile->has_machine_code ? "yes" : "no");
}

static size_t count_compiles(const qv_run_profile *profile) {
  return profile->compiles + profile->totals.jit_compiles;
}

static size_t count_cache_hits(const qv_run_profile *profile) {
  return profile->cache_hits + profile->totals.jit_cache_hits;
}

static void add_kernels(qv_prose *text, const qv_profile *totals) {
  if (totals->jit_runs)
    qv_prose_add(text, "%-12s in %s; %.6f s to %s them\n", "own kernels",
                 qv_phrase_count(totals->jit_runs, "run").text, totals->jit_seconds,
                 totals->jit_compiles ? "compile" : "find");
  if (totals->jit_failures) qv_prose_add(text, "%-12s failed; --jit on says why\n", "own kernels");
}

void qv_run_profile_print_text(const qv_run_profile *profile, FILE *stream) {
  double total = qv_trace_now() - profile->started;
  qv_prose text = {0};
  for (size_t i = 0; i < QV_STAGE_COUNT; i++)
    qv_prose_add(&text, "%-12s %10.6f s  %5.1f%%\n", stage_names[i], profile->seconds[i],
                 100 * profile->seconds[i] / total);
  qv_prose_add(&text, "%-12s %10.6f s\n", "total", total);
  if (has_device(profile)) {
    add_device(&text, profile);
    (profile->is_of_function ? add_call : add_rows)(&text, profile);
  }
  qv_tensors_profile_add_text(&text, &profile->totals);
  qv_ranks_profile_add_text(&text, profile);
  add_kernels(&text, &profile->totals);
  qv_prose_add(&text, "%-12s %zu\n%-12s %zu\n", "compiles", count_compiles(profile), "cache hits",
               count_cache_hits(profile));
  qv_prose_add(&text, "%-12s %s\n", "peak memory",
               qv_phrase_bytes((double)peak_resident_bytes()).text);
  print_and_free(&text, stream);
}

static void add_method_json(qv_prose *text, const qv_executable_info *info) {
  bool is_tensor = info->method == QV_METHOD_TENSOR;
  qv_prose_add(text, "\"method\": \"%s\", ", is_tensor ? "tensor" : "statevector");
  if (is_tensor)
    qv_prose_add(text,
                 "\"width\": %" PRIu32 ", \"contractions\": %" PRIu64 ", \"slices\": %" PRIu64
                 ", \"row_operations\": %.6g, ",
                 info->simulated_qubits, info->contractions, info->slices, info->row_operations);
  qv_prose_add(text, "\"error_estimate\": %.6g, ", fmin(info->error_estimate, DBL_MAX));
}

static void add_run_json(qv_prose *text, const qv_run_profile *profile) {
  qv_prose_add(text, "\"instruction_set\": \"%s\", \"threads\": %" PRIu32 ", ",
               instruction_set(profile), profile->context.threads);
  if (profile->gpu_count) {
    qv_prose_add(text, "\"gpu\": ");
    qv_gpu_profile_add_json(text, profile);
    qv_prose_add(text, ", ");
  }
  const qv_work_counts *counts = &profile->counts;
  qv_prose_add(text, "\"plans\": %" PRIu64 ", \"runs\": %" PRIu64 ", ", counts->plans,
               counts->runs);
  if (profile->is_of_function) {
    qv_prose_add(text, "\"allocations\": %" PRIu64 ", \"bytes_allocated\": %" PRIu64 ", ",
                 counts->allocations, counts->bytes_allocated);
    qv_prose_add(text, "\"copies\": %" PRIu64 ", \"bytes_copied\": %" PRIu64 ", ", counts->copies,
                 counts->bytes_copied);
    qv_prose_add(text, "\"blas_calls\": %" PRIu64 ", ", profile->blas_calls);
  } else {
    qv_prose_add(text, "\"rows\": %" PRIu64 ", \"chunk_rows\": %zu, ", profile->rows,
                 profile->chunk_rows);
    qv_prose_add(text, "\"resumed_rows\": %" PRIu64 ", ", profile->resumed_rows);
    if (profile->shots)
      qv_prose_add(text, "\"shots\": %" PRIu64 ", \"seed\": %" PRIu64 ", ", profile->shots,
                   profile->seed);
    qv_prose_add(text, "\"simulated_qubits\": %" PRIu32 ", \"passes\": %zu, ",
                 profile->executable.simulated_qubits, profile->executable.passes);
    add_method_json(text, &profile->executable);
  }
}

void qv_run_profile_print_json(const qv_run_profile *profile, FILE *stream) {
  qv_prose text = {0};
  qv_prose_add(&text, "{\"seconds\": {");
  for (size_t i = 0; i < QV_STAGE_COUNT; i++)
    qv_prose_add(&text, "\"%s\": %.9f, ", stage_names[i], profile->seconds[i]);
  qv_prose_add(&text, "\"total\": %.9f}, ", qv_trace_now() - profile->started);
  qv_prose_add(&text, "\"compiles\": %zu, \"cache_hits\": %zu, \"peak_bytes\": %" PRIu64 ", ",
               count_compiles(profile), count_cache_hits(profile), peak_resident_bytes());
  const qv_profile *totals = &profile->totals;
  qv_prose_add(&text,
               "\"jit\": {\"compiles\": %" PRIu64 ", \"cache_hits\": %" PRIu64
               ", \"failures\": %" PRIu64 ", \"runs\": %" PRIu64 ", \"seconds\": %.9f}, ",
               totals->jit_compiles, totals->jit_cache_hits, totals->jit_failures, totals->jit_runs,
               totals->jit_seconds);
  qv_prose_add(&text, "\"device\": \"%s\", ", device_name(profile));
  if (has_device(profile)) add_run_json(&text, profile);
  qv_tensors_profile_add_json(&text, &profile->totals);
  qv_ranks_profile_add_json(&text, profile);
  qv_prose_add(&text, "\"machine_code\": %s}\n", profile->has_machine_code ? "true" : "false");
  print_and_free(&text, stream);
}
