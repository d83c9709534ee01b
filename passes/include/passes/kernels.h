/* The generator of the CPU's specialised kernels. Only a program that links qv_kernels has it. */
#ifndef QV_PASSES_KERNELS_H
#define QV_PASSES_KERNELS_H

#include "qvmap/jit.h"

/* Machine code for a plan that libqvmap's CPU back end wrote, as runtime/src/cpu/special/sketch.h
 * describes both. */
qv_status qv_generate_cpu_kernels(const void *plan, size_t size, qv_kernel_code *out_code);

/* Turns off the passes of LLVM's code generator that make no kernel faster. That holds for all that
 * the process then compiles, so call it only where kernels are all. */
void qv_skip_needless_llvm_passes(void);

#endif
