/* Moves cargo across the bus. Pinned rows go directly. Others go through rings of pinned pieces, so
 * that the host fills or empties one while the bus moves the next. */
#include "base/error.h"
#include "cuda/gpu.h"

enum {
  UPLOAD_PIECES = 8,
  DOWNLOAD_PIECES = 6, /* each of twice the size */
  MAX_UPLOAD_PIECE_BYTES = 2 << 20,
  SHARE_OF_MEMORY_LIMIT = 8,
};

static char *divide_ring(qv_piece_ring *ring, char *memory, size_t count, size_t piece_bytes) {
  *ring = (qv_piece_ring){.count = count, .piece_bytes = piece_bytes};
  for (size_t i = 0; i < count; i++) ring->pieces[i].data = memory + i * piece_bytes;
  return memory + count * piece_bytes;
}

qv_status qv_staging_create(qv_cuda_device *device) {
  enum { UNITS = UPLOAD_PIECES + 2 * DOWNLOAD_PIECES };
  uint64_t share = device->context->options.memory_limit / SHARE_OF_MEMORY_LIMIT / UNITS;
  size_t unit = qv_gpu_align(QV_MIN(QV_MAX(share, 1), MAX_UPLOAD_PIECE_BYTES));
  void *memory;
  QV_GPU_TRY(device->gpus, "pin memory",
             cuMemHostAlloc(&memory, UNITS * unit, CU_MEMHOSTALLOC_PORTABLE));
  device->staging = memory;
  device->staging_bytes = UNITS * unit;
  char *rest = divide_ring(&device->uploads, memory, UPLOAD_PIECES, unit);
  divide_ring(&device->downloads, rest, DOWNLOAD_PIECES, 2 * unit);
  return QV_OK;
}

static uint64_t offset_of(const qv_cargo *cargo, size_t operand, size_t rows) {
  uint64_t bytes = 0;
  for (size_t i = 0; i < operand; i++) bytes += qv_gpu_align(rows * cargo->operands[i].row_bytes);
  return bytes;
}

uint64_t qv_cargo_bytes(const qv_cargo *cargo, size_t rows) {
  return offset_of(cargo, cargo->count, rows);
}

static void copy_on_host(qv_cuda_device *device, qv_piece *piece, qv_step_kind direction) {
  qv_context *context = device->context;
  qv_trace_span span =
      qv_trace_begin(context->options.trace, direction == QV_STEP_UPLOAD ? "pack" : "unpack");
  qv_piece_copy(device->copiers, piece, direction);
  context->profile.staging_seconds += qv_trace_end(span);
  piece->cargo = (qv_cargo){0};
}

/* The ring's oldest piece, once its last use is over. */
static qv_piece *take_piece(qv_cuda_device *device, qv_piece_ring *ring) {
  qv_piece *piece = &ring->pieces[ring->next++ % ring->count];
  if (piece->gpu) qv_step_wait(piece->gpu, piece->ticket);
  if (piece->cargo.operands) copy_on_host(device, piece, QV_STEP_DOWNLOAD);
  piece->gpu = NULL;
  return piece;
}

void qv_staging_flush(qv_cuda_device *device) {
  for (size_t i = 0; i < device->downloads.count; i++) take_piece(device, &device->downloads);
}

/* Packed on the GPU, and `pitch` apart on the host. */
static CUresult enqueue_copy(qv_route route, qv_step_kind direction, CUdeviceptr on_gpu,
                             CUdeviceptr on_host, size_t pitch, size_t width, size_t rows) {
  bool is_upload = direction == QV_STEP_UPLOAD;
  CUdeviceptr to = is_upload ? on_gpu : on_host, from = is_upload ? on_host : on_gpu;
  if (rows == 1 || pitch == width)
    return route.gpu->driver->cuMemcpyAsync(to, from, rows * width, route.stream);
  CUDA_MEMCPY2D copy = {.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                        .srcDevice = from,
                        .srcPitch = is_upload ? pitch : width,
                        .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                        .dstDevice = to,
                        .dstPitch = is_upload ? width : pitch,
                        .WidthInBytes = width,
                        .Height = rows};
  return route.gpu->driver->cuMemcpy2DAsync(&copy, route.stream);
}

static qv_status copy_pinned(qv_route route, qv_step_kind direction, CUdeviceptr on_gpu,
                             const char *on_host, size_t pitch, size_t width, size_t rows,
                             qv_ticket *ticket) {
  qv_step *step;
  QV_TRY(qv_step_begin(route, &step));
  step->bytes = rows * width;
  CUresult result = enqueue_copy(route, direction, on_gpu, (uintptr_t)on_host, pitch, width, rows);
  QV_TRY(qv_gpu_status(route.gpu, result, "copy"));
  return qv_step_end(route, direction, ticket);
}

static qv_status move_staged(qv_route route, const qv_cargo *cargo, qv_step_kind direction,
                             CUdeviceptr base, qv_ticket *ticket) {
  qv_cuda_device *device = route.gpu->device;
  qv_piece_ring *ring = direction == QV_STEP_UPLOAD ? &device->uploads : &device->downloads;
  size_t last = cargo->staged_count - 1;
  size_t total =
      offset_of(cargo, last, cargo->rows) + cargo->rows * cargo->operands[last].row_bytes;
  for (size_t begin = 0; begin < total; begin += ring->piece_bytes) {
    qv_piece *piece = take_piece(device, ring);
    size_t bytes = QV_MIN(ring->piece_bytes, total - begin);
    piece->begin = begin;
    piece->end = begin + bytes;
    if (direction == QV_STEP_UPLOAD) {
      piece->cargo = *cargo;
      copy_on_host(device, piece, direction);
    }
    QV_TRY(copy_pinned(route, direction, base + begin, piece->data, bytes, bytes, 1, ticket));
    if (direction == QV_STEP_DOWNLOAD) piece->cargo = *cargo;
    piece->gpu = route.gpu;
    piece->ticket = *ticket;
  }
  return QV_OK;
}

static qv_status move(qv_route route, const qv_cargo *cargo, qv_step_kind direction,
                      CUdeviceptr base, qv_ticket *ticket) {
  CUdeviceptr on_gpu = base + offset_of(cargo, cargo->staged_count, cargo->rows);
  for (size_t i = cargo->staged_count; i < cargo->count; i++) {
    const qv_operand *operand = &cargo->operands[i];
    const char *on_host = operand->data + (ptrdiff_t)cargo->first_row * operand->row_stride;
    QV_TRY(copy_pinned(route, direction, on_gpu, on_host, (size_t)operand->row_stride,
                       operand->row_bytes, cargo->rows, ticket));
    on_gpu += qv_gpu_align(cargo->rows * operand->row_bytes);
  }
  return cargo->staged_count ? move_staged(route, cargo, direction, base, ticket) : QV_OK;
}

qv_status qv_cargo_upload(qv_route route, const qv_cargo *cargo, CUdeviceptr to,
                          qv_ticket *ticket) {
  return move(route, cargo, QV_STEP_UPLOAD, to, ticket);
}

qv_status qv_cargo_download(qv_route route, const qv_cargo *cargo, CUdeviceptr from,
                            qv_ticket *ticket) {
  return move(route, cargo, QV_STEP_DOWNLOAD, from, ticket);
}

qv_status qv_cuda_copy_bytes(qv_route route, qv_step_kind direction, CUdeviceptr on_gpu,
                             char *on_host, size_t bytes, bool is_staged) {
  qv_operand operand = {.data = on_host, .row_bytes = bytes};
  qv_cargo cargo = {.operands = &operand, .count = 1, .staged_count = is_staged, .rows = 1};
  qv_ticket ticket = 0;
  qv_status status = move(route, &cargo, direction, on_gpu, &ticket);
  if (direction == QV_STEP_DOWNLOAD && is_staged) qv_staging_flush(route.gpu->device);
  return status;
}

qv_status qv_cuda_finish(qv_route route, qv_status status) {
  qv_steps_wait(route.gpu->device, route.fault);
  qv_status fault = qv_fault_take(route.fault);
  /* What was queued before a failure may still use the caller's buffers. */
  if (status || fault) qv_status_destroy(qv_gpu_drain(route.gpu, route.stream));
  return qv_status_first(status, fault);
}
