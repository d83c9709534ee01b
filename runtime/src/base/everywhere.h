/* Marks a function in a header that compiles as C, and for the GPU's kernels. */
#ifndef QV_BASE_EVERYWHERE_H
#define QV_BASE_EVERYWHERE_H

#ifdef __CUDACC__
#define QV_EVERYWHERE static __host__ __device__ __forceinline__
#else
#define QV_EVERYWHERE static inline
#endif

#endif
