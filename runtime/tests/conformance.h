/* Runs a circuit in both precisions, and compares each with the reference. */
#ifndef QV_TESTS_CONFORMANCE_H
#define QV_TESTS_CONFORMANCE_H

#include "question.h"

typedef struct trial {
  const test_circuit *circuit;
  uint64_t seed;
  size_t rows;
  const double *table; /* TEST_PARAMETERS a row; NULL for random ones */
  /* Shrinks tiles at random, so that a few qubits cross every boundary. */
  bool small_geometry;
  /* Asks for a random marginal, measurement, bit order or set of outcomes. */
  bool random_request;
  const question *question; /* NULL for probabilities */
  double prepared_norm;     /* roughly; 0 for 1 */
  double f32_tolerance;     /* 0 for the default */
  bool by_tensors;
  uint32_t slice_width; /* of those; 0 for the default */
} trial;

void check_conformance(trial t);

/* Of its tables, with the cotangents. */
size_t count_columns(const trial *t);

enum { TEST_GUARD = 0x5a, TEST_TABLES = 4 };

/* The rows, cut into tables side by side. */
typedef struct table_set {
  qv_table tables[TEST_TABLES];
  double *by_row, *by_column;
} table_set;

/* A trial in one precision, with its answers. */
typedef struct setup {
  const trial *trial;
  const qv_program *program;
  const qv_request *request;
  const table_set *inputs;
  const double *expected, *scales;
  const char *label; /* of the way it is run, for messages */
  qv_precision precision;
  size_t stride, element_size; /* the results lie side by side in rows of this stride */
} setup;

/* Each back end's test defines these two. It may leave out a trial that would take too long. */
bool device_takes(const trial *t);
void check_on_device(setup s);

/* Runs the rows from `first_row` on. */
void run_setup(const setup *s, qv_executable *executable, size_t first_row, unsigned char *out);

/* `out` has a row more than the trial, and was filled with TEST_GUARD before the run. */
void compare_with_reference(const setup *s, const unsigned char *out);

/* It runs for each index below its count. A list of cases ends with zeros. */
typedef struct test_case {
  const char *name;
  void (*run)(int index);
  int count;
} test_case;

#define TEST_CASE(function, count) {#function, function, count}

static inline int count_cases(const test_case *cases) {
  int count = 0;
  while (cases[count].run) count++;
  return count;
}

enum { TEST_ANY_COUNT = -1 }; /* the variable QVMAP_TEST_SEEDS may set it */

extern const test_case conformance_cases[], gradient_cases[], tensor_cases[];
int test_case_count(const test_case *test);

/* For writing cases. */
uint64_t seed_of(int test, int index);
void check_and_destroy(test_circuit *circuit, trial t);
void ask_and_destroy(test_circuit *circuit, question *q, trial t);
void ask_for_each_kind(question *q, uint64_t *seed, uint32_t qubits, size_t terms);

#endif
