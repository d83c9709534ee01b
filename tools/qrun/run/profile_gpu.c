#include "run/profile_gpu.h"

#include <inttypes.h>

static void add_traffic_line(qv_prose *text, const char *name, const qv_traffic *traffic) {
  qv_prose_add(text, "%-12s %10.6f s  %s at %.3g GB/s, in %" PRIu64 " %s\n", name, traffic->seconds,
               qv_phrase_bytes((double)traffic->bytes).text, traffic->gigabytes_per_second,
               traffic->copies, traffic->copies == 1 ? "copy" : "copies");
}

void qv_gpu_profile_add_text(qv_prose *text, const qv_run_profile *profile) {
  const qv_profile *totals = &profile->totals;
  for (const qv_gpu_info *gpu = profile->gpus; gpu < profile->gpus + profile->gpu_count; gpu++)
    qv_prose_add(text, "cuda:%-7d %s, sm_%d, %s\n", gpu->number, gpu->name, gpu->compute_capability,
                 qv_phrase_bytes((double)gpu->memory_bytes).text);
  qv_prose_add(text, "%-12s %10.6f s  of which %.6f s was waited for\n", "start",
               totals->start_seconds, totals->start_wait_seconds);
  qv_prose_add(text, "%-12s %10.6f s  %s\n", "load", totals->load_seconds,
               qv_phrase_count(totals->kernel_loads, "kernel").text);
  qv_prose_add(text, "%-12s %10.6f s  %s\n", "cold", totals->cold_seconds,
               qv_phrase_count(totals->cold_runs, "run").text);
  qv_prose_add(text, "%-12s %10.6f s  %s\n", "warm", totals->warm_seconds,
               qv_phrase_count(totals->warm_runs, "run").text);
  add_traffic_line(text, "upload", &totals->upload);
  add_traffic_line(text, "download", &totals->download);
  qv_prose_add(text, "%-12s %10.6f s\n", "staging", totals->staging_seconds);
  qv_prose_add(text, "%-12s %" PRIu64 ", in %s\n", "launches", totals->launches,
               qv_phrase_count(totals->chunks, "chunk").text);
  qv_prose_add(text, "%-12s %s\n", "GPU memory",
               qv_phrase_bytes((double)totals->peak_gpu_bytes).text);
}

static void add_traffic_object(qv_prose *text, const char *name, const qv_traffic *traffic) {
  qv_prose_add(text,
               "\"%s\": {\"copies\": %" PRIu64 ", \"bytes\": %" PRIu64
               ", \"seconds\": %.9f, \"gigabytes_per_second\": %.6f}, ",
               name, traffic->copies, traffic->bytes, traffic->seconds,
               traffic->gigabytes_per_second);
}

static void add_card(qv_prose *text, const qv_gpu_info *gpu) {
  qv_prose_add(text, "{\"number\": %d, \"name\": ", gpu->number);
  qv_prose_add_ascii_json(text, gpu->name);
  qv_prose_add(text, ", \"compute_capability\": %d, \"memory_bytes\": %" PRIu64 "}",
               gpu->compute_capability, gpu->memory_bytes);
}

void qv_gpu_profile_add_json(qv_prose *text, const qv_run_profile *profile) {
  const qv_profile *totals = &profile->totals;
  qv_prose_add(text, "{\"cards\": [");
  for (size_t i = 0; i < profile->gpu_count; i++) {
    if (i) qv_prose_add(text, ", ");
    add_card(text, &profile->gpus[i]);
  }
  qv_prose_add(text, "], \"start\": {\"seconds\": %.9f, \"wait_seconds\": %.9f}, ",
               totals->start_seconds, totals->start_wait_seconds);
  qv_prose_add(text, "\"load\": {\"kernels\": %" PRIu64 ", \"seconds\": %.9f}, ",
               totals->kernel_loads, totals->load_seconds);
  qv_prose_add(text, "\"cold\": {\"runs\": %" PRIu64 ", \"seconds\": %.9f}, ", totals->cold_runs,
               totals->cold_seconds);
  qv_prose_add(text, "\"warm\": {\"runs\": %" PRIu64 ", \"seconds\": %.9f}, ", totals->warm_runs,
               totals->warm_seconds);
  add_traffic_object(text, "upload", &totals->upload);
  add_traffic_object(text, "download", &totals->download);
  qv_prose_add(text, "\"staging_seconds\": %.9f, \"rows\": %" PRIu64 ", \"chunks\": %" PRIu64 ", ",
               totals->staging_seconds, totals->gpu_rows, totals->chunks);
  qv_prose_add(text, "\"launches\": %" PRIu64 ", \"peak_bytes\": %" PRIu64 "}", totals->launches,
               totals->peak_gpu_bytes);
}
