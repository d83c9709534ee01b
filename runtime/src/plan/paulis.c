/* Every observable as a sum of Pauli words on the state's qubits. Matrices are expanded. */
#include "base/error.h"
#include "plan/planner.h"

/* Of one term: all that matrices on ten qubits can give. */
enum { MAX_TERM_WORDS = 1 << 20 };

typedef struct expander {
  qv_planner *planner;
  qv_pauli_words of_term, of_matrix;
  qv_scaled parts[2][1 << QV_MATRIX_MAX_TARGETS]; /* real and imaginary, of one diagonal */
} expander;

static qv_scaled scaled_of(const qv_planner *planner, qv_real real) {
  return real.varies ? qv_scale_node(planner, real.value, 1)
                     : (qv_scaled){QV_NO_VALUE, real.constant};
}

/* A qubit outside the state is in a basis state, where Z is a sign and X and Y average 0. */
static void add_letter(const qv_planner *planner, uint32_t qubit, bool x, bool z,
                       qv_pauli_word *word) {
  int position = planner->positions[qubit];
  if (position >= 0) {
    word->x |= (uint64_t)x << position;
    word->z |= (uint64_t)z << position;
  } else if (x) {
    word->weight.factor = 0;
  } else if (z && planner->qubit_values[qubit] == QV_QUBIT_ONE) {
    word->weight.factor *= -1;
  }
}

static void transform(qv_planner *planner, qv_scaled *entries, size_t size) {
  for (size_t bit = 1; bit < size; bit *= 2) {
    for (size_t i = 0; i < size; i++) {
      if (i & bit) continue;
      qv_scaled low = entries[i], high = entries[i + bit];
      entries[i] = qv_scaled_sum(planner, low, high);
      entries[i + bit] = qv_scaled_sum(planner, low, qv_scaled_times(high, -1));
    }
  }
}

/* The entries (j ^ x, j) hold the words that flip x: their Walsh-Hadamard transform at z is the
 * word's weight, times the size and an i for each Y. */
static void expand_matrix(expander *self, const qv_hermitian *matrix) {
  qv_planner *planner = self->planner;
  size_t size = (size_t)1 << matrix->qubit_count;
  self->of_matrix.count = 0;
  for (size_t x = 0; x < size; x++) {
    for (size_t part = 0; part < (x ? 2 : 1); part++) {
      for (size_t j = 0; j < size; j++)
        self->parts[part][j] = scaled_of(planner, matrix->entries[2 * ((j ^ x) * size + j) + part]);
      transform(planner, self->parts[part], size);
    }
    for (size_t z = 0; z < size; z++) {
      int ys = __builtin_popcountll(x & z);
      qv_pauli_word word = {
          .weight = qv_scaled_times(self->parts[ys & 1][z], (ys & 2 ? -1 : 1) / (double)size)};
      for (size_t i = 0; i < matrix->qubit_count; i++)
        add_letter(planner, matrix->qubits[i], x >> i & 1, z >> i & 1, &word);
      if (word.weight.factor != 0) QV_PUSH(planner->scratch, self->of_matrix, word);
    }
  }
}

static qv_status multiply_by_matrix(expander *self) {
  qv_planner *planner = self->planner;
  size_t before = self->of_term.count, count = before * self->of_matrix.count;
  if (count > MAX_TERM_WORDS)
    return qv_status_create(QV_CODE_UNSUPPORTED,
                            "the matrices in one term of an observable multiply out to more than "
                            "%d Pauli words; matrices on up to 10 qubits in all never do",
                            MAX_TERM_WORDS);
  while (self->of_term.count < count) QV_PUSH(planner->scratch, self->of_term, (qv_pauli_word){0});
  self->of_term.count = count;
  /* Backwards, so that the old words are overwritten last. */
  for (size_t i = count; i-- > 0;) {
    qv_pauli_word a = self->of_term.data[i % before], b = self->of_matrix.data[i / before];
    self->of_term.data[i] = (qv_pauli_word){
        .x = a.x | b.x, .z = a.z | b.z, .weight = qv_scaled_product(planner, a.weight, b.weight)};
  }
  return QV_OK;
}

static qv_status expand_term(expander *self, const qv_observable_term *term) {
  qv_pauli_word word = {.weight = scaled_of(self->planner, term->coefficient)};
  for (size_t i = 0; i < term->pauli_count; i++)
    add_letter(self->planner, term->paulis[i].qubit, term->paulis[i].letter != 'Z',
               term->paulis[i].letter != 'X', &word);
  self->of_term.count = 0;
  if (word.weight.factor != 0) QV_PUSH(self->planner->scratch, self->of_term, word);
  for (size_t i = 0; i < term->matrix_count; i++) {
    expand_matrix(self, &term->matrices[i]);
    QV_TRY(multiply_by_matrix(self));
  }
  return QV_OK;
}

static void keep_word(qv_planner *planner, qv_result *result, qv_pauli_word word) {
  planner->weights_vary |= word.weight.value != QV_NO_VALUE;
  /* The identity needs no sweep, unless a prepared state leaves the norm unknown. */
  if (!word.x && !word.z && !qv_is_prepared(planner)) {
    result->offset = qv_scaled_sum(planner, result->offset, word.weight);
    return;
  }
  word.sum = result->sum;
  word.applies = result->kind == QV_RESULT_VARIANCE;
  QV_PUSH(planner->scratch, planner->words, word);
}

qv_status qv_plan_paulis(qv_planner *planner) {
  if (planner->plan->sum_count == 0) return QV_OK;
  expander *self = QV_NEW(planner->scratch, expander, 1);
  self->planner = planner;
  for (size_t i = 0; i < planner->wanted_count; i++) {
    const qv_observable *observable = &planner->wanted[i].observable;
    for (size_t j = 0; j < observable->term_count; j++) {
      QV_TRY(expand_term(self, &observable->terms[j]));
      for (size_t k = 0; k < self->of_term.count; k++)
        keep_word(planner, &planner->results[i], self->of_term.data[k]);
    }
  }
  return QV_OK;
}
