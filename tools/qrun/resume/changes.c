#include "resume/changes.h"

#include <inttypes.h>
#include <string.h>

static const char *const aspects[QV_ASPECT_COUNT] = {
    [QV_ASPECT_CIRCUIT] = "the circuit",
    [QV_ASPECT_ROWS] = "the rows of the tables, sweeps and --set",
    [QV_ASPECT_STATES] = "the initial states",
    [QV_ASPECT_RESULT] = "the observables or the flags that choose the result",
};

static bool differs(const qv_journal_head *earlier, const qv_journal_head *now,
                    qv_run_aspect aspect) {
  return memcmp(earlier->digests[aspect], now->digests[aspect], QV_ASPECT_DIGEST_BYTES) != 0;
}

bool qv_arithmetic_differs(const qv_journal_head *earlier, const qv_journal_head *now) {
  return strcmp(earlier->arithmetic, now->arithmetic) != 0 ||
         differs(earlier, now, QV_ASPECT_CIRCUIT);
}

static bool describe_inputs(qv_prose *text, const qv_journal_head *earlier,
                            const qv_journal_head *now) {
  const char *changed[QV_ASPECT_COUNT];
  size_t count = 0;
  for (qv_run_aspect aspect = 0; aspect < QV_ASPECT_SOURCES; aspect++)
    if (differs(earlier, now, aspect) &&
        (aspect != QV_ASPECT_CIRCUIT || differs(earlier, now, QV_ASPECT_SOURCES)))
      changed[count++] = aspects[aspect];
  if (!count && (earlier->rows != now->rows || earlier->value_bytes != now->value_bytes ||
                 earlier->derivative_bytes != now->derivative_bytes))
    changed[count++] = "the result's shape";
  if (count) qv_prose_add(text, "the inputs have changed: ");
  for (size_t i = 0; i < count; i++) qv_prose_add(text, "%s%s", i ? ", and " : "", changed[i]);
  return count > 0;
}

static const char *device_name(uint32_t device) {
  return device == QV_DEVICE_CUDA ? "cuda" : "cpu";
}

bool qv_describe_changes(qv_prose *text, const qv_journal_head *earlier, const qv_journal_head *now,
                         bool is_part) {
  if (describe_inputs(text, earlier, now)) return true;
  if (earlier->seed != now->seed) {
    qv_prose_add(text, "the seed has changed: it was %" PRIu64, earlier->seed);
  } else if (earlier->device != now->device) {
    qv_prose_add(text, "the device has changed from %s to %s, which rounds differently",
                 device_name(earlier->device), device_name(now->device));
  } else if (is_part && (earlier->plan_digest != now->plan_digest ||
                         differs(earlier, now, QV_ASPECT_CIRCUIT))) {
    qv_prose_add(text,
                 "the slices have changed, and with them what --part adds up: they were cut by %s "
                 "under --memory-limit %" PRIu64,
                 qv_phrase_text(earlier->arithmetic).text, earlier->memory_limit);
  } else if (earlier->plan_digest != now->plan_digest && !qv_arithmetic_differs(earlier, now)) {
    qv_prose_add(text,
                 "the plan has changed, and with it the results' bits: it was made under "
                 "--memory-limit %" PRIu64,
                 earlier->memory_limit);
    if (earlier->ranks != now->ranks)
      qv_prose_add(text, ", with %s to a row", qv_phrase_count(earlier->ranks, "rank").text);
  }
  return text->length > 0;
}
