/* Steps within a tile. A thread keeps a block of the result in registers. Bound by shared memory.
 */
#ifndef QV_CONTRACT_KERNELS_STEPS_CUH
#define QV_CONTRACT_KERNELS_STEPS_CUH

/* A move within a tile, in bytes. */
struct offsets {
  uint32_t out, left, right;
};

template <class T> DEVICE offsets offsets_of(uint64_t move) {
  const uint32_t bytes = sizeof(entry<T>);
  return {place_of(move) * bytes, left_of(move) * bytes, right_of(move) * bytes};
}

DEVICE offsets operator^(offsets a, offsets b) {
  return {a.out ^ b.out, a.left ^ b.left, a.right ^ b.right};
}

template <class T> DEVICE entry<T> &entry_at(uint32_t start, uint32_t offset) {
  return *(entry<T> *)(shared_memory + start + offset);
}

template <class T, int ROWS, int COLUMNS> struct block {
  offsets starts, rows[4], columns[2];
  entry<T> sums[ROWS][COLUMNS];
};

template <class T, int ROWS, int COLUMNS>
DEVICE void add_term(block<T, ROWS, COLUMNS> &k, offsets at) {
  entry<T> b[COLUMNS];
  UNROLL for (int j = 0; j < COLUMNS; j++) b[j] =
      entry_at<T>(k.starts.right, at.right ^ k.columns[j].right);
  UNROLL for (int i = 0; i < ROWS; i++) {
    entry<T> a = entry_at<T>(k.starts.left, at.left ^ k.rows[i].left);
    UNROLL for (int j = 0; j < COLUMNS; j++) {
      entry<T> &sum = k.sums[i][j];
      sum = {fma(-a.im, b[j].im, fma(a.re, b[j].re, sum.re)),
             fma(a.im, b[j].re, fma(a.re, b[j].im, sum.im))};
    }
  }
}

template <class T, int LEFT_BITS, int RIGHT_BITS>
DEVICE void multiply_blocks(const qv_tile_op &op, loop l, bool adds) {
  enum { ROWS = 1 << LEFT_BITS, COLUMNS = 1 << RIGHT_BITS };
  const uint64_t *sum_moves = moves_after(l, op.bits), *block_moves = sum_moves + op.sum_bits;
  offsets first = offsets_of<T>(LEFT_BITS ? word_at(block_moves) : 0);
  offsets second = offsets_of<T>(LEFT_BITS > 1 ? word_at(block_moves + 1) : 0);
  const uint32_t bytes = sizeof(entry<T>);
  block<T, ROWS, COLUMNS> k = {
      {op.place * bytes, op.left * bytes, op.right * bytes},
      {{}, first, second, first ^ second},
      {{}, offsets_of<T>(RIGHT_BITS ? word_at(block_moves + LEFT_BITS) : 0)},
      {}};
  uint32_t pairs = 1U << op.sum_bits >> 1;
  offsets odd = offsets_of<T>(pairs ? word_at(sum_moves) : 0);
  ROLLED for (uint32_t round = 0; round < l.rounds; round++) {
    advance(l, round);
    offsets at = offsets_of<T>(l.at);
    uint32_t out = at.out;
    UNROLL for (int i = 0; i < ROWS; i++) {
      UNROLL for (int j = 0; j < COLUMNS; j++) k.sums[i][j] = {0, 0};
    }
    if (!pairs) add_term(k, at);
    ROLLED for (uint32_t pair = 1; pair <= pairs; pair++) {
      uint64_t next = pair < pairs ? gray_move(sum_moves + 1, pair) : 0;
      add_term(k, at);
      add_term(k, at ^ odd);
      at = at ^ offsets_of<T>(next);
    }
    if (adds) {
      UNROLL for (int i = 0; i < ROWS * COLUMNS; i++) {
        entry<T> &sum = k.sums[i % ROWS][i / ROWS];
        entry<T> old =
            entry_at<T>(k.starts.out, out ^ k.rows[i % ROWS].out ^ k.columns[i / ROWS].out);
        sum = {sum.re + old.re, sum.im + old.im};
      }
    }
    UNROLL for (int i = 0; i < ROWS; i++) {
      UNROLL for (int j = 0; j < COLUMNS; j++)
          entry_at<T>(k.starts.out, out ^ k.rows[i].out ^ k.columns[j].out) = k.sums[i][j];
    }
  }
}

template <class T> DEVICE void multiply(const qv_tile_op &op, loop l, bool adds) {
  switch (2 * op.left_bits + op.right_bits) {
  case 0:
    return multiply_blocks<T, 0, 0>(op, l, adds);
  case 2:
    return multiply_blocks<T, 1, 0>(op, l, adds);
  case 3:
    return multiply_blocks<T, 1, 1>(op, l, adds);
  case 4:
    return multiply_blocks<T, 2, 0>(op, l, adds);
  default:
    return multiply_blocks<T, 2, 1>(op, l, adds);
  }
}

template <class T> DEVICE void sum(const qv_tile_op &op, loop l, bool adds) {
  ROLLED for (uint32_t round = 0; round < l.rounds; round++) {
    advance(l, round);
    entry<T> *out = tile_at<T>(op.place) + place_of(l.at), total = adds ? *out : entry<T>{0, 0};
    uint32_t at = left_of(l.at);
    ROLLED for (uint32_t term = 0; term < 1U << op.sum_bits; term++) {
      if (term) at ^= left_of(gray_move(moves_after(l, op.bits), term));
      entry<T> z = tile_at<T>(op.left)[at];
      total = {total.re + z.re, total.im + z.im};
    }
    *out = total;
  }
}

#endif
