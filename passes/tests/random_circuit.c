#include "tests/random_circuit.h"

#include <check.h>
#include <math.h>

enum { MAX_OPERANDS = 32, STEPS = 24, PALETTE = 4, DYNAMIC_STEPS = 14, MOST_COLLAPSES = 5 };

/* A value of the IR, and what it is on the circuit's row. */
typedef struct angle {
  MlirValue value;
  double number;
} angle;

typedef struct gate {
  qv_gate_kind kind;
  uint32_t qubits[UNITARY_QUBITS]; /* the targets, then the controls */
  bool negated[UNITARY_QUBITS];
  size_t target_count, control_count, operand_count;
  angle operands[MAX_OPERANDS];
} gate;

typedef struct generator {
  uint64_t state;
  qv_circuit_builder *builder;
  angle inputs[RANDOM_INPUTS];
  /* Few kinds and qubits to a circuit, so that like gates meet often. */
  qv_gate_kind palette[PALETTE];
  uint32_t width;
  bool is_dynamic;
  uint32_t collapses, open_conditions;
  MlirValue truths[2]; /* few, so that the same condition comes again */
  random_circuit circuit;
  uint32_t places;
} generator;

static const qv_location nowhere;

static qv_location next_place(generator *g) { return (qv_location){"other", 1, ++g->places}; }

static uint32_t below(generator *g, size_t limit) {
  g->state = (g->state * 6364136223846793005U) + 1442695040888963407U;
  return (uint32_t)(((g->state >> 32) * limit) >> 32);
}

static double uniform(generator *g) { return (below(g, 1 << 30) / 0x1p27) - 4; }

static angle constant(generator *g, double number) {
  return (angle){qv_circuit_builder_constant(g->builder, number), number};
}

static angle apply(generator *g, qv_operator op, angle a, angle b) {
  return (angle){qv_circuit_builder_operation(g->builder, op, a.value, b.value, next_place(g)),
                 qv_operator_evaluate(op, a.number, b.number)};
}

static angle negate(generator *g, angle a) { return apply(g, QV_OPERATOR_NEG, a, a); }

static angle random_angle(generator *g, int depth) {
  static const double special[] = {0, -0.0, 1, -1, 2, M_PI, -M_PI_2, M_PI_4, 2 * M_PI, 4 * M_PI};
  uint32_t choice = below(g, depth ? 8 : 4);
  if (choice < 2) return g->inputs[below(g, RANDOM_INPUTS)];
  if (choice == 2) return constant(g, special[below(g, sizeof special / sizeof *special)]);
  if (choice == 3) return constant(g, uniform(g));
  angle a = random_angle(g, depth - 1);
  if (choice == 4) return negate(g, a);
  angle b = random_angle(g, depth - 1);
  qv_operator op = below(g, choice == 5 ? QV_OPERATOR_COUNT : QV_OPERATOR_DIV + 1);
  return fabs(qv_operator_evaluate(op, a.number, b.number)) < 100 ? apply(g, op, a, b) : a;
}

/* A matrix gate borrows the entries of some other kind. */
static void fill_matrix(generator *g, gate *out) {
  qv_gate_kind kind = below(g, 2) ? QV_GATE_U : QV_GATE_RZX;
  double angles[3];
  for (size_t i = 0; i < 3; i++) angles[i] = below(g, 4) ? uniform(g) : 0;
  double entries[MAX_OPERANDS];
  if (qv_gate_matrix(kind, angles, entries) != QV_OK) ck_abort();
  out->target_count = qv_gate_describe(kind)->target_count;
  out->operand_count = (size_t)2 << (2 * out->target_count);
  for (size_t i = 0; i < out->operand_count; i++) out->operands[i] = constant(g, entries[i]);
}

static void shuffle(generator *g, uint32_t *qubits, size_t count) {
  for (size_t i = 1; i < count; i++) {
    uint32_t other = below(g, i + 1);
    uint32_t moved = qubits[i];
    qubits[i] = qubits[other];
    qubits[other] = moved;
  }
}

static gate random_gate(generator *g, qv_gate_kind kind) {
  const qv_gate_info *info = qv_gate_describe(kind);
  gate out = {
      .kind = kind, .target_count = info->target_count, .operand_count = info->operand_count};
  for (size_t i = 0; i < out.operand_count; i++) out.operands[i] = random_angle(g, 2);
  if (kind == QV_GATE_MATRIX) fill_matrix(g, &out);
  for (uint32_t i = 0; i < g->width; i++) {
    out.qubits[i] = i;
    out.negated[i] = below(g, 5) == 0;
  }
  shuffle(g, out.qubits, g->width);
  while (out.target_count + out.control_count < g->width && below(g, 3) == 0) out.control_count++;
  return out;
}

static gate inverse_of(generator *g, const gate *original) {
  gate out = *original;
  out.kind = qv_gate_describe(original->kind)->inverse;
  size_t side = (size_t)1 << out.target_count;
  for (size_t i = 0; i < out.operand_count; i++) {
    size_t from = out.kind == QV_GATE_U ? (3 - i) % 3 : i;
    if (out.kind == QV_GATE_MATRIX) from = (2 * (i / 2 % side * side + i / 2 / side)) + (i % 2);
    bool keeps_sign = out.kind == QV_GATE_MATRIX && i % 2 == 0;
    out.operands[i] = keeps_sign ? original->operands[from] : negate(g, original->operands[from]);
  }
  return out;
}

/* Now and then, changes one thing that may or may not matter. */
static gate perturb(generator *g, gate out) {
  uint32_t choice = below(g, 12);
  if (choice == 0) shuffle(g, out.qubits, out.target_count + out.control_count);
  if (choice == 1) out.negated[below(g, g->width)] ^= true;
  if (choice == 2 && out.control_count) out.control_count--;
  if (choice == 3 && out.operand_count && out.kind != QV_GATE_MATRIX)
    out.operands[below(g, out.operand_count)] = random_angle(g, 1);
  return out;
}

static MlirValue random_truth(generator *g) { return g->truths[below(g, 2)]; }

static void emit(generator *g, gate in) {
  /* A value that is NaN for some outcome would stop the run, so only a product takes one. */
  if (g->is_dynamic && in.operand_count == 1 && below(g, 6) == 0)
    in.operands[0] = apply(g, QV_OPERATOR_MUL, in.operands[0], (angle){random_truth(g), 1});
  bool is_conditional = g->is_dynamic && below(g, 8) == 0;
  if (is_conditional) qv_circuit_builder_begin_if(g->builder, random_truth(g), next_place(g));
  qv_control controls[UNITARY_QUBITS];
  MlirValue values[MAX_OPERANDS];
  double numbers[MAX_OPERANDS];
  for (size_t i = 0; i < in.control_count; i++)
    controls[i] = (qv_control){in.qubits[in.target_count + i], in.negated[in.target_count + i]};
  for (size_t i = 0; i < in.operand_count; i++) {
    values[i] = in.operands[i].value;
    numbers[i] = in.operands[i].number;
  }
  qv_location location = {"random", (uint32_t)++g->circuit.gate_count, 1};
  qv_circuit_gate out = {in.kind,          in.qubits, in.target_count,  controls,
                         in.control_count, values,    in.operand_count, location};
  qv_circuit_builder_gate(g->builder, &out);
  if (is_conditional) qv_circuit_builder_end_if(g->builder, next_place(g));
  unitary_apply(&g->circuit.expected, &out, numbers);
}

static void emit_step(generator *g, int depth);

static void emit_between(generator *g, int depth) {
  while (depth && below(g, 3) == 0) emit_step(g, depth - 1);
}

static void emit_parity_rotation(generator *g, int depth) {
  static const qv_gate_kind middles[] = {QV_GATE_RZ, QV_GATE_P, QV_GATE_T, QV_GATE_RY};
  gate cx = random_gate(g, QV_GATE_X);
  cx.control_count = 1;
  gate middle = random_gate(g, middles[below(g, sizeof middles / sizeof *middles)]);
  middle.qubits[0] = cx.qubits[0];
  middle.qubits[1] = cx.qubits[1];
  middle.control_count = below(g, 8) == 0;
  emit(g, cx);
  emit_between(g, depth);
  emit(g, middle);
  emit_between(g, depth);
  emit(g, perturb(g, cx));
}

static void emit_event(generator *g, int depth) {
  qv_circuit_builder *builder = g->builder;
  uint32_t choice = below(g, 8), qubit = below(g, g->width), bit = below(g, RANDOM_BITS);
  if (choice < 4 && g->collapses++ >= MOST_COLLAPSES) return;
  if (choice < 2) {
    qv_circuit_builder_measure(builder, qubit, bit, next_place(g));
  } else if (choice == 2) {
    qv_circuit_builder_reset(builder, qubit, next_place(g));
  } else if (choice == 3) {
    MlirValue outcome = qv_circuit_builder_outcome(builder, qubit, next_place(g));
    /* Where a condition skips it, its value is either. */
    if (!g->open_conditions) g->truths[bit] = outcome;
  } else if (choice == 4) {
    g->truths[below(g, 2)] = qv_circuit_builder_read_bit(builder, bit, next_place(g));
  } else if (choice == 5) {
    qv_circuit_builder_write_bit(builder, bit, random_truth(g), next_place(g));
  } else if (depth) {
    qv_circuit_builder_begin_if(builder, random_truth(g), next_place(g));
    g->open_conditions++;
    emit_step(g, depth - 1);
    emit_between(g, depth);
    g->open_conditions--;
    qv_circuit_builder_end_if(builder, next_place(g));
  }
}

static void emit_step(generator *g, int depth) {
  if (g->is_dynamic && below(g, 2) == 0) {
    emit_event(g, depth);
    return;
  }
  uint32_t choice = below(g, 6);
  if (choice == 0) {
    emit_parity_rotation(g, depth);
    return;
  }
  gate first = random_gate(g, g->palette[below(g, PALETTE)]);
  emit(g, first);
  if (choice < 3) return;
  emit_between(g, depth);
  emit(g, perturb(g, choice == 3 ? first : inverse_of(g, &first)));
}

/* Superpositions to measure, and a first value in each bit. */
static void start_dynamic(generator *g) {
  qv_circuit_builder_declare_bits(g->builder, "c", RANDOM_BITS, true, next_place(g));
  for (uint32_t i = 0; i < g->width; i++)
    emit(g, (gate){.kind = QV_GATE_U,
                   .qubits = {i},
                   .target_count = 1,
                   .operand_count = 3,
                   .operands = {constant(g, 1 + i), g->inputs[0], g->inputs[1]}});
  for (uint32_t i = 0; i < RANDOM_BITS; i++)
    qv_circuit_builder_measure(g->builder, i, i, next_place(g));
  g->truths[0] = qv_circuit_builder_read_bit(g->builder, 0, next_place(g));
  g->truths[1] = apply(g, QV_OPERATOR_LESS, g->inputs[0], g->inputs[1]).value;
  g->is_dynamic = true;
}

static random_circuit create(MlirContext context, uint64_t seed, bool is_dynamic) {
  generator g = {.state = seed * 0x9e3779b97f4a7c15U,
                 .builder = qv_circuit_builder_create(context, nowhere),
                 .circuit.expected = unitary_identity()};
  g.width = 2 + below(&g, UNITARY_QUBITS - 1);
  for (size_t i = 0; i < PALETTE; i++) g.palette[i] = below(&g, QV_GATE_KIND_COUNT);
  for (size_t i = 0; i < RANDOM_INPUTS; i++) {
    const char name[] = {(char)('a' + i), '\0'};
    g.circuit.row[i] = uniform(&g);
    g.inputs[i] =
        (angle){qv_circuit_builder_declare_input(g.builder, name, QV_INPUT_FLOAT, 0, nowhere),
                g.circuit.row[i]};
  }
  qv_circuit_builder_declare_qubits(g.builder, "q", UNITARY_QUBITS, true, nowhere);
  if (is_dynamic) start_dynamic(&g);
  for (int i = 0; i < (is_dynamic ? DYNAMIC_STEPS : STEPS); i++) emit_step(&g, 3);
  g.circuit.module = qv_circuit_builder_finish(g.builder);
  qv_circuit_builder_destroy(g.builder);
  return g.circuit;
}

random_circuit random_circuit_create(MlirContext context, uint64_t seed) {
  return create(context, seed, false);
}

random_circuit random_dynamic_circuit_create(MlirContext context, uint64_t seed) {
  return create(context, seed, true);
}
