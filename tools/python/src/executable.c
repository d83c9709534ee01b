/* Executable: a program and a request, planned for a context, and its runs on views. */
#include "core.h"

#include "base/error.h"
#include "program/request.h"

#include <stdlib.h>

typedef struct executable {
  PyObject ob_base;
  qv_py_context *context;
  qv_executable *executable;
  qv_executable_info info;
  uint64_t last_rows; /* a run of other rows may take another plan, and so change the info */
  bool compresses;
  qv_profile profile; /* of the last run, if it contracts or compresses */
} executable;

PyTypeObject *qv_py_executable_type;

static void destroy_planned(void *planned) { qv_executable_destroy(planned); }

static void destroy(PyObject *object) {
  executable *self = (executable *)object;
  if (self->executable) qv_py_context_defer(self->context, destroy_planned, self->executable);
  Py_DECREF(self->context);
  qv_py_free_object(object);
}

static PyObject *plan(qv_py_context *context, const qv_py_order *order, uint64_t rows) {
  order->request->likely_rows = rows;
  executable *self = (executable *)PyType_GenericAlloc(qv_py_executable_type, 0);
  if (!self) return NULL;
  self->context = (qv_py_context *)Py_NewRef((PyObject *)context);
  if (!qv_py_context_enter(context)) {
    Py_DECREF(self);
    Py_RETURN_NONE;
  }
  qv_status status = qv_executable_create(context->context, qv_py_order_program(order),
                                          order->request, &self->executable);
  qv_executable_set_progress(self->executable, qv_py_poll, context);
  self->info = qv_executable_describe(self->executable);
  self->compresses = order->request->approach.compression > 0;
  qv_py_context_leave(context);
  qv_py_counts.plans++;
  if (qv_py_check(status)) return (PyObject *)self;
  Py_DECREF(self);
  return NULL;
}

PyObject *qv_py_plan(PyObject *module, PyObject *arguments) {
  (void)module;
  qv_py_context *context;
  qv_py_program *program;
  PyObject *description;
  unsigned long long rows;
  if (!PyArg_ParseTuple(arguments, "O!O!O!K", qv_py_context_type, &context, qv_py_program_type,
                        &program, &PyTuple_Type, &description, &rows))
    return NULL;
  if (context->is_busy) Py_RETURN_NONE;
  qv_py_order order = {.circuit = program->compiled->circuit};
  PyObject *planned = qv_py_order_read(&order, description) ? plan(context, &order, rows) : NULL;
  qv_py_order_destroy(&order);
  return planned;
}

static bool is_flat_view(PyObject *object) {
  return Py_IS_TYPE(object, qv_py_view_type) && ((qv_py_view *)object)->is_flat;
}

static qv_status read_table(PyObject *item, size_t rows, qv_table *out_table) {
  Py_ssize_t first = 0, count = -1;
  QV_REQUIRE((!PyTuple_Check(item) || PyArg_ParseTuple(item, "Onn", &item, &first, &count)) &&
                 is_flat_view(item),
             "a table must be a flattened view");
  const qv_py_view *view = (qv_py_view *)item;
  size_t columns = count < 0 ? view->columns : (size_t)count;
  QV_REQUIRE((view->view.dtype == QV_DTYPE_FLOAT64 || view->view.dtype == QV_DTYPE_COMPLEX128) &&
                 (view->rows == rows || view->rows == 1) && first >= 0 &&
                 (size_t)first + columns <= view->columns,
             "a table has the wrong type or shape");
  const double *data = view->view.data;
  *out_table = (qv_table){rows && columns ? data + first * view->column_stride : NULL, rows,
                          columns, view->row_stride, view->column_stride};
  return QV_OK;
}

/* Each view takes the next results, side by side, until its columns are full. */
static qv_status read_slices(const executable *self, PyObject *views, size_t rows,
                             qv_slice *out_slices) {
  size_t result = 0;
  for (Py_ssize_t i = 0; i < PyTuple_Size(views); i++) {
    PyObject *item = PyTuple_GetItem(views, i);
    QV_REQUIRE(is_flat_view(item), "a result must be a flattened view");
    const qv_py_view *view = (qv_py_view *)item;
    for (size_t column = 0; column < view->columns; result++) {
      size_t columns = qv_executable_result_columns(self->executable, result);
      size_t size = qv_executable_result_element_size(self->executable, result);
      QV_REQUIRE(size == view->real_size && columns <= view->columns - column &&
                     view->rows == rows && (rows == 0 || view->column_stride == 1),
                 "a result has the wrong type or shape");
      char *data = rows ? (char *)view->view.data + column * size : NULL;
      out_slices[result] = (qv_slice){data, rows, columns, view->row_stride};
      column += columns;
    }
  }
  QV_REQUIRE(result == self->info.result_count, "some results have no view");
  return QV_OK;
}

typedef struct call {
  PyObject *inputs, *outputs; /* tuples, which keep their views while the GIL is away */
  unsigned long long rows, seed, first_row, stream;
  qv_table *tables;
  qv_slice *slices;
  bool has_run;
} call;

/* Puts the context's own stream after the work that is now on a caller's. */
static qv_status follow(qv_context *context, uintptr_t cuda_stream) {
  qv_stream *stream = NULL;
  qv_event *event = NULL;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): Python passes handles as numbers
  qv_status status = qv_stream_wrap(context, (void *)cuda_stream, &stream);
  if (status == QV_OK) status = qv_event_create(context, &event);
  if (status == QV_OK) status = qv_event_record(event, stream);
  if (status == QV_OK) status = qv_stream_wait_for(NULL, event);
  qv_event_destroy(event);
  qv_stream_destroy(stream);
  return status;
}

static bool keeps_profile(const executable *self) {
  return self->compresses || self->info.method == QV_METHOD_TENSOR;
}

static qv_status submit(executable *self, call *c) {
  if (!c->tables || !c->slices) return qv_status_out_of_memory();
  size_t table_count = (size_t)PyTuple_Size(c->inputs);
  for (size_t i = 0; i < table_count; i++)
    QV_TRY(read_table(PyTuple_GetItem(c->inputs, (Py_ssize_t)i), c->rows, &c->tables[i]));
  QV_TRY(read_slices(self, c->outputs, c->rows, c->slices));
  c->has_run = qv_py_context_enter(self->context);
  if (!c->has_run) return QV_OK;
  if (keeps_profile(self)) (void)qv_py_context_take_profile(self->context);
  qv_status status = c->stream ? follow(self->context->context, c->stream) : QV_OK;
  if (status == QV_OK)
    status = qv_executable_submit(
        self->executable, c->tables, table_count, c->slices, self->info.result_count,
        &(qv_submit_options){.synchronous = true, .randomness = {c->seed, c->first_row}});
  if (keeps_profile(self)) self->profile = qv_py_context_take_profile(self->context);
  bool may_differ = self->compresses || c->rows != self->last_rows;
  qv_executable_info info = may_differ ? qv_executable_describe(self->executable) : self->info;
  qv_py_context_leave(self->context);
  self->info.workspace_bytes = info.workspace_bytes;
  self->info.min_workspace_bytes = info.min_workspace_bytes;
  self->info.error_estimate = info.error_estimate;
  self->last_rows = c->rows;
  qv_py_counts.runs++;
  return status;
}

static PyObject *run(PyObject *object, PyObject *arguments) {
  executable *self = (executable *)object;
  call c = {0};
  if (!PyArg_ParseTuple(arguments, "O!O!KKKK", &PyTuple_Type, &c.inputs, &PyTuple_Type, &c.outputs,
                        &c.rows, &c.seed, &c.first_row, &c.stream))
    return NULL;
  c.tables = calloc((size_t)PyTuple_Size(c.inputs) + 1, sizeof *c.tables);
  c.slices = calloc(self->info.result_count + 1, sizeof *c.slices);
  qv_status status = submit(self, &c);
  free(c.tables);
  free(c.slices);
  return qv_py_check(status) && !PyErr_Occurred() ? PyBool_FromLong(c.has_run) : NULL;
}

static PyObject *workspace_bytes(PyObject *object, PyObject *rows) {
  const qv_executable_info *info = &((executable *)object)->info;
  double count = PyLong_AsDouble(rows);
  if (PyErr_Occurred()) return NULL;
  return PyLong_FromDouble(
      QV_MIN((double)info->workspace_bytes, count * (double)info->min_workspace_bytes));
}

static PyObject *error_estimate(PyObject *object, PyObject *unused) {
  (void)unused;
  return PyFloat_FromDouble(((executable *)object)->info.error_estimate);
}

static PyObject *work_of(const qv_codec_totals *work) {
  return Py_BuildValue("KdKK", (unsigned long long)work->calls, work->seconds,
                       (unsigned long long)work->array_bytes,
                       (unsigned long long)work->compressed_bytes);
}

static PyObject *profile(PyObject *object, PyObject *unused) {
  (void)unused;
  const executable *self = (executable *)object;
  const qv_profile *last = &self->profile;
  if (!keeps_profile(self)) Py_RETURN_NONE;
  return Py_BuildValue("NNNdKKK", work_of(&last->contract), work_of(&last->compress),
                       work_of(&last->decompress), last->estimate_seconds,
                       (unsigned long long)last->multiply_adds,
                       (unsigned long long)last->peak_stored_bytes,
                       (unsigned long long)last->peak_uncompressed_bytes);
}

static PyObject *explain(PyObject *object, PyObject *count) {
  executable *self = (executable *)object;
  unsigned long long rows = PyLong_AsUnsignedLongLong(count);
  if (PyErr_Occurred()) return NULL;
  if (!qv_py_context_enter(self->context)) Py_RETURN_NONE;
  size_t size = qv_executable_explain(self->executable, rows, NULL, 0) + 1;
  char *text = malloc(size);
  if (text) qv_executable_explain(self->executable, rows, text, size);
  qv_py_context_leave(self->context);
  PyObject *result = text ? PyUnicode_FromString(text) : PyErr_NoMemory();
  free(text);
  return result;
}

static PyMethodDef methods[] = {
    {"error_estimate", error_estimate, METH_NOARGS, NULL},
    {"explain", explain, METH_O, NULL},
    {"profile", profile, METH_NOARGS, NULL},
    {"run", run, METH_VARARGS, NULL},
    {"workspace_bytes", workspace_bytes, METH_O, NULL},
    {0},
};

PyType_Spec qv_py_executable_spec = {
    .name = "qvmap._core.Executable",
    .basicsize = sizeof(executable),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots = (PyType_Slot[]){{Py_tp_dealloc, (void *)destroy}, {Py_tp_methods, methods}, {0}},
};
