/* Runs contractions on a device. */
#ifndef QV_TENSOR_CONTRACTOR_H
#define QV_TENSOR_CONTRACTOR_H

#include "backend.h"
#include "tensor/contraction.h"

typedef struct qv_contractor_options {
  qv_context *context;
  qv_device device; /* CPU or CUDA; with CUDA, `context->gpu` has started before a create */
  qv_precision precision;
  double compression;    /* the error bound of large intermediates; 0 keeps them exact */
  uint64_t memory_limit; /* on that device */
} qv_contractor_options;

typedef struct qv_contraction_cost {
  /* The least memory that it runs in: one row and one slice at a time, on one thread. */
  double bytes;
  /* For all slices, on the context's threads: once a run, and for each row. */
  double shared_seconds, row_seconds;
} qv_contraction_cost;

/* Pure and quick, and needs no GPU to have started. `bytes` depends on neither the threads nor the
 * machine, since it decides the slices and so the bits of a result. */
qv_contraction_cost qv_contraction_estimate(const qv_contraction *contraction,
                                            const qv_contractor_options *options);

/* Entries are complex, each as a real and an imaginary part. All of this is in the host's memory.
 */
typedef struct qv_leaf_entries {
  const double *constants; /* the same in every run of a contractor */
  size_t constant_count;
  const double *varying; /* row after row, `varying_count` entries each */
  size_t varying_count, rows;
} qv_leaf_entries;

/* The sum of some slices of one contraction. Its bits depend on the contraction, the slices and the
 * row's entries alone: not on the threads, the other rows or tasks, or the memory limit. */
typedef struct qv_contraction_task {
  size_t contraction;
  uint64_t first_slice, slice_count; /* a power of two, and a multiple of it */
  /* Written, in the host's memory and in f64: for each row, 2^output_count complex numbers. There
   * is one row if the last tensor does not vary. */
  double *sums;
  /* Written for each such row: an estimate of the absolute error that compression put into any of
   * its sums. NULL without compression. */
  double *errors;
} qv_contraction_task;

typedef struct qv_contractor_run {
  qv_leaf_entries entries;
  const qv_contraction_task *tasks; /* sorted by contraction, and then by slice */
  size_t task_count;
  qv_progress_callback progress; /* may be NULL */
  void *progress_user;
} qv_contractor_run;

/* All these are called in the context's turn. The contractions outlive the contractor, and each
 * fits the limit by its estimate. It allocates as its runs need, so creating one is cheap. */
typedef struct qv_contractor qv_contractor;

qv_status qv_contractor_create(const qv_contractor_options *options,
                               const qv_contraction *contractions, size_t count,
                               qv_contractor **out_contractor);
void qv_contractor_destroy(qv_contractor *contractor);

/* The most that its runs take, on its device; and the least limit that it could be created with. */
uint64_t qv_contractor_workspace_bytes(const qv_contractor *contractor);
uint64_t qv_contractor_least_bytes(const qv_contractor *contractor);

/* Returns when the sums are written. What is the same for all rows, or all slices, it does once
 * where the memory allows. */
qv_status qv_contractor_run_tasks(qv_contractor *contractor, const qv_contractor_run *run);

#endif
