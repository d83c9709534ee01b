/* A circuit's qubits, by the numbers that users type. */
#ifndef QV_QRUN_INPUT_QUBITS_H
#define QV_QRUN_INPUT_QUBITS_H

#include "driver/driver.h"

/* Each qubit's number, for the caller to free; NULL unless the qubits are physical. */
uint32_t *qv_qubits_physical_numbers(const qv_lowered *circuit);

/* The program's qubits of these `count` numbers, or with NULL its first `count`; reversed if the
 * order is QV_BIT_ORDER_MSB. The caller frees them. NULL after an error, which names `flag`. */
uint32_t *qv_qubits_find(const qv_lowered *circuit, const uint32_t *numbers, size_t count,
                         qv_bit_order order, const char *flag, qv_diagnostic_sink sink);

#endif
