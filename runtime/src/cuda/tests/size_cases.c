/* Sizes that only a GPU's own geometry reaches: its qubit positions, its row counts, and states
 * that no reference simulator could hold. */
#include "harness.h"

#include <math.h>

/* Turns the gate's qubits round, until its first target is that one. */
static void move_to(test_gate *gate, uint32_t target, uint32_t qubits) {
  uint32_t turn = target + qubits - gate->targets[0];
  for (size_t i = 0; i < gate->target_count; i++)
    gate->targets[i] = (gate->targets[i] + turn) % qubits;
  for (size_t i = 0; i < gate->control_count; i++)
    gate->controls[i].qubit = (gate->controls[i].qubit + turn) % qubits;
}

/* Past one tile, a qubit may lie in a thread's registers, a warp, a block or another tile. */
static void each_gate_agrees_at_every_position_of_a_real_tile(int index) {
  uint64_t seed = seed_of(20, index);
  test_circuit circuit = {.qubit_count = index / QV_GATE_KIND_COUNT ? 15 : 12};
  qv_gate_kind kind = (qv_gate_kind)(index % QV_GATE_KIND_COUNT);
  test_add_layer(&circuit, &seed);
  for (uint32_t target = 0; target < circuit.qubit_count; target++) {
    test_gate *gate = test_add_random(&circuit, &seed, kind, 2, test_random(&seed, 3));
    move_to(gate, target, circuit.qubit_count);
    if (target % 4 == 3) test_add_layer(&circuit, &seed);
  }
  test_add_layer(&circuit, &seed);
  check_and_destroy(&circuit, (trial){.seed = seed, .rows = 1});
}

/* Counts that fill no warp, block or wave, up to several waves of a large card. */
static void odd_row_counts_agree(int index) {
  static const struct {
    uint32_t qubits;
    size_t rows;
  } sizes[] = {{1, 1},     {2, 33},   {3, 1025}, {5, 257},   {7, 63},   {10, 7},   {1, 300007},
               {4, 70001}, {6, 9001}, {8, 4099}, {10, 1061}, {12, 401}, {13, 267}, {14, 135}};
  uint64_t seed = seed_of(21, index);
  test_circuit circuit = test_random_circuit(&seed, sizes[index].qubits, 8);
  test_add_layer(&circuit, &seed);
  question q = {0};
  ask_for_each_kind(&q, &seed, circuit.qubit_count, 2);
  ask_and_destroy(&circuit, &q, (trial){.seed = seed, .rows = sizes[index].rows});
}

static void states_of_several_passes_agree(int index) {
  uint64_t seed = seed_of(22, index);
  test_circuit circuit = test_layered_circuit(20 + (uint32_t)index, 1);
  test_add_layer(&circuit, &seed);
  check_and_destroy(&circuit,
                    (trial){.seed = seed, .rows = index ? 1 : 2, .random_request = index});
}

/* RY(a_q) on each qubit, a chain of CX, and RX(b_q) on each. After the chain, bit q is the parity
 * of the first q + 1, so an amplitude is a product of 2 by 2 matrices. */
static double first_angle(uint32_t qubit, double t) { return t + 0.09 * qubit; }
static double last_angle(uint32_t qubit, double t) { return 2 * t - 0.07 * qubit; }

static double chain_probability(uint32_t qubits, double t, uint64_t outcome) {
  double complex sums[2] = {1, 0};
  for (uint32_t q = 0; q < qubits; q++) {
    double a = first_angle(q, t) / 2, b = last_angle(q, t) / 2;
    double complex next[2];
    for (uint64_t bit = 0; bit < 2; bit++)
      next[bit] = (sums[bit] * cos(a) + sums[!bit] * sin(a)) *
                  (bit == (outcome >> q & 1) ? cos(b) : -I * sin(b));
    sums[0] = next[0];
    sums[1] = next[1];
  }
  return pow(cabs(sums[0] + sums[1]), 2);
}

static qv_program *chain_program(uint32_t qubits) {
  qv_program *program;
  CHECK_OK(qv_program_create(qubits, 0, 1, &program));
  for (uint32_t q = 0; q < qubits; q++)
    CHECK_OK(test_rotate(program, QV_GATE_RY, q,
                         test_angle_value(program, (test_angle){first_angle(q, 0), 1, 0}),
                         (qv_location){0}));
  for (uint32_t q = 1; q < qubits; q++)
    CHECK_OK(qv_program_add_gate(program, &(qv_gate){.kind = QV_GATE_X,
                                                     .targets = &q,
                                                     .target_count = 1,
                                                     .controls = &(qv_control){q - 1, false},
                                                     .control_count = 1}));
  for (uint32_t q = 0; q < qubits; q++)
    CHECK_OK(test_rotate(program, QV_GATE_RX, q,
                         test_angle_value(program, (test_angle){last_angle(q, 0), 2, 0}),
                         (qv_location){0}));
  return program;
}

enum { SAMPLES = 64 };

/* In f32, all probabilities stay on the GPU and a few are read. In f64 only those are asked for, as
 * the state leaves no room for the rest. */
static void check_chain(uint32_t qubits, qv_precision precision) {
  bool is_f32 = precision == QV_PRECISION_F32;
  uint64_t seed = seed_of(23, (int)qubits), outcomes[SAMPLES], all = (UINT64_C(1) << qubits) - 1;
  qv_request *request;
  CHECK_OK(qv_request_create(&request));
  CHECK_OK(qv_request_set_precision(request, precision));
  CHECK_OK(qv_request_set_method(request, QV_METHOD_STATEVECTOR));
  for (size_t i = 0; i < SAMPLES; i++) {
    outcomes[i] = i < 2 ? i * all : test_random(&seed, all);
    bool bits[64];
    for (uint32_t q = 0; q < qubits; q++) bits[q] = outcomes[i] >> q & 1;
    if (!is_f32) CHECK_OK(qv_request_add_outcome(request, bits, qubits));
  }
  qv_context *context = harness_context(false);
  qv_executable *executable = test_executable(context, chain_program(qubits), request);
  qv_request_destroy(request);
  qv_executable_info info = qv_executable_describe(executable);
  CHECK(info.simulated_qubits == qubits, "only %u qubits are simulated", info.simulated_qubits);
  char *out;
  CHECK_OK(qv_memory_allocate(context, QV_MEMORY_DEVICE, info.columns * info.element_size,
                              (void **)&out));
  const double t = 0.9;
  CHECK_OK(qv_executable_probs(executable, (qv_table){&t, 1, 1, 1, 1},
                               (qv_slice){out, 1, info.columns, 0}));
  for (size_t i = 0; i < SAMPLES; i++) {
    union {
      float f32;
      double f64;
    } got;
    CHECK_OK(qv_memory_copy(context, &got, out + (is_f32 ? outcomes[i] : i) * info.element_size,
                            info.element_size, NULL));
    double expected = chain_probability(qubits, t, outcomes[i]), value = is_f32 ? got.f32 : got.f64;
    /* An amplitude's error is a part of itself, and a part of a usual one. */
    double scale = expected + sqrt(expected / (double)all);
    CHECK(fabs(value - expected) <= (is_f32 ? 1e-4 : 1e-11) * scale,
          "%u qubits, outcome %llu: %g, and not %g", qubits, (unsigned long long)outcomes[i], value,
          expected);
  }
  qv_memory_free(context, out);
  qv_executable_destroy(executable);
}

static void a_chain_agrees_with_its_closed_form(int index) {
  uint32_t qubits = index < 2 ? 15 : index < 4 ? 26 : 32;
  if (qubits == 32 ? !harness.is_large : qubits == 26 && harness.is_quick) {
    harness.left_out++;
    return;
  }
  check_chain(qubits, index % 2 ? QV_PRECISION_F32 : QV_PRECISION_F64);
}

const test_case size_cases[] = {
    TEST_CASE(each_gate_agrees_at_every_position_of_a_real_tile, 2 * QV_GATE_KIND_COUNT),
    TEST_CASE(odd_row_counts_agree, 14),
    TEST_CASE(states_of_several_passes_agree, 2),
    TEST_CASE(a_chain_agrees_with_its_closed_form, 6),
    {0},
};
