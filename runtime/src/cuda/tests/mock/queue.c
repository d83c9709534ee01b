/* The mock driver's streams and events. A stream is a queue of operations, which run when something
 * waits for them. Each stream has a simulated clock. */
#include "state.h"

#include "cuda/engine/emulator.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A caller that polls an event gets it in the end. */
enum { POLLS_THAT_WAIT = 1000 };

/* One recording of an event. */
typedef struct mark {
  int references, polls;
  CUstream stream; /* NULL once it has happened */
  double time;
} mark;

typedef struct operation {
  struct operation *next;
  unsigned kind; /* as in the settings' `eager`; 0 for marks, which never linger */
  double queued_at, seconds;
  mark *recorded, *awaited;
  CUDA_MEMCPY2D copy;
  int kernel;
  const qv_ptx_program *program;
  unsigned blocks, layers, threads, shared_bytes;
  _Alignas(16) char argument[];
} operation;

struct CUstream_st {
  CUstream next;
  CUcontext context;
  operation *first, *last;
  double time;
};

struct CUevent_st {
  CUcontext context;
  bool is_timed;
  mark *mark;
};

static CUstream streams;

static void drop_mark(mark *m) {
  if (m && --m->references == 0) free(m);
}

static char *host_pointer(CUdeviceptr address) {
  return (char *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr): the driver's type */
}

static void perform(CUcontext context, const operation *op) {
  mock_show_memory(true);
  qv_emulator_choose_ptx(op->program, op->shared_bytes);
  if (op->kind == MOCK_KERNELS &&
      (mock.kernels_before_crash-- == 0 ||
       !qv_emulator_launch(op->kernel, op->blocks, op->layers, op->threads, op->shared_bytes,
                           op->argument)))
    context->broken = CUDA_ERROR_ILLEGAL_ADDRESS;
  const CUDA_MEMCPY2D *copy = &op->copy;
  for (size_t row = 0; row < copy->Height; row++)
    memmove(host_pointer(copy->dstDevice + row * copy->dstPitch),
            host_pointer(copy->srcDevice + row * copy->srcPitch), copy->WidthInBytes);
  mock_show_memory(false);
}

static bool is_ready(const operation *op) { return !op->awaited || !op->awaited->stream; }

static void run_first(CUstream stream) {
  operation *op = stream->first;
  stream->first = op->next;
  stream->time = fmax(stream->time, op->awaited ? op->awaited->time : op->queued_at) + op->seconds;
  if (!stream->context->broken) perform(stream->context, op);
  mock.counts.queued -= op->kind != 0;
  if (op->recorded) {
    op->recorded->stream = NULL;
    op->recorded->time = stream->time;
  }
  drop_mark(op->recorded);
  drop_mark(op->awaited);
  free(op);
}

static void run_eager(void) {
  for (bool has_run = true; has_run;) {
    has_run = false;
    for (CUstream s = streams; s; s = s->next)
      for (; s->first && is_ready(s->first) && !(s->first->kind & ~mock.settings.eager);
           has_run = true)
        run_first(s);
  }
}

/* Runs the one operation that holds the stream up. A wait is only for an earlier mark, so following
 * them ends. */
static void advance(CUstream stream) {
  while (!is_ready(stream->first)) stream = stream->first->awaited->stream;
  run_first(stream);
  run_eager();
}

static void finish_stream(CUstream stream) {
  while (stream->first) advance(stream);
  mock.counts.seconds = fmax(mock.counts.seconds, stream->time);
}

static void finish_mark(const mark *m) {
  while (m->stream) advance(m->stream);
  mock.counts.seconds = fmax(mock.counts.seconds, m->time);
}

void mock_finish_context(CUcontext context) {
  for (CUstream s = streams; s; s = s->next)
    if (s->context == context) finish_stream(s);
}

static CUstream create_stream(void) {
  CUstream stream = mock_create(sizeof *stream);
  *stream = (struct CUstream_st){.next = streams, .context = mock_current};
  return streams = stream;
}

static void drop_stream(CUstream stream) {
  finish_stream(stream);
  CUstream *link = &streams;
  while (*link != stream) link = &(*link)->next;
  *link = stream->next;
  mock_drop(stream);
}

void mock_drop_legacy_stream(CUcontext context) {
  if (context->legacy_stream) drop_stream(context->legacy_stream);
  context->legacy_stream = NULL;
}

static CUstream resolve(CUstream stream) {
  if (stream && stream != CU_STREAM_LEGACY && stream != CU_STREAM_PER_THREAD) return stream;
  if (!mock_current->legacy_stream) mock_current->legacy_stream = create_stream();
  return mock_current->legacy_stream;
}

static CUresult enqueue(CUstream stream, operation wanted, const void *argument, size_t bytes) {
  operation *op = malloc(sizeof *op + bytes);
  if (!op) abort();
  *op = wanted;
  op->queued_at = mock.counts.seconds;
  if (bytes) memcpy(op->argument, argument, bytes);
  *(stream->first ? &stream->last->next : &stream->first) = op;
  stream->last = op;
  mock.counts.queued += op->kind != 0;
  run_eager();
  return CUDA_SUCCESS;
}

CUresult mock_enqueue_copy(CUstream stream, const CUDA_MEMCPY2D *copy, unsigned kind) {
  double seconds = (double)(copy->Height * copy->WidthInBytes) / mock.settings.bytes_per_second;
  return enqueue(resolve(stream), (operation){.kind = kind, .seconds = seconds, .copy = *copy},
                 NULL, 0);
}

/* The toolkit's header names the parameters in its own style. */
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

CUresult cuLaunchKernel(CUfunction function, unsigned blocks, unsigned blocks_y, unsigned blocks_z,
                        unsigned threads, unsigned threads_y, unsigned threads_z,
                        unsigned shared_bytes, CUstream stream, void **arguments, void **extra) {
  MOCK_CALL(MOCK_CONTEXT);
  stream = resolve(stream);
  if (!function || function->context != mock_current || stream->context != mock_current)
    return CUDA_ERROR_INVALID_HANDLE;
  if (threads_y != (function->program ? function->program->joined : 1) ||
      blocks_y * threads_z != 1 || blocks_z == 0 || blocks_z > UINT16_MAX || extra || blocks == 0 ||
      blocks > INT32_MAX || threads == 0 || threads > 1024 ||
      shared_bytes > (unsigned)function->shared_bytes)
    return CUDA_ERROR_INVALID_VALUE;
  mock.counts.launches[mock_current->gpu]++;
  mock.counts.compiled_launches += function->program != NULL;
  return enqueue(stream,
                 (operation){.kind = MOCK_KERNELS,
                             .seconds = mock.settings.kernel_seconds,
                             .kernel = function->kernel,
                             .program = function->program,
                             .blocks = blocks * threads_y,
                             .layers = blocks_z,
                             .threads = threads,
                             .shared_bytes = shared_bytes / threads_y},
                 arguments[0], qv_emulator_argument_bytes(function->kernel));
}

CUresult cuStreamCreate(CUstream *out_stream, unsigned flags) {
  MOCK_CALL(MOCK_CONTEXT);
  (void)flags;
  *out_stream = create_stream();
  return CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream stream) {
  MOCK_CALL(MOCK_GIVES_BACK);
  drop_stream(stream);
  return CUDA_SUCCESS;
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext *out_context) {
  MOCK_CALL(MOCK_CONTEXT);
  *out_context = resolve(stream)->context;
  return CUDA_SUCCESS;
}

/* A broken context drops its work, which this must not leave queued. */
CUresult cuStreamSynchronize(CUstream stream) {
  MOCK_CALL(MOCK_INITIALISED);
  if (!mock_current) return CUDA_ERROR_INVALID_CONTEXT;
  finish_stream(resolve(stream));
  return resolve(stream)->context->broken;
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  MOCK_CALL(MOCK_CONTEXT);
  (void)flags;
  if (!event->mark) return CUDA_SUCCESS;
  event->mark->references++;
  return enqueue(resolve(stream), (operation){.awaited = event->mark}, NULL, 0);
}

CUresult cuEventCreate(CUevent *out_event, unsigned flags) {
  MOCK_CALL(MOCK_CONTEXT);
  *out_event = mock_create(sizeof **out_event);
  **out_event = (struct CUevent_st){mock_current, !(flags & CU_EVENT_DISABLE_TIMING), NULL};
  return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event) {
  MOCK_CALL(MOCK_GIVES_BACK);
  drop_mark(event->mark);
  mock_drop(event);
  return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  MOCK_CALL(MOCK_CONTEXT);
  stream = resolve(stream);
  if (event->context != stream->context) return CUDA_ERROR_INVALID_HANDLE;
  drop_mark(event->mark);
  event->mark = malloc(sizeof *event->mark);
  if (!event->mark) abort();
  *event->mark = (mark){.references = 2, .stream = stream};
  return enqueue(stream, (operation){.recorded = event->mark}, NULL, 0);
}

/* Work that ran eagerly has still not happened until the simulated time has come. */
static bool has_happened(const mark *m) {
  return !m || (!m->stream && m->time <= mock.counts.seconds);
}

CUresult cuEventQuery(CUevent event) {
  MOCK_CALL(MOCK_INITIALISED);
  if (event->mark && ++event->mark->polls >= POLLS_THAT_WAIT) finish_mark(event->mark);
  if (event->context->broken) return event->context->broken;
  return has_happened(event->mark) ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuEventSynchronize(CUevent event) {
  MOCK_CALL(MOCK_INITIALISED);
  if (event->mark) finish_mark(event->mark);
  return event->context->broken;
}

CUresult cuEventElapsedTime(float *out_milliseconds, CUevent first, CUevent second) {
  MOCK_CALL(MOCK_INITIALISED);
  if (!first->mark || !second->mark || !first->is_timed || !second->is_timed ||
      first->context != second->context)
    return CUDA_ERROR_INVALID_HANDLE;
  if (first->mark->stream || second->mark->stream) return CUDA_ERROR_NOT_READY;
  *out_milliseconds = (float)(1e3 * (second->mark->time - first->mark->time));
  return CUDA_SUCCESS;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
