/* What the files of the extension share. Unless a comment says otherwise, a function needs the GIL,
 * and fails with NULL or false and a Python exception. _core.pyi describes the Python side. */
#ifndef QV_PYTHON_CORE_H
#define QV_PYTHON_CORE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "base/arena.h"
#include "driver/driver.h"
#include "driver/kernels.h"
#include "qvmap/profile.h"
#include "qvmap/view.h"

/* The headers of Python 3.12 and 3.13 take these constants for immortal, even in a build for the
 * stable ABI of 3.11, where they are not. */
#undef Py_RETURN_NONE
#undef Py_RETURN_TRUE
#undef Py_RETURN_FALSE
#undef Py_RETURN_NOTIMPLEMENTED
#define Py_RETURN_NONE return Py_NewRef(Py_None)
#define Py_RETURN_TRUE return Py_NewRef(Py_True)
#define Py_RETURN_FALSE return Py_NewRef(Py_False)
#define Py_RETURN_NOTIMPLEMENTED return Py_NewRef(Py_NotImplemented)

/* module.c */

/* Totals of the process, guarded by the GIL. */
typedef struct qv_py_counters {
  unsigned long long compiles, cache_hits, plans, runs;
} qv_py_counters;

extern qv_py_counters qv_py_counts;

/* For a type's tp_dealloc, as its last step. */
void qv_py_free_object(PyObject *object);

/* cache.c */

/* The environment's settings, or none. False after an exception. */
bool qv_py_cache_find(bool is_wanted, qv_cache *out_cache);

/* Counts a compile, which is NULL if it failed, or a hit. */
void qv_py_cache_count(const qv_compiled *compiled);

/* The kernels' source for the environment's settings, or for no cache. False after an exception. */
bool qv_py_kernel_source(bool uses_cache, qv_kernel_source *out_source);

PyObject *qv_py_kernel_source_id(PyObject *module, PyObject *uses_cache);
PyObject *qv_py_cache_is_on(PyObject *module, PyObject *unused);
PyObject *qv_py_cache_info(PyObject *module, PyObject *unused);
PyObject *qv_py_cache_clear(PyObject *module, PyObject *unused);

/* errors.c */

/* True for QV_OK. Otherwise it ends the status, and raises it unless an exception is already set.
 */
bool qv_py_check(qv_status status);

/* Diagnostics, as qrun prints them. Zero is empty. */
typedef struct qv_py_messages {
  FILE *stream;
  char *text;
  size_t length;
} qv_py_messages;

/* The sink does not need the GIL. */
qv_diagnostic_sink qv_py_messages_sink(qv_py_messages *messages);

/* Ends the messages unread. */
void qv_py_messages_drop(qv_py_messages *messages);

/* Ends the messages. They become a CompileError if `failed`, and else a CompileWarning. */
bool qv_py_messages_report(qv_py_messages *messages, bool failed);

/* view.c */

/* An array, which is kept alive and in place. The view's strides mean nothing unless `is_aligned`.
 */
typedef struct qv_py_view {
  PyObject ob_base;
  qv_view view;
  int gpu; /* -1 for the host's memory */
  bool is_read_only, is_aligned;
  /* Where `flatten` found the rows, in real numbers: a complex element is two. */
  bool is_flat;
  size_t rows, columns, real_size;
  ptrdiff_t row_stride, column_stride;
  Py_buffer buffer;
  PyObject *capsule;
} qv_py_view;

extern PyType_Spec qv_py_view_spec;
extern PyTypeObject *qv_py_view_type;

PyObject *qv_py_tuple_of(const int64_t *numbers, size_t count);

/* context.c */

/* Work that found the context busy, and is done when it is left. It does not have the GIL. */
typedef struct qv_py_chore {
  struct qv_py_chore *next;
  void (*run)(void *argument);
  void *argument;
} qv_py_chore;

/* Nothing ever waits for a context: who finds it busy takes another. So no thread blocks where a
 * signal cannot reach it, and a child of fork never touches a context that a lost thread holds. */
typedef struct qv_py_context {
  PyObject ob_base;
  qv_context *context;
  bool is_busy;
  qv_py_chore *chores;
  PyThreadState *thread; /* of who has entered */
  double polled_at;
  uint64_t traffic[4]; /* from before the profile last started again */
} qv_py_context;

extern PyType_Spec qv_py_context_spec;
extern PyTypeObject *qv_py_context_type;

/* For who has entered: the profile since the last such call. */
qv_profile qv_py_context_take_profile(qv_py_context *context);

/* Takes the context and releases the GIL. False, with no exception, if the context is busy. */
bool qv_py_context_enter(qv_py_context *context);

/* Takes the GIL again, and frees the context for others. */
void qv_py_context_leave(qv_py_context *context);

/* Calls `run` as soon as the context is free, which may be now. */
void qv_py_context_defer(qv_py_context *context, void (*run)(void *argument), void *argument);

/* A qv_progress_callback whose `user` is the entered context. It runs Python's signal handlers, and
 * cancels the run if one raises. */
bool qv_py_poll(void *user, double fraction);

/* program.c */

typedef struct qv_py_program {
  PyObject ob_base;
  qv_compiled *compiled;
} qv_py_program;

extern PyType_Spec qv_py_program_spec;
extern PyTypeObject *qv_py_program_type;

/* Takes the outcome of a compile, which is NULL if that failed, and ends its messages. */
PyObject *qv_py_program_create(qv_compiled *compiled, qv_py_messages *messages);
PyObject *qv_py_compile_text(PyObject *module, PyObject *arguments);

/* circuit.c */

PyObject *qv_py_compile_circuit(PyObject *module, PyObject *arguments);

/* Adds the names that a recorded circuit's numbers stand for: STEPS, OPERATORS and GATES. */
bool qv_py_add_circuit_tables(PyObject *module);

/* codec.c */

PyObject *qv_py_compress_capacity(PyObject *module, PyObject *arguments);
PyObject *qv_py_compress(PyObject *module, PyObject *arguments);
PyObject *qv_py_describe_compressed(PyObject *module, PyObject *arguments);
PyObject *qv_py_decompress(PyObject *module, PyObject *arguments);

/* request.c and observable.c */

/* A request in the making, and the program that it is for. */
typedef struct qv_py_order {
  const qv_lowered *circuit;
  qv_program *extended; /* NULL, or a copy of the circuit's program with a state or more values */
  qv_request *request;
  qv_arena arena;
} qv_py_order;

/* Fills in an order that has only its circuit. qv_py_order_destroy follows a failure too. */
bool qv_py_order_read(qv_py_order *order, PyObject *description);
void qv_py_order_destroy(qv_py_order *order);

static inline const qv_program *qv_py_order_program(const qv_py_order *order) {
  return order->extended ? order->extended : order->circuit->program;
}

/* Both give memory that lives as long as the order. None is a NULL list. */
void *qv_py_order_allocate(qv_py_order *order, size_t count, size_t size);
bool qv_py_order_read_numbers(qv_py_order *order, PyObject *tuple, const uint32_t **out_numbers,
                              size_t *out_count);

/* Adds an expectation value or a variance. */
bool qv_py_order_add_observable(qv_py_order *order, qv_result_kind kind, PyObject *description);

/* executable.c */

extern PyType_Spec qv_py_executable_spec;
extern PyTypeObject *qv_py_executable_type;

PyObject *qv_py_plan(PyObject *module, PyObject *arguments);

/* function.c */

extern PyType_Spec qv_py_function_spec, qv_py_block_spec;
extern PyTypeObject *qv_py_function_type, *qv_py_block_type;

PyObject *qv_py_compile_function(PyObject *module, PyObject *arguments);

#endif
