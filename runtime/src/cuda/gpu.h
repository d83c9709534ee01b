/* The CUDA back end's own types. docs/gpu.md explains what a caller sees of it. */
#ifndef QV_CUDA_GPU_H
#define QV_CUDA_GPU_H

#include "backend.h"
#include "cpu/pool.h"
#include "cuda/driver.h"
#include "cuda/engine/engine.h"
#include "tier/tier.h"

#include <sys/types.h>

enum { QV_MAX_GPUS = 64, QV_MAX_STEPS = 512, QV_MAX_PIECES = 8, QV_GPU_ALIGNMENT = 256 };

typedef struct qv_cuda_device qv_cuda_device;
typedef struct qv_loaded_kernel qv_loaded_kernel;

/* The first three also number a GPU's streams. */
typedef enum qv_step_kind {
  QV_STEP_UPLOAD,
  QV_STEP_COMPUTE,
  QV_STEP_DOWNLOAD,
  QV_STEP_DEVICE_COPY,
  QV_STEP_COMPRESS,
  QV_STEP_DECOMPRESS,
  QV_STEP_SURVEY, /* of an array's range, before it is compressed */
} qv_step_kind;

/* The number of a step on its GPU, from 1 on. 0 stands for nothing to wait for. */
typedef uint64_t qv_ticket;

/* A copy, or a chunk's launches, between two events. They time it, and order other streams. */
typedef struct qv_step {
  CUevent begin, end;
  qv_step_kind kind;
  uint64_t bytes;
  const qv_engine *engine; /* to explain its fault word */
  qv_fault *fault;         /* NULL once it is settled */
  uint64_t call;
} qv_step;

typedef struct qv_gpu {
  qv_cuda_device *device;
  const qv_driver *driver;
  qv_gpu_info info;
  qv_card card;
  int f64_slowdown; /* against f32 */
  CUdevice handle;
  CUcontext context;
  CUmodule module;
  CUfunction kernels[QV_MAX_KERNELS];
  QV_ARRAY(qv_loaded_kernel) loaded; /* of the other modules */
  CUstream streams[QV_STEP_DOWNLOAD + 1];

  qv_step steps[QV_MAX_STEPS]; /* a ring, by ticket */
  uint64_t *fault_words;       /* two for each; kernels reach them in pinned memory */
  qv_ticket oldest, next;
  qv_ticket last_run; /* when that is done, the block is free */
  CUevent gate;       /* what a run's other streams wait for on the caller's */
  CUevent anchor;     /* it happened at `anchor_time`, by the trace's clock */
  double anchor_time;

  CUdeviceptr block; /* the workspace and chunks of whichever run has the turn */
  uint64_t block_bytes, held_bytes;
  double room, refused_room; /* for the block: when last asked, and when a larger was refused */

  /* What the codec's blocks tell one another. Its launches take turns, by this ticket. */
  CUdeviceptr codec_board;
  uint64_t codec_board_bytes, codec_launches;
  qv_ticket last_codec_step;
} qv_gpu;

/* Where a step goes, and whom to tell if it fails. */
typedef struct qv_route {
  qv_gpu *gpu;
  CUstream stream;
  qv_fault *fault;
} qv_route;

typedef enum qv_place { QV_PLACE_ORDINARY, QV_PLACE_PINNED, QV_PLACE_DEVICE } qv_place;

/* Rows in the host's memory. On the GPU they are packed. Strides are in bytes. */
typedef struct qv_operand {
  char *data;
  size_t row_bytes;
  ptrdiff_t row_stride;
  ptrdiff_t column_stride; /* of doubles that are not adjacent, and else 0 */
  size_t index;            /* among the run's tables or results */
} qv_operand;

/* Operands that cross the bus together, and lie one after another on the GPU. The first
 * `staged_count` pass through pieces of pinned memory; the GPU reaches the others directly. */
typedef struct qv_cargo {
  const qv_operand *operands;
  size_t count, staged_count;
  size_t first_row, rows;
} qv_cargo;

/* A part of a cargo on its way. */
typedef struct qv_piece {
  char *data;
  qv_gpu *gpu;
  qv_ticket ticket;
  qv_cargo cargo; /* with operands only while the host has yet to copy it out */
  size_t begin, end;
} qv_piece;

typedef struct qv_piece_ring {
  qv_piece pieces[QV_MAX_PIECES];
  size_t count, piece_bytes, next;
} qv_piece_ring;

struct qv_cuda_device {
  qv_context *context;
  pid_t process;
  pthread_t starter;
  bool is_starting;
  qv_status start_status;
  double start_seconds;

  qv_driver driver;
  qv_gpu *gpus;
  size_t gpu_count;
  qv_card card; /* one that each of them is at least */
  CUcontext callers_context;
  uint64_t calls;
  size_t runners;

  char *staging;
  size_t staging_bytes;
  qv_piece_ring uploads, downloads;
  qv_pool *copiers;
};

typedef struct qv_cuda_runner {
  qv_cuda_device *device;
  const qv_plan *plan;
  qv_engine *engine;
  qv_engine_info info;
  qv_precision precision;
  CUdeviceptr images[QV_MAX_GPUS];
  qv_tier tier;
  double compile_seconds; /* an estimate */
  /* Room for one run's description, kept so that the next allocates nothing. */
  QV_ARRAY(qv_operand) operands;
  QV_ARRAY(qv_table) tables;
  QV_ARRAY(qv_slice) results;
} qv_cuda_runner;

/* A run's buffers, by how they reach the GPU. */
typedef struct qv_manifest {
  qv_cargo shared, tables, results; /* `shared` has the tables whose rows are all the same */
  qv_gpu *home;                     /* where its resident buffers lie, if it has any */
  bool reads_pinned;                /* the host does, which must then keep the stream's order */
} qv_manifest;

/* How a run is cut into chunks, and its GPUs' blocks into parts. A lane holds one chunk's tables
 * and results, so with two the bus serves one chunk while the other is computed. */
typedef struct qv_layout {
  size_t chunk_rows, gpus, lanes;
  uint64_t workspace_bytes, shared_bytes, table_bytes, result_bytes;
} qv_layout;

static inline ptrdiff_t qv_cuda_element_size(const qv_cuda_runner *runner, size_t result) {
  return (ptrdiff_t)qv_element_size(runner->plan->results[result].kind, runner->precision);
}

/* What is queued stays with the first tier, so such a run queues short chunks, and one at a time.
 */
static inline bool qv_cuda_awaits_kernels(const qv_cuda_runner *runner, const qv_run *run) {
  return run->waits && runner->tier.stage == QV_TIER_ORDERED && !qv_tier_kernels(&runner->tier);
}

static inline qv_status qv_gpu_status(const qv_gpu *gpu, CUresult result, const char *action) {
  return qv_driver_status(gpu->driver, result, gpu->info.number, action);
}

#define QV_GPU_TRY(gpu, action, call) QV_TRY(qv_gpu_status((gpu), (gpu)->driver->call, (action)))

/* If this fails, so does the call that needed it. */
static inline void qv_gpu_select(const qv_gpu *gpu) {
  (void)gpu->driver->cuCtxSetCurrent(gpu->context);
}

static inline qv_profile *qv_gpu_profile(const qv_gpu *gpu) {
  return &gpu->device->context->profile;
}

static inline uint64_t qv_gpu_align(uint64_t bytes) {
  return (bytes + QV_GPU_ALIGNMENT - 1) / QV_GPU_ALIGNMENT * QV_GPU_ALIGNMENT;
}

static inline void *qv_gpu_pointer(CUdeviceptr address) {
  return (void *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr): the driver's type */
}

/* gpu.c: one GPU's resources. Closing accepts one that opened only in part. */
qv_status qv_gpu_open(qv_gpu *gpu, qv_cuda_device *device, int number);
void qv_gpu_close(qv_gpu *gpu);
qv_status qv_gpu_load_kernel(qv_gpu *gpu, int kernel);
qv_status qv_gpu_find_kernel(qv_gpu *gpu, CUmodule module, const char *name,
                             CUfunction *out_function);

/* device.c: a context's GPUs. */
qv_status qv_cuda_open_device(qv_context *context, void **out_device);
void qv_cuda_close_device(void *opaque);
/* Waits for the start, and selects the first GPU. After a success, leave. */
qv_status qv_cuda_enter(qv_cuda_device *device);
/* Gives the thread its own CUDA context back, and returns `status`. */
qv_status qv_cuda_leave(qv_cuda_device *device, qv_status status);
/* The same for calls that cannot fail. */
bool qv_cuda_try_enter(qv_cuda_device *device);

/* steps.c: what is in flight. Settling a finished step adds it to the profile and the trace, and
 * hands over its fault. A GPU has one step open at a time. */
qv_status qv_step_begin(qv_route route, qv_step **out_step);
qv_status qv_step_end(qv_route route, qv_step_kind kind, qv_ticket *out_ticket);
/* The word after it takes the compressed bytes of a codec's step. */
uint64_t *qv_step_fault_word(const qv_gpu *gpu, const qv_step *step);
/* Later work on the stream, which may be another GPU's, waits for the step. */
qv_status qv_step_precede(qv_gpu *gpu, qv_ticket ticket, CUstream stream);
void qv_step_wait(qv_gpu *gpu, qv_ticket ticket);
/* Waits for the steps that report to `fault`, or with NULL for all. */
void qv_steps_wait(qv_cuda_device *device, const qv_fault *fault);
/* Settles those that have finished. */
void qv_steps_collect(qv_cuda_device *device);
/* Blocks the caller until the stream is idle. */
qv_status qv_gpu_drain(qv_gpu *gpu, CUstream stream);

/* block.c: device memory. */
qv_status qv_gpu_allocate(qv_gpu *gpu, uint64_t bytes, CUdeviceptr *out_address);
/* The same for memory that runs hold, which the profile counts. */
qv_status qv_gpu_hold(qv_gpu *gpu, uint64_t bytes, CUdeviceptr *out_address);
void qv_gpu_release(qv_gpu *gpu, uint64_t bytes, CUdeviceptr *address);
void qv_gpu_release_block(qv_gpu *gpu);
/* Chooses a layout that fits `gpus`, and gives them blocks for it. */
qv_status qv_layout_reserve(const qv_cuda_runner *runner, const qv_run *run,
                            const qv_manifest *manifest, qv_gpu *gpus, qv_layout *out_layout);

/* manifest.c: where a caller's memory lies. */
qv_status qv_cuda_locate(qv_cuda_device *device, const char *first, size_t bytes,
                         qv_place *out_place, int *out_gpu);
qv_status qv_cuda_find_owner(const void *data, int *out_number);
qv_status qv_manifest_create(qv_cuda_runner *runner, const qv_run *run, qv_manifest *out_manifest);

/* transfer.c: cargo across the bus. The ticket is that of the last copy, or is left as it is. */
qv_status qv_staging_create(qv_cuda_device *device);
uint64_t qv_cargo_bytes(const qv_cargo *cargo, size_t rows);
qv_status qv_cargo_upload(qv_route route, const qv_cargo *cargo, CUdeviceptr to, qv_ticket *ticket);
qv_status qv_cargo_download(qv_route route, const qv_cargo *cargo, CUdeviceptr from,
                            qv_ticket *ticket);
qv_status qv_cuda_copy_bytes(qv_route route, qv_step_kind direction, CUdeviceptr on_gpu,
                             char *on_host, size_t bytes, bool is_staged);
/* Waits for the route's steps. Returns `status`, or if that is QV_OK their fault. */
qv_status qv_cuda_finish(qv_route route, qv_status status);
/* Copies out the pieces that are still on their way to ordinary memory. */
void qv_staging_flush(qv_cuda_device *device);

/* pack.c: the host's half of a staged copy. */
void qv_piece_copy(qv_pool *pool, const qv_piece *piece, qv_step_kind direction);

/* runner.c and run.c. */
qv_status qv_cuda_create_runner(void *opaque, const qv_plan *plan, qv_precision precision,
                                void **out_runner);
void qv_cuda_destroy_runner(void *opaque);
qv_status qv_cuda_limit_memory(void *opaque, uint64_t bytes, qv_executable_info *info);
/* Gives a GPU the runner's image, unless it has it. */
qv_status qv_cuda_install(qv_cuda_runner *runner, qv_gpu *gpu);
/* `kernels` are the second tier's, or NULL. */
qv_status qv_cuda_compute(const qv_cuda_runner *runner, qv_route route, const qv_chunk *chunk,
                          const qv_run *run, const void *kernels, qv_ticket *out_ticket);
qv_status qv_cuda_run(void *opaque, const qv_run *run);

#endif
