/* Linear algebra over GF(2), on vectors of bits. */
#ifndef QV_PLAN_SPAN_H
#define QV_PLAN_SPAN_H

#include <stdbool.h>
#include <stdint.h>

/* The most qubits in a state, and so the most dimensions of anything. */
#define QV_MAX_DIMENSIONS 44

#define QV_BIT(i) (UINT64_C(1) << (i))

/* A subspace. A rank of 0 makes it empty, whatever the arrays hold. */
typedef struct qv_span {
  int rank;
  uint64_t basis[QV_MAX_DIMENSIONS];       /* as they were added */
  uint64_t reduced[QV_MAX_DIMENSIONS];     /* each without the top bits of those before it */
  uint64_t coordinates[QV_MAX_DIMENSIONS]; /* of `reduced`, in `basis` */
} qv_span;

static inline unsigned qv_parity(uint64_t bits) { return (unsigned)__builtin_parityll(bits); }

/* What is left of `vector` outside the span. It is the same for all of a coset. */
static inline uint64_t qv_span_reduce(const qv_span *span, uint64_t vector) {
  for (int i = 0; i < span->rank; i++) {
    uint64_t other = vector ^ span->reduced[i];
    vector = other < vector ? other : vector;
  }
  return vector;
}

/* Which basis vectors add up to `vector`, less what is left outside. */
static inline uint64_t qv_span_coordinates(const qv_span *span, uint64_t vector) {
  uint64_t coordinates = 0;
  for (int i = 0; i < span->rank; i++) {
    if ((vector ^ span->reduced[i]) > vector) continue;
    vector ^= span->reduced[i];
    coordinates ^= span->coordinates[i];
  }
  return coordinates;
}

/* False if the span already holds it. */
static inline bool qv_span_add(qv_span *span, uint64_t vector) {
  uint64_t left = qv_span_reduce(span, vector);
  if (!left) return false;
  span->coordinates[span->rank] = qv_span_coordinates(span, vector) | QV_BIT(span->rank);
  span->basis[span->rank] = vector;
  span->reduced[span->rank++] = left;
  return true;
}

/* Adds vectors of `others`, in order, until the rank is `rank`. */
static inline void qv_span_extend(qv_span *span, const uint64_t *others, int count, int rank) {
  for (int i = 0; i < count && span->rank < rank; i++) qv_span_add(span, others[i]);
}

/* Replaces the basis by the one whose vectors are least, ascending. */
static inline void qv_span_sort(qv_span *span) {
  uint64_t by_top_bit[64] = {0};
  for (int i = 0; i < span->rank; i++)
    by_top_bit[63 - __builtin_clzll(span->reduced[i])] = span->reduced[i];
  span->rank = 0;
  for (int i = 0; i < 64; i++)
    if (by_top_bit[i]) qv_span_add(span, qv_span_reduce(span, by_top_bit[i]));
}

/* The sum of the vectors that `coordinates` picks. */
static inline uint64_t qv_combine(const uint64_t *vectors, uint64_t coordinates) {
  uint64_t sum = 0;
  for (; coordinates; coordinates &= coordinates - 1) sum ^= vectors[__builtin_ctzll(coordinates)];
  return sum;
}

#endif
