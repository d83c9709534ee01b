/* Products of matrices and vectors become sites, so that the host can give them to OpenBLAS. */
#include "codegen/steps.h"

#include "mlir-c/AffineExpr.h"
#include "mlir-c/Dialect/Linalg.h"

/* Up to this many multiplications for each matrix, loops beat a call and the library's start. */
enum { SMALL_PRODUCT = 512 };

enum { B = QV_LOOP_BATCH, M = QV_LOOP_ROW, N = QV_LOOP_COLUMN, K = QV_LOOP_SUM };

/* Each op's loops, in the order of its indexing maps' dimensions. */
static const struct {
  const char *name;
  uint8_t loops[QV_LOOP_COUNT];
} products[] = {
    {"linalg.matmul", {M, N, K}}, {"linalg.batch_matmul", {B, M, N, K}},
    {"linalg.matvec", {M, K}},    {"linalg.batch_matvec", {B, M, K}},
    {"linalg.vecmat", {N, K}},    {"linalg.batch_vecmat", {B, N, K}},
    {"linalg.dot", {K}},
};

static bool has_blas_type(MlirOperation op) {
  qv_dtype dtype = qv_codegen_shape(mlirValueGetType(qv_operand(op, 0))).dtype;
  for (size_t i = 0; i < 3; i++)
    if (!qv_codegen_is_array(qv_operand(op, i)) ||
        qv_codegen_shape(mlirValueGetType(qv_operand(op, i))).dtype != dtype)
      return false;
  return dtype == QV_DTYPE_FLOAT64 || dtype == QV_DTYPE_FLOAT32 || dtype == QV_DTYPE_COMPLEX128 ||
         dtype == QV_DTYPE_COMPLEX64;
}

/* False where a map does more than order the loops, or an operand lacks one of its own. */
static bool find_axes(MlirOperation op, const uint8_t *loops, int32_t axes[3][QV_LOOP_COUNT]) {
  static const uint8_t foreign[] = {N, M, K};
  MlirAttribute maps = mlirLinalgGetIndexingMapsAttribute(op);
  for (size_t i = 0; i < 3; i++) {
    for (size_t loop = 0; loop < QV_LOOP_COUNT; loop++) axes[i][loop] = -1;
    MlirAffineMap map = mlirAffineMapAttrGetValue(mlirArrayAttrGetElement(maps, (intptr_t)i));
    if (!mlirAffineMapIsProjectedPermutation(map)) return false;
    for (int32_t axis = 0; axis < mlirAffineMapGetNumResults(map); axis++)
      axes[i][loops[mlirAffineDimExprGetPosition(mlirAffineMapGetResult(map, axis))]] = axis;
    if (axes[i][foreign[i]] >= 0) return false;
  }
  return true;
}

static bool is_small(MlirOperation op, int32_t axes[3][QV_LOOP_COUNT]) {
  double work = 1;
  for (size_t loop = M; loop < QV_LOOP_COUNT; loop++) {
    int64_t extent = 1;
    for (size_t i = 0; i < 3; i++)
      if (axes[i][loop] >= 0) extent = qv_extent(qv_operand(op, i), axes[i][loop]);
    if (extent < 0) return false;
    work *= (double)extent;
  }
  return work <= SMALL_PRODUCT;
}

bool qv_codegen_host_product(qv_codegen *self, MlirOperation op) {
  size_t row = 0;
  while (row < QV_COUNT_OF(products) && !qv_op_is(op, products[row].name)) row++;
  int32_t axes[3][QV_LOOP_COUNT];
  if (row == QV_COUNT_OF(products) || qv_operand_count(op) != 3 || !has_blas_type(op) ||
      !find_axes(op, products[row].loops, axes) || is_small(op, axes))
    return false;
  qv_codegen_replace_by_site(self, op,
                             (qv_site){.kind = QV_SITE_PRODUCT,
                                       .axes = qv_codegen_keep(self, axes, 1, sizeof axes),
                                       .loop_count = QV_LOOP_COUNT});
  return true;
}
