/* cuBLAS, loaded when a contraction has enough matrix products to repay that. */
#ifndef QV_CONTRACT_CUBLAS_H
#define QV_CONTRACT_CUBLAS_H

#include "contract/executor.h"
#include "cuda/gpu.h"

typedef struct qv_cublas qv_cublas;

/* For the selected GPU. NULL if the library is not there, or does not start. */
qv_cublas *qv_cublas_open(CUstream stream);
void qv_cublas_close(qv_cublas *cublas);

qv_status qv_cublas_multiply(const qv_cublas *cublas, const qv_tile_launch *launch,
                             qv_precision precision);

#endif
