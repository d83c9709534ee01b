#include "run/profile.h"

#include "base/prose.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

static const char *const stage_names[QV_STAGE_COUNT] = {"parse",    "compile", "plan", "compute",
                                                        "transfer", "wait",    "write"};

double qv_run_clock(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

qv_run_profile qv_run_profile_start(void) {
  double now = qv_run_clock();
  return (qv_run_profile){.started = now, .lap_started = now};
}

void qv_run_profile_lap(qv_run_profile *profile, qv_stage stage) {
  double now = qv_run_clock();
  profile->seconds[stage] += now - profile->lap_started;
  profile->lap_started = now;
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

static const char *device_name(const qv_run_profile *profile) {
  return profile->context.device == QV_DEVICE_CUDA ? "cuda" : "cpu";
}

static const char *instruction_set(const qv_run_profile *profile) {
  return profile->context.instruction_set ? profile->context.instruction_set : "none";
}

static void print_and_free(qv_prose *text, FILE *stream) {
  (void)fputs(text->text, stream);
  free(text->text);
}

static void add_rows(qv_prose *text, const qv_run_profile *profile) {
  qv_prose_add(text, "%-12s %" PRIu64 ", in chunks of %zu\n", "rows", profile->rows,
               profile->chunk_rows);
  qv_prose_add(text, "%-12s %s, %s; passes over it: %zu\n", "state",
               qv_phrase_count(profile->executable.simulated_qubits, "qubit").text,
               qv_phrase_bytes((double)profile->executable.state_bytes).text,
               profile->executable.passes);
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

void qv_run_profile_print_text(const qv_run_profile *profile, FILE *stream) {
  double total = qv_run_clock() - profile->started;
  qv_prose text = {0};
  for (size_t i = 0; i < QV_STAGE_COUNT; i++)
    qv_prose_add(&text, "%-12s %10.6f s  %5.1f%%\n", stage_names[i], profile->seconds[i],
                 100 * profile->seconds[i] / total);
  qv_prose_add(&text, "%-12s %10.6f s\n", "total", total);
  qv_prose_add(&text, "%-12s %s, %s, %s\n", "device", device_name(profile),
               instruction_set(profile), qv_phrase_count(profile->context.threads, "thread").text);
  (profile->is_of_function ? add_call : add_rows)(&text, profile);
  qv_prose_add(&text, "%-12s %zu\n%-12s %zu\n", "compiles", profile->compiles, "cache hits",
               profile->cache_hits);
  qv_prose_add(&text, "%-12s %s\n", "peak memory",
               qv_phrase_bytes((double)peak_resident_bytes()).text);
  print_and_free(&text, stream);
}

void qv_run_profile_print_json(const qv_run_profile *profile, FILE *stream) {
  qv_prose text = {0};
  qv_prose_add(&text, "{\"seconds\": {");
  for (size_t i = 0; i < QV_STAGE_COUNT; i++)
    qv_prose_add(&text, "\"%s\": %.9f, ", stage_names[i], profile->seconds[i]);
  qv_prose_add(&text, "\"total\": %.9f}, ", qv_run_clock() - profile->started);
  qv_prose_add(&text, "\"compiles\": %zu, \"cache_hits\": %zu, \"peak_bytes\": %" PRIu64 ", ",
               profile->compiles, profile->cache_hits, peak_resident_bytes());
  qv_prose_add(&text, "\"device\": \"%s\", \"instruction_set\": \"%s\", \"threads\": %" PRIu32 ", ",
               device_name(profile), instruction_set(profile), profile->context.threads);
  const qv_work_counts *counts = &profile->counts;
  qv_prose_add(&text, "\"plans\": %" PRIu64 ", \"runs\": %" PRIu64 ", ", counts->plans,
               counts->runs);
  if (profile->is_of_function) {
    qv_prose_add(&text, "\"allocations\": %" PRIu64 ", \"bytes_allocated\": %" PRIu64 ", ",
                 counts->allocations, counts->bytes_allocated);
    qv_prose_add(&text, "\"copies\": %" PRIu64 ", \"bytes_copied\": %" PRIu64 ", ", counts->copies,
                 counts->bytes_copied);
    qv_prose_add(&text, "\"blas_calls\": %" PRIu64 ", ", profile->blas_calls);
  } else {
    qv_prose_add(&text, "\"rows\": %" PRIu64 ", \"chunk_rows\": %zu, ", profile->rows,
                 profile->chunk_rows);
    qv_prose_add(&text, "\"simulated_qubits\": %" PRIu32 ", \"passes\": %zu, ",
                 profile->executable.simulated_qubits, profile->executable.passes);
  }
  qv_prose_add(&text, "\"machine_code\": %s}\n", profile->has_machine_code ? "true" : "false");
  print_and_free(&text, stream);
}
