/* The Schur form of a small unitary matrix, which is diagonal. LAPACK has this, but loading it
 * would cost every run of the tools more than the rare fractional power does. */
#ifndef QV_QASM_SCHUR_H
#define QV_QASM_SCHUR_H

#include <stdbool.h>
#include <stddef.h>

/* Turns `matrix` (n by n, row by row) into V^H matrix V, with the eigenvalues on its diagonal. The
 * eigenvectors are V's columns, and orthonormal even where eigenvalues repeat. False if the
 * iteration does not converge. */
bool qv_qasm_schur(size_t n, double _Complex *matrix, double _Complex *out_vectors);

#endif
