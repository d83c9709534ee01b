/* Reads an observable, as text or as terms, into a request; _core.pyi gives their forms. */
#include "core.h"

#include "program/program.h"
#include "qvmap/pauli_sum.h"

#include <string.h>

/* A multiple of a row's entry. It goes into a copy of the program, which other threads may read. */
static bool read_column(qv_py_order *order, double factor, uint32_t column, qv_real *out_real) {
  if (!order->extended && !qv_py_check(qv_program_copy(order->circuit->program, &order->extended)))
    return false;
  *out_real = (qv_real){.varies = true};
  qv_value constant;
  return qv_py_check(qv_program_add_parameter(order->extended, column, &out_real->value)) &&
         (factor == 1 ||
          (qv_py_check(qv_program_add_constant(order->extended, factor, &constant)) &&
           qv_py_check(qv_program_add_operation(order->extended, QV_OPERATOR_MUL, constant,
                                                out_real->value, &out_real->value))));
}

static bool read_matrix(qv_py_order *order, PyObject *description, qv_hermitian *out_matrix) {
  PyObject *qubits;
  const char *bytes;
  Py_ssize_t size;
  unsigned first_column;
  if (!PyArg_ParseTuple(description, "Oy#I", &qubits, &bytes, &size, &first_column) ||
      !qv_py_order_read_numbers(order, qubits, &out_matrix->qubits, &out_matrix->qubit_count))
    return false;
  size_t count = out_matrix->qubit_count > QV_MATRIX_MAX_TARGETS
                     ? 0
                     : (size_t)2 << 2 * out_matrix->qubit_count;
  if (!count || (size && (size_t)size != count * sizeof(double))) {
    PyErr_SetString(PyExc_ValueError, "a matrix does not fit its qubits");
    return false;
  }
  qv_real *entries = qv_py_order_allocate(order, count, sizeof *entries);
  if (!entries) return false;
  out_matrix->entries = entries;
  for (size_t i = 0; i < count; i++) {
    if (size)
      memcpy(&entries[i].constant, bytes + i * sizeof(double), sizeof(double));
    else if (!read_column(order, 1, first_column + (uint32_t)i, &entries[i]))
      return false;
  }
  return true;
}

static bool read_term(qv_py_order *order, PyObject *description, qv_observable_term *out_term) {
  double factor;
  long long column;
  const char *letters;
  PyObject *qubit_tuple, *matrix_tuple;
  const uint32_t *qubits;
  size_t count;
  if (!PyArg_ParseTuple(description, "dLsOO!", &factor, &column, &letters, &qubit_tuple,
                        &PyTuple_Type, &matrix_tuple) ||
      !qv_py_order_read_numbers(order, qubit_tuple, &qubits, &count))
    return false;
  if (strlen(letters) != count) {
    PyErr_SetString(PyExc_ValueError, "a term needs a letter for each qubit");
    return false;
  }
  size_t matrix_count = (size_t)PyTuple_Size(matrix_tuple);
  qv_pauli *paulis = qv_py_order_allocate(order, count, sizeof *paulis);
  qv_hermitian *matrices = qv_py_order_allocate(order, matrix_count, sizeof *matrices);
  if (!paulis || !matrices) return false;
  *out_term = (qv_observable_term){{.constant = factor}, paulis, count, matrices, matrix_count};
  for (size_t i = 0; i < count; i++) paulis[i] = (qv_pauli){qubits[i], letters[i]};
  for (size_t i = 0; i < matrix_count; i++)
    if (!read_matrix(order, PyTuple_GetItem(matrix_tuple, (Py_ssize_t)i), &matrices[i]))
      return false;
  return column < 0 || read_column(order, factor, (uint32_t)column, &out_term->coefficient);
}

static bool read_terms(qv_py_order *order, PyObject *tuple, qv_observable *out_observable) {
  Py_ssize_t count = PyTuple_Size(tuple);
  qv_observable_term *terms =
      count < 0 ? NULL : qv_py_order_allocate(order, (size_t)count, sizeof *terms);
  if (!terms) return false;
  for (Py_ssize_t i = 0; i < count; i++)
    if (!read_term(order, PyTuple_GetItem(tuple, i), &terms[i])) return false;
  *out_observable = (qv_observable){terms, (size_t)count};
  return true;
}

static bool parse_text(qv_py_order *order, const char *name, PyObject *text,
                       qv_pauli_sum **out_sum) {
  const qv_lowered *circuit = order->circuit;
  uint32_t count = qv_program_qubit_count(circuit->program);
  uint32_t *physical = NULL;
  if (count && circuit->qubit_register_count == count &&
      circuit->qubit_registers[0].physical_number >= 0) {
    physical = qv_py_order_allocate(order, count, sizeof *physical);
    if (!physical) return false;
    for (size_t i = 0; i < count; i++)
      physical[i] = (uint32_t)circuit->qubit_registers[i].physical_number;
  }
  return qv_py_check(qv_pauli_sum_parse(PyBytes_AsString(text), (size_t)PyBytes_Size(text), name,
                                        count, physical, out_sum));
}

bool qv_py_order_add_observable(qv_py_order *order, qv_result_kind kind, PyObject *description) {
  const char *name;
  PyObject *content;
  if (!PyArg_ParseTuple(description, "yO", &name, &content)) return false;
  qv_pauli_sum *sum = NULL;
  qv_observable observable = {0};
  if (PyBytes_Check(content) ? !parse_text(order, name, content, &sum)
                             : !read_terms(order, content, &observable))
    return false;
  if (sum) observable = qv_pauli_sum_observable(sum);
  qv_status status = kind == QV_RESULT_EXPVAL ? qv_request_add_expval(order->request, observable)
                                              : qv_request_add_variance(order->request, observable);
  qv_pauli_sum_destroy(sum);
  if (status == QV_OK) return true;
  qv_status named =
      qv_status_create(qv_status_code(status), "%s: %s", name, qv_status_message(status));
  qv_status_destroy(status);
  return qv_py_check(named);
}
