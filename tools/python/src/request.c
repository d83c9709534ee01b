/* Reads the tuple that describes a request; _core.pyi gives its form. */
#include "core.h"

#include <string.h>

void *qv_py_order_allocate(qv_py_order *order, size_t count, size_t size) {
  jmp_buf out_of_memory;
  if (setjmp(out_of_memory)) return PyErr_NoMemory();
  order->arena.out_of_memory = &out_of_memory;
  void *memory = qv_arena_allocate(&order->arena, count, size);
  order->arena.out_of_memory = NULL;
  return memory;
}

bool qv_py_order_read_numbers(qv_py_order *order, PyObject *tuple, const uint32_t **out_numbers,
                              size_t *out_count) {
  *out_numbers = NULL;
  *out_count = 0;
  if (tuple == Py_None) return true;
  Py_ssize_t count = PyTuple_Size(tuple);
  uint32_t *numbers =
      count < 0 ? NULL : qv_py_order_allocate(order, (size_t)count, sizeof *numbers);
  if (!numbers) return false;
  for (Py_ssize_t i = 0; i < count; i++) {
    unsigned long number = PyLong_AsUnsignedLong(PyTuple_GetItem(tuple, i));
    if (PyErr_Occurred()) return false;
    numbers[i] = number < UINT32_MAX ? (uint32_t)number : UINT32_MAX;
  }
  *out_numbers = numbers;
  *out_count = (size_t)count;
  return true;
}

static bool add_outcome(qv_py_order *order, PyObject *digits,
                        qv_status (*add)(qv_request *, const bool *, size_t)) {
  char *bytes;
  Py_ssize_t count;
  if (PyBytes_AsStringAndSize(digits, &bytes, &count) < 0) return false;
  bool *bits = qv_py_order_allocate(order, (size_t)count, sizeof *bits);
  if (!bits) return false;
  for (Py_ssize_t i = 0; i < count; i++) bits[i] = bytes[i] == '1';
  return qv_py_check(add(order->request, bits, (size_t)count));
}

static bool set_method(qv_request *request, PyObject *tuple) {
  int method;
  double compression, search_seconds;
  return PyArg_ParseTuple(tuple, "idd", &method, &compression, &search_seconds) &&
         qv_py_check(qv_request_set_method(request, (qv_method_kind)method)) &&
         qv_py_check(qv_request_set_compression(request, compression)) &&
         qv_py_check(qv_request_set_search_time(request, search_seconds));
}

static bool add_item(qv_py_order *order, PyObject *item) {
  static const struct {
    const char *name;
    qv_status (*add)(qv_request *request, const uint32_t *numbers, size_t count);
  } with_numbers[] = {{"probs", qv_request_add_probs},
                      {"samples", qv_request_add_samples},
                      {"jacobian", qv_request_add_jacobian},
                      {"vjp", qv_request_add_vjp},
                      {"qubits", qv_request_set_qubits}};
  const char *name;
  PyObject *argument;
  if (!PyArg_ParseTuple(item, "sO", &name, &argument)) return false;
  if (!strcmp(name, "expval")) return qv_py_order_add_observable(order, QV_RESULT_EXPVAL, argument);
  if (!strcmp(name, "variance"))
    return qv_py_order_add_observable(order, QV_RESULT_VARIANCE, argument);
  if (!strcmp(name, "outcome")) return add_outcome(order, argument, qv_request_add_outcome);
  if (!strcmp(name, "amplitude")) return add_outcome(order, argument, qv_request_add_amplitude);
  if (!strcmp(name, "method")) return set_method(order->request, argument);
  if (!strcmp(name, "state")) return qv_py_check(qv_request_add_state(order->request));
  if (!strcmp(name, "omit_values")) return qv_py_check(qv_request_omit_values(order->request));
  for (size_t i = 0; i < sizeof with_numbers / sizeof *with_numbers; i++) {
    if (strcmp(name, with_numbers[i].name) != 0) continue;
    const uint32_t *numbers;
    size_t count;
    return qv_py_order_read_numbers(order, argument, &numbers, &count) &&
           qv_py_check(with_numbers[i].add(order->request, numbers, count));
  }
  PyErr_Format(PyExc_ValueError, "a request has no item '%s'", name);
  return false;
}

static bool add_state(qv_py_order *order, PyObject *tuple) {
  const uint32_t *qubits;
  size_t count;
  return qv_py_order_read_numbers(order, tuple, &qubits, &count) &&
         (!qubits || qv_py_check(qv_program_copy_with_state(order->circuit->program, qubits, count,
                                                            &order->extended)));
}

bool qv_py_order_read(qv_py_order *order, PyObject *description) {
  int is_single, is_msb;
  unsigned long long shots;
  PyObject *prepared, *items;
  if (!PyArg_ParseTuple(description, "ppKOO!", &is_single, &is_msb, &shots, &prepared,
                        &PyTuple_Type, &items) ||
      !add_state(order, prepared) || !qv_py_check(qv_request_create(&order->request)))
    return false;
  qv_request *request = order->request;
  if (!qv_py_check(
          qv_request_set_precision(request, is_single ? QV_PRECISION_F32 : QV_PRECISION_F64)) ||
      !qv_py_check(
          qv_request_set_bit_order(request, is_msb ? QV_BIT_ORDER_MSB : QV_BIT_ORDER_LSB)) ||
      !qv_py_check(qv_request_set_shots(request, shots)))
    return false;
  for (Py_ssize_t i = 0; i < PyTuple_Size(items); i++)
    if (!add_item(order, PyTuple_GetItem(items, i))) return false;
  return true;
}

void qv_py_order_destroy(qv_py_order *order) {
  qv_request_destroy(order->request);
  qv_program_destroy(order->extended);
  qv_arena_release(&order->arena);
}
