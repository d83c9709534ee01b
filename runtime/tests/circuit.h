/* A plain circuit for tests: it becomes a program for the runtime, and the reference runs it as is.
 */
#ifndef QV_TESTS_CIRCUIT_H
#define QV_TESTS_CIRCUIT_H

#include "qvmap/qvmap.h"

#include <complex.h>

enum { TEST_MAX_QUBITS = 24, TEST_PARAMETERS = 6 };

/* offset + factor * the row's parameter; a factor of 0 makes it a constant. */
typedef struct test_angle {
  double offset, factor;
  uint32_t parameter;
} test_angle;

typedef struct test_gate {
  qv_gate_kind kind;
  size_t target_count, control_count;
  uint32_t targets[QV_MATRIX_MAX_TARGETS];
  qv_control controls[TEST_MAX_QUBITS];
  test_angle angles[3];
  /* A matrix gate is this unitary with its first row multiplied by exp(i angles[0]). */
  double complex *matrix;
} test_gate;

typedef struct test_circuit {
  uint32_t qubit_count;
  size_t gate_count, capacity;
  test_gate *gates;
  /* The amplitudes of a prepared state follow a row's parameters. */
  bool is_prepared;
  uint32_t prepared_count, prepared[TEST_MAX_QUBITS];
} test_circuit;

uint64_t test_random(uint64_t *seed, uint64_t bound);
double test_uniform(uint64_t *seed, double low, double high);
void test_shuffle(uint64_t *seed, uint32_t *numbers, size_t count);

/* That many of its qubits, in a random order, start in a prepared state. */
void test_prepare(test_circuit *circuit, uint64_t *seed, uint32_t count);
size_t test_columns(const test_circuit *circuit);

test_gate *test_add(test_circuit *circuit, test_gate gate);
/* A table gate on one target with up to one control (-1 for none). */
void test_add_simple(test_circuit *circuit, qv_gate_kind kind, uint32_t target, int control,
                     test_angle angle);
/* A gate of that shape on random qubits, with random angles. */
test_gate *test_add_random(test_circuit *circuit, uint64_t *seed, qv_gate_kind kind,
                           size_t matrix_targets, size_t controls);
/* A general one-qubit gate on each qubit. */
void test_add_layer(test_circuit *circuit, uint64_t *seed);

/* Layers of general gates, each followed by a ring of CX. */
test_circuit test_layered_circuit(uint32_t qubits, size_t layers);

/* Layers of rotations, each followed by controlled ones on alternate pairs of neighbours. */
test_circuit test_brickwork_circuit(uint32_t qubits, uint32_t layers);

/* Each seed has its own mix of gates, so that runs of phases, flips or constants all occur. */
test_circuit test_random_circuit(uint64_t *seed, uint32_t qubits, size_t gates);
void test_circuit_destroy(test_circuit *circuit);

qv_value test_angle_value(qv_program *program, test_angle angle);
/* `shift`, unless it is NULL, is added to the first angle of a gate that is no matrix. */
void test_program_add(qv_program *program, const test_gate *gate, const qv_value *shift);
/* With a classical bit for each qubit, and no measurement. */
qv_program *test_program(const test_circuit *circuit);
qv_program *test_layered_program(uint32_t qubits, size_t layers);

/* Random rows, the same each time. The caller frees them. */
double *test_table(size_t rows);
/* With both buffers packed. */
qv_status test_run(qv_executable *executable, const double *table, size_t rows, void *out);

#endif
