/* Runs a circuit on every instruction set and precision, and compares each with the reference. */
#ifndef QV_TESTS_CONFORMANCE_H
#define QV_TESTS_CONFORMANCE_H

#include "question.h"

typedef struct trial {
  const test_circuit *circuit;
  uint64_t seed;
  size_t rows;
  const double *table; /* TEST_PARAMETERS a row; NULL for random ones */
  /* Shrinks tiles and blocks at random, so that a few qubits cross every boundary. */
  bool small_geometry;
  /* Asks for a random marginal, measurement, bit order or set of outcomes. */
  bool random_request;
  const question *question; /* NULL for probabilities */
  double prepared_norm;     /* roughly; 0 for 1 */
  double f32_tolerance;     /* 0 for the default */
} trial;

/* Also demands the same bits for other thread counts, memory limits and places in the table. */
void check_conformance(trial t);

#endif
