/* Program: a compiled circuit, and the names that it declares. */
#include "core.h"

PyTypeObject *qv_py_program_type;

PyObject *qv_py_program_create(qv_compiled *compiled, qv_py_messages *messages) {
  qv_py_cache_count(compiled);
  qv_py_program *self = NULL;
  if (qv_py_messages_report(messages, !compiled))
    self = (qv_py_program *)PyType_GenericAlloc(qv_py_program_type, 0);
  if (self)
    self->compiled = compiled;
  else
    qv_compiled_destroy(compiled);
  return (PyObject *)self;
}

/* The compile runs without the GIL, and calls the two functions on the thread that gave it up. */
typedef struct included_files {
  PyObject *by_path; /* a tuple of the file's first path and its text; all three are bytes */
  PyThreadState *thread;
} included_files;

static void note_file(void *user, const char *path, qv_included_file file) {
  included_files *self = user;
  PyEval_RestoreThread(self->thread);
  PyObject *text =
      PyErr_Occurred() ? NULL : PyBytes_FromStringAndSize(file.text, (Py_ssize_t)file.length);
  PyObject *pair = text ? Py_BuildValue("yN", file.path, text) : NULL;
  PyObject *key = pair ? PyBytes_FromString(path) : NULL;
  if (key) (void)PyDict_SetItem(self->by_path, key, pair);
  Py_XDECREF(key);
  Py_XDECREF(pair);
  self->thread = PyEval_SaveThread();
}

static qv_included_file find_file(void *user, const char *path) {
  included_files *self = user;
  PyEval_RestoreThread(self->thread);
  PyObject *key = PyErr_Occurred() ? NULL : PyBytes_FromString(path);
  PyObject *pair = key ? PyDict_GetItemWithError(self->by_path, key) : NULL, *text;
  qv_included_file file = {0};
  if (pair && PyArg_ParseTuple(pair, "yS", &file.path, &text)) {
    file.text = PyBytes_AsString(text);
    file.length = (size_t)PyBytes_Size(text);
  }
  Py_XDECREF(key);
  self->thread = PyEval_SaveThread();
  return file;
}

PyObject *qv_py_compile_text(PyObject *module, PyObject *arguments) {
  (void)module;
  qv_source source;
  PyObject *text;
  int is_f32, uses_cache;
  qv_cache cache;
  PyObject *included;
  if (!PyArg_ParseTuple(arguments, "ySO!pp", &source.name, &text, &PyDict_Type, &included, &is_f32,
                        &uses_cache) ||
      !qv_py_cache_find(uses_cache, &cache))
    return NULL;
  included_files files = {.by_path = included};
  qv_compile_options options = {.cache = &cache,
                                .includes = {note_file, find_file, &files},
                                .precision = is_f32 ? QV_PRECISION_F32 : QV_PRECISION_F64};
  source.text = PyBytes_AsString(text);
  source.length = (size_t)PyBytes_Size(text);
  qv_language language = QV_LANGUAGE_QASM;
  qv_language_of_path(source.name, &language);
  qv_py_messages messages = {0};
  qv_diagnostic_sink sink = qv_py_messages_sink(&messages);
  files.thread = PyEval_SaveThread();
  qv_compiled *compiled = qv_driver_compile_source(&source, language, &options, sink);
  if (compiled && !compiled->circuit) {
    sink.report(sink.user,
                &(qv_diagnostic){.location.file = source.name,
                                 .message = "this is a function on arrays, and not one circuit "
                                            "with named inputs; run it with qrun"});
    qv_compiled_destroy(compiled);
    compiled = NULL;
  }
  PyEval_RestoreThread(files.thread);
  if (PyErr_Occurred()) {
    qv_compiled_destroy(compiled);
    qv_py_messages_drop(&messages);
    return NULL;
  }
  return qv_py_program_create(compiled, &messages);
}

static void destroy(PyObject *object) {
  qv_compiled_destroy(((qv_py_program *)object)->compiled);
  qv_py_free_object(object);
}

static PyObject *list_of(size_t count, PyObject *(*item)(const void *from, size_t index),
                         const void *from) {
  PyObject *list = PyList_New((Py_ssize_t)count);
  for (size_t i = 0; list && i < count; i++) {
    PyObject *made = item(from, i);
    if (!made || PyList_SetItem(list, (Py_ssize_t)i, made) < 0) Py_CLEAR(list);
  }
  return list;
}

static PyObject *describe_input(const void *inputs, size_t index) {
  const qv_input *input = (const qv_input *)inputs + index;
  return Py_BuildValue("ssI", input->name, qv_input_type_name(input->type), input->width);
}

static PyObject *describe_register(const void *registers, size_t index) {
  const qv_register *declared = (const qv_register *)registers + index;
  return Py_BuildValue("sINL", declared->name, declared->size, PyBool_FromLong(declared->indexed),
                       (long long)declared->physical_number);
}

static PyObject *describe_bit(const void *program, size_t index) {
  return PyBool_FromLong(qv_program_writes_bit(program, (uint32_t)index));
}

static PyObject *describe(PyObject *object, PyObject *unused) {
  (void)unused;
  const qv_lowered *circuit = ((qv_py_program *)object)->compiled->circuit;
  return Py_BuildValue(
      "NNNN", list_of(circuit->input_count, describe_input, circuit->inputs),
      list_of(circuit->qubit_register_count, describe_register, circuit->qubit_registers),
      list_of(circuit->bit_register_count, describe_register, circuit->bit_registers),
      list_of(qv_program_bit_count(circuit->program), describe_bit, circuit->program));
}

static PyObject *gate_count(PyObject *object, PyObject *unused) {
  (void)unused;
  const qv_lowered *circuit = ((qv_py_program *)object)->compiled->circuit;
  return PyLong_FromSize_t(qv_program_gate_count(circuit->program));
}

static PyMethodDef methods[] = {
    {"describe", describe, METH_NOARGS, NULL},
    {"gate_count", gate_count, METH_NOARGS, NULL},
    {0},
};

PyType_Spec qv_py_program_spec = {
    .name = "qvmap._core.Program",
    .basicsize = sizeof(qv_py_program),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots = (PyType_Slot[]){{Py_tp_dealloc, (void *)destroy}, {Py_tp_methods, methods}, {0}},
};
