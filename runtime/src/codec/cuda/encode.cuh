/* Each warp packs its block into its sheet. The tile then learns how many words come before it from
 * the tiles before, without a second kernel (Merrill and Garland's decoupled look-back, 2016), and
 * copies its sheets out. Reading the reals bounds the speed. */
#ifndef QV_CODEC_CUDA_ENCODE_CUH
#define QV_CODEC_CUDA_ENCODE_CUH

#include "codec/cuda/warp.cuh"

struct tile_notes {
  uint32_t words[QV_ENCODER_WARPS_F32];
  double squared_errors[QV_ENCODER_WARPS_F32];
  uint64_t words_before;
};
static_assert(sizeof(tile_notes) <= QV_TILE_NOTE_BYTES, "the sheets follow the notes");

DEVICE uint64_t code_of(float rounded) {
  uint32_t whole = __float_as_uint(rounded) - __float_as_uint((float)QV_ROUNDER(true));
  return whole << 1 ^ (uint32_t)((int32_t)whole >> 31);
}

DEVICE uint64_t code_of(double rounded) {
  int64_t whole = __double_as_longlong(rounded) - __double_as_longlong(QV_ROUNDER(false));
  return (uint64_t)whole << 1 ^ (uint64_t)(whole >> 63);
}

template <class T>
DEVICE void write_codes(const T (&x)[QV_GROUP], const qv_block_plan &plan, bool is_wide) {
  uint32_t *sheet = warp_sheet<T>();
  UNROLL for (int i = 0; i < QV_GROUP; i += RUN<T>) {
    run_of<uint32_t, RUN<T>> low, high;
    UNROLL for (int k = 0; k < RUN<T>; k++) {
      T rounded = (x[i + k] - (T)plan.centre[k % 2]) * (T)plan.inverse + (T)QV_ROUNDER(IS_F32<T>);
      uint64_t code = code_of(rounded);
      low.at[k] = (uint32_t)code;
      high.at[k] = (uint32_t)(code >> 32);
    }
    codes_in<T>(sheet, i) = low;
    if (is_wide) codes_in<T>(sheet + QV_SHEET_WORDS, i) = high;
  }
}

template <class T> DEVICE double find_error(const T (&x)[QV_GROUP], const qv_block_plan &plan) {
  const T rounder = (T)QV_ROUNDER(IS_F32<T>);
  T squares = 0;
  UNROLL for (int i = 0; i < QV_GROUP; i++) {
    T centre = (T)plan.centre[i % 2],
      whole = ((x[i] - centre) * (T)plan.inverse + rounder) - rounder;
    T error = (x[i] - (whole * (T)plan.step + centre)) * (T)plan.error_scale;
    squares = fma(error, error, squares);
  }
  double unit = 1 / plan.error_scale;
  return sum_of_warp(squares) * unit * unit;
}

DEVICE uint32_t width_of(const uint32_t (&codes)[QV_GROUP]) {
  uint32_t all = 0;
  UNROLL for (int i = 0; i < QV_GROUP; i++) all |= codes[i];
  return 32 - __clz(all);
}

/* `widest` is the warp's. */
DEVICE void write_planes(uint32_t (&v)[QV_GROUP], int width, int widest, uint32_t *sheet,
                         uint32_t at) {
  exchange<16, 32>(v);
  UNROLL for (int half = 0; half < 32; half += 16) {
    if (widest <= half) break;
    transpose_half(v + half);
    UNROLL for (int i = half; i < half + 16; i++) {
      if (i < width) word_in(sheet, at + i) = v[i];
    }
  }
}

/* From the codes in the sheet to the planes there, after `words`. Returns the words then. */
template <class T>
DEVICE uint32_t write_groups(bool is_wide, uint32_t words, qv_descriptor &descriptor) {
  uint32_t *sheet = warp_sheet<T>(), low[QV_GROUP], high[QV_GROUP];
  __syncwarp();
  copy_group(sheet, low, false);
  uint32_t width = width_of(low);
  if (is_wide) {
    copy_group(sheet + QV_SHEET_WORDS, high, false);
    if (width_of(high)) width = 32 + width_of(high);
  }
  __syncwarp();
  uint32_t end = words + running_sum(width), widest = __reduce_max_sync(ALL_LANES, width);
  write_planes(low, (int)width, (int)widest, sheet, end - width);
  if (is_wide) write_planes(high, (int)width - 32, (int)widest - 32, sheet, end - width + 32);
  words = __shfl_sync(ALL_LANES, end, 31);
  descriptor.width = widest;
  descriptor.deficit_planes = 32 - __clz(__reduce_max_sync(ALL_LANES, widest - width));
  ROLLED for (uint32_t i = 0; i < descriptor.deficit_planes; i++, words++) {
    uint32_t plane = __ballot_sync(ALL_LANES, (widest - width) >> i & 1);
    if (lane() == 0) word_in(sheet, words) = plane;
  }
  return words;
}

struct packed_block {
  uint32_t words;
  bool is_raw; /* then the sheet is not used */
  double squared_error;
};

template <class T>
DEVICE packed_block pack(const qv_codec_call &call, const T *from, uint32_t count) {
  T x[QV_GROUP], stray = 0;
  load_block(from, count, x);
  extremes<T> e = {{x[0], x[1]}, {x[0], x[1]}};
  UNROLL for (int i = 0; i < QV_GROUP; i++) {
    widen(e, i % 2, x[i]);
    stray = fma(x[i], (T)0, stray);
  }
  bool is_finite = !__ballot_sync(ALL_LANES, stray != 0);
  qv_block_plan plan = qv_plan_block(IS_F32<T>, range_of_warp(e), is_finite, call.bound);
  if (plan.kind == QV_BLOCK_RAW) return {1 + count * (uint32_t)(sizeof(T) / 4), true, 0};
  T centres[2] = {(T)plan.centre[0], (T)plan.centre[1]};
  if (count < QV_CODEC_BLOCK) {
    UNROLL for (int i = 0; i < QV_GROUP; i++) x[i] = place_of<T>(i) < count ? x[i] : centres[i % 2];
  }
  packed_block block = {0, false, call.outcome ? find_error(x, plan) : 0};
  if (plan.kind == QV_BLOCK_ZERO) return block;

  qv_descriptor descriptor = {0, 0, plan.is_centred, plan.step_code};
  uint32_t head_words = block.words = qv_head_words(IS_F32<T>, plan.is_centred);
  if (plan.kind == QV_BLOCK_PACKED) {
    bool is_wide = !IS_F32<T> && plan.code_limit > 0x1p32;
    write_codes(x, plan, is_wide);
    block.words = write_groups<T>(is_wide, head_words, descriptor);
  }
  if (lane() == 0) {
    uint32_t *sheet = warp_sheet<T>();
    sheet[0] = qv_descriptor_word(descriptor);
    if (plan.is_centred) memcpy(sheet + 1, centres, sizeof centres);
  }
  return block;
}

/* A tile posts its own words at once, and those up to its end when it knows them. A GPU starts
 * tiles in order, so those that one waits for are running. */
DEVICE uint64_t look_back(const qv_codec_call &call, uint32_t own_words) {
  constexpr uint64_t OWN = UINT64_C(1) << QV_END_BITS, ALL = 2 * OWN;
  volatile uint64_t *posts = (uint64_t *)((qv_codec_board *)call.board + 1);
  uint64_t epoch = call.epoch << QV_EPOCH_SHIFT, before = 0;
  if (lane() == 0) posts[blockIdx.x] = epoch | OWN | own_words;
  for (int64_t tile = (int64_t)blockIdx.x - 1 - lane();; tile -= 32) {
    uint64_t post;
    do {
      post = tile < 0 ? epoch | ALL : posts[tile];
    } while (__ballot_sync(ALL_LANES, post >> QV_EPOCH_SHIFT != call.epoch));
    uint32_t nearest_total = __ffs(__ballot_sync(ALL_LANES, (post & ALL) != 0));
    bool is_between = !nearest_total || lane() + 1 < nearest_total;
    before += __reduce_add_sync(ALL_LANES, is_between ? (uint32_t)post : 0);
    if (!nearest_total) continue;
    before += __shfl_sync(ALL_LANES, post, (int)nearest_total - 1) & QV_END_MASK;
    break;
  }
  if (lane() == 0) posts[blockIdx.x] = epoch | ALL | (before + own_words);
  return before;
}

/* The last tile to add its error hands over the sum, and clears it for the next launch. */
DEVICE void add_error(const qv_codec_call &call, const tile_notes &notes) {
  qv_codec_board *board = (qv_codec_board *)call.board;
  double sum = 0;
  for (uint32_t i = 0; i < blockDim.x / 32; i++) sum += notes.squared_errors[i];
  atomicAdd(&board->squared_error, sum);
  __threadfence();
  if (atomicAdd(&board->tiles_done, 1ULL) != gridDim.x - 1) return;
  __threadfence();
  ((qv_codec_outcome *)call.outcome)->squared_error = atomicAdd(&board->squared_error, 0.0);
  board->squared_error = 0;
  board->tiles_done = 0;
}

/* For the last warp of all, which knows the size. */
DEVICE void finish(const qv_encoder_call &whole, uint64_t start, uint64_t bytes) {
  const qv_codec_call &call = whole.common;
  if (bytes <= call.bytes) {
    ROLLED for (uint32_t i = lane(); i < whole.header_words; i += 32) {
      ((uint64_t *)call.body)[i] = i == QV_HEADER_SIZE_WORD ? bytes : whole.header[i];
    }
  }
  if (lane() != 0) return;
  ((uint64_t *)call.step_words)[1] = bytes;
  if (call.outcome) ((qv_codec_outcome *)call.outcome)->bytes = bytes;
  if (call.places) ((uint64_t *)call.places)[1] = (start + bytes + 15) / 16 * 16;
}

/* Returns the block's sum. */
DEVICE uint32_t copy_out(const packed_block &block, const uint32_t *raw, uint32_t *sheet,
                         uint32_t *to) {
  uint32_t sum = 0;
  if (block.is_raw) {
    for (uint32_t i = lane(); i < block.words; i += 32)
      sum += qv_scrambled(to[i] = i ? __ldg(raw + i - 1) : (uint32_t)QV_RAW_WIDTH, i);
  } else {
    for (uint32_t i = lane(), at = i; i < block.words; i += 32, at += 33)
      sum += qv_scrambled(to[i] = sheet[at], i);
  }
  return __reduce_add_sync(ALL_LANES, sum);
}

template <class T> DEVICE void encode(const qv_encoder_call &whole) {
  const qv_codec_call &call = whole.common;
  tile_notes &notes = *(tile_notes *)shared_memory;
  uint32_t warps = blockDim.x / 32;
  uint64_t blocks = qv_block_count(call.count), number = (uint64_t)blockIdx.x * warps + warp();
  uint64_t start = call.places ? *(const uint64_t *)call.places : 0;
  const T *from = (const T *)call.reals + number * QV_CODEC_BLOCK;
  packed_block block = {0, false, 0};
  if (number < blocks) block = pack(call, from, qv_reals_in_block(call.count, number));
  if (lane() == 0) {
    notes.words[warp()] = block.words;
    notes.squared_errors[warp()] = block.squared_error;
  }
  __syncthreads();
  uint32_t words_of_lane = lane() < warps ? notes.words[lane()] : 0;
  if (warp() == 0) {
    uint64_t before = look_back(call, __reduce_add_sync(ALL_LANES, words_of_lane));
    if (lane() == 0) notes.words_before = before;
  }
  uint32_t words_in_tile = __reduce_add_sync(ALL_LANES, lane() <= warp() ? words_of_lane : 0);
  __syncthreads();
  uint64_t end = notes.words_before + words_in_tile;
  uint64_t bytes = 8 * (whole.header_words + blocks) + 4 * end;
  if (number < blocks && start + bytes <= call.bytes) {
    uint64_t *index = (uint64_t *)(call.body + start) + whole.header_words;
    uint32_t *to = (uint32_t *)(index + blocks) + (end - block.words);
    uint32_t sum = copy_out(block, (const uint32_t *)from, warp_sheet<T>(), to);
    if (lane() == 0) index[number] = qv_index_entry(number, sum, end);
  }
  if (blockIdx.x == gridDim.x - 1 && warp() == warps - 1) finish(whole, start, bytes);
  if (call.outcome && threadIdx.x == 0) add_error(call, notes);
}

#endif
