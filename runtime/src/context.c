/* Opens the device that the options ask for, and answers questions about it. */
#include "backend.h"
#include "base/error.h"
#include "base/limits.h"

#include <stdlib.h>

enum { MAX_THREADS = 4096 };

qv_status qv_check_reserved(const char *function, const uint64_t *words, size_t bytes) {
  for (size_t i = 0; i < bytes / sizeof *words; i++)
    if (words[i])
      return qv_status_create(QV_CODE_UNSUPPORTED,
                              "%s: the options' reserved[%zu] is not 0; they are uninitialised, or "
                              "need a later library than %s",
                              function, i, qv_version());
  return QV_OK;
}

static void fill_in_defaults(qv_context_options *options, bool may_have_gpu) {
  if (options->device == QV_DEVICE_AUTO && !may_have_gpu) options->device = QV_DEVICE_CPU;
  if (options->gpus == 0) options->gpus = 1;
  if (options->gpu_memory_limit == 0)
    options->gpu_memory_limit = options->memory_limit ? options->memory_limit : UINT64_MAX;
  if (options->threads == 0) options->threads = QV_MIN(qv_available_cores(""), MAX_THREADS);
  if (options->memory_limit == 0) options->memory_limit = qv_available_memory("");
}

qv_status qv_context_create(const qv_context_options *options, qv_context **out_context) {
  QV_REQUIRE_POINTER(out_context);
  *out_context = NULL;
  qv_context_options chosen = options ? *options : (qv_context_options){0};
  QV_REQUIRE_KNOWN(chosen);
  QV_REQUIRE((unsigned)chosen.device <= QV_DEVICE_CUDA, "there is no device %d",
             (int)chosen.device);
  QV_REQUIRE(chosen.threads <= MAX_THREADS, "%u threads are too many; the most is %d",
             chosen.threads, MAX_THREADS);
  const qv_communicator *ranks = chosen.communicator;
  QV_REQUIRE(!ranks || ranks->rank < ranks->size, "a communicator of %u ranks has no rank %u",
             ranks->size, ranks->rank);
  if (ranks) QV_TRY(qv_check_reserved("the communicator", ranks->reserved, sizeof ranks->reserved));
  QV_REQUIRE(!ranks || (ranks->exchange && ranks->all_gather), "the communicator lacks a function");
  QV_REQUIRE(chosen.local_rank < QV_MAX(chosen.local_ranks, 1),
             "there is no local rank %u among %u", chosen.local_rank, chosen.local_ranks);
  if (ranks && ranks->size == 1) chosen.communicator = NULL;
  QV_REQUIRE((unsigned)chosen.jit <= QV_JIT_OFF, "there is no JIT mode %d", (int)chosen.jit);
  const qv_backend *backend = chosen.device == QV_DEVICE_CUDA ? qv_cuda_backend : &qv_cpu_backend;
  if (!backend)
    return qv_status_create(QV_CODE_UNAVAILABLE,
                            "this build has no CUDA back end; build it with the CUDA toolkit "
                            "installed, or use the CPU");
  bool may_have_gpu = qv_cuda_backend && qv_cuda_backend->gpu->may_be_present();
  bool names_gpus = chosen.gpus != 0;
  fill_in_defaults(&chosen, may_have_gpu);
  if (backend->gpu) chosen.instruction_set = NULL;

  qv_context *context = malloc(sizeof *context);
  if (!context) return qv_status_out_of_memory();
  *context =
      (qv_context){.turn = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP,
                   .options = chosen,
                   .backend = backend,
                   .gpus = !names_gpus && chosen.local_ranks > 1 ? QV_ALL_GPUS : chosen.gpus,
                   .may_pick_gpu = !names_gpus,
                   .probes_buffers = may_have_gpu && !backend->gpu && !chosen.host_buffers_only,
                   .stream.context = context};
  qv_status status = backend->open_device(context, &context->device);
  if (backend->gpu) context->gpu = context->device;
  if (status == QV_OK)
    *out_context = context;
  else
    free(context);
  return status;
}

void qv_context_destroy(qv_context *context) {
  if (!context) return;
  while (context->buffers.count)
    qv_memory_free(context, context->buffers.data[context->buffers.count - 1].data);
  free(context->buffers.data);
  free(context->codec_room.data);
  if (context->gpu && context->gpu != context->device) qv_cuda_backend->close_device(context->gpu);
  context->backend->close_device(context->device);
  qv_status_destroy(context->stream.fault.status);
  pthread_mutex_destroy(&context->turn);
  free(context);
}

qv_context_options qv_context_describe(const qv_context *context) {
  return context ? context->options : (qv_context_options){0};
}

qv_status qv_context_wait_until_started(qv_context *context) {
  QV_REQUIRE_POINTER(context);
  if (!context->backend->gpu) return QV_OK;
  qv_context_begin_turn(context);
  return qv_context_end_turn(context, context->backend->gpu->start(context->device));
}

bool qv_context_describe_gpu(qv_context *context, size_t index, qv_gpu_info *out_info) {
  if (!context || !out_info) return false;
  qv_status status = qv_context_wait_until_started(context);
  qv_context_begin_turn(context);
  bool is_there = status == QV_OK && context->gpu &&
                  qv_cuda_backend->gpu->describe(context->gpu, index, out_info);
  qv_status_destroy(qv_context_end_turn(context, status));
  return is_there;
}

static void find_speed(qv_traffic *traffic) {
  if (traffic->seconds > 0)
    traffic->gigabytes_per_second = 1e-9 * (double)traffic->bytes / traffic->seconds;
}

static void find_rates(qv_codec_totals *totals) {
  double bytes = (double)totals->array_bytes;
  if (totals->compressed_bytes) totals->ratio = bytes / (double)totals->compressed_bytes;
  if (totals->seconds > 0) totals->gigabytes_per_second = 1e-9 * bytes / totals->seconds;
}

static qv_profile read_profile(qv_context *context, bool resets) {
  if (!context) return (qv_profile){0};
  qv_context_begin_turn(context);
  if (context->gpu) qv_cuda_backend->gpu->collect(context->gpu, false);
  qv_profile profile = context->profile;
  if (resets) context->profile = (qv_profile){0};
  qv_context_end_turn(context, QV_OK);
  find_speed(&profile.upload);
  find_speed(&profile.download);
  find_rates(&profile.compress);
  find_rates(&profile.decompress);
  find_rates(&profile.contract);
  return profile;
}

qv_profile qv_context_profile(qv_context *context) { return read_profile(context, false); }

void qv_context_reset_profile(qv_context *context) { (void)read_profile(context, true); }
