/* What a job yields, into the store and out of it. */
#ifndef QV_DRIVER_CACHE_ENTRY_H
#define QV_DRIVER_CACHE_ENTRY_H

#include "cache/store.h"
#include "plugin/plugin.h"

/* The job's circuit or image, whose names and places are those of the job's outline. */
bool qv_entry_save(const qv_cache *cache, const qv_digest *key, const qv_plugin_job *job);

/* Gives the job what it would yield, which the two functions below destroy. */
bool qv_entry_load(const qv_cache *cache, const qv_digest *key, qv_plugin_job *job);
void qv_entry_destroy_circuit(qv_lowered *circuit);
void qv_entry_destroy_image(qv_image *image);

/* The same for the job's outline, which is empty before a load and after one that fails. */
void qv_entry_save_outline(const qv_cache *cache, const qv_digest *key, const qv_plugin_job *job);
bool qv_entry_load_outline(const qv_cache *cache, const qv_digest *key, qv_plugin_job *job);

#endif
