#include "reference.h"

#include "helpers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void set2(double complex *m, double complex a, double complex b, double complex c,
                 double complex d) {
  m[0] = a;
  m[1] = b;
  m[2] = c;
  m[3] = d;
}

/* exp(-i angle/2 A B), with A on the first target. */
static void pauli_rotation(qv_gate_kind first, qv_gate_kind second, double angle,
                           double complex *m) {
  double complex a[4], b[4];
  reference_matrix(first, &angle, a);
  reference_matrix(second, &angle, b);
  for (int i = 0; i < 4; i++)
    for (int j = 0; j < 4; j++)
      m[4 * i + j] = (i == j) * cos(angle / 2) -
                     I * sin(angle / 2) * a[2 * (i % 2) + j % 2] * b[2 * (i / 2) + j / 2];
}

void reference_matrix(qv_gate_kind kind, const double *angles, double complex *m) {
  double a = angles[0], c = cos(a / 2), s = sin(a / 2);
  /* clang-format off */
  switch (kind) {
  case QV_GATE_GPHASE: m[0] = cexp(I * a); break;
  case QV_GATE_X: set2(m, 0, 1, 1, 0); break;
  case QV_GATE_Y: set2(m, 0, -I, I, 0); break;
  case QV_GATE_Z: set2(m, 1, 0, 0, -1); break;
  case QV_GATE_H: set2(m, M_SQRT1_2, M_SQRT1_2, M_SQRT1_2, -M_SQRT1_2); break;
  case QV_GATE_S: set2(m, 1, 0, 0, I); break;
  case QV_GATE_SDG: set2(m, 1, 0, 0, -I); break;
  case QV_GATE_T: set2(m, 1, 0, 0, (1 + I) * M_SQRT1_2); break;
  case QV_GATE_TDG: set2(m, 1, 0, 0, (1 - I) * M_SQRT1_2); break;
  case QV_GATE_SX: set2(m, (1 + I) / 2, (1 - I) / 2, (1 - I) / 2, (1 + I) / 2); break;
  case QV_GATE_SXDG: set2(m, (1 - I) / 2, (1 + I) / 2, (1 + I) / 2, (1 - I) / 2); break;
  case QV_GATE_P: set2(m, 1, 0, 0, cexp(I * a)); break;
  case QV_GATE_RX: set2(m, c, -I * s, -I * s, c); break;
  case QV_GATE_RY: set2(m, c, -s, s, c); break;
  case QV_GATE_RZ: set2(m, c - I * s, 0, 0, c + I * s); break;
  case QV_GATE_U:
    set2(m, c, -cexp(I * angles[2]) * s, cexp(I * angles[1]) * s, cexp(I * (angles[1] + angles[2])) * c);
    break;
  case QV_GATE_SWAP:
    for (int i = 0; i < 16; i++) m[i] = i == 0 || i == 6 || i == 9 || i == 15;
    break;
  case QV_GATE_RXX: pauli_rotation(QV_GATE_X, QV_GATE_X, a, m); break;
  case QV_GATE_RYY: pauli_rotation(QV_GATE_Y, QV_GATE_Y, a, m); break;
  case QV_GATE_RZZ: pauli_rotation(QV_GATE_Z, QV_GATE_Z, a, m); break;
  case QV_GATE_RZX: pauli_rotation(QV_GATE_Z, QV_GATE_X, a, m); break;
  default: test_fail(__FILE__, __LINE__, "the reference lacks gate kind %d", (int)kind);
  }
  /* clang-format on */
}

static void apply(const test_gate *gate, const double complex *matrix, double complex *state,
                  size_t amplitudes) {
  size_t size = (size_t)1 << gate->target_count, offsets[1 << QV_MATRIX_MAX_TARGETS] = {0};
  for (size_t i = 0; i < size; i++)
    for (size_t t = 0; t < gate->target_count; t++) offsets[i] |= (i >> t & 1) << gate->targets[t];
  size_t fixed = offsets[size - 1], ones = 0;
  for (size_t i = 0; i < gate->control_count; i++) {
    fixed |= (size_t)1 << gate->controls[i].qubit;
    ones |= (size_t)!gate->controls[i].negated << gate->controls[i].qubit;
  }
  double complex old[1 << QV_MATRIX_MAX_TARGETS];
  for (size_t base = 0; base < amplitudes; base++) {
    if ((base & fixed) != ones) continue;
    for (size_t i = 0; i < size; i++) old[i] = state[base | offsets[i]];
    for (size_t i = 0; i < size; i++) {
      double complex sum = 0;
      for (size_t j = 0; j < size; j++) sum += matrix[i * size + j] * old[j];
      state[base | offsets[i]] = sum;
    }
  }
}

static double value_of(test_angle angle, const double *row) {
  return angle.offset + angle.factor * row[angle.parameter];
}

/* A matrix gate depends on the row in one way in a circuit, and in another in an observable. */
static void apply_all(const test_circuit *circuit, bool are_factors, const double *row,
                      double complex *state, size_t amplitudes) {
  for (size_t g = 0; g < circuit->gate_count; g++) {
    const test_gate *gate = &circuit->gates[g];
    double angles[3];
    for (size_t i = 0; i < 3; i++) angles[i] = value_of(gate->angles[i], row);
    size_t size = (size_t)1 << gate->target_count;
    double complex *matrix = test_allocate(size * size, sizeof *matrix);
    if (gate->matrix)
      memcpy(matrix, gate->matrix, size * size * sizeof *matrix);
    else
      reference_matrix(gate->kind, angles, matrix);
    if (gate->matrix && are_factors) {
      matrix[size - 1] *= angles[0];
      matrix[size * (size - 1)] *= angles[0];
    } else if (gate->matrix) {
      for (size_t j = 0; j < size; j++) matrix[j] *= cexp(I * angles[0]);
    }
    apply(gate, matrix, state, amplitudes);
    free(matrix);
  }
}

void reference_apply(test_gate gate, const double *row, double complex *state, size_t amplitudes) {
  apply_all(&(test_circuit){.gates = &gate, .gate_count = 1}, false, row, state, amplitudes);
}

double complex *reference_state(const test_circuit *circuit, const double *row) {
  size_t amplitudes = (size_t)1 << circuit->qubit_count;
  double complex *state = test_allocate(amplitudes, sizeof *state);
  state[0] = 1;
  for (size_t i = 0; circuit->is_prepared && i < (size_t)1 << circuit->prepared_count; i++) {
    size_t index = 0;
    for (uint32_t j = 0; j < circuit->prepared_count; j++)
      index |= (i >> j & 1) << circuit->prepared[j];
    state[index] = row[TEST_PARAMETERS + 2 * i] + I * row[TEST_PARAMETERS + 2 * i + 1];
  }
  apply_all(circuit, false, row, state, amplitudes);
  return state;
}

double complex *reference_observe(const test_observable *observable, const double *row,
                                  const double complex *state, size_t amplitudes) {
  double complex *sum = test_allocate(amplitudes, sizeof *sum);
  double complex *image = test_allocate(amplitudes, sizeof *image);
  for (size_t t = 0; t < observable->term_count; t++) {
    const test_term *term = &observable->terms[t];
    memcpy(image, state, amplitudes * sizeof *image);
    apply_all(&term->factors, true, row, image, amplitudes);
    for (size_t i = 0; i < amplitudes; i++) sum[i] += value_of(term->coefficient, row) * image[i];
  }
  free(image);
  return sum;
}
