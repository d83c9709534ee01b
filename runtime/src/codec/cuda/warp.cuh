/* A block of reals in a warp's registers, in two layouts. In that of memory, a lane holds every
 * 32nd run of 16 bytes, so loads and stores coalesce. In that of groups, it holds 32 neighbours,
 * and turns them into bit planes alone. A sheet of shared memory leads from one to the other. */
#ifndef QV_CODEC_CUDA_WARP_CUH
#define QV_CODEC_CUDA_WARP_CUH

#include "codec/cuda/call.h"
#include "cuda/module.cuh"

template <class T> constexpr bool IS_F32 = sizeof(T) == 4;
template <class T> constexpr int RUN = 16 / sizeof(T);

template <class T, int N> struct alignas(N * sizeof(T)) run_of {
  T at[N];
};

DEVICE uint32_t lane() { return threadIdx.x % 32; }
DEVICE uint32_t warp() { return threadIdx.x / 32; }

/* The place in its block of a lane's real number `i`. */
template <class T> DEVICE uint32_t place_of(int i) {
  return (i / RUN<T> * 32 + lane()) * RUN<T> + i % RUN<T>;
}

template <class T> DEVICE uint32_t *warp_sheet() {
  return (uint32_t *)(shared_memory + QV_TILE_NOTE_BYTES) +
         warp() * QV_SHEET_WORDS * (sizeof(T) / 4);
}

/* The codes of the run that starts with the lane's real number `i`. */
template <class T> DEVICE run_of<uint32_t, RUN<T>> &codes_in(uint32_t *sheet, int i) {
  uint32_t first = place_of<T>(0), row = first / QV_GROUP + i;
  return *(run_of<uint32_t, RUN<T>> *)(sheet + row * QV_ROW_WORDS + first % QV_GROUP);
}

DEVICE void copy_group(uint32_t *sheet, uint32_t (&v)[QV_GROUP], bool stores) {
  run_of<uint32_t, 4> *row = (run_of<uint32_t, 4> *)(sheet + lane() * QV_ROW_WORDS);
  UNROLL for (int i = 0; i < QV_GROUP; i += 4) {
    if (stores) row[i / 4] = {{v[i], v[i + 1], v[i + 2], v[i + 3]}};
    run_of<uint32_t, 4> run = stores ? run_of<uint32_t, 4>{} : row[i / 4];
    UNROLL for (int k = 0; k < 4 && !stores; k++) v[i + k] = run.at[k];
  }
}

/* A block's word in the sheet. The gaps keep groups of equal widths out of one another's banks. */
DEVICE uint32_t &word_in(uint32_t *sheet, uint32_t number) { return sheet[number + number / 32]; }

/* Exchanges the off-diagonal squares of this side, in `Count` words. */
template <int Side, int Count> DEVICE void exchange(uint32_t *v) {
  constexpr uint32_t near = UINT32_MAX / ((1U << Side) + 1);
  UNROLL for (int i = 0; i < Count; i++) {
    if (i & Side) continue;
    uint32_t a = v[i], b = v[i + Side];
    if (Side >= 8) {
      v[i] = __byte_perm(a, b, Side == 8 ? 0x6240 : 0x5410);
      v[i + Side] = __byte_perm(a, b, Side == 8 ? 0x7351 : 0x7632);
    } else {
      v[i] = (a & near) | (b << Side & ~near);
      v[i + Side] = (a >> Side & near) | (b & ~near);
    }
  }
}

DEVICE void transpose_half(uint32_t *v) {
  exchange<8, 16>(v);
  exchange<4, 16>(v);
  exchange<2, 16>(v);
  exchange<1, 16>(v);
}

/* Memory's layout. Beyond `count`, the first two reals repeat. */
template <class T> DEVICE void load_block(const T *from, uint32_t count, T (&x)[QV_GROUP]) {
  if (count == QV_CODEC_BLOCK && (uintptr_t)from % 16 == 0) {
    UNROLL for (int i = 0; i < QV_GROUP; i += RUN<T>) {
      uint4 run = __ldcs((const uint4 *)(from + place_of<T>(i)));
      memcpy(x + i, &run, sizeof run);
    }
    return;
  }
  UNROLL for (int i = 0; i < QV_GROUP; i++) {
    uint32_t place = place_of<T>(i);
    x[i] = from[place < count ? place : count > 1 ? i % 2 : 0];
  }
}

/* Of a NaN, these keep `so_far`. */
DEVICE float lower(float x, float so_far) { return fminf(x, so_far); }
DEVICE float higher(float x, float so_far) { return fmaxf(x, so_far); }
DEVICE double lower(double x, double so_far) { return x < so_far ? x : so_far; }
DEVICE double higher(double x, double so_far) { return x > so_far ? x : so_far; }

template <class T> struct extremes {
  T low[2], high[2];
};

template <class T> DEVICE void widen(extremes<T> &e, int parity, T x) {
  e.low[parity] = lower(x, e.low[parity]);
  e.high[parity] = higher(x, e.high[parity]);
}

template <class T> DEVICE qv_codec_range range_of_warp(extremes<T> e) {
  UNROLL for (int lanes = 16; lanes; lanes /= 2) {
    UNROLL for (int i = 0; i < 2; i++) {
      e.low[i] = lower(__shfl_xor_sync(ALL_LANES, e.low[i], lanes), e.low[i]);
      e.high[i] = higher(__shfl_xor_sync(ALL_LANES, e.high[i], lanes), e.high[i]);
    }
  }
  return {{e.low[0], e.low[1]}, {e.high[0], e.high[1]}};
}

template <class T> DEVICE T sum_of_warp(T x) {
  UNROLL for (int lanes = 16; lanes; lanes /= 2) x += __shfl_xor_sync(ALL_LANES, x, lanes);
  return x;
}

/* Of this lane and those before it. */
DEVICE uint32_t running_sum(uint32_t x) {
  UNROLL for (uint32_t by = 1; by < 32; by *= 2) {
    uint32_t before = __shfl_up_sync(ALL_LANES, x, by);
    if (lane() >= by) x += before;
  }
  return x;
}

#endif
