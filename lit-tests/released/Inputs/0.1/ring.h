/* Written by qopt --emit=header. Link the matching object file and libqvmap. */
#ifndef QVMAP_EMBEDDED_ring_H
#define QVMAP_EMBEDDED_ring_H

#include <qvmap/qvmap.h>

#ifdef __cplusplus
extern "C" {
#endif

#define RING_QUBITS 8
#define RING_INPUTS 1
#define RING_RESULT_BITS 1
#define RING_OUTPUTS 2

/* Reads rows of INPUTS parameters, and writes rows of OUTPUTS probabilities. The first
 * result bit is the least significant of a column's number. The caller owns both buffers. */
QV_MUST_USE qv_status ring(size_t rows, const double *params, double *out_probs);

/* A new program, for any other request. End it with qv_program_destroy. */
QV_MUST_USE qv_status ring_program(qv_program **out_program);

/* The name of each column of a row, in UTF-8, and then NULL. */
extern const char *const ring_input_names[2];

/* For the functions of qvmap/embedded.h. */
qv_embedded *ring_embedded(void);

#ifdef __cplusplus
}
#endif

#endif
