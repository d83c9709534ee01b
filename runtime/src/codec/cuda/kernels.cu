/* The codec's module. */
#include "codec/cuda/decode.cuh"
#include "codec/cuda/encode.cuh"

template <class T> DEVICE void survey(const qv_codec_call &call) {
  const T most = IS_F32<T> ? FLT_MAX : DBL_MAX;
  extremes<T> e = {{most, most}, {-most, -most}};
  uint64_t number = (uint64_t)blockIdx.x * QV_SURVEY_WARPS + warp();
  ROLLED for (; number < qv_block_count(call.count); number += gridDim.x * QV_SURVEY_WARPS) {
    T x[QV_GROUP];
    load_block((const T *)call.reals + number * QV_CODEC_BLOCK,
               qv_reals_in_block(call.count, number), x);
    /* An infinity becomes a NaN, which counts for nothing. */
    UNROLL for (int i = 0; i < QV_GROUP; i++) widen(e, i % 2, fma(x[i], (T)0, x[i]));
  }
  qv_codec_range range = range_of_warp(e);
  unsigned long long *keys = ((qv_codec_board *)call.board)->extremes;
  UNROLL for (int i = 0; i < 2; i++) {
    if (lane() != 0 || range.low[i] > range.high[i]) continue;
    atomicMax(keys + i, (unsigned long long)qv_key_of(range.high[i]));
    atomicMax(keys + 2 + i, (unsigned long long)qv_key_of(-range.low[i]));
  }
}

MODULE_KERNEL(qv_encode_f64, qv_encoder_call, 32 * QV_ENCODER_WARPS_F64, 4) {
  encode<double>(call);
}
MODULE_KERNEL(qv_encode_f32, qv_encoder_call, 32 * QV_ENCODER_WARPS_F32, 4) { encode<float>(call); }
MODULE_KERNEL(qv_decode_f64, qv_codec_call, 32 * QV_DECODER_WARPS, 5) { decode<double>(call); }
MODULE_KERNEL(qv_decode_f32, qv_codec_call, 32 * QV_DECODER_WARPS, 9) { decode<float>(call); }
MODULE_KERNEL(qv_survey_f64, qv_codec_call, 32 * QV_SURVEY_WARPS, 2) { survey<double>(call); }
MODULE_KERNEL(qv_survey_f32, qv_codec_call, 32 * QV_SURVEY_WARPS, 2) { survey<float>(call); }

MODULE_KERNEL(qv_clear_words, qv_clear_call, 256, 1) {
  ROLLED for (uint64_t i = threadIdx.x; i < call.count;
              i += blockDim.x)((uint64_t *)call.words)[i] = 0;
}
