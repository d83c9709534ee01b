/* Links an object file that needs nothing else into code that runs wherever it is copied. */
#ifndef QV_PASSES_KERNELS_FLATTEN_H
#define QV_PASSES_KERNELS_FLATTEN_H

#include "qvmap/jit.h"

/* Kernel i's function has this name, followed by i. */
#define QV_KERNEL_PREFIX "kernel_"

/* The object is LLVM's, for x86-64. The code starts with a qv_code_directory. */
qv_status qv_kernels_flatten(const char *object, size_t count, qv_kernel_code *out_code);

#endif
