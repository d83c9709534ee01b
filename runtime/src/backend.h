/* What a back end gives the context and the executable. */
#ifndef QV_BACKEND_H
#define QV_BACKEND_H

#include "plan/plan.h"
#include "qvmap/device.h"
#include "qvmap/memory.h"
#include "qvmap/profile.h"

#include <pthread.h>

/* Tables side by side, which hold all of a program's parameters between them. */
typedef struct qv_inputs {
  const qv_table *tables;
  size_t rows;
} qv_inputs;

/* The first failure of some asynchronous work. `call` and `word` say which of two came first. */
typedef struct qv_fault {
  qv_status status;
  uint64_t call, word;
} qv_fault;

static inline qv_status qv_fault_take(qv_fault *fault) {
  qv_status status = fault->status;
  *fault = (qv_fault){0};
  return status;
}

struct qv_stream {
  qv_context *context;
  void *native;
  bool is_borrowed;
  qv_fault fault;
};

/* A run whose arguments have been checked. */
typedef struct qv_run {
  qv_inputs inputs;
  size_t table_count;
  const qv_slice *results; /* one for each of the plan's */
  qv_progress_callback progress;
  void *progress_user;
  qv_stream *stream;
  bool waits;
  bool has_gpu_buffers; /* looked for only by QV_DEVICE_AUTO */
  qv_randomness randomness;
  uint64_t batch_rows;   /* of the whole that this run is a part of */
  uint64_t rows_to_come; /* these included, if the caller has announced more */
} qv_run;

/* Of a context's GPUs: all their multiprocessors, and the worst of the rest. */
typedef struct qv_gpu_traits {
  int multiprocessors, f64_slowdown;
  uint64_t memory_bytes;
} qv_gpu_traits;

/* What a back end with memory and queues of its own adds. Streams and events are its own handles.
 * `describe`, `traits` and `block` need a start that succeeded, and no turn. */
typedef struct qv_gpu_calls {
  bool (*may_be_present)(void);
  /* CUDA's number for the GPU that has this address, or -1. It needs no start. */
  qv_status (*find_owner)(const void *data, int *out_number);
  qv_status (*start)(void *device);
  bool (*describe)(const void *device, size_t index, qv_gpu_info *out_info);
  qv_gpu_traits (*traits)(const void *device);
  qv_status (*allocate)(void *device, qv_memory_kind kind, size_t bytes, void **out_data);
  void (*release)(void *device, qv_memory_kind kind, void *data);
  bool (*holds)(void *device, const void *data);
  qv_status (*copy)(void *device, void *to, const void *from, size_t bytes, qv_stream *stream,
                    bool waits);
  qv_status (*open_stream)(void *device, qv_stream *stream);
  void (*close_stream)(void *device, qv_stream *stream);
  qv_status (*open_event)(void *device, void **out_event);
  void (*close_event)(void *device, void *event);
  qv_status (*record)(void *device, void *event, void *stream);
  qv_status (*wait_for)(void *device, void *stream, void *event);
  qv_status (*query)(void *device, void *event, bool *out_happened);
  qv_status (*milliseconds_between)(void *device, void *first, void *second, float *out);
  /* Waits for the event, or if that is NULL for the stream. */
  qv_status (*block)(const void *device, void *stream, void *event);
  /* Brings finished work to the profile, the trace and its stream's fault; or waits for all. */
  void (*collect)(void *device, bool waits);
} qv_gpu_calls;

/* These are called in the context's turn, except `geometry`, which on a GPU follows its start. */
typedef struct qv_backend {
  qv_device device;
  /* Fills in the options that it decides. */
  qv_status (*open_device)(qv_context *context, void **out_device);
  void (*close_device)(void *device);
  qv_geometry (*geometry)(const void *device, qv_precision precision);
  /* A runner holds the memory for one plan, which outlives it. It allocates as its runs need. */
  qv_status (*create_runner)(void *device, const qv_plan *plan, qv_precision precision,
                             void **out_runner);
  void (*destroy_runner)(void *runner);
  /* Sets the info's workspace sizes and row multiple; fails if the runner cannot keep the limit. */
  qv_status (*limit_memory)(void *runner, uint64_t bytes, qv_executable_info *info);
  qv_status (*run)(void *runner, const qv_run *run);
  const qv_gpu_calls *gpu; /* NULL for the CPU */
} qv_backend;

extern const qv_backend qv_cpu_backend;
extern const qv_backend *const qv_cuda_backend; /* NULL in a build without the toolkit */

/* Memory that the caller has from qv_memory_allocate. */
typedef struct qv_buffer {
  void *data;
  qv_memory_kind kind;
  bool is_from_gpu;
} qv_buffer;

struct qv_context {
  pthread_mutex_t turn;
  qv_context_options options;
  const qv_backend *backend; /* with QV_DEVICE_AUTO, the CPU's */
  void *device;
  void *gpu;           /* the CUDA back end's device: the one above, or one that AUTO has started */
  bool lacks_gpu;      /* AUTO could not start it */
  uint64_t gpus;       /* to start */
  bool may_pick_gpu;   /* the options named none */
  bool probes_buffers; /* the back end is the CPU's, and a buffer may lie on a GPU */
  double forgone_seconds; /* that a started GPU would have saved AUTO so far */
  qv_stream stream;
  qv_profile profile;
  const struct qv_precompiled *precompiled; /* of the embedded program that has the turn, or NULL */
  QV_ARRAY(qv_buffer) buffers;
  QV_ARRAY(char) codec_room; /* where threads compress, before they know their places */
};

static inline bool qv_context_chooses(const qv_context *context) {
  return context->options.device == QV_DEVICE_AUTO;
}

/* Refuses options that set a field which only a later library has. */
#define QV_REQUIRE_KNOWN(options)                                                                  \
  QV_TRY(qv_check_reserved(__func__, (options).reserved, sizeof((options).reserved)))

qv_status qv_check_reserved(const char *function, const uint64_t *words, size_t bytes);

/* A thread that has the turn may take it again. */
static inline void qv_context_begin_turn(qv_context *context) {
  pthread_mutex_lock(&context->turn);
}

/* Returns `status`. */
static inline qv_status qv_context_end_turn(qv_context *context, qv_status status) {
  pthread_mutex_unlock(&context->turn);
  return status;
}

/* Replaces NULL by the context's own stream, and checks that another is of that context. */
qv_status qv_stream_resolve(qv_context *context, qv_stream **stream);

/* Plans for `geometry`, which need not be the device's own: tests shrink it to reach every edge. */
qv_status qv_executable_create_with(qv_context *context, const qv_program *program,
                                    const qv_request *request, const qv_geometry *geometry,
                                    qv_executable **out_executable);

#endif
