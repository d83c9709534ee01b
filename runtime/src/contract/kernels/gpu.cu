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

/* `words` follow the op's header. */
DEVICE loop start_loop(const uint64_t *words, uint32_t bits) {
  if (bits >= THREAD_BITS)
    return {words + QV_TILE_TABLE_WORDS + THREAD_BITS,
            word_at(words + threadIdx.x % 16) ^ word_at(words + 16 + threadIdx.x / 16),
            1U << (bits - THREAD_BITS)};
  loop l = {words + THREAD_BITS, 0, !(threadIdx.x >> bits)};
  if (!l.rounds) return l;
  UNROLL for (uint32_t i = 0; i < THREAD_BITS - 1; i++) {
    if (threadIdx.x >> i & 1) l.at ^= word_at(words + i);
  }
  return l;
}

DEVICE const uint64_t *moves_after(const loop &l, uint32_t bits) {
  return l.moves - THREAD_BITS + bits;
}

/* A warp's lanes take a field each. */
DEVICE uint64_t first_entry(const qv_tile_op &op, const uint64_t *end, uint64_t counter,
                            uint64_t slice) {
  if (!op.field_count || (threadIdx.x & ~31U) >> op.bits) return 0;
  uint64_t entries = 0;
  ROLLED for (uint32_t i = threadIdx.x % 32; i < op.field_count; i += 32) entries |=
      qv_tile_field_entries((uint32_t)word_at(end - 1 - i), counter, slice);
  return (uint64_t)__reduce_add_sync(ALL_LANES, (uint32_t)(entries >> 32)) << 32 |
         __reduce_add_sync(ALL_LANES, (uint32_t)entries);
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

/* Rounds go in pairs, which differ by the same move. */
template <class Visit> DEVICE void for_each_round(loop l, Visit visit) {
  if (l.rounds <= 1) {
    if (l.rounds) visit(l.at);
    return;
  }
  uint64_t odd = word_at(l.moves);
  ROLLED for (uint32_t pair = 0; pair < l.rounds / 2; pair++) {
    if (pair) l.at ^= gray_move(l.moves + 1, pair);
    visit(l.at);
    visit(l.at ^ odd);
  }
}

template <class T>
DEVICE void load(const qv_tile_op &op, loop l, const char *tensor, uint64_t first) {
  const entry<T> *from = (const entry<T> *)tensor + first;
  entry<T> *tile = tile_at<T>(op.place);
  for_each_round(l, [=](uint64_t at) { start_copy(tile + place_of(at), from + entry_of(at)); });
}

template <class T> DEVICE void store(const qv_tile_op &op, loop l, char *tensor, uint64_t first) {
  const entry<T> *tile = tile_at<T>(op.place);
  entry<T> *to = (entry<T> *)tensor + first;
  if (op.pack_bits)
    pack(op, l, tile, (uint32_t *)tensor, first);
  else
    for_each_round(l, [=](uint64_t at) { to[entry_of(at)] = tile[place_of(at)]; });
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
    if (op.kind == QV_TILE_STORE && term != last_term) {
      term++;
      at = (const qv_tile_op *)(stage + 1);
      continue;
    }
    loop l = start_loop(qv_tile_words(at), op.bits);
    const uint64_t *end = qv_tile_words(at) + op.word_count;
    at = (const qv_tile_op *)end;
    if (op.kind == QV_TILE_MULTIPLY || op.kind == QV_TILE_SUM) {
      barrier();
      follows_load = false;
      if (l.rounds && op.kind == QV_TILE_MULTIPLY) multiply<T>(op, l, op.accumulates && term);
      if (op.kind == QV_TILE_SUM) sum<T>(op, l, op.accumulates && term);
      continue;
    }
    char *tensor = qv_tile_space(passenger, op.space, copy) + op.address;
    uint64_t first = first_entry(op, end, counter | term, slice);
    if (!follows_load) barrier();
    follows_load = true;
    unsigned long long start = op.pack_bits ? now() : 0;
    if (op.kind == QV_TILE_STORE) {
      store<T>(op, l, tensor, first);
      if (op.pack_bits) own.packing += now() - start;
      return;
    }
    if (op.pack_bits) {
      unpack<T>(op, l, (const uint32_t *)tensor, first);
      own.unpacking += now() - start;
    } else {
      load<T>(op, l, tensor, first);
    }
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
