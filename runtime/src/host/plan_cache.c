/* The executables of the structures that a tape ran last. They are few, and most differ in length,
 * so each is simply compared in full. */
#include "base/error.h"
#include "host/recording.h"

#include <stdlib.h>
#include <string.h>

/* An executable keeps its state's memory. Where that is large, planning again costs little beside a
 * run, so the idle ones may keep only this much together. */
#define MAX_IDLE_BYTES (UINT64_C(256) << 20)

static size_t record_bytes(const qv_structure *s) { return s->records.count * sizeof(qv_record); }

static size_t qubit_bytes(const qv_structure *s) {
  return s->qubits.count * sizeof(qv_recorded_qubit);
}

static bool are_equal(const qv_structure *a, const qv_structure *b) {
  return a->shots == b->shots && a->records.count == b->records.count &&
         a->qubits.count == b->qubits.count &&
         (a->qubits.count == 0 || memcmp(a->qubits.data, b->qubits.data, qubit_bytes(a)) == 0) &&
         memcmp(a->records.data, b->records.data, record_bytes(a)) == 0;
}

static bool copy_structure(const qv_structure *from, qv_structure *to) {
  if (!QV_RESERVE(to->records, from->records.count) || !QV_RESERVE(to->qubits, from->qubits.count))
    return false;
  to->shots = from->shots;
  to->records.count = from->records.count;
  to->qubits.count = from->qubits.count;
  memcpy(to->records.data, from->records.data, record_bytes(from));
  if (from->qubits.count) memcpy(to->qubits.data, from->qubits.data, qubit_bytes(from));
  return true;
}

static void destroy_entry(qv_cached_plan *entry) {
  qv_executable_destroy(entry->executable);
  free(entry->structure.records.data);
  free(entry->structure.qubits.data);
}

static void keep_first(qv_plan_cache *cache, size_t count) {
  while (cache->count > count) destroy_entry(&cache->entries[--cache->count]);
}

void qv_plan_cache_clear(qv_plan_cache *cache) { keep_first(cache, 0); }

/* Drops the oldest entries until one more, of this size, fits. */
static void make_room(qv_plan_cache *cache, uint64_t bytes, uint64_t memory_limit) {
  uint64_t room = QV_MIN(MAX_IDLE_BYTES, memory_limit - QV_MIN(bytes, memory_limit));
  size_t kept = 0;
  while (kept < QV_MIN(cache->count, QV_PLAN_CACHE_ENTRIES - 1) &&
         cache->entries[kept].bytes <= room)
    room -= cache->entries[kept++].bytes;
  keep_first(cache, kept);
}

static qv_status add_entry(qv_plan_cache *cache, const qv_structure *structure,
                           qv_context *context) {
  qv_cached_plan entry = {0};
  qv_status status = copy_structure(structure, &entry.structure)
                         ? qv_structure_plan(structure, context, &entry.executable)
                         : qv_status_out_of_memory();
  if (status != QV_OK) {
    destroy_entry(&entry);
    return status;
  }
  /* On a GPU, the workspace in the host's memory is the context's, and no entry's own. */
  qv_executable_info info = qv_executable_describe(entry.executable);
  entry.bytes = (info.device == QV_DEVICE_CUDA ? info.min_gpu_bytes : info.min_workspace_bytes) +
                record_bytes(structure) + qubit_bytes(structure);
  make_room(cache, entry.bytes, qv_context_describe(context).memory_limit);
  cache->entries[cache->count++] = entry;
  return QV_OK;
}

qv_status qv_plan_cache_get(qv_plan_cache *cache, const qv_structure *structure,
                            qv_context *context, qv_work_counts *counts,
                            qv_executable **out_executable) {
  size_t index = 0;
  while (index < cache->count && !are_equal(&cache->entries[index].structure, structure)) index++;
  if (index == cache->count) {
    QV_TRY(add_entry(cache, structure, context));
    index = cache->count - 1;
    if (counts) counts->plans++;
  }
  qv_cached_plan entry = cache->entries[index];
  memmove(cache->entries + 1, cache->entries, index * sizeof entry);
  cache->entries[0] = entry;
  *out_executable = entry.executable;
  return QV_OK;
}
