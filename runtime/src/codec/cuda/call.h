/* The parameters of the codec's kernels, and the sizes that their launches agree on. */
#ifndef QV_CODEC_CUDA_CALL_H
#define QV_CODEC_CUDA_CALL_H

#include "codec/block.h"

/* A warp takes a block of reals. An encoder's warps are a tile, which finds its place as one. */
enum {
  QV_ENCODER_WARPS_F32 = 8,
  QV_ENCODER_WARPS_F64 = 4,
  QV_DECODER_WARPS = 4,
  QV_SURVEY_WARPS = 8,
  /* A warp's shared memory for 32 bits of each code. f64 takes it twice. */
  QV_ROW_WORDS = QV_GROUP + 4,
  QV_SHEET_WORDS = QV_GROUP * QV_ROW_WORDS,
  QV_TILE_NOTE_BYTES = 128,
  QV_EPOCH_SHIFT = QV_END_BITS + 2,
};

/* In the GPU's memory, followed by a word for each tile. All but `extremes` is zero between
 * launches, or of an earlier epoch. */
typedef struct qv_codec_board {
  double squared_error;
  unsigned long long tiles_done;
  unsigned long long extremes[4]; /* the keys of high[0], high[1], -low[0] and -low[1] */
  uint64_t padding[10];
} qv_codec_board;

/* Keys are ordered as their numbers are, and above 0. */
QV_EVERYWHERE uint64_t qv_key_of(double x) {
  uint64_t bits;
  memcpy(&bits, &x, sizeof x);
  return bits >> 63 ? ~bits : bits | UINT64_C(1) << 63;
}

QV_EVERYWHERE double qv_number_of(uint64_t key) {
  uint64_t bits = key >> 63 ? key ^ UINT64_C(1) << 63 : ~key;
  double x;
  memcpy(&x, &bits, sizeof x);
  return x;
}

/* The 64-bit fields that are not counts are addresses. */
typedef struct qv_codec_call {
  uint64_t reals, count;
  uint64_t body, bytes, places; /* as in qv_gpu_body */
  uint64_t step_words;          /* the first damaged block, and the compressed bytes */
  uint64_t first, wanted;       /* of a decoder */
  uint64_t board, epoch, outcome;
  qv_codec_bound bound;
} qv_codec_call;

typedef struct qv_encoder_call {
  qv_codec_call common;
  uint64_t header_words; /* that go before the body, and count among `bytes` */
  uint64_t header[QV_MAX_HEADER_WORDS];
} qv_encoder_call;

typedef struct qv_clear_call {
  uint64_t words, count;
} qv_clear_call;

#endif
