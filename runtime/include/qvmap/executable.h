/* A program and a request, planned once for a context and then run on any number of tables. */
#ifndef QVMAP_EXECUTABLE_H
#define QVMAP_EXECUTABLE_H

#include "qvmap/context.h"
#include "qvmap/program.h"
#include "qvmap/request.h"

/* Any thread may run an executable, also while another does. */
typedef struct qv_executable qv_executable;

/* Parameter c of row r is data[r * row_stride + c * column_stride]. Strides count elements, and may
 * be negative or zero. `data` may be NULL if there are no columns. */
typedef struct qv_table {
  const double *data;
  size_t rows;
  size_t columns;
  ptrdiff_t row_stride;
  ptrdiff_t column_stride;
} qv_table;

/* Row r's results are `columns` adjacent elements from data + r * row_stride, as double or float by
 * the request's precision, or for samples as uint64_t. Nothing between the rows is touched. */
typedef struct qv_slice {
  void *data;
  size_t rows;
  size_t columns;
  ptrdiff_t row_stride;
} qv_slice;

typedef struct qv_executable_info {
  size_t result_count;
  size_t result_bits;     /* of the first result, if that is probabilities or samples */
  size_t columns;         /* of the first result */
  size_t parameter_count; /* the columns of a run's tables, cotangents included */
  size_t element_size;
  uint32_t simulated_qubits; /* those left in the state after pruning */
  size_t passes;             /* over one row's state */
  /* The floating-point operations that the plan spends on an amplitude; an FMA is one. */
  double operations_per_amplitude;
  uint64_t state_bytes;         /* of one row */
  uint64_t min_workspace_bytes; /* the least limit on the host's memory that it runs under */
  uint64_t workspace_bytes;     /* the most that a run takes under this context's limit */
  /* A table of a multiple of this many rows keeps every thread and vector lane busy. */
  size_t row_multiple;
  qv_device device;       /* CPU or CUDA: the one that all this describes, which AUTO may change */
  uint64_t min_gpu_bytes; /* the least GPU memory limit, for buffers that are on the GPU */
  /* How many ranks share a row. With 1, a rank runs what rows it likes. With more, all of the
   * communicator's ranks make the same calls with the same tables, and each gets all results or the
   * same failure. */
  uint32_t ranks;
  /* STATEVECTOR or TENSOR. With tensors, `simulated_qubits` is the width, that is the most indices
   * on one tensor of a slice, `state_bytes` is that tensor's size, and there are no passes. */
  qv_method_kind method;
  uint64_t networks;     /* that a row's results need */
  uint64_t contractions; /* that are left once equal ones are merged */
  uint64_t slices;       /* of all of them together */
  /* Real multiply-adds for a row, and the time that they take on `device`. The time is an estimate,
   * good to a factor of two to four. */
  double row_operations, row_seconds;
  double shared_seconds; /* for what a run does once for all rows, which `row_seconds` leaves out */
  /* Of the choices that depend on the memory limit and change the bits of results; 0 without any.
   * Runs of one program and request with equal digests agree bit for bit on one device, in batches
   * of one size. */
  uint64_t plan_digest;
  /* The largest absolute error that compression may have put into a result of any run so far. */
  double error_estimate;
  /* A state that no one memory holds is taken in pieces of this many qubits, and else it is 0.
   * `passes` then counts those over the stored state, and `exchanges` of them end between ranks. */
  uint32_t piece_qubits;
  bool is_compressed;
  size_t exchanges;
  uint64_t reserved[16];
} qv_executable_info;

/* Called now and then on the thread that started the run, with the share that is done, from 0 to 1.
 * Returning false ends the run with QV_CODE_CANCELLED. It must not use the run's context. */
typedef bool (*qv_progress_callback)(void *user, double fraction);

/* Plans the run. The executable keeps nothing of `program` or `request`; a NULL request is a new
 * one. A state or a row of results that cannot fit is QV_CODE_OUT_OF_MEMORY, with the sizes. */
QV_API QV_MUST_USE qv_status qv_executable_create(qv_context *context, const qv_program *program,
                                                  const qv_request *request,
                                                  qv_executable **out_executable);

/* Accepts NULL. */
QV_API void qv_executable_destroy(qv_executable *executable);

QV_API qv_executable_info qv_executable_describe(const qv_executable *executable);

/* Describes the plan for people: its method, width and memory, and the work for so many rows. As
 * snprintf, it writes at most `size` bytes and returns the length of the whole text. */
QV_API size_t qv_executable_explain(const qv_executable *executable, uint64_t rows, char *out_text,
                                    size_t size);

/* 0 past the last result. */
QV_API size_t qv_executable_result_columns(const qv_executable *executable, size_t result);

/* In bytes: the info's `element_size`, or 8 for samples. 0 past the last result. */
QV_API size_t qv_executable_result_element_size(const qv_executable *executable, size_t result);

/* Lowers this executable's memory limit, so that fewer states are in flight. Fails, and changes
 * nothing, below min_workspace_bytes. States on a GPU are not in the host's memory, and stay. */
QV_API QV_MUST_USE qv_status qv_executable_limit_memory(qv_executable *executable, uint64_t bytes);

/* A NULL callback removes it. */
QV_API void qv_executable_set_progress(qv_executable *executable, qv_progress_callback callback,
                                       void *user);

/* Writes each row's probabilities to its row of `out_probs`. The caller owns both buffers. A row's
 * result on one device is the same, bit for bit, for any thread count and wherever the row stands
 * in a table; for tables of other sizes, see qv_request_set_batch_rows. A non-finite angle is
 * QV_CODE_NON_FINITE, with the first such row and its gate; after any failure `out_probs` holds no
 * meaning. Only a run with more rows than those before it by its plan allocates, or one that
 * branches on measurements or fetches specialised kernels. */
QV_API QV_MUST_USE qv_status qv_executable_probs(qv_executable *executable, qv_table params,
                                                 qv_slice out_probs);

/* The same for any request, with a slice for each of its results. A row's parameters are its
 * columns of all the tables, side by side. Every table and slice has the same number of rows: a
 * table that all rows share has a row stride of 0. The slices' rows may interleave, but share no
 * element. A non-finite coefficient, entry or prepared amplitude is an error, as an angle is. */
QV_API QV_MUST_USE qv_status qv_executable_run(qv_executable *executable, const qv_table *tables,
                                               size_t table_count, const qv_slice *out_results,
                                               size_t result_count);

#endif
