/* Steps within a tile. An operand is packed: its block's indices first, and then the summed ones.
 * Bound by the FMA units where the sum is long, and else by the second cache. */
#ifndef QV_CONTRACT_KERNELS_STEPS_H
#define QV_CONTRACT_KERNELS_STEPS_H

#include "contract/kernels/tile.h"

/* Narrower instruction sets have half the registers. */
enum { MAX_HEIGHT = PARTS == 1 ? 4 : 2 };

typedef struct block {
  int rows, columns, height; /* the last of the rows that are in registers together */
  uint32_t terms;
  bool adds;
  uint32_t row_moves[4], column_move;
} block;

INLINE void multiply_part(const block *b, const place *left, const place *right, place *out,
                          uint32_t at, int first, int part) {
  vec re[4][2], im[4][2];
  UNROLL for (int i = 0; i < b->height; i++) {
    UNROLL for (int j = 0; j < b->columns; j++) {
      const place *to = &out[at ^ b->row_moves[first + i] ^ (j ? b->column_move : 0)];
      re[i][j] = b->adds ? to->re[part] : splat(0);
      im[i][j] = b->adds ? to->im[part] : splat(0);
    }
  }
  uint32_t term = b->terms;
  _Pragma("GCC unroll 1") do {
    UNROLL for (int i = 0; i < b->height; i++) {
      vec a_re = left[first + i].re[part], a_im = left[first + i].im[part];
      UNROLL for (int j = 0; j < b->columns; j++) {
        re[i][j] += a_re * right[j].re[part];
        im[i][j] += a_re * right[j].im[part];
        re[i][j] -= a_im * right[j].im[part];
        im[i][j] += a_im * right[j].re[part];
      }
    }
    left += b->rows;
    right += b->columns;
  }
  while (--term);
  UNROLL for (int i = 0; i < b->height; i++) {
    UNROLL for (int j = 0; j < b->columns; j++) {
      place *to = &out[at ^ b->row_moves[first + i] ^ (j ? b->column_move : 0)];
      to->re[part] = re[i][j];
      to->im[part] = im[i][j];
    }
  }
}

INLINE void multiply_blocks(const qv_tile_op *op, place *tile, bool adds, int left_bits,
                            int right_bits) {
  const uint64_t *moves = qv_tile_words(op) + op->bits + op->sum_bits;
  uint32_t first = left_bits ? place_of(moves[0]) : 0,
           second = left_bits > 1 ? place_of(moves[1]) : 0;
  block b = {.rows = 1 << left_bits,
             .columns = 1 << right_bits,
             .height = 1 << left_bits < MAX_HEIGHT ? 1 << left_bits : MAX_HEIGHT,
             .terms = 1U << op->sum_bits,
             .adds = adds,
             .row_moves = {0, first, second, first ^ second},
             .column_move = right_bits ? place_of(moves[left_bits]) : 0};
  const place *left = tile + op->left, *right = tile + op->right;
  place *out = tile + op->place;
  walk w;
  start_walk(&w, qv_tile_words(op), op->bits);
  FOR_WALK(at, w, op->bits) {
    _Pragma("GCC unroll 1") for (int part = 0; part < PARTS; part++) {
      UNROLL for (int row = 0; row < b.rows; row += b.height)
          multiply_part(&b, left + left_of(at), right + right_of(at), out, place_of(at), row, part);
    }
  }
}

static void multiply_tensors(const qv_tile_op *op, place *tile, bool adds) {
  switch (2 * op->left_bits + op->right_bits) {
  case 0:
    multiply_blocks(op, tile, adds, 0, 0);
    break;
  case 2:
    multiply_blocks(op, tile, adds, 1, 0);
    break;
  case 3:
    multiply_blocks(op, tile, adds, 1, 1);
    break;
  case 4:
    multiply_blocks(op, tile, adds, 2, 0);
    break;
  default:
    multiply_blocks(op, tile, adds, 2, 1);
  }
}

static void sum_tensor(const qv_tile_op *op, place *tile, bool adds) {
  walk w;
  start_walk(&w, qv_tile_words(op), op->bits);
  FOR_WALK(at, w, op->bits) {
    const place *from = tile + op->left + left_of(at);
    place *to = tile + op->place + place_of(at), sum = adds ? *to : (place){0};
    _Pragma("GCC unroll 1") for (uint32_t term = 0; term < 1U << op->sum_bits; term++) {
      UNROLL for (int part = 0; part < PARTS; part++) {
        sum.re[part] += from[term].re[part];
        sum.im[part] += from[term].im[part];
      }
    }
    *to = sum;
  }
}

#endif
