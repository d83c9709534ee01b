/* A wave on a GPU: each block takes tiles, and runs their stage's ops in shared memory. A thread
 * has the low bits of each op's loop, and goes through the others in a Gray code. Bound by the
 * device's memory where a stage has few steps, and else by shared memory. */
#include "contract/image.h"
#include "cuda/module.cuh"

namespace {

enum { THREAD_BITS = QV_TILE_THREAD_BITS, THREADS = 1 << THREAD_BITS };

template <class T> struct alignas(2 * sizeof(T)) entry {
  T re, im;
};

/* Only a barrier waits for it. */
template <class T> DEVICE void start_copy(entry<T> *to, const entry<T> *from) {
#ifdef __CUDACC__
  uint32_t shared = (uint32_t)__cvta_generic_to_shared(to);
  if (sizeof(T) == sizeof(double))
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared), "l"(from) : "memory");
  else
    asm volatile("cp.async.ca.shared.global [%0], [%1], 8;" ::"r"(shared), "l"(from) : "memory");
#else
  *to = *from;
#endif
}

DEVICE void barrier() {
#ifdef __CUDACC__
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
  __syncthreads();
}

DEVICE unsigned long long now() {
#ifdef __CUDACC__
  return (unsigned long long)clock64();
#else
  static unsigned long long ticks;
  return ticks++;
#endif
}

DEVICE uint64_t word_at(const uint64_t *word) { return __ldg((const unsigned long long *)word); }

/* An op's header, in registers. */
DEVICE qv_tile_op read_op(const qv_tile_op *op) {
  const uint64_t *from = (const uint64_t *)op;
  uint64_t words[] = {word_at(from), word_at(from + 1), word_at(from + 2)};
  qv_tile_op header;
  static_assert(sizeof words == sizeof header, "an op's header is three words");
  memcpy(&header, words, sizeof header);
  return header;
}

struct loop {
  const uint64_t *moves; /* of the bits beyond the thread's */
  uint64_t at;
  uint32_t rounds; /* 0 for a thread that has no part */
};

DEVICE loop start_loop(const uint64_t *moves, uint32_t bits) {
  loop l = {moves + THREAD_BITS, 0, bits > THREAD_BITS ? 1U << (bits - THREAD_BITS) : 1};
  if (threadIdx.x >> bits) return {moves, 0, 0};
  UNROLL for (uint32_t i = 0; i < THREAD_BITS; i++) {
    if (threadIdx.x >> i & 1) l.at ^= word_at(moves + i);
  }
  return l;
}

DEVICE uint64_t gray_move(const uint64_t *moves, uint32_t step) {
  return word_at(moves + __ffs((int)step) - 1);
}

/* Before each round. */
DEVICE void advance(loop &l, uint32_t round) {
  if (round) l.at ^= gray_move(l.moves, round);
}

DEVICE uint32_t place_of(uint64_t move) { return (uint32_t)move & 0xffff; }
DEVICE uint32_t left_of(uint64_t move) { return (uint32_t)move >> 16; }
DEVICE uint32_t right_of(uint64_t move) { return (uint32_t)(move >> 32); }
DEVICE uint64_t entry_of(uint64_t move) { return move >> 16; }

template <class T> DEVICE entry<T> *tile_at(uint32_t place) {
  return (entry<T> *)shared_memory + place;
}

#include "contract/kernels/packing.cuh"
#include "contract/kernels/steps.cuh"

template <class T>
DEVICE void load(const qv_tile_op &op, const uint64_t *moves, const char *tensor, uint64_t first) {
  loop l = start_loop(moves, op.bits);
  const entry<T> *from = (const entry<T> *)tensor + first;
  ROLLED for (uint32_t round = 0; round < l.rounds; round++) {
    advance(l, round);
    start_copy(tile_at<T>(op.place) + place_of(l.at), from + entry_of(l.at));
  }
}

template <class T>
DEVICE void store(const qv_tile_op &op, const uint64_t *moves, char *tensor, uint64_t first) {
  loop l = start_loop(moves, op.bits);
  ROLLED for (uint32_t round = 0; round < l.rounds; round++) {
    advance(l, round);
    entry<T> z = tile_at<T>(op.place)[place_of(l.at)];
    if (op.pack_bits)
      pack(z, op.pack_bits, (uint32_t *)tensor, first + entry_of(l.at));
    else
      ((entry<T> *)tensor)[first + entry_of(l.at)] = z;
  }
}

template <class T>
DEVICE void run_tile(const qv_tile_item *item, uint64_t task, qv_tile_clocks &own) {
  const qv_tile_stage *stage = (const qv_tile_stage *)qv_tile_pointer(item->stage);
  const qv_tile_passenger *passenger = (const qv_tile_passenger *)qv_tile_pointer(item->passenger);
  uint64_t copy = task >> stage->outer_bits, slice = passenger->first_slice + copy;
  uint64_t counter = (task - (copy << stage->outer_bits)) << stage->summed_bits;
  uint64_t term = 0, last_term = (UINT64_C(1) << stage->summed_bits) - 1;
  bool follows_load = false;
  for (const qv_tile_op *at = (const qv_tile_op *)(stage + 1);;) {
    qv_tile_op op = read_op(at);
    const uint64_t *moves = qv_tile_words(at);
    if (op.kind == QV_TILE_STORE && term != last_term) {
      term++;
      at = (const qv_tile_op *)(stage + 1);
      continue;
    }
    if (op.kind != QV_TILE_LOAD || !follows_load) barrier();
    follows_load = op.kind == QV_TILE_LOAD;
    if (op.kind == QV_TILE_MULTIPLY) {
      multiply<T>(op, moves, op.accumulates && term);
    } else if (op.kind == QV_TILE_SUM) {
      sum<T>(op, moves, op.accumulates && term);
    } else {
      char *tensor = qv_tile_space(passenger, op.space, copy) + op.address;
      uint64_t first = threadIdx.x >> op.bits ? 0 : qv_tile_first_entry(at, counter | term, slice);
      unsigned long long start = op.pack_bits ? now() : 0;
      if (op.kind == QV_TILE_STORE) {
        store<T>(op, moves, tensor, first);
        if (op.pack_bits) own.packing += now() - start;
        return;
      }
      if (op.pack_bits) {
        unpack<T>(op, moves, (const uint32_t *)tensor, first);
        own.unpacking += now() - start;
      } else {
        load<T>(op, moves, tensor, first);
      }
    }
    at = (const qv_tile_op *)(moves + op.word_count);
  }
}

template <class T> DEVICE void run_wave(const qv_tile_wave &wave) {
  qv_tile_clocks own = {};
  unsigned long long start = now();
  ROLLED for (uint64_t task = blockIdx.x; task < wave.task_count; task += gridDim.x) {
    const qv_tile_item *item = qv_tile_find_item(&wave, task);
    run_tile<T>(item, task - item->first_task, own);
  }
  if (!wave.clocks || threadIdx.x) return;
  qv_tile_clocks *clocks = (qv_tile_clocks *)qv_tile_pointer(wave.clocks);
  atomicAdd(&clocks->all, now() - start);
  atomicAdd(&clocks->packing, own.packing);
  atomicAdd(&clocks->unpacking, own.unpacking);
}

} // namespace

MODULE_KERNEL(qv_contract_f64, qv_tile_wave, THREADS, 2) { run_wave<double>(call); }
MODULE_KERNEL(qv_contract_f32, qv_tile_wave, THREADS, 2) { run_wave<float>(call); }
