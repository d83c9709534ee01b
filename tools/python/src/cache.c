/* The driver's cache. Its settings are read at each use, under the GIL, which also guards the
 * changes that os.environ makes. */
#include "core.h"

bool qv_py_cache_find(bool is_wanted, qv_cache *out_cache) {
  *out_cache = (qv_cache){.is_off = true};
  return !is_wanted || qv_py_check(qv_cache_from_environment(out_cache));
}

void qv_py_cache_count(const qv_compiled *compiled) {
  if (compiled && compiled->cache_hits)
    qv_py_counts.cache_hits++;
  else
    qv_py_counts.compiles++;
}

bool qv_py_kernel_source(bool uses_cache, qv_kernel_source *out_source) {
  qv_cache cache;
  return qv_py_cache_find(uses_cache, &cache) &&
         qv_py_check(qv_driver_kernel_source(&cache, out_source));
}

PyObject *qv_py_kernel_source_id(PyObject *module, PyObject *uses_cache) {
  (void)module;
  qv_kernel_source source;
  int wanted = PyObject_IsTrue(uses_cache);
  return wanted >= 0 && qv_py_kernel_source(wanted, &source) ? PyLong_FromVoidPtr(source.user)
                                                             : NULL;
}

PyObject *qv_py_cache_is_on(PyObject *module, PyObject *unused) {
  (void)module, (void)unused;
  qv_cache cache;
  return qv_py_cache_find(true, &cache) ? PyBool_FromLong(!cache.is_off) : NULL;
}

PyObject *qv_py_cache_info(PyObject *module, PyObject *unused) {
  (void)module, (void)unused;
  qv_cache cache;
  if (!qv_py_cache_find(true, &cache)) return NULL;
  qv_cache_usage usage = qv_cache_measure(&cache);
  typedef unsigned long long number;
  return Py_BuildValue("NysKKKKKK", PyBool_FromLong(!cache.is_off), cache.folder, usage.problem,
                       (number)usage.disk_entries, (number)usage.disk_bytes,
                       (number)cache.disk_limit, (number)usage.memory_entries,
                       (number)usage.memory_bytes, (number)cache.memory_limit);
}

PyObject *qv_py_cache_clear(PyObject *module, PyObject *unused) {
  (void)module, (void)unused;
  qv_cache cache;
  qv_cache_usage removed;
  if (!qv_py_cache_find(true, &cache) || !qv_py_check(qv_cache_clear(&cache, &removed)))
    return NULL;
  Py_RETURN_NONE;
}
