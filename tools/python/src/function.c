/* Function: a module's function on arrays. Block: a result that one of its calls allocated. */
#include "core.h"

#include <stdlib.h>

PyTypeObject *qv_py_function_type, *qv_py_block_type;

typedef struct block {
  PyObject ob_base;
  void *data;
  size_t bytes;
} block;

static int lend_block(PyObject *object, Py_buffer *buffer, int flags) {
  block *self = (block *)object;
  return PyBuffer_FillInfo(buffer, object, self->data, (Py_ssize_t)self->bytes, 0, flags);
}

static void destroy_block(PyObject *object) {
  free(((block *)object)->data);
  qv_py_free_object(object);
}

PyType_Spec qv_py_block_spec = {
    .name = "qvmap._core.Block",
    .basicsize = sizeof(block),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots = (PyType_Slot[]){{Py_tp_dealloc, (void *)destroy_block},
                             {Py_bf_getbuffer, (void *)lend_block},
                             {0}},
};

/* Its context's being busy is what keeps a second thread out of it. */
typedef struct function {
  PyObject ob_base;
  qv_py_context *context;
  qv_compiled *compiled;
} function;

PyObject *qv_py_compile_function(PyObject *module, PyObject *arguments) {
  (void)module;
  qv_py_context *context;
  qv_source source;
  PyObject *text;
  int uses_cache;
  qv_cache cache;
  if (!PyArg_ParseTuple(arguments, "O!ySp", qv_py_context_type, &context, &source.name, &text,
                        &uses_cache) ||
      !qv_py_cache_find(uses_cache, &cache))
    return NULL;
  source.text = PyBytes_AsString(text);
  source.length = (size_t)PyBytes_Size(text);
  qv_py_messages messages = {0};
  qv_diagnostic_sink sink = qv_py_messages_sink(&messages);
  PyThreadState *thread = PyEval_SaveThread();
  qv_compiled *compiled = qv_driver_compile_source(
      &source, QV_LANGUAGE_MLIR, &(qv_compile_options){.wants_function = true, .cache = &cache},
      sink);
  PyEval_RestoreThread(thread);
  qv_py_cache_count(compiled);
  function *self = NULL;
  if (qv_py_messages_report(&messages, !compiled))
    self = (function *)PyType_GenericAlloc(qv_py_function_type, 0);
  if (!self) {
    qv_compiled_destroy(compiled);
    return NULL;
  }
  self->context = (qv_py_context *)Py_NewRef((PyObject *)context);
  self->compiled = compiled;
  return (PyObject *)self;
}

static void destroy_compiled(void *compiled) { qv_compiled_destroy(compiled); }

static void destroy(PyObject *object) {
  function *self = (function *)object;
  qv_py_context_defer(self->context, destroy_compiled, self->compiled);
  Py_DECREF(self->context);
  qv_py_free_object(object);
}

static qv_status read_arguments(PyObject *tuple, qv_view *out_views) {
  for (Py_ssize_t i = 0; i < PyTuple_Size(tuple); i++) {
    const qv_py_view *item = (qv_py_view *)PyTuple_GetItem(tuple, i);
    if (!Py_IS_TYPE((PyObject *)item, qv_py_view_type) || !item->is_aligned || item->gpu >= 0)
      return qv_status_create(QV_CODE_INVALID_ARGUMENT,
                              "argument %zd must be an aligned view of the host's memory", i + 1);
    out_views[i] = item->view;
  }
  return QV_OK;
}

/* Takes the data from the view, unless it fails first. */
static PyObject *hand_over(qv_view *result) {
  block *owner = (block *)PyType_GenericAlloc(qv_py_block_type, 0);
  if (!owner) return NULL;
  qv_view_make_dense(result, &owner->bytes);
  owner->data = result->data;
  result->data = NULL;
  return Py_BuildValue("NsN", qv_py_tuple_of(result->shape, result->rank),
                       qv_dtype_name(result->dtype), owner);
}

static PyObject *run(function *self, const qv_call *call) {
  if (!qv_py_context_enter(self->context)) Py_RETURN_NONE;
  qv_call_report report;
  qv_status status = qv_function_call(self->compiled->function, call, &report);
  qv_py_context_leave(self->context);
  qv_py_counts.plans += report.counts.plans;
  qv_py_counts.runs += report.counts.runs;
  if (!qv_py_check(status) || PyErr_Occurred()) return NULL;
  PyObject *list = PyList_New((Py_ssize_t)call->result_count);
  for (size_t i = 0; list && i < call->result_count; i++) {
    PyObject *result = hand_over(&call->results[i]);
    if (!result || PyList_SetItem(list, (Py_ssize_t)i, result) < 0) Py_CLEAR(list);
  }
  return list;
}

static PyObject *call(PyObject *object, PyObject *arguments) {
  function *self = (function *)object;
  if (!PyTuple_Check(arguments)) return PyErr_Format(PyExc_TypeError, "call takes a tuple");
  size_t count = (size_t)PyTuple_Size(arguments);
  size_t result_count = qv_function_describe(self->compiled->function).result_count;
  qv_view *views = calloc(count + result_count + 1, sizeof *views);
  if (!views) return PyErr_NoMemory();
  PyObject *results = NULL;
  if (qv_py_check(read_arguments(arguments, views)))
    results = run(self, &(qv_call){.context = self->context->context,
                                   .arguments = views,
                                   .argument_count = count,
                                   .results = views + count,
                                   .result_count = result_count,
                                   .progress = qv_py_poll,
                                   .progress_user = self->context});
  for (size_t i = 0; i < result_count; i++) free(views[count + i].data);
  free(views);
  return results;
}

static PyMethodDef methods[] = {{"call", call, METH_O, NULL}, {0}};

PyType_Spec qv_py_function_spec = {
    .name = "qvmap._core.Function",
    .basicsize = sizeof(function),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots = (PyType_Slot[]){{Py_tp_dealloc, (void *)destroy}, {Py_tp_methods, methods}, {0}},
};
