/* What to measure, and how precisely. */
#ifndef QVMAP_REQUEST_H
#define QVMAP_REQUEST_H

#include "qvmap/observable.h"
#include "qvmap/status.h"

/* A new request asks, in f64, for the probability of every outcome of k result bits: the classical
 * bits that the program measures into, ascending, or all its qubits if it measures nothing. It is
 * checked against a program when an executable is created. */
typedef struct qv_request qv_request;

/* The type of the amplitudes and of the results. Parameters and angles are always f64. */
typedef enum qv_precision { QV_PRECISION_F64, QV_PRECISION_F32 } qv_precision;

/* Which end of a column's number the first result bit is. */
typedef enum qv_bit_order { QV_BIT_ORDER_LSB, QV_BIT_ORDER_MSB } qv_bit_order;

/* AUTO takes the one of the lower estimated cost, among those that can give the results. */
typedef enum qv_method_kind {
  QV_METHOD_AUTO,
  QV_METHOD_STATEVECTOR,
  QV_METHOD_TENSOR, /* contracts tensor networks; it gives neither shots nor derivatives */
} qv_method_kind;

typedef enum qv_result_kind {
  QV_RESULT_PROBS,
  QV_RESULT_STATE,
  QV_RESULT_EXPVAL,
  QV_RESULT_VARIANCE,
  QV_RESULT_SAMPLES,
  QV_RESULT_JACOBIAN,
  QV_RESULT_VJP,
} qv_result_kind;

QV_API QV_MUST_USE qv_status qv_request_create(qv_request **out_request);

/* Accepts NULL. */
QV_API void qv_request_destroy(qv_request *request);

QV_API QV_MUST_USE qv_status qv_request_set_precision(qv_request *request, qv_precision precision);
QV_API QV_MUST_USE qv_status qv_request_set_bit_order(qv_request *request, qv_bit_order order);

QV_API QV_MUST_USE qv_status qv_request_set_method(qv_request *request, qv_method_kind method);

/* Takes every run as a part of a batch of this many rows. On the CPU, a few rows of 5 to 11 qubits
 * have a plan of their own, which rounds differently. With 0, the default, each run chooses by its
 * own rows. With any other number there is one plan, and cutting a table into runs changes no bit.
 */
QV_API QV_MUST_USE qv_status qv_request_set_batch_rows(qv_request *request, uint64_t rows);

/* Lets large tensors, and a state that passes the memory limit, be held compressed. Each stored
 * number may then be off by `bound` times the largest among its neighbours in a tensor, or the root
 * mean square of the state's amplitudes. The bound is below 1, and 0 keeps all exact. The
 * executable's info estimates what that does to the results. */
QV_API QV_MUST_USE qv_status qv_request_set_compression(qv_request *request, double bound);

/* How long the tensor method searches for an order of contraction, at most. The seconds are one
 * core's, and are turned into a count of steps, so the plan does not depend on the machine. With 0,
 * the default, it searches in proportion to the time that the best order so far would take. */
QV_API QV_MUST_USE qv_status qv_request_set_search_time(qv_request *request, double seconds);

/* Has the tensor method contract only one of `count` parts of its slices. `count` is a power of
 * two. The parts' results add up to the whole's, so a variance has no parts. */
QV_API QV_MUST_USE qv_status qv_request_set_part(qv_request *request, uint64_t index,
                                                 uint64_t count);

/* Makes these distinct qubits the result bits, in this order, whatever the program measures. */
QV_API QV_MUST_USE qv_status qv_request_set_qubits(qv_request *request, const uint32_t *qubits,
                                                   size_t count);

/* Adds a column for one outcome; a request with outcomes has no other columns. bits[i] is the value
 * of result bit i, whatever the bit order, and `count` must be k, which may pass 64. */
QV_API QV_MUST_USE qv_status qv_request_add_outcome(qv_request *request, const bool *bits,
                                                    size_t count);

/* Adds two columns, the real and the imaginary part of one amplitude of the state. bits[i] is the
 * value of qubit i, and `count` must be n. A request with amplitudes has no other columns, and its
 * one result is of the kind QV_RESULT_STATE. */
QV_API QV_MUST_USE qv_status qv_request_add_amplitude(qv_request *request, const bool *bits,
                                                      size_t count);

/* Each of these adds a result, and all results come from one simulation of a row. A request that
 * has any has only those, in that order, and takes neither qubits nor outcomes from the
 * functions above. They copy all that their arguments point to. */

/* The probabilities of these distinct qubits' outcomes, or with NULL of a new request's. */
QV_API QV_MUST_USE qv_status qv_request_add_probs(qv_request *request, const uint32_t *qubits,
                                                  size_t count);

/* The amplitudes of all n qubits, global phase included, in the request's bit order: 2^(n + 1)
 * columns, a real and an imaginary part for each. */
QV_API QV_MUST_USE qv_status qv_request_add_state(qv_request *request);

/* One column each: <H>, and <H^2> - <H>^2. */
QV_API QV_MUST_USE qv_status qv_request_add_expval(qv_request *request, qv_observable observable);
QV_API QV_MUST_USE qv_status qv_request_add_variance(qv_request *request, qv_observable observable);

/* With shots, each row is measured that many times: probabilities become frequencies, and
 * expectation values and variances sampled estimates. 0 makes them exact again. A run's options
 * hold the seed. */
QV_API QV_MUST_USE qv_status qv_request_set_shots(qv_request *request, uint64_t shots);

/* The outcome of each shot, for k result bits that are chosen as for qv_request_add_probs. It is
 * the number of the column that its probability would have, as max(1, ceil(k / 64)) columns of
 * uint64_t, the least significant first. All samples and frequencies of a request are of the same
 * shots. */
QV_API QV_MUST_USE qv_status qv_request_add_samples(qv_request *request, const uint32_t *qubits,
                                                    size_t count);

/* Derivatives of the request's exact *values*: the m columns of all the results added before them,
 * or of a new request's. They are by these `count` distinct parameters, or with NULL by all. A
 * request may have several of one kind, which share their work, but not both kinds, and no value
 * may follow them. Matrix gates are taken to be unitary. */

/* m * count columns: the derivatives of the first value, then those of the second, and so on. */
QV_API QV_MUST_USE qv_status qv_request_add_jacobian(qv_request *request,
                                                     const uint32_t *parameters, size_t count);

/* `count` columns: the derivatives of the sum of the values, each times a *cotangent*. A row's
 * tables then hold its m cotangents after the program's parameters. */
QV_API QV_MUST_USE qv_status qv_request_add_vjp(qv_request *request, const uint32_t *parameters,
                                                size_t count);

/* Leaves the derivatives as the only results: the values are not written, and take no slices. */
QV_API QV_MUST_USE qv_status qv_request_omit_values(qv_request *request);

#endif
