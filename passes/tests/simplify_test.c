/* Runs what --qv-simplify leaves, and compares it with what it was given. */
#include "passes/lower.h"
#include "passes/pipeline.h"
#include "passes/text.h"
#include "passes/verify.h"
#include "tests/random_circuit.h"
#include "tests/suites.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCKS = 8, SEEDS_PER_BLOCK = 250 };

static const qv_location nowhere;

static void run_pipeline(MlirModule module) {
  ck_assert(qv_pipeline_run_on_tensors(module));
  ck_assert(mlirOperationVerify(mlirModuleGetOperation(module)) && qv_verify(module));
}

START_TEST(random_circuits_keep_their_unitary_and_global_phase) {
  MlirContext context = qv_dialect_context_create();
  size_t before = 0;
  size_t after = 0;
  for (int seed = _i * SEEDS_PER_BLOCK; seed < (_i + 1) * SEEDS_PER_BLOCK; seed++) {
    random_circuit circuit = random_circuit_create(context, (uint64_t)seed);
    run_pipeline(circuit.module);
    size_t gates = 0;
    unitary found = unitary_of_module(circuit.module, circuit.row, &gates);
    double distance = unitary_distance(&found, &circuit.expected);
    ck_assert_msg(distance < 1e-12, "seed %d is off by %g", seed, distance);
    ck_assert_uint_le(gates, circuit.gate_count);
    before += circuit.gate_count;
    after += gates;
    mlirModuleDestroy(circuit.module);
  }
  /* A pass that did nothing would keep the unitary too. */
  ck_assert_uint_lt(3 * after, 2 * before);
  mlirContextDestroy(context);
}
END_TEST

static char *listing_of(MlirModule module) {
  char *text = NULL;
  size_t length = 0;
  FILE *stream = open_memstream(&text, &length);
  qv_lowered *lowered = qv_lower(module, stream);
  ck_assert_ptr_nonnull(lowered);
  qv_lowered_destroy(lowered);
  fclose(stream);
  return text;
}

static MlirModule print_and_parse(MlirModule module) {
  char *text = NULL;
  size_t length = 0;
  FILE *stream = open_memstream(&text, &length);
  MlirOpPrintingFlags flags = mlirOpPrintingFlagsCreate();
  mlirOpPrintingFlagsEnableDebugInfo(flags, true, false);
  qv_text_print(module, flags, stream);
  mlirOpPrintingFlagsDestroy(flags);
  fclose(stream);
  MlirModule parsed = qv_text_parse(mlirModuleGetContext(module), "printed.mlir", text, length);
  free(text);
  ck_assert_ptr_nonnull(parsed.ptr);
  return parsed;
}

START_TEST(printed_ir_compiles_to_the_same_program_before_and_after_the_pipeline) {
  MlirContext context = qv_dialect_context_create();
  for (int seed = 0; seed < 2 * SEEDS_PER_BLOCK; seed++) {
    MlirModule modules[3] = {random_circuit_create(context, (uint64_t)seed).module};
    modules[1] = print_and_parse(modules[0]);
    run_pipeline(modules[0]);
    modules[2] = print_and_parse(modules[0]);
    char *expected = listing_of(modules[0]);
    for (int i = 1; i < 3; i++) {
      run_pipeline(modules[i]);
      char *found = listing_of(modules[i]);
      ck_assert_msg(strcmp(found, expected) == 0, "seed %d differs at stage %d", seed, i);
      free(found);
    }
    free(expected);
    for (int i = 0; i < 3; i++) mlirModuleDestroy(modules[i]);
  }
  mlirContextDestroy(context);
}
END_TEST

static void add_rz(qv_circuit_builder *builder, MlirValue angle) {
  qv_circuit_builder_gate(builder, &(qv_circuit_gate){.kind = QV_GATE_RZ,
                                                      .targets = (uint32_t[]){0},
                                                      .target_count = 1,
                                                      .operands = &angle,
                                                      .operand_count = 1});
}

/* Adding 0.1 up in doubles this often is off by 1e-8. */
START_TEST(a_long_run_of_rotations_loses_no_digits) {
  enum { COUNT = 1 << 17 };
  double step = 0.1;
  MlirContext context = qv_dialect_context_create();
  qv_circuit_builder *builder = qv_circuit_builder_create(context, nowhere);
  MlirValue input = qv_circuit_builder_declare_input(builder, "a", QV_INPUT_FLOAT, 0, nowhere);
  qv_circuit_builder_declare_qubits(builder, "q", 1, true, nowhere);
  for (int i = 0; i < COUNT; i++)
    add_rz(builder, _i ? input : qv_circuit_builder_constant(builder, step));
  MlirModule module = qv_circuit_builder_finish(builder);
  qv_circuit_builder_destroy(builder);
  run_pipeline(module);

  size_t gates = 0;
  unitary found = unitary_of_module(module, &step, &gates);
  ck_assert_uint_lt(gates, 20);
  ck_assert_double_lt(cabs(found.columns[1][1] - cexp(I * (step * COUNT / 2))), 1e-11);
  mlirModuleDestroy(module);
  mlirContextDestroy(context);
}
END_TEST

TCase *simplify_tests(void) {
  TCase *tests = tcase_create("simplify");
  tcase_add_loop_test(tests, random_circuits_keep_their_unitary_and_global_phase, 0, BLOCKS);
  tcase_add_test(tests, printed_ir_compiles_to_the_same_program_before_and_after_the_pipeline);
  tcase_add_loop_test(tests, a_long_run_of_rotations_loses_no_digits, 0, 2);
  return tests;
}
