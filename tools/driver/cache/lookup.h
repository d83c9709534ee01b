/* One job's way through the cache, which has two kinds of key. That of a *shape* leads to what the
 * compiler yielded. That of a source's *text* leads to its outline, and so saves the parser too. */
#ifndef QV_DRIVER_CACHE_LOOKUP_H
#define QV_DRIVER_CACHE_LOOKUP_H

#include "cache/outline.h"
#include "plugin/plugin.h"

typedef struct qv_lookup {
  const qv_cache *cache; /* NULL if the job goes without */
  qv_digest setting;     /* the compiler, the target and the options */
  qv_digest text_key;
  bool has_text_key;
  qv_outline outline;
  qv_diagnostic_sink sink; /* the job's own */
  /* No entry holds a diagnostic: a step that gave one is done again, and gives it again. */
  bool parser_spoke, compiler_spoke;
  bool is_hit, is_text_hit;
} qv_lookup;

/* True if the job is done already. The job points at `out_lookup` until qv_lookup_end. `record`
 * stands for the text of a built circuit, and is NULL for a source. */
bool qv_lookup_begin(qv_plugin_job *job, const qv_record *record, qv_lookup *out_lookup);

/* Saves what the job has yielded. Returns whether that came from the cache. */
bool qv_lookup_end(qv_lookup *lookup, qv_plugin_job *job);

#endif
