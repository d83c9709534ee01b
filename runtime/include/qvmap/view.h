/* Arrays of any rank and strides, and an executable mapped over some of their axes. */
#ifndef QVMAP_VIEW_H
#define QVMAP_VIEW_H

#include "qvmap/stream.h"

/* NumPy's types of these names. New ones go at the end. */
typedef enum qv_dtype {
  QV_DTYPE_FLOAT64,
  QV_DTYPE_FLOAT32,
  QV_DTYPE_FLOAT16,
  QV_DTYPE_COMPLEX128,
  QV_DTYPE_COMPLEX64,
  QV_DTYPE_BOOL,
  QV_DTYPE_INT8,
  QV_DTYPE_INT16,
  QV_DTYPE_INT32,
  QV_DTYPE_INT64,
  QV_DTYPE_UINT8,
  QV_DTYPE_UINT16,
  QV_DTYPE_UINT32,
  QV_DTYPE_UINT64,
  QV_DTYPE_COUNT
} qv_dtype;

/* "float64" and 8; NULL and 0 for a number that names no type. */
QV_API const char *qv_dtype_name(qv_dtype dtype);
QV_API size_t qv_dtype_size(qv_dtype dtype);

#define QV_VIEW_MAX_RANK 32

/* It does not own its data. Strides count elements, and may be negative or zero. */
typedef struct qv_view {
  void *data;
  qv_dtype dtype;
  size_t rank;
  int64_t shape[QV_VIEW_MAX_RANK];
  int64_t strides[QV_VIEW_MAX_RANK];
} qv_view;

/* Gives a view the strides of a row-major array of its shape. False if its size overflows. */
QV_API bool qv_view_make_dense(qv_view *view, size_t *out_bytes);

/* Axis b of a batch runs along axes[b] of the view, or for an input along none if that is -1. The
 * view's other axes, in row-major order, are one row's columns. */
typedef struct qv_mapped_view {
  const qv_view *view;
  const int32_t *axes;
} qv_mapped_view;

/* Calls add to these. */
typedef struct qv_work_counts {
  uint64_t plans;
  uint64_t runs; /* of an executable, each on any number of rows */
  uint64_t allocations, bytes_allocated;
  uint64_t copies, bytes_copied;
  uint64_t reserved[4];
} qv_work_counts;

/* Runs a row for each point of a batch with `batch_rank` axes, or one row if that is 0. Inputs are
 * float64 or complex128, and results real or complex in the request's precision, or for samples
 * uint64; a complex element is two columns. Views that are tables and slices are used where they
 * lie, and others pass through a small buffer. An error's row counts the points in row-major order.
 * `counts` may be NULL. */
QV_API QV_MUST_USE qv_status qv_executable_map(qv_executable *executable, size_t batch_rank,
                                               const qv_mapped_view *inputs, size_t input_count,
                                               const qv_mapped_view *out_results,
                                               size_t result_count, qv_work_counts *counts);

/* The same with a seed for shots. A point's row number is `first_row` plus its place in row-major
 * order, whatever the views' strides. */
QV_API QV_MUST_USE qv_status qv_executable_map_seeded(qv_executable *executable, size_t batch_rank,
                                                      const qv_mapped_view *inputs,
                                                      size_t input_count,
                                                      const qv_mapped_view *out_results,
                                                      size_t result_count, qv_randomness randomness,
                                                      qv_work_counts *counts);

#endif
