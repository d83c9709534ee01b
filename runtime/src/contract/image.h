/* What the contraction kernels of both devices read. C and CUDA C++.
 *
 * A stage makes one stored tensor from others. Some indices are fixed, and for each of their values
 * a worker runs the stage's ops on a tile in its cache or shared memory. The low bits of that
 * counter are summed: the last step adds up over them before the store. Every address is a sum of
 * one move for each bit of a loop, and since no two moves carry into each other, they are XORed. */
#ifndef QV_CONTRACT_IMAGE_H
#define QV_CONTRACT_IMAGE_H

#include <stdint.h>

#ifdef __CUDACC__
#define QV_TILE_FUNCTION static __host__ __device__ __forceinline__
#else
#define QV_TILE_FUNCTION static inline
#endif

enum { QV_TILE_THREAD_BITS = 8, QV_TILE_TABLE_WORDS = 32, QV_TILE_VECTOR_BYTES = 64 };

/* A packed tensor is blocks of 32 entries. Each is a word of 32 bits with a scale that no part
 * exceeds, and then the 64 parts as signed multiples of that over 2^(bits-1) - 1. Each device
 * orders their bits in its own way. */
enum { QV_PACK_BLOCK_BITS = 5, QV_PACK_BLOCK = 32, QV_PACK_MAX_BITS = 28 };
#define QV_PACK_LEAST_SCALE 0x08000000U /* a double's high word; its inverse is finite */

QV_TILE_FUNCTION uint32_t qv_pack_block_words(uint32_t bits) { return 2 * bits + 1; }
QV_TILE_FUNCTION uint32_t qv_pack_levels(uint32_t bits) { return (1U << (bits - 1)) - 1; }

enum { QV_TILE_LOAD, QV_TILE_STORE, QV_TILE_MULTIPLY, QV_TILE_SUM };

/* A copy is one slice, or one group of rows. COMMON is the first copy's ARENA. */
enum {
  QV_SPACE_CONSTANTS,
  QV_SPACE_ROWS,
  QV_SPACE_ANSWER,
  QV_SPACE_ARENA,
  QV_SPACE_COMMON,
  QV_SPACE_COUNT
};

/* Words of 64 bits follow it.
 *
 * A load or store has `bits` moves of (entry << 16 | place), then the entries that each bit of a
 * lane's number adds, then the fields of its origin. A step has moves of (right << 32 | left << 16
 * | place): `bits` for its loop, `sum_bits` for the sum, and those of its block of registers.
 * On a GPU, an op for all threads has two tables first: the sums of the moves of a thread's low
 * four bits, and of its high four. */
typedef struct qv_tile_op {
  uint8_t kind, bits, word_count;
  uint8_t sum_bits, left_bits, right_bits, accumulates;
  uint8_t space, pack_bits, field_count;
  uint16_t place, left, right; /* where its tensors start in the tile */
  uint64_t address;            /* in bytes, within the space */
} qv_tile_op;

/* Its ops follow it, and the last is the store. */
typedef struct qv_tile_stage {
  uint32_t summed_bits, outer_bits;
} qv_tile_stage;

/* Some copies of one contraction. */
typedef struct qv_tile_passenger {
  uint64_t bases[QV_SPACE_COUNT], strides[QV_SPACE_COUNT];
  uint64_t first_slice;
} qv_tile_passenger;

/* One stage of a passenger. Its tasks are its tiles, copy after copy. */
typedef struct qv_tile_item {
  uint64_t first_task;
  uint64_t stage, passenger; /* addresses */
} qv_tile_item;

/* The time that workers spent, in the device's own unit. */
typedef struct qv_tile_clocks {
  unsigned long long all, packing, unpacking;
} qv_tile_clocks;

/* Stages that need nothing of one another. */
typedef struct qv_tile_wave {
  uint64_t items, item_count, task_count;
  uint64_t clocks; /* an address, or 0 */
} qv_tile_wave;

/* NOLINTNEXTLINE(performance-no-int-to-ptr): an address may be a GPU's */
QV_TILE_FUNCTION char *qv_tile_pointer(uint64_t address) { return (char *)(uintptr_t)address; }

QV_TILE_FUNCTION const uint64_t *qv_tile_words(const qv_tile_op *op) {
  return (const uint64_t *)(op + 1);
}

QV_TILE_FUNCTION const qv_tile_op *qv_tile_next(const qv_tile_op *op) {
  return (const qv_tile_op *)(qv_tile_words(op) + op->word_count);
}

/* Moves `count` bits of the counter, or of the slice's number, into an entry's number. */
QV_TILE_FUNCTION uint64_t qv_tile_field(int from, int count, int to, int is_of_slice) {
  return (uint64_t)(from | count << 8 | to << 16 | is_of_slice << 24);
}

QV_TILE_FUNCTION uint64_t qv_tile_field_entries(uint32_t field, uint64_t counter, uint64_t slice) {
  uint64_t bits = (field >> 24 ? slice : counter) >> (field & 63);
  return (bits & ~(~UINT64_C(0) << (field >> 8 & 63))) << (field >> 16 & 63);
}

QV_TILE_FUNCTION char *qv_tile_space(const qv_tile_passenger *passenger, int space, uint64_t copy) {
  return qv_tile_pointer(passenger->bases[space] + copy * passenger->strides[space]);
}

QV_TILE_FUNCTION const qv_tile_item *qv_tile_find_item(const qv_tile_wave *wave, uint64_t task) {
  const qv_tile_item *item = (const qv_tile_item *)qv_tile_pointer(wave->items);
  for (uint64_t count = wave->item_count; count > 1; count -= count / 2)
    if (item[count / 2].first_task <= task) item += count / 2;
  return item;
}

#endif
