/* Asynchronous runs. Only a QV_DEVICE_CUDA context runs behind the caller's back: the others take
 * the same calls, and finish each before it returns. */
#ifndef QVMAP_STREAM_H
#define QVMAP_STREAM_H

#include "qvmap/executable.h"

/* Work on a stream is done in order. Any thread may use a stream or an event. Destroy them before
 * their context. */
typedef struct qv_stream qv_stream;

/* A point in a stream. */
typedef struct qv_event qv_event;

QV_API QV_MUST_USE qv_status qv_stream_create(qv_context *context, qv_stream **out_stream);

/* Works on the caller's own CUstream or cudaStream_t, which is of the primary context of the first
 * GPU, and outlives the result. NULL is CUDA's legacy default stream. The context must be
 * QV_DEVICE_CUDA. */
QV_API QV_MUST_USE qv_status qv_stream_wrap(qv_context *context, void *cuda_stream,
                                            qv_stream **out_stream);

/* Waits for its work, and drops a fault that no call has returned. Accepts NULL. */
QV_API void qv_stream_destroy(qv_stream *stream);

/* The CUstream, or NULL without a GPU. */
QV_API void *qv_stream_native(const qv_stream *stream);

/* Waits for all its work, and returns the first fault of that work that no call has returned. */
QV_API QV_MUST_USE qv_status qv_stream_synchronize(qv_stream *stream);

/* Where a run's shots come from. A row's depend on the seed and on its number, which is `first_row`
 * plus its place in the run, so a batch may be cut into runs anywhere. */
typedef struct qv_randomness {
  uint64_t seed, first_row;
} qv_randomness;

/* Zero is the default of every field. */
typedef struct qv_submit_options {
  qv_stream *stream; /* Default: the context's own, which qv_context_synchronize waits for. */
  bool synchronous;  /* wait for this run, and return its fault */
  qv_randomness randomness;
  uint64_t reserved[4];
} qv_submit_options;

/* As qv_executable_run, but it may return before the work is done. `options` may be NULL. Buffers
 * in device or pinned memory must be left alone until then. Ordinary memory is done with when the
 * call returns, so results there make it wait, as a progress callback does. A fault comes from this
 * call if it waited, and else from the next synchronisation of the stream. */
QV_API QV_MUST_USE qv_status qv_executable_submit(qv_executable *executable, const qv_table *tables,
                                                  size_t table_count, const qv_slice *out_results,
                                                  size_t result_count,
                                                  const qv_submit_options *options);

/* Waits for all that was submitted to the context, and returns the first fault of its own stream.
 */
QV_API QV_MUST_USE qv_status qv_context_synchronize(qv_context *context);

QV_API QV_MUST_USE qv_status qv_event_create(qv_context *context, qv_event **out_event);

/* Accepts NULL. */
QV_API void qv_event_destroy(qv_event *event);

/* The event happens when the work now on the stream is done. NULL is the context's own stream. */
QV_API QV_MUST_USE qv_status qv_event_record(qv_event *event, qv_stream *stream);

/* Later work on the stream starts after the event, as it is now recorded. */
QV_API QV_MUST_USE qv_status qv_stream_wait_for(qv_stream *stream, qv_event *event);

/* An event that was never recorded has happened. */
QV_API QV_MUST_USE qv_status qv_event_query(qv_event *event, bool *out_happened);
QV_API QV_MUST_USE qv_status qv_event_synchronize(qv_event *event);

/* Waits for two recorded events, and gives the time from the first to the second. */
QV_API QV_MUST_USE qv_status qv_event_seconds_between(qv_event *first, qv_event *second,
                                                      double *out_seconds);

#endif
