/* Context: a runtime context that one thread at a time works in, without the GIL. */
#include "core.h"

#include "qvmap/profile.h"

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

/* Taking the GIL from a busy thread costs 5 ms, so a run asks for it only this often. */
#define POLL_SECONDS 0.1

PyTypeObject *qv_py_context_type;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

bool qv_py_context_enter(qv_py_context *context) {
  if (context->is_busy) return false;
  context->is_busy = true;
  context->polled_at = now();
  context->thread = PyEval_SaveThread();
  return true;
}

void qv_py_context_leave(qv_py_context *context) {
  PyEval_RestoreThread(context->thread);
  for (qv_py_chore *chore; (chore = context->chores); free(chore)) {
    context->chores = chore->next;
    PyThreadState *thread = PyEval_SaveThread();
    chore->run(chore->argument);
    PyEval_RestoreThread(thread);
  }
  context->is_busy = false;
}

void qv_py_context_defer(qv_py_context *context, void (*run)(void *argument), void *argument) {
  if (qv_py_context_enter(context)) {
    run(argument);
    qv_py_context_leave(context);
    return;
  }
  /* Without memory the chore is dropped: a leak is better than waiting with the GIL. */
  qv_py_chore *chore = malloc(sizeof *chore);
  if (!chore) return;
  *chore = (qv_py_chore){context->chores, run, argument};
  context->chores = chore;
}

bool qv_py_poll(void *user, double fraction) {
  (void)fraction;
  qv_py_context *context = user;
  if (now() - context->polled_at < POLL_SECONDS) return true;
  /* Only the main thread handles signals. Another that takes the GIL while Python exits is ended
   * on the spot, and the workers would go on reading its stack. */
  if (gettid() != getpid()) return true;
  PyEval_RestoreThread(context->thread);
  bool goes_on = !PyErr_Occurred() && PyErr_CheckSignals() == 0;
  context->thread = PyEval_SaveThread();
  if (goes_on) context->polled_at = now();
  return goes_on;
}

static PyObject *create(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
  (void)keywords;
  int device, jit, uses_cache;
  unsigned threads;
  unsigned long long gpus, memory_limit;
  if (!PyArg_ParseTuple(arguments, "iKIKip", &device, &gpus, &threads, &memory_limit, &jit,
                        &uses_cache))
    return NULL;
  qv_kernel_source source;
  if (!qv_py_kernel_source(uses_cache, &source)) return NULL;
  qv_py_context *self = (qv_py_context *)PyType_GenericAlloc(type, 0);
  if (!self) return NULL;
  qv_context_options options = {.device = (qv_device)device,
                                .gpus = gpus,
                                .threads = threads,
                                .memory_limit = memory_limit,
                                .jit = (qv_jit)jit,
                                .kernel_source = source,
                                .host_buffers_only = device != QV_DEVICE_CUDA};
  PyThreadState *thread = PyEval_SaveThread();
  qv_status status = qv_context_create(&options, &self->context);
  PyEval_RestoreThread(thread);
  if (qv_py_check(status)) return (PyObject *)self;
  Py_DECREF(self);
  return NULL;
}

static void destroy(PyObject *object) {
  qv_py_context *self = (qv_py_context *)object;
  /* Only in a child of fork, or at exit, can it be busy with nobody holding it. */
  if (!self->is_busy) qv_context_destroy(self->context);
  qv_py_free_object(object);
}

qv_profile qv_py_context_take_profile(qv_py_context *context) {
  qv_profile profile = qv_context_profile(context->context);
  qv_context_reset_profile(context->context);
  context->traffic[0] += profile.cpu_rows;
  context->traffic[1] += profile.gpu_rows;
  context->traffic[2] += profile.upload.bytes;
  context->traffic[3] += profile.download.bytes;
  return profile;
}

static PyObject *traffic(PyObject *object, PyObject *unused) {
  (void)unused;
  qv_py_context *self = (qv_py_context *)object;
  if (!qv_py_context_enter(self)) Py_RETURN_NONE;
  (void)qv_py_context_take_profile(self);
  qv_py_context_leave(self);
  const uint64_t *totals = self->traffic;
  return Py_BuildValue("KKKK", (unsigned long long)totals[0], (unsigned long long)totals[1],
                       (unsigned long long)totals[2], (unsigned long long)totals[3]);
}

static PyMethodDef methods[] = {{"traffic", traffic, METH_NOARGS, NULL}, {0}};

PyType_Spec qv_py_context_spec = {
    .name = "qvmap._core.Context",
    .basicsize = sizeof(qv_py_context),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE,
    .slots = (PyType_Slot[]){{Py_tp_new, (void *)create},
                             {Py_tp_dealloc, (void *)destroy},
                             {Py_tp_methods, methods},
                             {0}},
};
