/* A list of places beside the IR must give what MLIR's own locations give. */
#include "passes/places.h"

#include "mlir-c/Diagnostics.h"
#include "passes/lower.h"
#include "passes/pipeline.h"
#include "passes/verify.h"
#include "qvmap/program_format.h"
#include "support/ir.h"
#include "tests/random_circuit.h"
#include "tests/suites.h"

#include <stdlib.h>

static MlirWalkResult write_place(MlirOperation op, void *stream) {
  qv_location place = qv_place_of(op);
  fprintf(stream, "%s %s:%u:%u\n", qv_op_name(op), place.file ? place.file : "", place.line,
          place.column);
  return MlirWalkResultAdvance;
}

static void write_program(MlirModule module, FILE *stream) {
  static char bytes[1 << 16];
  size_t size = 0;
  qv_lowered *lowered = qv_lower(module, NULL);
  ck_assert_ptr_nonnull(lowered);
  ck_assert(qv_program_serialize(lowered->program, 0, bytes, sizeof bytes, &size) == QV_OK);
  fwrite(bytes, 1, size, stream);
  qv_lowered_destroy(lowered);
}

/* The place of each op after the pipeline, and the program with its own. */
static char *compile(MlirContext context, uint64_t seed, size_t *out_size) {
  MlirModule module =
      (seed % 2 ? random_dynamic_circuit_create : random_circuit_create)(context, seed).module;
  ck_assert(mlirOperationVerify(mlirModuleGetOperation(module)) && qv_verify(module));
  ck_assert(qv_pipeline_run_on_tensors(module));
  char *text = NULL;
  FILE *stream = open_memstream(&text, out_size);
  mlirOperationWalk(mlirModuleGetOperation(module), write_place, stream, MlirWalkPreOrder);
  write_program(module, stream);
  fclose(stream);
  mlirModuleDestroy(module);
  return text;
}

START_TEST(random_circuits_have_the_same_places_with_a_list_and_without) {
  MlirContext context = qv_dialect_context_create();
  for (uint64_t seed = 0; seed < 200; seed++) {
    size_t expected_size = 0, size = 0;
    char *expected = compile(context, seed, &expected_size);
    qv_places *places = qv_places_open(context);
    char *found = compile(context, seed, &size);
    ck_assert_uint_gt(qv_places_op_count(places), 0);
    qv_places_close(places);
    ck_assert_msg(size == expected_size && memcmp(found, expected, size) == 0, "seed %d differs",
                  (int)seed);
    free(found);
    free(expected);
  }
  mlirContextDestroy(context);
}
END_TEST

static MlirLogicalResult keep_place(MlirDiagnostic diagnostic, void *place) {
  *(qv_location *)place = qv_location_from_mlir(mlirDiagnosticGetLocation(diagnostic));
  return mlirLogicalResultSuccess();
}

START_TEST(an_error_at_a_listed_op_has_its_file_line_and_column) {
  MlirContext context = qv_dialect_context_create();
  qv_location reported = {0};
  mlirContextAttachDiagnosticHandler(context, keep_place, &reported, NULL);
  qv_places *places = qv_places_open(context);
  char file[] = "a";
  qv_circuit_builder *builder = qv_circuit_builder_create(context, (qv_location){file, 1, 1});
  qv_circuit_builder_declare_qubits(builder, "q", 1, true, (qv_location){file, 2, 3});
  file[0] = 'b';
  qv_circuit_builder_reset(builder, 1, (qv_location){file, 4, 5});
  file[0] = 'c';
  MlirModule module = qv_circuit_builder_finish(builder);
  qv_circuit_builder_destroy(builder);
  ck_assert(!qv_verify(module));
  ck_assert_str_eq(reported.file, "b");
  ck_assert_uint_eq(reported.line, 4);
  ck_assert_uint_eq(reported.column, 5);
  mlirModuleDestroy(module);
  qv_places_close(places);
  mlirContextDestroy(context);
}
END_TEST

TCase *places_tests(void) {
  TCase *tests = tcase_create("places");
  tcase_add_test(tests, random_circuits_have_the_same_places_with_a_list_and_without);
  tcase_add_test(tests, an_error_at_a_listed_op_has_its_file_line_and_column);
  return tests;
}
