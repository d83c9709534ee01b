#include "run/cache.h"

#include "base/say.h"
#include "driver/kernels.h"

#include <inttypes.h>

bool qv_run_cache_find(const qv_command *command, qv_diagnostic_sink sink, qv_cache *out_cache) {
  *out_cache = (qv_cache){.is_off = true};
  if (command->skips_cache) return true;
  bool ok = qv_say_status(sink, QV_NOWHERE, qv_cache_from_environment(out_cache));
  /* A process of qrun compiles once. */
  out_cache->memory_limit = 0;
  return ok;
}

bool qv_run_cache_connect(const qv_command *command, qv_diagnostic_sink sink, qv_cache *out_cache,
                          qv_context_options *options) {
  bool ok = qv_run_cache_find(command, sink, out_cache);
  qv_status status = qv_driver_kernel_source(ok ? out_cache : NULL, &options->kernel_source);
  return qv_say_status(sink, QV_NOWHERE, status) && ok;
}

static void describe(const qv_cache *cache, qv_prose *report) {
  qv_cache_usage usage = qv_cache_measure(cache);
  const char *state = *usage.problem ? usage.problem : "on";
  if (!cache->disk_limit) state = "off, by QVMAP_CACHE_MIB";
  if (cache->is_off) state = "off, by QVMAP_NO_CACHE";
  qv_prose_add(report, "folder   %s\nstate    %s\nentries  %" PRIu64 "\nsize     %s of %s\n",
               *cache->folder ? cache->folder : "none", state, usage.disk_entries,
               qv_phrase_bytes((double)usage.disk_bytes).text,
               qv_phrase_bytes((double)cache->disk_limit).text);
}

bool qv_run_cache_manage(const qv_command *command, qv_diagnostic_sink sink, qv_prose *report) {
  qv_cache cache;
  if (!qv_run_cache_find(command, sink, &cache)) return false;
  if (command->action == QV_ACTION_CACHE_INFO) {
    describe(&cache, report);
    return true;
  }
  qv_cache_usage removed;
  if (!qv_say_status(sink, QV_NOWHERE, qv_cache_clear(&cache, &removed))) return false;
  qv_prose_add(report, "removed %" PRIu64 " %s, %s\n", removed.disk_entries,
               removed.disk_entries == 1 ? "entry" : "entries",
               qv_phrase_bytes((double)removed.disk_bytes).text);
  return true;
}
