/* Queues the codec's kernels. */
#include "codec/gpu.h"

#include "base/error.h"
#include "codec/cuda/call.h"
#include "codec/kernels.h"
#include "cuda/module.h"

extern const char qv_fatbin_codec[] __attribute__((visibility("hidden")));

/* By precision. */
static const qv_module_kernel encoders[] = {{qv_fatbin_codec, "qv_encode_f64"},
                                            {qv_fatbin_codec, "qv_encode_f32"}};
static const qv_module_kernel decoders[] = {{qv_fatbin_codec, "qv_decode_f64"},
                                            {qv_fatbin_codec, "qv_decode_f32"}};
static const qv_module_kernel surveyors[] = {{qv_fatbin_codec, "qv_survey_f64"},
                                             {qv_fatbin_codec, "qv_survey_f32"}};
static const qv_module_kernel clearer = {qv_fatbin_codec, "qv_clear_words"};

/* The first board serves arrays of up to 1 GiB. */
enum { LEAST_BOARD_BYTES = sizeof(qv_codec_board) + (256 << 10), SURVEYORS_PER_MULTIPROCESSOR = 4 };

#define EPOCHS (UINT64_C(1) << (64 - QV_EPOCH_SHIFT))

static uint64_t real_bytes(qv_precision precision) {
  return precision == QV_PRECISION_F32 ? sizeof(float) : sizeof(double);
}

static qv_gpu_grid grid_for(uint64_t blocks, uint32_t warps, qv_precision precision) {
  return (qv_gpu_grid){(uint32_t)QV_MAX((blocks + warps - 1) / warps, 1), 32 * warps,
                       QV_TILE_NOTE_BYTES +
                           warps * QV_SHEET_WORDS * (uint32_t)real_bytes(precision)};
}

static qv_status clear(qv_route route, CUdeviceptr words, uint64_t bytes) {
  return qv_gpu_launch(route, &clearer, (qv_gpu_grid){1, 256, 0},
                       &(qv_clear_call){words, bytes / sizeof(uint64_t)});
}

static qv_status grow_board(qv_gpu *gpu, uint64_t bytes) {
  qv_step_wait(gpu, gpu->last_codec_step);
  qv_gpu_release(gpu, gpu->codec_board_bytes, &gpu->codec_board);
  gpu->codec_board_bytes = gpu->codec_launches = 0;
  QV_TRY(qv_gpu_hold(gpu, bytes, &gpu->codec_board));
  gpu->codec_board_bytes = bytes;
  return QV_OK;
}

/* Gives the route's next step the board, and a new epoch. */
static qv_status take_board(qv_route route, uint64_t tiles, qv_codec_call *call) {
  qv_gpu *gpu = route.gpu;
  uint64_t bytes = sizeof(qv_codec_board) + tiles * sizeof(uint64_t);
  qv_gpu_select(gpu);
  if (bytes > gpu->codec_board_bytes) QV_TRY(grow_board(gpu, QV_MAX(bytes, LEAST_BOARD_BYTES)));
  QV_TRY(qv_step_precede(gpu, gpu->last_codec_step, route.stream));
  if (gpu->codec_launches % EPOCHS == 0) {
    QV_TRY(clear(route, gpu->codec_board, gpu->codec_board_bytes));
    QV_TRY(qv_gpu_drain(gpu, route.stream));
    gpu->codec_launches = 1;
  }
  call->board = gpu->codec_board;
  call->epoch = gpu->codec_launches++;
  return QV_OK;
}

typedef struct launch {
  const qv_module_kernel *kernel;
  qv_gpu_grid grid;
  qv_step_kind kind;
  uint64_t array_bytes;
} launch;

/* `call` starts the kernel's parameter. */
static qv_status run_step(qv_route route, launch what, qv_codec_call *call, qv_ticket *out_ticket) {
  qv_step *step;
  QV_TRY(qv_gpu_prepare(route.gpu, what.kernel));
  QV_TRY(qv_step_begin(route, &step));
  step->bytes = what.array_bytes;
  uint64_t *words = qv_step_fault_word(route.gpu, step);
  words[1] = 0;
  call->step_words = (uintptr_t)words;
  QV_TRY(qv_gpu_launch(route, what.kernel, what.grid, call));
  return qv_step_end(route, what.kind, out_ticket);
}

static qv_codec_call call_on(const qv_gpu_body *body, CUdeviceptr reals) {
  return (qv_codec_call){.reals = reals,
                         .count = body->count,
                         .body = body->address,
                         .bytes = body->bytes,
                         .places = body->places};
}

static qv_status encode(qv_route route, qv_precision precision, qv_encoder_call *whole) {
  qv_codec_call *call = &whole->common;
  uint32_t warps = precision == QV_PRECISION_F32 ? QV_ENCODER_WARPS_F32 : QV_ENCODER_WARPS_F64;
  launch what = {&encoders[precision], grid_for(qv_block_count(call->count), warps, precision),
                 QV_STEP_COMPRESS, call->count * real_bytes(precision)};
  QV_TRY(take_board(route, what.grid.blocks, call));
  return run_step(route, what, call, &route.gpu->last_codec_step);
}

qv_status qv_gpu_encode(qv_route route, CUdeviceptr reals, qv_codec_bound bound,
                        const qv_gpu_body *body, CUdeviceptr out_outcome) {
  qv_encoder_call whole = {.common = call_on(body, reals)};
  whole.common.bound = bound;
  whole.common.outcome = out_outcome;
  return encode(route, body->precision, &whole);
}

qv_status qv_gpu_encode_after(qv_route route, const void *header, size_t header_bytes,
                              CUdeviceptr reals, qv_codec_bound bound, const qv_gpu_body *whole,
                              size_t *out_bytes) {
  qv_encoder_call call = {.common = call_on(whole, reals),
                          .header_words = header_bytes / sizeof(uint64_t)};
  call.common.bound = bound;
  memcpy(call.header, header, header_bytes);
  QV_TRY(qv_cuda_finish(route, encode(route, whole->precision, &call)));
  const uint64_t *words = qv_gpu_pointer(call.common.step_words);
  *out_bytes = words[1];
  return QV_OK;
}

qv_status qv_gpu_decode(qv_route route, const qv_gpu_body *body, uint64_t first, uint64_t wanted,
                        CUdeviceptr out_reals) {
  if (wanted == 0) return QV_OK;
  qv_codec_call call = call_on(body, out_reals);
  call.first = first;
  call.wanted = wanted;
  uint64_t blocks = qv_block_count(first + wanted) - first / QV_CODEC_BLOCK;
  launch what = {&decoders[body->precision], grid_for(blocks, QV_DECODER_WARPS, body->precision),
                 QV_STEP_DECOMPRESS, wanted * real_bytes(body->precision)};
  qv_ticket ticket;
  return run_step(route, what, &call, &ticket);
}

static qv_status queue_survey(qv_route route, qv_codec_call *call, qv_precision precision,
                              uint64_t (*out_keys)[4]) {
  qv_gpu *gpu = route.gpu;
  launch what = {&surveyors[precision],
                 grid_for(qv_block_count(call->count), QV_SURVEY_WARPS, precision), QV_STEP_SURVEY,
                 0};
  what.grid.blocks =
      QV_MIN(what.grid.blocks, (uint32_t)gpu->info.multiprocessors * SURVEYORS_PER_MULTIPROCESSOR);
  what.grid.shared_bytes = 0;
  QV_TRY(take_board(route, 0, call));
  CUdeviceptr keys = call->board + offsetof(qv_codec_board, extremes);
  QV_TRY(clear(route, keys, sizeof *out_keys));
  QV_TRY(run_step(route, what, call, &gpu->last_codec_step));
  return qv_cuda_copy_bytes(route, QV_STEP_DOWNLOAD, keys, (char *)*out_keys, sizeof *out_keys,
                            true);
}

qv_status qv_gpu_survey(qv_route route, CUdeviceptr reals, uint64_t count, qv_precision precision,
                        qv_codec_range *out_range) {
  uint64_t keys[4] = {0};
  qv_codec_call call = {.reals = reals, .count = count};
  QV_TRY(qv_cuda_finish(route, queue_survey(route, &call, precision, &keys)));
  *out_range = qv_empty_range();
  for (int i = 0; i < 2; i++) {
    if (!keys[i]) continue;
    out_range->high[i] = qv_number_of(keys[i]);
    out_range->low[i] = -qv_number_of(keys[2 + i]);
  }
  return QV_OK;
}
