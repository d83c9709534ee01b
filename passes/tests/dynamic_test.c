/* Runs random circuits with measurements, resets and conditions before and after --qv-simplify. */
#include "passes/lower.h"
#include "passes/pipeline.h"
#include "passes/verify.h"
#include "qvmap/qvmap.h"
#include "tests/random_circuit.h"
#include "tests/suites.h"

#include <math.h>

enum { BLOCKS = 4, SEEDS_PER_BLOCK = 150, WORDS = 2 * UNITARY_QUBITS };

/* The bits' distribution, and each qubit's X and Y, which show whether it has collapsed. */
typedef struct reading {
  double numbers[UNITARY_SIDE + WORDS];
  size_t gate_count;
} reading;

static void require(qv_status status) {
  ck_assert_msg(status == QV_OK, "%s", qv_status_message(status));
}

static reading read_circuit(qv_context *context, const random_circuit *circuit) {
  qv_lowered *lowered =
      qv_lower_circuit(mlirBlockGetFirstOperation(mlirModuleGetBody(circuit->module)), NULL);
  ck_assert_ptr_nonnull(lowered);
  reading found = {.gate_count = qv_program_gate_count(lowered->program)};
  qv_slice slices[1 + WORDS] = {{found.numbers + WORDS, 1, 1 << RANDOM_BITS, 1 << RANDOM_BITS}};
  qv_request *request = NULL;
  require(qv_request_create(&request));
  require(qv_request_add_probs(request, NULL, 0));
  for (uint32_t i = 0; i < WORDS; i++) {
    qv_observable_term term = {
        .coefficient.constant = 1, .paulis = &(qv_pauli){i / 2, "XY"[i % 2]}, .pauli_count = 1};
    require(qv_request_add_expval(request, (qv_observable){&term, 1}));
    slices[1 + i] = (qv_slice){found.numbers + i, 1, 1, 1};
  }
  qv_executable *executable = NULL;
  require(qv_executable_create(context, lowered->program, request, &executable));
  require(qv_executable_run(executable,
                            &(qv_table){circuit->row, 1, RANDOM_INPUTS, RANDOM_INPUTS, 1}, 1,
                            slices, 1 + WORDS));
  qv_executable_destroy(executable);
  qv_request_destroy(request);
  qv_lowered_destroy(lowered);
  return found;
}

START_TEST(random_dynamic_circuits_keep_their_results) {
  MlirContext mlir = qv_dialect_context_create();
  qv_context *context = NULL;
  require(
      qv_context_create(&(qv_context_options){.device = QV_DEVICE_CPU, .threads = 1}, &context));
  size_t gates_before = 0, gates_after = 0;
  for (int seed = _i * SEEDS_PER_BLOCK; seed < (_i + 1) * SEEDS_PER_BLOCK; seed++) {
    random_circuit circuit = random_dynamic_circuit_create(mlir, (uint64_t)seed);
    reading before = read_circuit(context, &circuit);
    ck_assert(qv_pipeline_run_on_tensors(circuit.module));
    ck_assert(mlirOperationVerify(mlirModuleGetOperation(circuit.module)) &&
              qv_verify(circuit.module));
    reading after = read_circuit(context, &circuit);
    for (size_t i = 0; i < UNITARY_SIDE + WORDS; i++)
      if (!(fabs(after.numbers[i] - before.numbers[i]) < 1e-11))
        ck_abort_msg("seed %d: number %zu is %g, not %g", seed, i, after.numbers[i],
                     before.numbers[i]);
    gates_before += before.gate_count;
    gates_after += after.gate_count;
    mlirModuleDestroy(circuit.module);
  }
  /* A pass that did nothing would keep the results too. */
  ck_assert_uint_lt(4 * gates_after, 3 * gates_before);
  qv_context_destroy(context);
  mlirContextDestroy(mlir);
}
END_TEST

TCase *dynamic_tests(void) {
  TCase *tests = tcase_create("dynamic");
  tcase_add_loop_test(tests, random_dynamic_circuits_keep_their_results, 0, BLOCKS);
  return tests;
}
