/* Written by qopt --emit=header. Link the matching object file and libqvmap. */
#ifndef QVMAP_EMBEDDED_results_H
#define QVMAP_EMBEDDED_results_H

#include <qvmap/qvmap.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The caller owns every array. Each is dense and in row-major order, a complex element is
 * a real and an imaginary part, and no result overlaps another array. */
QV_MUST_USE qv_status results(
    const double *arg0, /* float64[] */
    double *out0 /* float64[9] */);

/* For the functions of qvmap/embedded.h. */
qv_embedded *results_embedded(void);

#ifdef __cplusplus
}
#endif

#endif
