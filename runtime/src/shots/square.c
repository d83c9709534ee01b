/* An observable and its square as sums of Pauli words. */
#include "base/error.h"
#include "shots/surveyor.h"

/* Its square has up to half a million. */
enum { MAX_WORDS = 1024 };

typedef struct word_sum {
  qv_asks words;
  qv_memo places;
} word_sum;

static void add_word(qv_surveyor *self, word_sum *sum, uint64_t x, uint64_t z, qv_weight weight) {
  if (weight.factor == 0) return;
  uint32_t *place = qv_memo_find(&sum->places, (qv_digest){qv_scramble(x ^ qv_scramble(z)), z});
  if (*place != QV_MEMO_NONE) {
    qv_weight *own = &sum->words.data[*place].term.weight;
    *own = qv_weight_sum(self, *own, weight);
    return;
  }
  *place = (uint32_t)sum->words.count;
  QV_PUSH(self->scratch, sum->words,
          (qv_ask){.term = {.weight = weight, .signs = x | z}, .x = x, .z = z});
}

static uint64_t spread(const qv_factor *factor, size_t index) {
  uint64_t bits = 0;
  for (uint32_t i = 0; i < factor->qubit_count; i++)
    bits |= (uint64_t)(index >> i & 1) << factor->positions[i];
  return bits;
}

/* The trace of the word times the matrix, over the size. */
static qv_weight weight_in(qv_surveyor *self, const qv_hermitian *matrix, size_t x, size_t z) {
  size_t size = (size_t)1 << matrix->qubit_count;
  int ys = __builtin_popcountll(x & z);
  qv_weight weight = {0, QV_WEIGHT_IS_CONSTANT};
  for (size_t j = 0; j < size; j++) {
    qv_weight entry = qv_weight_from(self, matrix->entries[2 * ((j ^ x) * size + j) + (ys & 1)]);
    entry.factor *= (qv_odd_bits(j & z) != (uint32_t)(ys >> 1 & 1) ? -1 : 1) / (double)size;
    weight = qv_weight_sum(self, weight, entry);
  }
  return weight;
}

/* Adds `word` times the factors of the uses from `use` to `end`. False if there are too many. */
static bool expand(qv_surveyor *self, word_sum *sum, qv_ask word, uint32_t use, uint32_t end) {
  if (use == end) add_word(self, sum, word.x, word.z, word.term.weight);
  if (use == end) return sum->words.count <= MAX_WORDS;
  uint32_t number = self->survey->uses.data[use];
  const qv_factor *factor = &self->survey->factors.data[number];
  size_t size = (size_t)1 << factor->qubit_count;
  for (size_t i = 0; i < size * size; i++) {
    qv_weight weight = weight_in(self, self->matrices.data[number], i / size, i % size);
    if (weight.factor == 0) continue;
    qv_ask longer = {.term.weight = qv_weight_product(self, word.term.weight, weight),
                     .x = word.x | spread(factor, i / size),
                     .z = word.z | spread(factor, i % size)};
    if (!expand(self, sum, longer, use + 1, end)) return false;
  }
  return true;
}

/* Words that anticommute cancel with the same two in the other order. A word is i^|xz| X^x Z^z. */
static void add_product(qv_surveyor *self, word_sum *sum, const qv_ask *a, const qv_ask *b) {
  if (qv_odd_bits((a->x & b->z) ^ (a->z & b->x))) return;
  uint64_t x = a->x ^ b->x, z = a->z ^ b->z;
  int quarters = __builtin_popcountll(a->x & a->z) + __builtin_popcountll(b->x & b->z) +
                 2 * __builtin_popcountll(a->z & b->x) + 3 * __builtin_popcountll(x & z);
  qv_weight weight = qv_weight_product(self, a->term.weight, b->term.weight);
  weight.factor *= (a == b ? 1 : 2) * (quarters & 2 ? -1 : 1);
  add_word(self, sum, x, z, weight);
}

qv_status qv_asks_add_square(qv_surveyor *self, size_t result, qv_asks *asks) {
  word_sum plain = {.places.arena = self->scratch}, square = plain;
  for (const qv_ask *a = asks->data; a < asks->data + asks->count; a++) {
    qv_ask word = {.term.weight = a->term.weight, .x = a->x, .z = a->z & a->term.signs};
    if (!expand(self, &plain, word, a->term.first_use, a->term.first_use + a->term.use_count))
      return qv_status_create(
          QV_CODE_UNSUPPORTED,
          "result %zu is the variance of more than %d Pauli words that share no basis, whose "
          "square is too long to measure; ask for it without shots",
          result, MAX_WORDS);
  }
  const qv_ask *words = plain.words.data;
  for (size_t i = 0; i < plain.words.count; i++)
    for (size_t j = 0; j <= i; j++) add_product(self, &square, &words[i], &words[j]);

  asks->count = 0;
  for (uint32_t power = 0; power < 2; power++) {
    const qv_asks *from = power ? &square.words : &plain.words;
    for (size_t i = 0; i < from->count; i++) {
      from->data[i].sum = 2 * (uint32_t)result + power;
      if (from->data[i].term.weight.factor != 0) QV_PUSH(self->scratch, *asks, from->data[i]);
    }
  }
  return QV_OK;
}
