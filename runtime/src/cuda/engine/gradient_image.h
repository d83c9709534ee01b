/* The parts of the image and of a launch's argument that only derivatives need.
 *
 * A backward launch holds two tiles, of psi and of lambda, and a thread as many amplitudes of each.
 * A *tap* is a number that each thread adds to a derivative. Threads put theirs in a tally,
 * which lies over the tile while the amplitudes are in registers, and each warp adds up its own
 * into a *part* among the row's sums.
 */
#ifndef QV_CUDA_ENGINE_GRADIENT_IMAGE_H
#define QV_CUDA_ENGINE_GRADIENT_IMAGE_H

#include <stdint.h>

#define QV_GPU_NO_SUM UINT64_MAX

enum { QV_GPU_TALLY_TAPS = 32 /* that a thread holds between two flushes */ };

/* The upper half of a backward rotation's `slots` has these, and its tap's byte in the tally. */
enum { QV_UNDO_TAPS = 1 << 0, QV_UNDO_ONLY_TAPS = 1 << 1, QV_UNDO_FLAGS = 3 };

enum { QV_SIGN_ENDS_TAP = 1 << 0, QV_SIGN_ENDS_LIST = 1 << 1 };

/* A sign's share in a tap: the products of the two states, negated where the forms of the place and
 * of the register differ. */
typedef struct __attribute__((aligned(16))) qv_gpu_sign {
  uint32_t form;
  uint16_t register_form, flags;
  double weight;
} qv_gpu_sign;

/* An entry of a matrix, which has two taps. Its column is across `partner` in the tile. */
typedef struct qv_gpu_entry {
  uint32_t partner, row;
} qv_gpu_entry;

/* What a seed does to the tile of lambda, term by term. */
typedef enum qv_gpu_term_kind {
  QV_TERM_END,
  QV_TERM_CLEAR,
  QV_TERM_FETCH, /* from lambda in memory */
  QV_TERM_PROBS,
  QV_TERM_PICKS,
  QV_TERM_STATE,
  /* The rest apply Pauli words. */
  QV_TERM_SET,   /* lambda = H psi */
  QV_TERM_ADD,   /* lambda += H psi */
  QV_TERM_SHIFT, /* lambda = (H - 2 mean) psi, and the registers keep what it was */
  QV_TERM_AGAIN, /* lambda = the registers + H lambda */
} qv_gpu_term_kind;

typedef struct __attribute__((aligned(16))) qv_gpu_term {
  uint32_t kind;
  uint32_t list, count; /* its words, or its picks by their keys */
  uint32_t cell;        /* with `factor`, the words' scale; or the state's phase */
  double factor;
  uint64_t first_cotangent; /* or QV_GPU_NO_SUM in a Jacobian */
  uint64_t columns;
  uint32_t map;               /* to a column, or to a pick's key */
  uint32_t means, mean_count; /* a list of the row's sums, which add up to the mean */
  uint32_t unused[3];
} qv_gpu_term;

typedef struct qv_gpu_seed {
  uint64_t first_round, terms;
} qv_gpu_seed;

/* The sum of `count` of the row's sums, `stride` apart, or 1 with QV_GPU_NO_SUM. Unless that is 0,
 * it is multiplied by the factor, the real part of the cell, and the other sum. */
typedef struct __attribute__((aligned(16))) qv_gpu_share {
  uint64_t first, other;
  double factor;
  uint64_t round; /* the only one in which it counts, or QV_GPU_NO_SUM */
  uint32_t count, stride, cell, unused;
} qv_gpu_share;

/* A link of the chain rule: some shares, and twice a real number of lambda in memory. It goes to a
 * result, or with QV_GPU_NONE to the sum of number `column`. */
typedef struct __attribute__((aligned(16))) qv_gpu_link {
  uint64_t part, column;
  uint32_t shares, share_count, result, columns_per_round;
} qv_gpu_link;

/* Blocks with the same z do one round. Those from `first_own_sum` on of a row's sums are a round's
 * own, and the next round's lie `sums_per_round` further. */
typedef struct qv_gpu_adjoint {
  uint64_t first_round, first_own_sum, sums_per_round;
  uint64_t lambda;     /* the first row's in memory; within the own sums if rounds run at once */
  uint64_t first_part; /* of the launch's taps: each warp of each tile has `tap_count` */
  uint32_t tap_count, tile_bytes;
  uint32_t links, level_ends; /* a level needs only earlier ones; an end of 0 follows the last */
} qv_gpu_adjoint;

#endif
