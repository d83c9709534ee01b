/* A circuit's results and observables, into a request. */
#include "lower/listing.h"
#include "lower/lowering.h"

static uint32_t *read_qubits(MlirAttribute list) {
  uint32_t *qubits = qv_allocate(qv_list_length(list), sizeof *qubits);
  for (size_t i = 0; i < qv_list_length(list); i++) qubits[i] = (uint32_t)qv_list_entry(list, i);
  return qubits;
}

/* What a term points to. */
typedef struct term_storage {
  uint32_t *qubits;
  qv_real *numbers;
  qv_pauli *paulis;
  qv_hermitian *matrices;
} term_storage;

static qv_observable_term read_term(const qv_lowering *self, MlirOperation op, term_storage *out) {
  MlirStringRef letters = mlirStringAttrGetValue(qv_attribute(op, "paulis"));
  MlirAttribute widths = qv_attribute(op, "matrices");
  *out = (term_storage){read_qubits(qv_attribute(op, "qubits")),
                        qv_allocate(qv_operand_count(op), sizeof(qv_real)),
                        qv_allocate(letters.length, sizeof(qv_pauli)),
                        qv_allocate(qv_list_length(widths), sizeof(qv_hermitian))};
  for (size_t i = 0; i < qv_operand_count(op); i++) {
    qv_real *number = &out->numbers[i];
    number->varies = !qv_match_f64(qv_operand(op, i), &number->constant);
    number->value = qv_operand_value(self, op, i);
  }
  for (size_t i = 0; i < letters.length; i++)
    out->paulis[i] = (qv_pauli){out->qubits[i], letters.data[i]};
  const uint32_t *qubits = out->qubits + letters.length;
  const qv_real *entries = out->numbers + 1;
  for (size_t i = 0; i < qv_list_length(widths); i++) {
    size_t width = (size_t)qv_list_entry(widths, i);
    out->matrices[i] = (qv_hermitian){qubits, width, entries};
    qubits += width;
    entries += (size_t)2 << (2 * width);
  }
  return (qv_observable_term){out->numbers[0], out->paulis, letters.length, out->matrices,
                              qv_list_length(widths)};
}

static qv_status add_observable(qv_lowering *self, qv_op_class op_class) {
  size_t count = self->terms.count;
  self->terms.count = 0;
  qv_observable_term *terms = qv_allocate(count, sizeof *terms);
  term_storage *storage = qv_allocate(count, sizeof *storage);
  for (size_t i = 0; i < count; i++) {
    terms[i] = read_term(self, self->terms.items[i], &storage[i]);
    qv_list_term(self->listing, &terms[i]);
  }
  qv_observable observable = {terms, count};
  qv_status status = op_class == QV_OP_EXPVAL ? qv_request_add_expval(self->request, observable)
                                              : qv_request_add_variance(self->request, observable);
  for (size_t i = 0; i < count; i++) {
    free(storage[i].qubits);
    free(storage[i].numbers);
    free(storage[i].paulis);
    free(storage[i].matrices);
  }
  free(storage);
  free(terms);
  return status;
}

bool qv_lower_shots(qv_lowering *self, MlirOperation op) {
  if (self->listing) fprintf(self->listing, "shots %u\n", qv_number(op, "count"));
  return (self->request || qv_accepted(op, qv_request_create(&self->request))) &&
         qv_accepted(op, qv_request_set_shots(self->request, qv_number(op, "count")));
}

bool qv_lower_result(qv_lowering *self, MlirOperation op, qv_op_class op_class) {
  MlirAttribute list = qv_attribute(op, "qubits");
  MlirOperation exit = qv_last_op(mlirOperationGetBlock(op));
  bool is_alone = qv_operand_count(exit) == 1 && qv_same(qv_operand(exit, 0), qv_result(op));
  if (op_class == QV_OP_PROBS && !list.ptr && is_alone) return true;
  if (!self->request && !qv_accepted(op, qv_request_create(&self->request))) return false;
  uint32_t *qubits = list.ptr ? read_qubits(list) : NULL;
  qv_status status = op_class == QV_OP_PROBS
                         ? qv_request_add_probs(self->request, qubits, qv_list_length(list))
                     : op_class == QV_OP_SAMPLES
                         ? qv_request_add_samples(self->request, qubits, qv_list_length(list))
                     : op_class == QV_OP_STATE ? qv_request_add_state(self->request)
                                               : add_observable(self, op_class);
  qv_list_result(self->listing, qv_op_name(op) + strlen("qv."), qubits, qv_list_length(list));
  free(qubits);
  return qv_accepted(op, status);
}
