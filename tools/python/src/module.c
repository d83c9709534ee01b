/* The module qvmap._core: its functions, types and counters. */
#include "core.h"

qv_py_counters qv_py_counts;

void qv_py_free_object(PyObject *object) {
  PyTypeObject *type = Py_TYPE(object);
  PyObject_Free(object);
  Py_DECREF(type);
}

static PyObject *read_counters(PyObject *module, PyObject *unused) {
  (void)module, (void)unused;
  qv_kernel_counts kernels = qv_driver_kernel_counts();
  return Py_BuildValue("KKKKKK", qv_py_counts.compiles, qv_py_counts.plans, qv_py_counts.runs,
                       qv_py_counts.cache_hits, (unsigned long long)kernels.compiles,
                       (unsigned long long)kernels.cache_hits);
}

static PyMethodDef functions[] = {
    {"compile_text", qv_py_compile_text, METH_VARARGS, NULL},
    {"compile_circuit", qv_py_compile_circuit, METH_VARARGS, NULL},
    {"compile_function", qv_py_compile_function, METH_VARARGS, NULL},
    {"plan", qv_py_plan, METH_VARARGS, NULL},
    {"compress_capacity", qv_py_compress_capacity, METH_VARARGS, NULL},
    {"compress", qv_py_compress, METH_VARARGS, NULL},
    {"describe_compressed", qv_py_describe_compressed, METH_VARARGS, NULL},
    {"decompress", qv_py_decompress, METH_VARARGS, NULL},
    {"counters", read_counters, METH_NOARGS, NULL},
    {"kernel_source_id", qv_py_kernel_source_id, METH_O, NULL},
    {"cache_is_on", qv_py_cache_is_on, METH_NOARGS, NULL},
    {"cache_info", qv_py_cache_info, METH_NOARGS, NULL},
    {"cache_clear", qv_py_cache_clear, METH_NOARGS, NULL},
    {0},
};

static bool add_type(PyObject *module, PyType_Spec *spec, PyTypeObject **out_type) {
  *out_type = (PyTypeObject *)PyType_FromSpec(spec);
  return *out_type && PyModule_AddType(module, *out_type) == 0;
}

// NOLINTNEXTLINE(misc-use-internal-linkage): Python looks it up by name
PyMODINIT_FUNC PyInit__core(void);

PyMODINIT_FUNC PyInit__core(void) {
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "qvmap._core", .m_size = -1,
                                   .m_methods = functions};
  PyObject *module = PyModule_Create(&definition);
  if (module && add_type(module, &qv_py_view_spec, &qv_py_view_type) &&
      add_type(module, &qv_py_context_spec, &qv_py_context_type) &&
      add_type(module, &qv_py_program_spec, &qv_py_program_type) &&
      add_type(module, &qv_py_executable_spec, &qv_py_executable_type) &&
      add_type(module, &qv_py_function_spec, &qv_py_function_type) &&
      add_type(module, &qv_py_block_spec, &qv_py_block_type) && qv_py_add_circuit_tables(module) &&
      PyModule_AddStringConstant(module, "VERSION", QV_VERSION) == 0)
    return module;
  Py_XDECREF(module);
  return NULL;
}
