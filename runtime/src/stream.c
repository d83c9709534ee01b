/* Streams and events. Without a GPU all work is done by the time it is submitted, and little is
 * left of either. */
#include "backend.h"
#include "base/error.h"

#include <stdlib.h>

struct qv_event {
  qv_context *context;
  void *native;
  double recorded_at; /* 0 until then */
};

/* Evaluates `call` during the context's turn. */
#define IN_TURN(context, call) (qv_context_begin_turn(context), qv_context_end_turn(context, call))

static const qv_gpu_calls *gpu_of(const qv_context *context) { return context->backend->gpu; }

qv_status qv_stream_resolve(qv_context *context, qv_stream **stream) {
  if (!*stream) *stream = &context->stream;
  QV_REQUIRE((*stream)->context == context, "the stream belongs to another context");
  return QV_OK;
}

static qv_status open_stream(qv_stream wanted, qv_stream **out_stream) {
  qv_context *context = wanted.context;
  qv_stream *stream = malloc(sizeof *stream);
  if (!stream) return qv_status_out_of_memory();
  *stream = wanted;
  qv_status status = QV_OK;
  if (gpu_of(context))
    status = IN_TURN(context, gpu_of(context)->open_stream(context->device, stream));
  if (status == QV_OK)
    *out_stream = stream;
  else
    free(stream);
  return status;
}

qv_status qv_stream_create(qv_context *context, qv_stream **out_stream) {
  QV_REQUIRE_POINTER(out_stream);
  *out_stream = NULL;
  QV_REQUIRE_POINTER(context);
  return open_stream((qv_stream){.context = context}, out_stream);
}

qv_status qv_stream_wrap(qv_context *context, void *cuda_stream, qv_stream **out_stream) {
  QV_REQUIRE_POINTER(out_stream);
  *out_stream = NULL;
  QV_REQUIRE_POINTER(context);
  QV_REQUIRE(gpu_of(context), "a CUDA stream needs a context for QV_DEVICE_CUDA");
  return open_stream((qv_stream){.context = context, .native = cuda_stream, .is_borrowed = true},
                     out_stream);
}

void qv_stream_destroy(qv_stream *stream) {
  if (!stream) return;
  qv_context *context = stream->context;
  qv_context_begin_turn(context);
  if (gpu_of(context)) gpu_of(context)->close_stream(context->device, stream);
  qv_context_end_turn(context, QV_OK);
  qv_status_destroy(stream->fault.status);
  free(stream);
}

void *qv_stream_native(const qv_stream *stream) { return stream ? stream->native : NULL; }

/* Waits for a stream, or else an event. Other threads may take turns meanwhile. */
static qv_status block(qv_context *context, qv_stream *stream, const qv_event *event) {
  const qv_gpu_calls *gpu = gpu_of(context);
  if (!gpu) return QV_OK;
  QV_TRY(qv_context_wait_until_started(context));
  qv_trace_span span = qv_trace_begin(context->options.trace, "wait");
  qv_status status = stream ? gpu->block(context->device, stream->native, NULL)
                            : gpu->block(context->device, NULL, event->native);
  double seconds = qv_trace_end(span);
  qv_context_begin_turn(context);
  context->profile.wait_seconds += seconds;
  gpu->collect(context->device, false);
  if (stream) status = qv_status_first(qv_fault_take(&stream->fault), status);
  return qv_context_end_turn(context, status);
}

qv_status qv_stream_synchronize(qv_stream *stream) {
  QV_REQUIRE_POINTER(stream);
  return block(stream->context, stream, NULL);
}

qv_status qv_context_synchronize(qv_context *context) {
  QV_REQUIRE_POINTER(context);
  qv_status status = block(context, &context->stream, NULL);
  qv_context_begin_turn(context);
  if (gpu_of(context)) gpu_of(context)->collect(context->device, true);
  return qv_context_end_turn(context, status);
}

qv_status qv_event_create(qv_context *context, qv_event **out_event) {
  QV_REQUIRE_POINTER(out_event);
  *out_event = NULL;
  QV_REQUIRE_POINTER(context);
  qv_event *event = malloc(sizeof *event);
  if (!event) return qv_status_out_of_memory();
  *event = (qv_event){.context = context};
  qv_status status = QV_OK;
  if (gpu_of(context))
    status = IN_TURN(context, gpu_of(context)->open_event(context->device, &event->native));
  if (status == QV_OK)
    *out_event = event;
  else
    free(event);
  return status;
}

void qv_event_destroy(qv_event *event) {
  if (!event) return;
  qv_context *context = event->context;
  qv_context_begin_turn(context);
  if (gpu_of(context)) gpu_of(context)->close_event(context->device, event->native);
  qv_context_end_turn(context, QV_OK);
  free(event);
}

qv_status qv_event_record(qv_event *event, qv_stream *stream) {
  QV_REQUIRE_POINTER(event);
  qv_context *context = event->context;
  QV_TRY(qv_stream_resolve(context, &stream));
  qv_context_begin_turn(context);
  const qv_gpu_calls *gpu = gpu_of(context);
  qv_status status = gpu ? gpu->record(context->device, event->native, stream->native) : QV_OK;
  if (status == QV_OK) event->recorded_at = qv_trace_now();
  return qv_context_end_turn(context, status);
}

qv_status qv_stream_wait_for(qv_stream *stream, qv_event *event) {
  QV_REQUIRE_POINTER(event);
  qv_context *context = event->context;
  QV_TRY(qv_stream_resolve(context, &stream));
  if (!gpu_of(context)) return QV_OK;
  return IN_TURN(context,
                 gpu_of(context)->wait_for(context->device, stream->native, event->native));
}

qv_status qv_event_query(qv_event *event, bool *out_happened) {
  QV_REQUIRE_POINTER(event);
  QV_REQUIRE_POINTER(out_happened);
  qv_context *context = event->context;
  *out_happened = !gpu_of(context);
  if (!gpu_of(context)) return QV_OK;
  return IN_TURN(context, gpu_of(context)->query(context->device, event->native, out_happened));
}

qv_status qv_event_synchronize(qv_event *event) {
  QV_REQUIRE_POINTER(event);
  return block(event->context, NULL, event);
}

static qv_status time_events(const qv_event *first, const qv_event *second, double *out_seconds) {
  const qv_context *context = first->context;
  QV_REQUIRE(first->recorded_at && second->recorded_at, "an event has not been recorded");
  *out_seconds = second->recorded_at - first->recorded_at;
  if (!gpu_of(context)) return QV_OK;
  float milliseconds;
  QV_TRY(gpu_of(context)->milliseconds_between(context->device, first->native, second->native,
                                               &milliseconds));
  *out_seconds = 1e-3 * milliseconds;
  return QV_OK;
}

qv_status qv_event_seconds_between(qv_event *first, qv_event *second, double *out_seconds) {
  QV_REQUIRE_POINTER(first);
  QV_REQUIRE_POINTER(second);
  QV_REQUIRE_POINTER(out_seconds);
  QV_REQUIRE(first->context == second->context, "the events belong to different contexts");
  QV_TRY(qv_event_synchronize(first));
  QV_TRY(qv_event_synchronize(second));
  return IN_TURN(first->context, time_events(first, second, out_seconds));
}
