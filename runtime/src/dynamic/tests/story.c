#include "story.h"

#include "helpers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static act random_act(uint64_t *seed, act_kind kind, uint32_t qubits) {
  act made = {.kind = kind};
  uint32_t *places[] = {&made.qubit, &made.bit, &made.a, &made.b};
  for (size_t i = 0; i < 4; i++) *places[i] = (uint32_t)test_random(seed, qubits);
  made.formula = (formula_kind)test_random(seed, FORMULA_KINDS);
  made.parameter = (uint32_t)test_random(seed, TEST_PARAMETERS);
  made.constant = (uint32_t)test_random(seed, 3);
  return made;
}

/* Flips are common, as they keep a measured qubit classical. */
static bool choose_gate(uint64_t *seed, story *s, act *next) {
  qv_gate_kind kind =
      test_random(seed, 4) ? (qv_gate_kind)test_random(seed, QV_GATE_KIND_COUNT) : QV_GATE_X;
  size_t controls = test_random(seed, 2) ? test_random(seed, 3) : 0;
  if (kind == QV_GATE_MATRIX) next->kind = ACT_GATE;
  next->gate = (uint32_t)s->circuit.gate_count;
  return test_add_random(&s->circuit, seed, kind, 1 + test_random(seed, 2), controls) != NULL;
}

story story_at_random(uint64_t *seed, uint32_t qubits, size_t forks) {
  static const act_kind kinds[] = {
      ACT_GATE,  ACT_GATE,         ACT_GATE,    ACT_GATE,    ACT_GATE,    ACT_GATE,
      ACT_GATE,  ACT_SHIFTED_GATE, ACT_MEASURE, ACT_MEASURE, ACT_OUTCOME, ACT_RESET,
      ACT_WRITE, ACT_IF,           ACT_IF,      ACT_END_IF,  ACT_END_IF,  ACT_END_IF};
  story s = {.circuit.qubit_count = qubits};
  if (test_random(seed, 4) == 0)
    test_prepare(&s.circuit, seed, (uint32_t)test_random(seed, qubits + 1));
  if (test_random(seed, 5)) test_add_layer(&s.circuit, seed);
  for (uint32_t i = 0; i < s.circuit.gate_count; i++)
    s.acts[s.act_count++] = (act){.kind = ACT_GATE, .gate = i};
  size_t open = 0;
  for (size_t steps = 10 + test_random(seed, 50); steps > 0; steps--) {
    act next = random_act(seed, kinds[test_random(seed, sizeof kinds / sizeof *kinds)], qubits);
    bool forks_here =
        next.kind == ACT_MEASURE || next.kind == ACT_OUTCOME || next.kind == ACT_RESET;
    if ((forks_here && forks == 0) || (next.kind == ACT_END_IF && open == 0) ||
        (next.kind <= ACT_SHIFTED_GATE && !choose_gate(seed, &s, &next)))
      continue;
    forks -= forks_here;
    open += (size_t)(next.kind == ACT_IF) - (next.kind == ACT_END_IF);
    s.acts[s.act_count++] = next;
  }
  for (; open > 0; open--) s.acts[s.act_count++] = (act){.kind = ACT_END_IF};
  for (size_t last = test_random(seed, 4); last > 0; last--)
    s.acts[s.act_count++] = random_act(seed, ACT_MEASURE, qubits);
  return s;
}

static qv_value read_bit(qv_program *program, uint32_t bit) {
  qv_value value;
  CHECK_OK(qv_program_read_bit(program, bit, &value));
  return value;
}

static qv_value formula_value(qv_program *p, const act *a) {
  qv_value parameter = test_parameter(p, a->parameter), constant = test_constant(p, a->constant),
           two = test_constant(p, 2);
  if (a->formula == FORMULA_PARAMETER)
    return test_operation(p, QV_OPERATOR_LESS, constant, parameter);
  qv_value first = read_bit(p, a->a);
  if (a->formula == FORMULA_BIT) return first;
  if (a->formula == FORMULA_MIXED) return test_operation(p, QV_OPERATOR_MUL, first, parameter);
  qv_value second = read_bit(p, a->b);
  if (a->formula == FORMULA_PARITY)
    return test_operation(p, QV_OPERATOR_FMOD, test_operation(p, QV_OPERATOR_ADD, first, second),
                          two);
  second = test_operation(p, QV_OPERATOR_MUL, two, second);
  return test_operation(p, QV_OPERATOR_EQUAL, test_operation(p, QV_OPERATOR_ADD, first, second),
                        constant);
}

static bool has_formula(const act *a) {
  return a->kind == ACT_SHIFTED_GATE || a->kind == ACT_WRITE || a->kind == ACT_IF;
}
static bool writes(const act *a) {
  return a->kind == ACT_MEASURE || a->kind == ACT_OUTCOME || a->kind == ACT_WRITE;
}

qv_program *story_program(const story *s) {
  test_circuit start = s->circuit;
  start.gate_count = 0;
  qv_program *p = test_program(&start);
  for (const act *a = s->acts; a < s->acts + s->act_count; a++) {
    qv_location place = {"story", (uint32_t)(a - s->acts) + 1, 1};
    qv_value value = has_formula(a) ? formula_value(p, a) : 0;
    if (a->kind <= ACT_SHIFTED_GATE)
      test_program_add(p, &s->circuit.gates[a->gate], a->kind == ACT_GATE ? NULL : &value);
    if (a->kind == ACT_MEASURE) CHECK_OK(qv_program_add_measure_at(p, a->qubit, a->bit, place));
    if (a->kind == ACT_OUTCOME) CHECK_OK(qv_program_add_outcome(p, a->qubit, place, &value));
    if (a->kind == ACT_OUTCOME || a->kind == ACT_WRITE)
      CHECK_OK(qv_program_write_bit(p, a->bit, value));
    if (a->kind == ACT_RESET) CHECK_OK(qv_program_add_reset(p, a->qubit, place));
    if (a->kind == ACT_IF) CHECK_OK(qv_program_begin_if(p, value, place));
    if (a->kind == ACT_END_IF) CHECK_OK(qv_program_end_if(p));
  }
  return p;
}

static uint32_t written_bits(const story *s) {
  uint32_t bits = 0;
  for (const act *a = s->acts; a < s->acts + s->act_count; a++)
    bits |= (uint32_t)writes(a) << a->bit;
  return bits;
}

void story_choose_bits(const story *s, asked_result *result) {
  uint32_t bits = written_bits(s);
  result->bit_count = 0;
  for (uint32_t i = 0; i < s->circuit.qubit_count; i++)
    if (!bits || bits >> i & 1) result->qubits[result->bit_count++] = i;
  result->columns = (size_t)1 << result->bit_count;
}

static bool acts_on(const story *s, const act *a, uint32_t qubit) {
  if (a->kind > ACT_SHIFTED_GATE) return a->kind <= ACT_RESET && a->qubit == qubit;
  const test_gate *gate = &s->circuit.gates[a->gate];
  bool found = false;
  for (size_t i = 0; i < gate->target_count; i++) found |= gate->targets[i] == qubit;
  for (size_t i = 0; i < gate->control_count; i++) found |= gate->controls[i].qubit == qubit;
  return found;
}

static bool reads(const act *a, uint32_t bit) {
  if (!has_formula(a) || a->formula == FORMULA_PARAMETER) return false;
  return a->a == bit ||
         (a->b == bit && (a->formula == FORMULA_REGISTER || a->formula == FORMULA_PARITY));
}

/* As program.h defines it. */
static bool is_terminal(const story *s, const act *measure) {
  int open = 0;
  bool holds_outcome = true;
  for (const act *a = s->acts; a < s->acts + s->act_count; a++) {
    open += (a->kind == ACT_IF) - (a->kind == ACT_END_IF);
    if (a == measure && (open || a->kind != ACT_MEASURE)) return false;
    if (a <= measure) continue;
    bool overwrites = writes(a) && a->bit == measure->bit;
    if (holds_outcome && (reads(a, measure->bit) || (overwrites && open))) return false;
    if (acts_on(s, a, measure->qubit) && !is_terminal(s, a)) return false;
    holds_outcome &= !overwrites;
  }
  return true;
}

typedef struct telling {
  const story *story;
  const question *question;
  const double *row;
  size_t amplitudes;
  bool is_for_observables; /* which are taken before the terminal measurements */
  double *out, squares[TEST_MAX_RESULTS];
} telling;

static double formula_number(const telling *t, const act *a, uint32_t bits) {
  uint32_t first = bits >> a->a & 1, second = bits >> a->b & 1;
  double parameter = t->row[a->parameter];
  double numbers[] = {first, first + 2 * second == a->constant, first ^ second,
                      a->constant < parameter, first * parameter};
  return numbers[a->formula];
}

static void add_probabilities(const telling *t, const asked_result *r, const double complex *state,
                              uint32_t bits, double *out) {
  const question *q = t->question;
  bool is_of_bits = !r->names_qubits && written_bits(t->story);
  for (size_t index = 0; index < t->amplitudes; index++) {
    size_t outcome = 0, reversed = 0;
    for (size_t j = 0; j < r->bit_count; j++) {
      size_t bit = (is_of_bits ? bits : index) >> r->qubits[j] & 1;
      outcome |= bit << j;
      reversed = reversed << 1 | bit;
    }
    double probability = creal(state[index] * conj(state[index]));
    if (!q->outcome_count) out[q->reversed ? reversed : outcome] += probability;
    for (size_t i = 0; i < q->outcome_count; i++)
      out[i] += q->outcomes[i] == outcome ? probability : 0;
  }
}

static void add_leaf(telling *t, const double complex *state, uint32_t bits) {
  const question *q = t->question;
  double *out = t->out;
  for (size_t i = 0; i < q->result_count - q->derivative_count; out += q->results[i++].columns) {
    const asked_result *r = &q->results[i];
    if ((r->kind != QV_RESULT_PROBS) != t->is_for_observables) continue;
    if (r->kind == QV_RESULT_PROBS) {
      add_probabilities(t, r, state, bits, out);
      continue;
    }
    if (r->kind == QV_RESULT_STATE) {
      memcpy(out, state, t->amplitudes * sizeof *state);
      continue;
    }
    double complex *image = reference_observe(&r->observable, t->row, state, t->amplitudes);
    for (size_t j = 0; j < t->amplitudes; j++) {
      *out += creal(conj(state[j]) * image[j]);
      t->squares[i] += creal(conj(image[j]) * image[j]);
    }
    free(image);
  }
}

static uint32_t with_bit(uint32_t bits, uint32_t bit, bool value) {
  return (bits & ~(1U << bit)) | (uint32_t)value << bit;
}

/* Takes the state over. */
static void tell(telling *t, const act *a, double complex *state, uint32_t bits) {
  const story *s = t->story;
  for (; a < s->acts + s->act_count; a++) {
    double number = has_formula(a) ? formula_number(t, a, bits) : 0;
    if (a->kind <= ACT_SHIFTED_GATE) {
      test_gate gate = s->circuit.gates[a->gate];
      gate.angles[0].offset += number;
      reference_apply(gate, t->row, state, t->amplitudes);
    } else if (a->kind == ACT_WRITE) {
      bits = with_bit(bits, a->bit, number != 0);
    } else if (a->kind == ACT_IF) {
      for (int open = number == 0; open; open += (a->kind == ACT_IF) - (a->kind == ACT_END_IF)) a++;
    } else if (a->kind != ACT_END_IF && !(t->is_for_observables && is_terminal(s, a))) {
      size_t mask = (size_t)1 << a->qubit;
      double complex *one = test_allocate(t->amplitudes, sizeof *one);
      for (size_t i = mask; i < t->amplitudes; i = (i + 1) | mask) {
        one[a->kind == ACT_RESET ? i ^ mask : i] = state[i];
        state[i] = 0;
      }
      tell(t, a + 1, one, writes(a) ? with_bit(bits, a->bit, true) : bits);
      if (writes(a)) bits = with_bit(bits, a->bit, false);
    }
    size_t first = 0;
    while (first < t->amplitudes && state[first] == 0) first++;
    if (first == t->amplitudes) break;
  }
  add_leaf(t, state, bits);
  free(state);
}

void story_answer(const story *s, const question *q, const double *row, double *out) {
  size_t values = q->result_count - q->derivative_count, columns = 0;
  for (size_t i = 0; i < values; i++) columns += q->results[i].columns;
  memset(out, 0, columns * sizeof *out);
  telling t = {.story = s,
               .question = q,
               .row = row,
               .amplitudes = (size_t)1 << s->circuit.qubit_count,
               .out = out};
  test_circuit start = s->circuit;
  start.gate_count = 0;
  tell(&t, s->acts, reference_state(&start, row), 0);
  t.is_for_observables = true;
  if (q->is_list) tell(&t, s->acts, reference_state(&start, row), 0);
  for (size_t i = 0; i < values; out += q->results[i++].columns)
    if (q->results[i].kind == QV_RESULT_VARIANCE) *out = t.squares[i] - *out * *out;
}
