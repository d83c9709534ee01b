/* Entries of each kind, there and back. tools/python/tests/test_cache.py has the users' view. */
#include "cache/outline.h"
#include "cache/store.h"
#include "driver/driver.h"
#include "plugin/plugin.h"

#include <check.h>
#include <math.h>
#include <stdlib.h>

static const qv_cache in_memory = {.memory_limit = 1 << 24};

static const char circuit[] = "include \"stdgates.inc\"; input float t; qubit[2] q; bit c;\n"
                              "ry(2 * t) q[0]; c = measure q[0]; if (c) x q[1];";

static const char module[] =
    "func.func private @circuit(%t: tensor<1xf64>) -> tensor<f64> attributes {qv.circuit} {\n"
    "  \"qv.qubits\"() {name = \"q\"} : () -> ()\n"
    "  %a = \"qv.element\"(%t) {index = 0} : (tensor<1xf64>) -> f64\n"
    "  \"qv.rx\"(%a) {targets = array<i32: 0>} : (f64) -> ()\n"
    "  \"qv.term\"(%a) {qubits = array<i32: 0>, paulis = \"Z\"} : (f64) -> ()\n"
    "  %e = \"qv.expval\"() : () -> tensor<f64>\n"
    "  return %e : tensor<f64>\n"
    "}\n"
    "func.func @f() -> f64 {\n"
    "  %t = arith.constant dense<2.0> : tensor<1xf64>\n"
    "  %e = call @circuit(%t) : (tensor<1xf64>) -> tensor<f64>\n"
    "  %x = tensor.extract %e[] : tensor<f64>\n"
    "  %y = arith.mulf %x, %x : f64\n"
    "  return %y : f64\n"
    "}\n";

static void fail_on(void *user, const qv_diagnostic *diagnostic) {
  (void)user;
  ck_abort_msg("%s", diagnostic->message);
}

/* Run 0 misses, run 1 finds the text, run 2 the shape, and run 3 that run's text. */
static qv_compiled *compile(const char *body, qv_language language, int run) {
  char text[1024];
  snprintf(text, sizeof text, "%s%s", run < 2 ? "" : "\n", body);
  qv_source source = {run < 2 ? "first" : "second", text, strlen(text)};
  qv_compiled *compiled =
      qv_driver_compile_source(&source, language, &(qv_compile_options){.cache = &in_memory},
                               (qv_diagnostic_sink){.report = fail_on});
  ck_assert(compiled && compiled->compiles == (run == 0) && compiled->cache_hits == (run > 0));
  ck_assert_uint_eq(qv_cache_measure(&in_memory).memory_entries, run < 2 ? 2 : 3);
  return compiled;
}

static void expect_place(qv_location location, uint32_t first_line, int run) {
  ck_assert_str_eq(location.file, run < 2 ? "first" : "second");
  ck_assert_uint_eq(location.line, first_line + (run >= 2));
}

START_TEST(a_circuit_comes_back_with_the_present_places) {
  for (int run = 0; run < 4; run++) {
    qv_compiled *compiled = compile(circuit, QV_LANGUAGE_QASM, run);
    ck_assert_uint_eq(qv_program_gate_count(compiled->circuit->program), 2);
    ck_assert_str_eq(compiled->circuit->bit_registers[0].name, "c");
    expect_place(compiled->circuit->inputs[0].location, 1, run);
    qv_compiled_destroy(compiled);
  }
}
END_TEST

START_TEST(a_function_comes_back_and_runs) {
  qv_context *context;
  ck_assert(qv_context_create(&(qv_context_options){.device = QV_DEVICE_CPU}, &context) == QV_OK);
  for (int run = 0; run < 4; run++) {
    qv_compiled *compiled = compile(module, QV_LANGUAGE_MLIR, run);
    qv_function_info info = qv_function_describe(compiled->function);
    ck_assert(info.has_machine_code);
    expect_place(info.location, 9, run);
    qv_view result = {0};
    qv_call call = {.context = context, .results = &result, .result_count = 1};
    ck_assert(qv_function_call(compiled->function, &call, NULL) == QV_OK);
    ck_assert_double_eq_tol(*(double *)result.data, 4 * cos(2) * cos(2), 1e-12);
    free(result.data);
    qv_compiled_destroy(compiled);
  }
  qv_context_destroy(context);
}
END_TEST

static double no_time(void) { return 0; }

START_TEST(machine_code_is_loaded_only_for_its_own_processor) {
  qv_source source = {"first", (char *)module, strlen(module)};
  qv_plugin_job job = {.source = &source,
                       .language = QV_LANGUAGE_MLIR,
                       .options = &(qv_compile_options){0},
                       .sink = {.report = fail_on},
                       .now = no_time};
  const qv_plugin *plugin = qv_plugin_load(source.name, job.sink);
  plugin->compile(&job);
  qv_object object = job.image->object;
  qv_machine_code code = NULL;
  qv_machine *machine = plugin->load_machine(&object, &code);
  ck_assert(machine && code);
  plugin->destroy_machine(machine);
  object.processor = "another +feature";
  ck_assert_ptr_null(plugin->load_machine(&object, &code));
  plugin->destroy_image(job.image);
}
END_TEST

START_TEST(places_are_numbered_as_they_first_appear_in_any_order) {
  enum { LINES = 300 };
  uint32_t expected[2][LINES] = {{0}}, count = 0, random = 1;
  qv_outline outline = {0};
  for (uint32_t i = 0; i < 4 * LINES; i++) {
    random = (random * 1664525) + 1013904223;
    uint32_t file = random >> 30 == 0,
             line = (random >> 29 & 1) ? i / 4 : (random >> 8) % (1 + (i / 4));
    qv_location place = {file ? "gates.inc" : "main.qasm", line, 1};
    uint32_t *number = &expected[file][line]; /* plus one */
    ck_assert_uint_eq(qv_outline_place(&outline, place, false), *number - 1);
    if (!*number) *number = ++count;
    ck_assert_uint_eq(qv_outline_place(&outline, place, true), *number - 1);
  }
  ck_assert_uint_eq(outline.place_count, count);
  qv_outline_clear(&outline);
}
END_TEST

int main(void) {
  TCase *tests = tcase_create("lookup");
  tcase_add_checked_fixture(tests, qv_memory_store_clear, NULL);
  tcase_add_test(tests, a_circuit_comes_back_with_the_present_places);
  tcase_add_test(tests, a_function_comes_back_and_runs);
  tcase_add_test(tests, machine_code_is_loaded_only_for_its_own_processor);
  tcase_add_test(tests, places_are_numbered_as_they_first_appear_in_any_order);
  Suite *suite = suite_create("lookup");
  suite_add_tcase(suite, tests);
  SRunner *runner = srunner_create(suite);
  srunner_run_all(runner, CK_ENV);
  int failed = srunner_ntests_failed(runner);
  srunner_free(runner);
  return failed != 0;
}
