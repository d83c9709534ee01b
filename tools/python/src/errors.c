/* Hands statuses and diagnostics to qvmap.errors, which raises them. */
#include "core.h"

#include <stdlib.h>
#include <string.h>

/* File names and source lines may hold any bytes. */
static PyObject *decode(const char *text) {
  return PyUnicode_DecodeUTF8(text ? text : "", text ? (Py_ssize_t)strlen(text) : 0, "replace");
}

/* Takes `arguments`, which is NULL after an exception. */
static bool call_reporter(const char *name, PyObject *arguments) {
  PyObject *errors = arguments ? PyImport_ImportModule("qvmap.errors") : NULL;
  PyObject *reporter = errors ? PyDict_GetItemString(PyModule_GetDict(errors), name) : NULL;
  PyObject *result = reporter ? PyObject_CallObject(reporter, arguments) : NULL;
  Py_XDECREF(arguments);
  Py_XDECREF(errors);
  Py_XDECREF(result);
  return result != NULL;
}

bool qv_py_check(qv_status status) {
  if (status == QV_OK) return true;
  qv_location place = qv_status_location(status);
  if (!PyErr_Occurred())
    call_reporter("raise_status",
                  Py_BuildValue("iNNIIL", (int)qv_status_code(status),
                                decode(qv_status_message(status)), decode(place.file), place.line,
                                place.column, (long long)qv_status_row(status)));
  qv_status_destroy(status);
  return false;
}

static void keep_diagnostic(void *user, const qv_diagnostic *diagnostic) {
  qv_py_messages *messages = user;
  if (!messages->stream) messages->stream = open_memstream(&messages->text, &messages->length);
  if (messages->stream) qv_diagnostic_print(messages->stream, diagnostic);
}

qv_diagnostic_sink qv_py_messages_sink(qv_py_messages *messages) {
  return (qv_diagnostic_sink){keep_diagnostic, messages};
}

void qv_py_messages_drop(qv_py_messages *messages) {
  if (messages->stream) (void)fclose(messages->stream);
  free(messages->text);
  *messages = (qv_py_messages){0};
}

bool qv_py_messages_report(qv_py_messages *messages, bool failed) {
  if (!messages->stream) {
    if (failed) PyErr_NoMemory();
    return !failed;
  }
  (void)fflush(messages->stream);
  PyObject *arguments = Py_BuildValue("NN", decode(messages->text), PyBool_FromLong(failed));
  qv_py_messages_drop(messages);
  return call_reporter("report_diagnostics", arguments);
}
