/* The algebra of Pauli sums. Lists make adding sums, and multiplying words, take constant time. */
#include "base/memo.h"
#include "pauli/reader.h"

#include <math.h>
#include <stdlib.h>

/* Of the largest coefficient: the round-off that other programs leave in an imaginary part. */
#define IMAGINARY_TOLERANCE 1e-12

qv_pauli_terms qv_pauli_constant(qv_pauli_reader *reader, double complex value, const char *at) {
  qv_pauli_term *term = QV_NEW(&reader->arena, qv_pauli_term, 1);
  *term = (qv_pauli_term){.coefficient = value, .at = at};
  return (qv_pauli_terms){term, term};
}

bool qv_pauli_is_constant(qv_pauli_terms terms) {
  return terms.first == terms.last && !terms.first->first;
}

static void join(qv_pauli_term *term, qv_pauli_factor *first, qv_pauli_factor *last) {
  if (!first) return;
  *(term->last ? &term->last->next : &term->first) = first;
  term->last = last;
}

static void append(qv_pauli_reader *reader, qv_pauli_term *term, qv_pauli pauli) {
  qv_pauli_factor *factor = QV_NEW(&reader->arena, qv_pauli_factor, 1);
  factor->pauli = pauli;
  join(term, factor, factor);
}

static int compare_numbers(const void *a, const void *b) {
  uint64_t left = *(const uint64_t *)a >> 32, right = *(const uint64_t *)b >> 32;
  return (left > right) - (left < right);
}

void qv_pauli_apply(qv_pauli_reader *reader, qv_pauli_term *term, char letter, uint64_t number,
                    const char *at) {
  uint32_t count = reader->qubit_count, qubit = (uint32_t)number;
  if (reader->numbered) {
    uint64_t key = number << 32;
    const uint64_t *found = bsearch(&key, reader->numbered, count, sizeof key, compare_numbers);
    if (!found && letter != 'I') qv_pauli_fail(reader, at, "the circuit has no qubit $%u", qubit);
    qubit = found ? (uint32_t)*found : 0;
  } else if (number >= count) {
    qv_pauli_fail(reader, at, "there is no qubit %u: the circuit has %u, numbered from 0", qubit,
                  count);
  }
  if (letter != 'I') append(reader, term, (qv_pauli){qubit, letter});
}

qv_pauli_terms qv_pauli_add(qv_pauli_terms a, qv_pauli_terms b) {
  if (qv_pauli_is_constant(a) && qv_pauli_is_constant(b)) {
    a.first->coefficient += b.first->coefficient;
    return a;
  }
  a.last->next = b.first;
  return (qv_pauli_terms){a.first, b.last};
}

static void spend(qv_pauli_reader *reader, const char *at) {
  if (reader->budget-- == 0)
    qv_pauli_fail(reader, at, "this product of sums has too many terms when it is multiplied out");
}

static void append_copies(qv_pauli_reader *reader, qv_pauli_term *term, const qv_pauli_term *of) {
  spend(reader, term->at);
  for (const qv_pauli_factor *factor = of->first; factor; factor = factor->next) {
    spend(reader, term->at);
    append(reader, term, factor->pauli);
  }
}

qv_pauli_terms qv_pauli_multiply(qv_pauli_reader *reader, qv_pauli_terms a, qv_pauli_terms b) {
  if (a.first == a.last && b.first == b.last) {
    a.first->coefficient *= b.first->coefficient;
    join(a.first, b.first->first, b.first->last);
    return a;
  }
  qv_pauli_terms product = {0};
  for (const qv_pauli_term *left = a.first; left; left = left->next) {
    for (const qv_pauli_term *right = b.first; right; right = right->next) {
      qv_pauli_terms one = qv_pauli_constant(reader, left->coefficient * right->coefficient,
                                             left->first ? left->at : right->at);
      append_copies(reader, one.first, left);
      append_copies(reader, one.first, right);
      product = product.first ? qv_pauli_add(product, one) : one;
    }
  }
  return product;
}

typedef struct placed {
  qv_pauli pauli;
  size_t position;
} placed;

static int compare_placed(const void *a, const void *b) {
  const placed *left = a, *right = b;
  if (left->pauli.qubit != right->pauli.qubit)
    return left->pauli.qubit < right->pauli.qubit ? -1 : 1;
  return left->position < right->position ? -1 : 1;
}

/* Leaves one factor at most on each qubit, ascending, and returns how many. */
static size_t reduce(placed *word, size_t count, double complex *coefficient) {
  if (count > 1) qsort(word, count, sizeof *word, compare_placed);
  size_t kept = 0;
  for (size_t i = 0; i < count; i++) {
    qv_pauli *last = kept ? &word[kept - 1].pauli : NULL, next = word[i].pauli;
    if (!last || last->qubit != next.qubit) {
      word[kept++] = word[i];
    } else if (last->letter == next.letter) {
      kept--;
    } else {
      *coefficient *= (next.letter - last->letter + 3) % 3 == 1 ? I : -I; /* XY = iZ, cyclically */
      last->letter = (char)('X' + 'Y' + 'Z' - last->letter - next.letter);
    }
  }
  return kept;
}

static qv_digest digest_of(const placed *word, size_t count) {
  qv_digest digest = {1, 2};
  for (size_t i = 0; i < count; i++) {
    uint64_t factor = (uint64_t)word[i].pauli.qubit << 8 | (uint8_t)word[i].pauli.letter;
    digest = (qv_digest){qv_scramble(digest.low ^ factor), qv_scramble(digest.high + factor)};
  }
  return digest;
}

typedef struct collected {
  qv_pauli_term *term; /* the first with this word, which takes the others' coefficients */
  qv_pauli *paulis;
  size_t count;
} collected;

static void check_coefficient(qv_pauli_reader *reader, const qv_pauli_term *term, double largest) {
  double imaginary = cimag(term->coefficient);
  if (!isfinite(creal(term->coefficient)) || !isfinite(imaginary))
    qv_pauli_fail(reader, term->at, "this term's coefficient is not finite");
  if (fabs(imaginary) > IMAGINARY_TOLERANCE * largest)
    qv_pauli_fail(reader, term->at,
                  "this term's coefficient comes to an imaginary part of %g, and an observable's "
                  "must be real",
                  imaginary);
}

qv_observable qv_pauli_collect(qv_pauli_reader *reader, qv_pauli_terms terms, qv_arena *arena) {
  qv_memo seen = {.arena = &reader->arena};
  QV_ARRAY(collected) distinct = {0};
  QV_ARRAY(placed) word = {0};
  double largest = 0;
  for (qv_pauli_term *term = terms.first; term; term = term->next) {
    word.count = 0;
    size_t count = 0;
    for (const qv_pauli_factor *factor = term->first; factor; factor = factor->next)
      QV_PUSH(&reader->arena, word, (placed){factor->pauli, count++});
    count = reduce(word.data, count, &term->coefficient);
    largest = fmax(largest, cabs(term->coefficient));
    uint32_t *index = qv_memo_find(&seen, digest_of(word.data, count));
    if (*index < distinct.count) {
      distinct.data[*index].term->coefficient += term->coefficient;
      continue;
    }
    *index = (uint32_t)distinct.count;
    qv_pauli *paulis = QV_NEW(arena, qv_pauli, count);
    for (size_t i = 0; i < count; i++) paulis[i] = word.data[i].pauli;
    QV_PUSH(&reader->arena, distinct, (collected){term, paulis, count});
  }
  qv_observable_term *list = QV_NEW(arena, qv_observable_term, distinct.count);
  for (size_t i = 0; i < distinct.count; i++) {
    const collected *one = &distinct.data[i];
    check_coefficient(reader, one->term, largest);
    list[i] = (qv_observable_term){.coefficient.constant = creal(one->term->coefficient),
                                   .paulis = one->paulis,
                                   .pauli_count = one->count};
  }
  return (qv_observable){list, distinct.count};
}
