/* On the GPU, the bodies of one piece's buffer lie in the other, which is idle then. */
#include "pieces/bus.h"

#include "base/error.h"
#include "codec/gpu.h"

static uint64_t block_bytes(const qv_workspace *space) {
  return 2 * space->gpu_piece_bytes + space->parcels * sizeof(qv_codec_outcome);
}

static qv_status reserve(qv_workspace *space) {
  qv_cuda_device *device = space->context->device;
  CUdeviceptr block;
  QV_TRY(qv_cuda_enter(device));
  QV_TRY(qv_cuda_leave(device, qv_gpu_hold(device->gpus, block_bytes(space), &block)));
  space->gpu_in = qv_gpu_pointer(block);
  space->gpu_out = space->gpu_in + space->gpu_piece_bytes;
  return QV_OK;
}

static void release(qv_workspace *space) {
  qv_cuda_device *device = space->context->device;
  if (!qv_cuda_try_enter(device)) return;
  qv_gpu_release(device->gpus, block_bytes(space), &(CUdeviceptr){(uintptr_t)space->gpu_in});
  qv_cuda_leave(device, QV_OK);
}

static qv_gpu_body body_at(qv_bus_load load, const char *bodies, size_t parcel, size_t bytes) {
  return (qv_gpu_body){.address = (uintptr_t)(bodies + parcel * load.parcel_bytes),
                       .bytes = bytes,
                       .count = load.parcel_bytes / sizeof(double),
                       .precision = QV_PRECISION_F64};
}

static qv_status queue_upload(qv_route route, qv_bus_load load) {
  const qv_workspace *space = load.space;
  for (size_t i = 0; i < load.parcels; i++) {
    size_t offset = i * load.parcel_bytes, bytes = space->outcomes[i].bytes;
    CUdeviceptr reals = (uintptr_t)(space->gpu_in + offset);
    qv_gpu_body body = body_at(load, space->gpu_out, i, bytes);
    bool is_raw = bytes == load.parcel_bytes;
    QV_TRY(qv_cuda_copy_bytes(route, QV_STEP_UPLOAD, is_raw ? reals : body.address,
                              space->in + offset, bytes, false));
    if (!is_raw) QV_TRY(qv_gpu_decode(route, &body, 0, body.count, reals));
  }
  return QV_OK;
}

static qv_status encode(qv_route route, qv_bus_load load, double bound) {
  const qv_workspace *space = load.space;
  CUdeviceptr outcomes = (uintptr_t)(space->gpu_out + space->gpu_piece_bytes);
  for (size_t i = 0; i < load.parcels; i++) {
    qv_gpu_body body = body_at(load, space->gpu_in, i, load.parcel_bytes);
    QV_TRY(qv_gpu_encode(route, (uintptr_t)(space->gpu_out + i * load.parcel_bytes),
                         (qv_codec_bound){bound, 0}, &body,
                         outcomes + i * sizeof(qv_codec_outcome)));
  }
  return qv_cuda_copy_bytes(route, QV_STEP_DOWNLOAD, outcomes, (char *)space->outcomes,
                            load.parcels * sizeof(qv_codec_outcome), true);
}

static qv_status queue_download(qv_route route, qv_bus_load load, double bound) {
  const qv_workspace *space = load.space;
  QV_TRY(encode(route, load, bound));
  for (size_t i = 0; i < load.parcels; i++) {
    qv_codec_outcome *outcome = &space->outcomes[i];
    size_t offset = i * load.parcel_bytes;
    bool is_raw = outcome->bytes >= load.parcel_bytes;
    if (is_raw) *outcome = (qv_codec_outcome){load.parcel_bytes, 0};
    if (outcome->bytes == qv_codec_bytes_of_zeros(load.parcel_bytes / sizeof(double)))
      outcome->bytes = 0;
    else
      QV_TRY(qv_cuda_copy_bytes(route, QV_STEP_DOWNLOAD,
                                (uintptr_t)((is_raw ? space->gpu_out : space->gpu_in) + offset),
                                space->out + offset, outcome->bytes, false));
  }
  return QV_OK;
}

/* After a success, leave. */
static qv_status enter(qv_bus_load load, qv_route *route) {
  qv_cuda_device *device = load.space->context->device;
  QV_TRY(qv_cuda_enter(device));
  route->gpu = device->gpus;
  route->stream = load.stream->native;
  device->calls++;
  return QV_OK;
}

static qv_status leave(qv_route route, qv_status status) {
  return qv_cuda_leave(route.gpu->device, qv_cuda_finish(route, status));
}

static qv_status upload(qv_bus_load load) {
  qv_route route = {.fault = &(qv_fault){0}};
  QV_TRY(enter(load, &route));
  return leave(route, queue_upload(route, load));
}

static qv_status download(qv_bus_load load, double bound) {
  qv_route route = {.fault = &(qv_fault){0}};
  QV_TRY(enter(load, &route));
  return leave(route, queue_download(route, load, bound));
}

static const qv_bus bus = {reserve, release, upload, download};

const qv_bus *const qv_piece_bus = &bus;
