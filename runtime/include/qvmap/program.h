/* A circuit, free of any target: gates whose operands are expressions of a row's parameters. */
#ifndef QVMAP_PROGRAM_H
#define QVMAP_PROGRAM_H

#include "qvmap/gate.h"
#include "qvmap/operator.h"
#include "qvmap/status.h"

/* Every addition is checked, and one that fails leaves the program as it was. One thread at a time
 * may add to a program; any number may read it. */
typedef struct qv_program qv_program;

/* A real number that a row determines. It belongs to the program that returned it. */
typedef uint32_t qv_value;

typedef struct qv_control {
  uint32_t qubit;
  bool negated; /* the gate acts where this qubit is 0 */
} qv_control;

typedef struct qv_gate {
  qv_gate_kind kind;
  const uint32_t *targets;
  size_t target_count;
  const qv_control *controls;
  size_t control_count;
  const qv_value *operands;
  size_t operand_count;
  qv_location location; /* optional; errors of a run name it */
} qv_gate;

/* All qubits start in |0>. A row of a table has `parameter_count` columns. */
QV_API QV_MUST_USE qv_status qv_program_create(uint32_t qubit_count, uint32_t bit_count,
                                               uint32_t parameter_count, qv_program **out_program);

/* Accepts NULL. */
QV_API void qv_program_destroy(qv_program *program);

QV_API QV_MUST_USE qv_status qv_program_add_constant(qv_program *program, double constant,
                                                     qv_value *out_value);

/* The row's entry in column `index`. */
QV_API QV_MUST_USE qv_status qv_program_add_parameter(qv_program *program, uint32_t index,
                                                      qv_value *out_value);

/* A unary operator ignores `b`. */
QV_API QV_MUST_USE qv_status qv_program_add_operation(qv_program *program, qv_operator op,
                                                      qv_value a, qv_value b, qv_value *out_value);

/* Copies all that `gate` points to. */
QV_API QV_MUST_USE qv_status qv_program_add_gate(qv_program *program, const qv_gate *gate);

/* These distinct qubits start in a state of each row's own, and not in |0>. Its 2^count amplitudes
 * are the columns from `first_column` on, each as a real and an imaginary part, and are used as
 * they are. The first qubit is the least significant bit of an index. A program has at most one
 * such state, and gets it before any gate. `location` is optional; errors of a run name it. */
QV_API QV_MUST_USE qv_status qv_program_prepare_state(qv_program *program, const uint32_t *qubits,
                                                      size_t count, uint32_t first_column,
                                                      qv_location location);

/* A copy of a program without a prepared state, in which these qubits start in one. Its amplitudes
 * are 2^(count + 1) further parameters, after the program's own. */
QV_API QV_MUST_USE qv_status qv_program_copy_with_state(const qv_program *program,
                                                        const uint32_t *qubits, size_t count,
                                                        qv_program **out_program);

/* A qubit may go into several bits; a bit keeps the last that it got. A measurement is *terminal*
 * if it is under no condition, nothing but terminal measurements later acts on its qubit, and its
 * outcome is neither read nor overwritten under a condition. Results that are not of the bits are
 * taken before the terminal measurements, and are the mean over the outcomes of all others. */
QV_API QV_MUST_USE qv_status qv_program_add_measure(qv_program *program, uint32_t qubit,
                                                    uint32_t bit);

/* The same with a place, which errors of a run name. */
QV_API QV_MUST_USE qv_status qv_program_add_measure_at(qv_program *program, uint32_t qubit,
                                                       uint32_t bit, qv_location location);

/* A measurement that writes no bit, and is never terminal. Its value is 0 or 1, also where a
 * condition skips it. `location` is optional. */
QV_API QV_MUST_USE qv_status qv_program_add_outcome(qv_program *program, uint32_t qubit,
                                                    qv_location location, qv_value *out_value);

/* Puts the qubit into |0>, whatever it is entangled with. `location` is optional. */
QV_API QV_MUST_USE qv_status qv_program_add_reset(qv_program *program, uint32_t qubit,
                                                  qv_location location);

/* What the bit holds at this point: 0 or 1, and 0 before it is written. Like any value, it may go
 * into arithmetic, angles and conditions. */
QV_API QV_MUST_USE qv_status qv_program_read_bit(qv_program *program, uint32_t bit,
                                                 qv_value *out_value);

/* The bit becomes 1 if the value is not 0, and is a result bit as a measured one is. */
QV_API QV_MUST_USE qv_status qv_program_write_bit(qv_program *program, uint32_t bit,
                                                  qv_value value);

/* The gates, measurements, resets and writes between these two happen only where `condition` is not
 * 0. Pairs may nest, and all must have ended when an executable is created. */
QV_API QV_MUST_USE qv_status qv_program_begin_if(qv_program *program, qv_value condition,
                                                 qv_location location);
QV_API QV_MUST_USE qv_status qv_program_end_if(qv_program *program);

QV_API uint32_t qv_program_qubit_count(const qv_program *program);
QV_API uint32_t qv_program_bit_count(const qv_program *program);
QV_API uint32_t qv_program_parameter_count(const qv_program *program);
QV_API size_t qv_program_gate_count(const qv_program *program);

/* The qubit that was last measured into `bit`, or -1 if none was. */
QV_API int64_t qv_program_bit_source(const qv_program *program, uint32_t bit);

/* Whether anything measures into the bit or writes it, which makes it a result bit. */
QV_API bool qv_program_writes_bit(const qv_program *program, uint32_t bit);

#endif
