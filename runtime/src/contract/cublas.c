/* The toolkit that builds this need not have cuBLAS, so its few types are stated here. */
#include "contract/cublas.h"

#include "base/error.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

enum { SUCCESS, PLAIN = 0, TRANSPOSED = 1 };

typedef int batched_gemm(void *handle, int a_operation, int b_operation, int m, int n, int k,
                         const void *alpha, const void *a, int lda, long long a_stride,
                         const void *b, int ldb, long long b_stride, const void *beta, void *c,
                         int ldc, long long c_stride, int count);

struct qv_cublas {
  void *handle;
  int (*destroy)(void *handle);
  batched_gemm *single_gemm, *double_gemm;
};

/* It stays loaded, as the driver holds its kernels. */
static void *open_library(void) {
  const int flags = RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE;
  const char *path = secure_getenv("QVMAP_CUBLAS");
  if (path && *path) return dlopen(path, flags);
  for (int version = CUDA_VERSION / 1000; version >= 12; version--) {
    char name[32];
    (void)snprintf(name, sizeof name, "libcublas.so.%d", version);
    void *library = dlopen(name, flags);
    if (library) return library;
  }
  return NULL;
}

qv_cublas *qv_cublas_open(CUstream stream) {
  void *library = open_library();
  if (!library) return NULL;
  int (*create)(void **out_handle) = dlsym(library, "cublasCreate_v2");
  int (*set_stream)(void *handle, CUstream stream) = dlsym(library, "cublasSetStream_v2");
  qv_cublas found = {.destroy = dlsym(library, "cublasDestroy_v2"),
                     .single_gemm = dlsym(library, "cublasCgemmStridedBatched"),
                     .double_gemm = dlsym(library, "cublasZgemmStridedBatched")};
  dlclose(library);
  if (!create || !set_stream || !found.destroy || !found.single_gemm || !found.double_gemm ||
      create(&found.handle) != SUCCESS)
    return NULL;
  qv_cublas *cublas = set_stream(found.handle, stream) == SUCCESS ? malloc(sizeof *cublas) : NULL;
  if (cublas)
    *cublas = found;
  else
    (void)found.destroy(found.handle);
  return cublas;
}

void qv_cublas_close(qv_cublas *cublas) {
  if (cublas) (void)cublas->destroy(cublas->handle);
  free(cublas);
}

/* Its matrices are column-major, so it computes the transpose: the right one's times the left. */
qv_status qv_cublas_multiply(const qv_cublas *cublas, const qv_tile_launch *launch,
                             qv_precision precision) {
  _Alignas(16) static const double double_one[2] = {1, 0}, zero[2] = {0};
  _Alignas(16) static const float single_one[2] = {1, 0};
  const qv_tile_product *p = launch->product;
  bool is_single = precision == QV_PRECISION_F32;
  int rows = 1 << p->row_bits, columns = 1 << p->column_bits, terms = 1 << p->term_bits;
  int result = (is_single ? cublas->single_gemm : cublas->double_gemm)(
      cublas->handle, TRANSPOSED, PLAIN, columns, rows, terms,
      is_single ? (const void *)single_one : double_one, qv_tile_pointer(launch->right), terms,
      (long long)columns * terms, qv_tile_pointer(launch->left), terms, (long long)rows * terms,
      zero, qv_tile_pointer(launch->out), columns, (long long)rows * columns, 1 << p->batch_bits);
  if (result == SUCCESS) return QV_OK;
  return qv_status_create(QV_CODE_DEVICE, "cuBLAS could not multiply two matrices (its status %d)",
                          result);
}
