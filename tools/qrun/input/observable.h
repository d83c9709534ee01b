/* What follows --expval or --variance: a Pauli sum, a text file of one, or a .npy matrix. */
#ifndef QV_QRUN_INPUT_OBSERVABLE_H
#define QV_QRUN_INPUT_OBSERVABLE_H

#include "driver/driver.h"
#include "flags/command.h"

/* Adds its result to the request. `order` is that of a matrix's qubits. */
bool qv_observable_request(qv_request *request, qv_observable_flag flag, const qv_lowered *circuit,
                           qv_bit_order order, qv_diagnostic_sink sink);

/* The file that it would name: "h.npy" for "h.npy:0,2". The caller frees it. */
char *qv_observable_path(const char *argument);

#endif
