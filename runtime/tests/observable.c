#include "observable.h"

#include "helpers.h"

#include <stdlib.h>

test_term *test_add_term(test_observable *observable, test_angle coefficient) {
  observable->terms = test_resize(observable->terms, observable->term_count, sizeof(test_term));
  observable->terms[observable->term_count] = (test_term){.coefficient = coefficient};
  return &observable->terms[observable->term_count++];
}

static test_angle random_weight(uint64_t *seed) {
  test_angle weight = {.offset = test_uniform(seed, -1, 1)};
  weight.parameter = (uint32_t)test_random(seed, TEST_PARAMETERS);
  weight.factor = test_random(seed, 3) ? 0 : 0.2;
  return weight;
}

void test_add_hermitian(test_term *term, uint64_t *seed, const uint32_t *qubits, size_t count) {
  size_t size = (size_t)1 << count;
  test_gate gate = {.kind = QV_GATE_MATRIX, .target_count = count, .angles = {random_weight(seed)}};
  for (size_t i = 0; i < count; i++) gate.targets[i] = qubits[i];
  gate.matrix = test_allocate(size * size, sizeof *gate.matrix);
  for (size_t i = 0; i < size; i++) {
    for (size_t j = 0; j <= i; j++) {
      double complex entry = test_uniform(seed, -1, 1);
      if (j < i) entry += I * test_uniform(seed, -1, 1);
      gate.matrix[i * size + j] = entry;
      gate.matrix[j * size + i] = conj(entry);
    }
  }
  test_add(&term->factors, gate);
}

test_observable test_random_observable(uint64_t *seed, uint32_t qubits, size_t terms) {
  enum { DIAGONAL, FEW_FLIPS, SHORT_WORDS, LONG_WORDS, MATRICES, MIXES };
  test_observable observable = {0};
  uint64_t mix = test_random(seed, MIXES), flips = test_random(seed, UINT64_C(1) << qubits);
  for (size_t left = terms ? 1 + test_random(seed, terms) : 0; left > 0; left--) {
    test_term *term = test_add_term(&observable, random_weight(seed));
    uint32_t order[TEST_MAX_QUBITS], used = 0;
    for (uint32_t i = 0; i < qubits; i++) order[i] = i;
    test_shuffle(seed, order, qubits);
    for (uint64_t i = mix == MATRICES ? test_random(seed, 3) : 0; i > 0; i--) {
      uint32_t width = 1 + (uint32_t)test_random(seed, 2);
      if (used + width > qubits) break;
      test_add_hermitian(term, seed, order + used, width);
      used += width;
    }
    for (uint64_t few = flips >> test_random(seed, 2); used < qubits; used++) {
      bool x = mix == FEW_FLIPS ? few >> order[used] & 1 : mix != DIAGONAL && test_random(seed, 2);
      bool z = test_random(seed, 2);
      if ((!x && !z) || ((mix == SHORT_WORDS || mix == MATRICES) && test_random(seed, 3))) continue;
      qv_gate_kind letter = x && z ? QV_GATE_Y : x ? QV_GATE_X : QV_GATE_Z;
      test_add_simple(&term->factors, letter, order[used], -1, (test_angle){0});
    }
  }
  return observable;
}

void test_observable_destroy(test_observable *observable) {
  for (size_t i = 0; i < observable->term_count; i++)
    test_circuit_destroy(&observable->terms[i].factors);
  free(observable->terms);
}

static qv_real real_of(qv_program *program, test_angle angle, double times) {
  angle.offset *= times;
  angle.factor *= times;
  if (angle.factor == 0) return (qv_real){.constant = angle.offset};
  return (qv_real){.varies = true, .value = test_angle_value(program, angle)};
}

static qv_hermitian hermitian_of(qv_program *program, const test_gate *gate) {
  size_t size = (size_t)1 << gate->target_count;
  qv_real *entries = test_allocate(2 * size * size, sizeof *entries);
  for (size_t i = 0; i < size * size; i++) {
    bool is_corner = i == size - 1 || i == size * (size - 1);
    test_angle weight = is_corner ? gate->angles[0] : (test_angle){.offset = 1};
    entries[2 * i] = real_of(program, weight, creal(gate->matrix[i]));
    entries[2 * i + 1] = real_of(program, weight, cimag(gate->matrix[i]));
  }
  return (qv_hermitian){gate->targets, gate->target_count, entries};
}

static qv_observable_term term_of(qv_program *program, const test_term *term) {
  qv_pauli *paulis = test_allocate(term->factors.gate_count, sizeof *paulis);
  qv_hermitian *matrices = test_allocate(term->factors.gate_count, sizeof *matrices);
  qv_observable_term result = {real_of(program, term->coefficient, 1), paulis, 0, matrices, 0};
  for (size_t i = 0; i < term->factors.gate_count; i++) {
    const test_gate *gate = &term->factors.gates[i];
    if (gate->matrix)
      matrices[result.matrix_count++] = hermitian_of(program, gate);
    else
      paulis[result.pauli_count++] = (qv_pauli){gate->targets[0], "XYZ"[gate->kind - QV_GATE_X]};
  }
  return result;
}

void test_request_observable(qv_request *request, qv_program *program, qv_result_kind kind,
                             const test_observable *observable) {
  size_t count = observable->term_count;
  qv_observable_term *terms = test_allocate(count, sizeof *terms);
  for (size_t i = 0; i < count; i++) terms[i] = term_of(program, &observable->terms[i]);
  CHECK_OK((kind == QV_RESULT_EXPVAL ? qv_request_add_expval : qv_request_add_variance)(
      request, (qv_observable){terms, count}));
  for (size_t i = 0; i < count; i++) {
    for (size_t j = 0; j < terms[i].matrix_count; j++) free((void *)terms[i].matrices[j].entries);
    free((void *)terms[i].matrices);
    free((void *)terms[i].paulis);
  }
  free(terms);
}
