/* Steps within a tile. A thread keeps a block of the result in registers. Bound by shared memory.
 */
#ifndef QV_CONTRACT_KERNELS_STEPS_CUH
#define QV_CONTRACT_KERNELS_STEPS_CUH

template <class T, int LEFT_BITS, int RIGHT_BITS>
DEVICE void multiply_blocks(const qv_tile_op &op, const uint64_t *moves, bool adds) {
  enum { ROWS = 1 << LEFT_BITS, COLUMNS = 1 << RIGHT_BITS };
  loop l = start_loop(moves, op.bits);
  if (!l.rounds) return;
  const uint64_t *sum_moves = moves + op.bits, *block_moves = sum_moves + op.sum_bits;
  uint32_t first = LEFT_BITS ? (uint32_t)word_at(block_moves) : 0;
  uint32_t second = LEFT_BITS > 1 ? (uint32_t)word_at(block_moves + 1) : 0;
  const uint32_t rows[] = {0, first, second, first ^ second};
  const uint64_t columns[] = {0, RIGHT_BITS ? word_at(block_moves + LEFT_BITS) : 0};
  const entry<T> *left = tile_at<T>(op.left), *right = tile_at<T>(op.right);
  entry<T> *out = tile_at<T>(op.place);
  uint32_t terms = 1U << op.sum_bits;
  uint64_t odd_move = op.sum_bits ? word_at(sum_moves) : 0;
  ROLLED for (uint32_t round = 0; round < l.rounds; round++) {
    advance(l, round);
    entry<T> sums[ROWS][COLUMNS];
    UNROLL for (int i = 0; i < ROWS; i++) {
      UNROLL for (int j = 0; j < COLUMNS; j++) {
        sums[i][j] = adds ? out[place_of(l.at ^ rows[i] ^ columns[j])] : entry<T>{0, 0};
      }
    }
    uint64_t at = l.at;
    ROLLED for (uint32_t term = 1; term <= terms; term++) {
      uint64_t move = term & 1 || term == terms ? odd_move : gray_move(sum_moves, term);
      entry<T> b[COLUMNS];
      UNROLL for (int j = 0; j < COLUMNS; j++) b[j] = right[right_of(at) ^ right_of(columns[j])];
      UNROLL for (int i = 0; i < ROWS; i++) {
        entry<T> a = left[left_of(at) ^ left_of(rows[i])];
        UNROLL for (int j = 0; j < COLUMNS; j++) {
          sums[i][j].re = fma(-a.im, b[j].im, fma(a.re, b[j].re, sums[i][j].re));
          sums[i][j].im = fma(a.im, b[j].re, fma(a.re, b[j].im, sums[i][j].im));
        }
      }
      at ^= move;
    }
    UNROLL for (int i = 0; i < ROWS; i++) {
      UNROLL for (int j = 0; j < COLUMNS; j++) out[place_of(l.at ^ rows[i] ^ columns[j])] =
          sums[i][j];
    }
  }
}

template <class T> DEVICE void multiply(const qv_tile_op &op, const uint64_t *moves, bool adds) {
  switch (2 * op.left_bits + op.right_bits) {
  case 0:
    return multiply_blocks<T, 0, 0>(op, moves, adds);
  case 2:
    return multiply_blocks<T, 1, 0>(op, moves, adds);
  case 3:
    return multiply_blocks<T, 1, 1>(op, moves, adds);
  case 4:
    return multiply_blocks<T, 2, 0>(op, moves, adds);
  default:
    return multiply_blocks<T, 2, 1>(op, moves, adds);
  }
}

template <class T> DEVICE void sum(const qv_tile_op &op, const uint64_t *moves, bool adds) {
  loop l = start_loop(moves, op.bits);
  ROLLED for (uint32_t round = 0; round < l.rounds; round++) {
    advance(l, round);
    entry<T> *out = tile_at<T>(op.place) + place_of(l.at), total = adds ? *out : entry<T>{0, 0};
    uint32_t at = left_of(l.at);
    ROLLED for (uint32_t term = 0; term < 1U << op.sum_bits; term++) {
      if (term) at ^= left_of(gray_move(moves + op.bits, term));
      entry<T> z = tile_at<T>(op.left)[at];
      total = {total.re + z.re, total.im + z.im};
    }
    *out = total;
  }
}

#endif
