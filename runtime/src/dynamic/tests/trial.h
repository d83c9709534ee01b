/* What the tests of dynamic circuits share. They run on the contexts of the tests of shots. */
#ifndef QV_DYNAMIC_TESTS_TRIAL_H
#define QV_DYNAMIC_TESTS_TRIAL_H

#include "dynamic/dynamic.h"
#include "shot_trial.h"

extern const test_case dynamic_random_cases[], dynamic_cases[];

/* It is made by the dynamic method, even for a static program. */
qv_status dynamic_try(qv_context *context, const qv_program *program, const qv_request *request,
                      qv_dynamic_way way, qv_walk_tuning tuning, qv_executable **out_executable);
/* On the first context. It destroys the program, and the request unless that is NULL. */
qv_executable *dynamic_executable(qv_program *program, qv_request *request, qv_dynamic_way way);

static inline qv_dynamic *dynamic_of(const qv_executable *executable) { return executable->state; }

/* All rows, with seed 1. */
shot_results dynamic_run(qv_executable *executable, qv_table table);

/* For writing programs. A control of -1 is none. A measurement's line is its bit plus one. */
qv_program *dynamic_program(uint32_t qubits, uint32_t bits);
void dynamic_gate(qv_program *program, qv_gate_kind kind, uint32_t target, int control);
void dynamic_turn(qv_program *program, qv_gate_kind kind, uint32_t target, qv_value angle);
qv_value dynamic_measure(qv_program *program, uint32_t qubit, uint32_t bit);
void dynamic_reset(qv_program *program, uint32_t qubit);
void dynamic_gate_if(qv_program *program, qv_value condition, qv_gate_kind kind, uint32_t target);

/* Measures one qubit after RY(angle) and resets it, `tosses` times, each into a bit of its own.
 * The other qubits are entangled with each other first. */
qv_program *dynamic_coin(uint32_t qubits, uint32_t tosses, double angle);

#define CHECK_NEAR(actual, expected, tolerance)                                                    \
  do {                                                                                             \
    double actual_ = (actual), expected_ = (expected);                                             \
    CHECK(fabs(actual_ - expected_) <= (tolerance), "%s is %.15g, not %.15g", #actual, actual_,    \
          expected_);                                                                              \
  } while (0)

#endif
