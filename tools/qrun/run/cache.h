/* The cache of compiled programs, as the command line shows it. */
#ifndef QV_QRUN_RUN_CACHE_H
#define QV_QRUN_RUN_CACHE_H

#include "base/prose.h"
#include "driver/cache.h"
#include "flags/command.h"

bool qv_run_cache_find(const qv_command *command, qv_diagnostic_sink sink, qv_cache *out_cache);

/* The same, and gives the options their source of kernels, which after a failure keeps nothing. */
bool qv_run_cache_connect(const qv_command *command, qv_diagnostic_sink sink, qv_cache *out_cache,
                          qv_context_options *options);

/* Does --cache-info or --cache-clear. */
bool qv_run_cache_manage(const qv_command *command, qv_diagnostic_sink sink, qv_prose *report);

#endif
