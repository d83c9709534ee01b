/* The public calls, for arrays in a GPU's memory. */
#include "base/error.h"
#include "codec/gpu.h"
#include "codec/site.h"

qv_pool *qv_codec_pool_beside_gpu(const qv_context *context) {
  return ((const qv_cuda_device *)context->gpu)->copiers;
}

static qv_status holds(qv_context *context, const char *data, bool *out_holds) {
  qv_place place = QV_PLACE_ORDINARY;
  int number;
  QV_TRY(qv_cuda_enter(context->gpu));
  qv_status status = qv_cuda_locate(context->gpu, data, 1, &place, &number);
  *out_holds = place == QV_PLACE_DEVICE;
  return qv_cuda_leave(context->gpu, status);
}

/* Adds the bit for the place of the buffer's GPU among the context's. */
static qv_status find_home(qv_cuda_device *device, const char *data, size_t bytes,
                           uint64_t *homes) {
  if (bytes == 0) return QV_OK;
  qv_place place;
  int number;
  QV_TRY(qv_cuda_locate(device, data, bytes, &place, &number));
  size_t i = 0;
  while (i < device->gpu_count && device->gpus[i].info.number != number) i++;
  QV_REQUIRE(i < device->gpu_count, "a buffer lies on GPU %d, which is not among the context's",
             number);
  *homes |= QV_BIT(i);
  return QV_OK;
}

static qv_status find_route(const qv_codec_job *job, qv_route *route) {
  qv_cuda_device *device = job->context->gpu;
  uint64_t homes = 0;
  QV_TRY(find_home(device, job->compressed, job->compressed_bytes, &homes));
  QV_TRY(find_home(device, job->array, job->array_bytes, &homes));
  QV_REQUIRE(!(homes & (homes - 1)), "the array and its compressed form lie on different GPUs");
  route->gpu = device->gpus + (homes ? __builtin_ctzll(homes) : 0);
  route->stream = route->gpu->streams[QV_STEP_COMPUTE];
  device->calls++;
  if (job->context->backend->gpu && route->gpu == device->gpus)
    route->stream = job->stream->native;
  else if (job->context->backend->gpu)
    QV_TRY(qv_gpu_drain(device->gpus, job->stream->native));
  return QV_OK;
}

/* After a success, leave. */
static qv_status enter(const qv_codec_job *job, qv_route *route) {
  QV_TRY(qv_cuda_enter(job->context->gpu));
  qv_status status = find_route(job, route);
  if (status) qv_cuda_leave(job->context->gpu, QV_OK);
  return status;
}

static qv_status leave(const qv_codec_job *job, qv_route route, qv_status status) {
  return qv_cuda_leave(job->context->gpu, qv_cuda_finish(route, status));
}

static qv_status fetch(const qv_codec_job *job, qv_codec_header *out_header) {
  qv_route route = {.fault = &(qv_fault){0}};
  QV_TRY(enter(job, &route));
  return leave(job, route,
               qv_cuda_copy_bytes(route, QV_STEP_DOWNLOAD, (uintptr_t)job->compressed,
                                  (char *)out_header, job->header_bytes, true));
}

static qv_status survey(const qv_codec_job *job, qv_codec_range *out_range) {
  qv_route route = {.fault = &(qv_fault){0}};
  QV_TRY(enter(job, &route));
  return leave(job, route,
               qv_gpu_survey(route, (uintptr_t)job->array, job->reals.count, job->reals.precision,
                             out_range));
}

static qv_gpu_body body_after(const qv_codec_job *job, size_t skipped) {
  return (qv_gpu_body){.address = (uintptr_t)job->compressed + skipped,
                       .bytes = job->compressed_bytes - skipped,
                       .count = job->reals.count,
                       .precision = job->reals.precision};
}

static qv_status encode(const qv_codec_job *job, const qv_codec_header *header,
                        qv_codec_bound bound, size_t *out_bytes) {
  qv_route route = {.fault = &(qv_fault){0}};
  QV_TRY(enter(job, &route));
  qv_gpu_body whole = body_after(job, 0);
  return leave(job, route,
               qv_gpu_encode_after(route, header, job->header_bytes, (uintptr_t)job->array, bound,
                                   &whole, out_bytes));
}

static qv_status decode(const qv_codec_job *job, size_t first) {
  qv_route route = {.fault = &(qv_fault){0}};
  QV_TRY(enter(job, &route));
  qv_gpu_body body = body_after(job, job->header_bytes);
  return leave(job, route,
               qv_gpu_decode(route, &body, first, job->array_bytes / job->reals.real_bytes,
                             (uintptr_t)job->array));
}

static const qv_codec_site site = {
    .holds = holds, .fetch = fetch, .survey = survey, .encode = encode, .decode = decode};

const qv_codec_site *const qv_codec_on_gpu = &site;
