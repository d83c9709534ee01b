#include "run/profile_tensors.h"

#include <inttypes.h>

static bool has_any(const qv_profile *totals) {
  return totals->peak_stored_bytes || totals->compress.calls;
}

static void add_line(qv_prose *text, const char *name, const qv_codec_totals *work) {
  if (!work->calls) return;
  qv_prose_add(text, "%-12s %10.6f s  %s at %.3g GB/s, ratio %.3g, in %s\n", name, work->seconds,
               qv_phrase_bytes((double)work->array_bytes).text, work->gigabytes_per_second,
               work->ratio, qv_phrase_count(work->calls, "call").text);
}

void qv_tensors_profile_add_text(qv_prose *text, const qv_profile *totals) {
  if (!has_any(totals)) return;
  add_line(text, "contract", &totals->contract);
  add_line(text, "compress", &totals->compress);
  add_line(text, "decompress", &totals->decompress);
  if (totals->estimate_seconds > 0)
    qv_prose_add(text, "%-12s %10.6f s  to measure the error\n", "estimate",
                 totals->estimate_seconds);
  qv_prose_add(text, "%-12s %s at most", "stored",
               qv_phrase_bytes((double)totals->peak_stored_bytes).text);
  if (totals->compress.calls)
    qv_prose_add(text, ", and %s without compression",
                 qv_phrase_bytes((double)totals->peak_uncompressed_bytes).text);
  qv_prose_add(text, "\n");
}

static void add_object(qv_prose *text, const char *name, const qv_codec_totals *work) {
  qv_prose_add(text,
               "\"%s\": {\"calls\": %" PRIu64 ", \"seconds\": %.9f, \"array_bytes\": %" PRIu64 ", ",
               name, work->calls, work->seconds, work->array_bytes);
  qv_prose_add(
      text, "\"compressed_bytes\": %" PRIu64 ", \"ratio\": %.6f, \"gigabytes_per_second\": %.6f}, ",
      work->compressed_bytes, work->ratio, work->gigabytes_per_second);
}

void qv_tensors_profile_add_json(qv_prose *text, const qv_profile *totals) {
  if (!has_any(totals)) return;
  add_object(text, "contract", &totals->contract);
  add_object(text, "compress", &totals->compress);
  add_object(text, "decompress", &totals->decompress);
  qv_prose_add(text, "\"estimate_seconds\": %.9f, ", totals->estimate_seconds);
  qv_prose_add(text,
               "\"multiply_adds\": %" PRIu64 ", \"peak_stored_bytes\": %" PRIu64
               ", \"peak_uncompressed_bytes\": %" PRIu64 ", ",
               totals->multiply_adds, totals->peak_stored_bytes, totals->peak_uncompressed_bytes);
}
