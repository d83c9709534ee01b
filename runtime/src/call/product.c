/* The site of a product: finds its matrices, and multiplies those that OpenBLAS does not. */
#include "call/product.h"

#include <inttypes.h>

static double real_at(const char *data, int64_t index, bool is_double) {
  return is_double ? ((const double *)data)[index] : ((const float *)data)[index];
}

static void add_at(char *data, int64_t index, bool is_double, double term) {
  if (is_double)
    ((double *)data)[index] += term;
  else
    ((float *)data)[index] += (float)term;
}

static void multiply_element(const qv_product *product, int64_t row, int64_t column) {
  const qv_matrix *a = &product->a;
  const qv_matrix *b = &product->b;
  const qv_matrix *c = &product->c;
  bool is_double = product->dtype == QV_DTYPE_FLOAT64 || product->dtype == QV_DTYPE_COMPLEX128;
  bool is_complex = product->dtype == QV_DTYPE_COMPLEX64 || product->dtype == QV_DTYPE_COMPLEX128;
  int64_t parts = is_complex ? 2 : 1;
  double real = 0;
  double imaginary = 0;
  for (int64_t k = 0; k < a->columns; k++) {
    int64_t left = parts * ((row * a->row_stride) + (k * a->column_stride));
    int64_t right = parts * ((k * b->row_stride) + (column * b->column_stride));
    double left_real = real_at(a->data, left, is_double);
    double right_real = real_at(b->data, right, is_double);
    real += left_real * right_real;
    if (!is_complex) continue;
    double left_imaginary = real_at(a->data, left + 1, is_double);
    double right_imaginary = real_at(b->data, right + 1, is_double);
    real -= left_imaginary * right_imaginary;
    imaginary += (left_real * right_imaginary) + (left_imaginary * right_real);
  }
  int64_t at = parts * ((row * c->row_stride) + (column * c->column_stride));
  add_at(c->data, at, is_double, real);
  if (is_complex) add_at(c->data, at + 1, is_double, imaginary);
}

static void multiply_by_loops(const qv_product *product) {
  for (int64_t row = 0; row < product->c.rows; row++)
    for (int64_t column = 0; column < product->c.columns; column++)
      multiply_element(product, row, column);
}

typedef struct loop_nest {
  int64_t extents[QV_LOOP_COUNT];
  int64_t strides[3][QV_LOOP_COUNT];
} loop_nest;

static qv_status find_loops(const qv_site *site, const qv_view *views, loop_nest *nest) {
  for (size_t loop = 0; loop < QV_LOOP_COUNT; loop++) {
    bool is_known = false;
    nest->extents[loop] = 1;
    for (size_t i = 0; i < 3; i++) {
      int32_t axis = site->axes[(i * QV_LOOP_COUNT) + loop];
      nest->strides[i][loop] = axis < 0 ? 0 : views[i].strides[axis];
      if (axis < 0) continue;
      QV_REQUIRE(!is_known || nest->extents[loop] == views[i].shape[axis],
                 "the product of %s and %s into %s has extents that differ: %" PRId64
                 " and %" PRId64,
                 qv_shape_format(&views[0]).text, qv_shape_format(&views[1]).text,
                 qv_shape_format(&views[2]).text, nest->extents[loop], views[i].shape[axis]);
      nest->extents[loop] = views[i].shape[axis];
      is_known = true;
    }
  }
  return QV_OK;
}

static qv_matrix matrix_of(const qv_view *views, const loop_nest *nest, size_t operand,
                           int64_t batch) {
  static const size_t loops[3][2] = {
      {QV_LOOP_ROW, QV_LOOP_SUM}, {QV_LOOP_SUM, QV_LOOP_COLUMN}, {QV_LOOP_ROW, QV_LOOP_COLUMN}};
  const size_t *along = loops[operand];
  const int64_t *strides = nest->strides[operand];
  int64_t size = (int64_t)qv_dtype_size(views[operand].dtype);
  return (qv_matrix){(char *)views[operand].data + (batch * strides[QV_LOOP_BATCH] * size),
                     nest->extents[along[0]], nest->extents[along[1]], strides[along[0]],
                     strides[along[1]]};
}

qv_status qv_perform_product(qv_function *function, const qv_site *site) {
  const qv_view *views = function->views;
  loop_nest nest = {0};
  QV_TRY(find_loops(site, views, &nest));
  for (size_t loop = 0; loop < QV_LOOP_COUNT; loop++)
    if (nest.extents[loop] <= 0) return QV_OK;
  for (int64_t batch = 0; batch < nest.extents[QV_LOOP_BATCH]; batch++) {
    qv_product product = {views->dtype, matrix_of(views, &nest, 0, batch),
                          matrix_of(views, &nest, 1, batch), matrix_of(views, &nest, 2, batch)};
    if (qv_blas_multiply(function, product))
      function->report.blas_calls++;
    else
      multiply_by_loops(&product);
  }
  return QV_OK;
}
