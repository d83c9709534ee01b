/* A leg measures the Pauli words whose flips are local. A word's signs may be anywhere. */
#include "base/error.h"
#include "pieces/guide.h"

enum { MAX_SQUARED_WORDS = 1024 };

/* The product of two Hermitian words is a third times i^this. */
static int quarter_turns(const qv_pauli_word *a, const qv_pauli_word *b) {
  return (qv_count_bits(a->x & a->z) + qv_count_bits(b->x & b->z) + 2 * qv_count_bits(a->z & b->x) +
          3 * qv_count_bits((a->x ^ b->x) & (a->z ^ b->z))) %
         4;
}

/* A piece of H psi would need other pieces, so a variance takes the words of H^2. Two words that
 * anticommute cancel in it. */
static qv_status add_square(qv_planner *planner, const qv_pauli_word *words, size_t count,
                            qv_pauli_words *out) {
  if (count > MAX_SQUARED_WORDS)
    return qv_status_create(QV_CODE_UNSUPPORTED,
                            "a state in pieces gives the variance of at most %d Pauli words, and "
                            "an observable has %zu",
                            MAX_SQUARED_WORDS, count);
  for (const qv_pauli_word *a = words; a < words + count; a++) {
    for (const qv_pauli_word *b = a; b < words + count; b++) {
      int turns = quarter_turns(a, b);
      if (turns % 2) continue;
      qv_scaled weight = qv_scaled_product(planner, a->weight, b->weight);
      QV_PUSH(planner->scratch, *out,
              (qv_pauli_word){.x = a->x ^ b->x,
                              .z = a->z ^ b->z,
                              .weight = qv_scaled_times(weight, (a == b ? 1 : 2) * (1 - turns)),
                              .sum = a->sum + 1});
    }
  }
  return QV_OK;
}

static qv_status list_words(qv_planner *planner, qv_pauli_words *out) {
  const qv_pauli_word *words = planner->words.data;
  for (size_t first = 0, end = 0; first < planner->words.count; first = end) {
    for (; end < planner->words.count && words[end].sum == words[first].sum; end++)
      QV_PUSH(planner->scratch, *out, words[end]);
    if (words[first].applies) QV_TRY(add_square(planner, words + first, end - first, out));
  }
  return QV_OK;
}

static void take_words(qv_guide *self, qv_leg *leg, qv_pauli_words *waiting) {
  size_t kept = 0;
  for (size_t i = 0; i < waiting->count; i++) {
    qv_pauli_word word = waiting->data[i];
    if (qv_count_bits(leg->local | word.x) > self->journey->piece_bits) {
      waiting->data[kept++] = word;
      continue;
    }
    leg->local |= word.x;
    QV_PUSH(self->planner.scratch, leg->words, word);
  }
  waiting->count = kept;
}

/* The word that measures after a CX what this one did before it. */
static void conjugate(qv_pauli_word *word, int control, int target) {
  uint64_t x_control = word->x >> control & 1, z_target = word->z >> target & 1;
  if (x_control & z_target & ((word->x >> target ^ word->z >> control ^ 1) & 1))
    word->weight.factor *= -1;
  word->x ^= x_control << target;
  word->z ^= z_target << control;
}

/* The first word may flip more qubits than a piece has. Each CX from one of them frees another. */
static void narrow(qv_guide *self, qv_leg *leg, qv_pauli_words *waiting) {
  int most = self->journey->piece_bits;
  while (qv_count_bits(waiting->data[0].x) > most && qv_count_bits(leg->local) < most) {
    int control = __builtin_ctzll(waiting->data[0].x);
    int target = 63 - __builtin_clzll(waiting->data[0].x);
    leg->local |= QV_BIT(target);
    QV_PUSH(self->planner.scratch, leg->ops,
            (qv_leg_op){.primitive = QV_PRIMITIVE_FLIP,
                        .target_count = 1,
                        .targets = {(uint8_t)target},
                        .controls = QV_BIT(control),
                        .ones = QV_BIT(control)});
    for (size_t i = 0; i < waiting->count; i++) conjugate(&waiting->data[i], control, target);
  }
}

qv_status qv_guide_words(qv_guide *self) {
  qv_pauli_words waiting = {0};
  QV_TRY(list_words(&self->planner, &waiting));
  take_words(self, qv_guide_last_leg(self), &waiting);
  while (waiting.count) {
    qv_leg *leg = qv_guide_add_leg(self, 0);
    narrow(self, leg, &waiting);
    take_words(self, leg, &waiting);
  }
  return QV_OK;
}
