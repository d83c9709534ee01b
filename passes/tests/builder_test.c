/* What a front end builds, seen through the pipeline and the lowering. */
#include "passes/lower.h"
#include "passes/pipeline.h"
#include "passes/verify.h"
#include "tests/suites.h"

#include <stdlib.h>
#include <string.h>

static MlirContext context;
static qv_circuit_builder *builder;
static const qv_location nowhere;

static void set_up(void) {
  context = qv_dialect_context_create();
  builder = qv_circuit_builder_create(context, nowhere);
}

static void tear_down(void) {
  qv_circuit_builder_destroy(builder);
  mlirContextDestroy(context);
}

static qv_location line(uint32_t number) { return (qv_location){"a.qasm", number, 1}; }

static void add_cx(qv_control control, uint32_t target) {
  qv_circuit_builder_gate(builder, &(qv_circuit_gate){.kind = QV_GATE_X,
                                                      .targets = &target,
                                                      .target_count = 1,
                                                      .controls = &control,
                                                      .control_count = 1});
}

/* Leaves a new builder in the finished one's place. */
static MlirModule finish(void) {
  MlirModule module = qv_circuit_builder_finish(builder);
  qv_circuit_builder_destroy(builder);
  builder = qv_circuit_builder_create(context, nowhere);
  ck_assert(mlirOperationVerify(mlirModuleGetOperation(module)) && qv_verify(module));
  return module;
}

static qv_lowered *lower_and_expect(const char *expected) {
  MlirModule module = finish();
  ck_assert(qv_pipeline_run_on_tensors(module));
  char *text = NULL;
  size_t length = 0;
  FILE *stream = open_memstream(&text, &length);
  qv_lowered *lowered = qv_lower(module, stream);
  fclose(stream);
  mlirModuleDestroy(module);
  ck_assert_ptr_nonnull(lowered);
  ck_assert_str_eq(text, expected);
  free(text);
  return lowered;
}

static MlirWalkResult count_op(MlirOperation op, void *count) {
  (void)op;
  ++*(size_t *)count;
  return MlirWalkResultAdvance;
}

static size_t op_count(MlirModule module) {
  size_t count = 0;
  mlirOperationWalk(mlirModuleGetOperation(module), count_op, &count, MlirWalkPreOrder);
  return count;
}

START_TEST(the_ir_has_as_many_ops_at_10_qubits_as_at_28_and_100) {
  static const uint32_t widths[] = {10, 28, 100};
  size_t built[3];
  size_t batched[3];
  for (size_t i = 0; i < 3; i++) {
    qv_circuit_builder_declare_qubits(builder, "q", widths[i], true, nowhere);
    add_cx((qv_control){0, false}, widths[i] - 1);
    MlirModule module = finish();
    built[i] = op_count(module);
    ck_assert(qv_pipeline_run_on_tensors(module));
    batched[i] = op_count(module);
    qv_lowered *lowered = qv_lower(module, NULL);
    ck_assert_uint_eq(qv_program_qubit_count(lowered->program), widths[i]);
    ck_assert_uint_eq(qv_program_gate_count(lowered->program), 1);
    qv_lowered_destroy(lowered);
    mlirModuleDestroy(module);
    ck_assert_uint_eq(built[i], built[0]);
    ck_assert_uint_eq(batched[i], batched[0]);
  }
}
END_TEST

START_TEST(declarations_between_gates_keep_their_order_names_and_places) {
  qv_circuit_builder_declare_qubits(builder, "q", 2, true, line(1));
  qv_circuit_builder_declare_input(builder, "θ[0]", QV_INPUT_ANGLE, 0, line(2));
  add_cx((qv_control){0, false}, 1);
  qv_circuit_builder_declare_qubits(builder, "lone", 1, false, line(3));
  qv_circuit_builder_declare_input(builder, "n", QV_INPUT_UINT, 0, line(4));
  qv_circuit_builder_declare_bits(builder, "c", 1, true, line(5));
  qv_circuit_builder_measure(builder, 2, 0, line(6));
  qv_lowered *lowered = lower_and_expect("input angle θ[0]\ninput uint n\n"
                                         "qubit q[2]\nqubit lone\nbit c[1]\n"
                                         "v0 = parameter 0\nv1 = parameter 1\n"
                                         "x q1 if q0\nmeasure q2 -> b0\n");
  ck_assert_str_eq(lowered->inputs[1].location.file, "a.qasm");
  ck_assert_uint_eq(lowered->inputs[1].location.line, 4);
  ck_assert_int_eq(lowered->qubit_registers[1].physical_number, -1);
  ck_assert_uint_eq(lowered->bit_registers[0].location.line, 5);
  ck_assert_int_eq(qv_program_bit_source(lowered->program, 0), 2);
  qv_lowered_destroy(lowered);
}
END_TEST

START_TEST(physical_qubits_ascend_and_their_gates_follow) {
  qv_circuit_builder_declare_physical_qubit(builder, 90, line(1));
  qv_circuit_builder_declare_physical_qubit(builder, 7, line(2));
  add_cx((qv_control){0, false}, 1);
  qv_circuit_builder_declare_physical_qubit(builder, 12, line(3));
  add_cx((qv_control){2, true}, 0);
  qv_circuit_builder_declare_bits(builder, "c", 1, false, nowhere);
  qv_circuit_builder_measure(builder, 0, 0, nowhere);
  qv_lowered *lowered = lower_and_expect("qubit $7\nqubit $12\nqubit $90\nbit c\n"
                                         "x q0 if q2\nx q2 if !q1\nmeasure q2 -> b0\n");
  ck_assert_int_eq(lowered->qubit_registers[2].physical_number, 90);
  ck_assert_uint_eq(lowered->qubit_registers[2].location.line, 1);
  qv_lowered_destroy(lowered);
}
END_TEST

START_TEST(a_constant_is_built_once_and_negative_zero_is_another) {
  MlirValue zero = qv_circuit_builder_constant(builder, 0.0);
  ck_assert_ptr_eq(qv_circuit_builder_constant(builder, 0.0).ptr, zero.ptr);
  ck_assert_ptr_ne(qv_circuit_builder_constant(builder, -0.0).ptr, zero.ptr);
}
END_TEST

TCase *builder_tests(void) {
  TCase *tests = tcase_create("builder");
  tcase_add_checked_fixture(tests, set_up, tear_down);
  tcase_add_test(tests, the_ir_has_as_many_ops_at_10_qubits_as_at_28_and_100);
  tcase_add_test(tests, declarations_between_gates_keep_their_order_names_and_places);
  tcase_add_test(tests, physical_qubits_ascend_and_their_gates_follow);
  tcase_add_test(tests, a_constant_is_built_once_and_negative_zero_is_another);
  return tests;
}
