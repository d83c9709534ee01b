/* Seeded circuits that are rich in gates that cancel, merge and commute, and in near misses. */
#ifndef QV_PASSES_TESTS_RANDOM_CIRCUIT_H
#define QV_PASSES_TESTS_RANDOM_CIRCUIT_H

#include "tests/unitary.h"

enum { RANDOM_INPUTS = 3, RANDOM_BITS = 2 };

typedef struct random_circuit {
  MlirModule module; /* the caller's */
  double row[RANDOM_INPUTS];
  unitary expected; /* on that row, worked out without the IR */
  size_t gate_count;
} random_circuit;

random_circuit random_circuit_create(MlirContext context, uint64_t seed);

/* With measurements, resets, writes and conditions among the gates, so `expected` means nothing. */
random_circuit random_dynamic_circuit_create(MlirContext context, uint64_t seed);

#endif
