/* The second tier on the runtime's conformance cases: it must agree with the reference, and with
 * the first tier bit for bit. Compiling every trial takes minutes, so only QVMAP_TEST_ALL_KERNELS
 * does that. Without it a trial is compiled if it has a form of an op that none before it had. */
#include "cpu_trial.h"
#include "takeover_test.h"

#include "base/array.h"
#include "cpu/special/sketch.h"
#include "passes/kernels.h"
#include "support.h"

#include <stdlib.h>
#include <string.h>

enum { KINDS = QV_OP_TAP_BINS + 1, FORMS = 4, FIRST_SEEDS = 40, MAX_QUICK_QUBITS = 9 };

/* By AVX-512 or not; a form is whether lanes flip, and whether the op is tested. */
static bool compiled_forms[2][KINDS][FORMS];
static size_t compiles;

static bool takes_all(void) { return getenv("QVMAP_TEST_ALL_KERNELS") != NULL; }

static bool note_forms(const qv_kernel_order *order) {
  static qv_sketch_op ops[QV_MAX_SKETCH_OPS];
  static qv_sketch_word words[QV_MAX_SKETCH_WORDS];
  qv_byte_source source = qv_open_frame(&qv_cpu_plan_format, order->plan, order->plan_size);
  size_t count;
  qv_sketch_target target = qv_take_sketch_target(&source, &count);
  bool has_new = false;
  for (size_t i = 0; i < count; i++) {
    qv_sketch sketch = {.ops = ops, .words = words};
    qv_take_sketch(&source, target, &sketch);
    for (const qv_sketch_op *op = ops; op < ops + sketch.op_count; op++) {
      bool *seen =
          &compiled_forms[target.vector_bytes == 64][op->kind][2 * !op->lane_flip + op->is_tested];
      has_new |= !*seen;
      *seen = true;
    }
  }
  CHECK_OK(qv_close_frame(&source));
  return has_new;
}

static qv_status supply(void *user, const qv_kernel_order *order, qv_kernel_code *out_code) {
  (void)user;
  /* Compiling at the first call keeps it on the test's own thread. */
  if (order->may_compile || !(note_forms(order) || takes_all())) return QV_OK;
  compiles++;
  CHECK_OK(qv_generate_cpu_kernels(order->plan, order->plan_size, out_code));
  return QV_OK;
}

bool device_takes(const trial *t) {
  return takes_all() || t->circuit->qubit_count <= MAX_QUICK_QUBITS;
}

void check_on_device(setup s) {
  static const char *const instruction_sets[] = {"avx2", "avx512"};
  for (size_t i = 0; i < QV_LENGTH(instruction_sets); i++) {
    /* Otherwise f64 would take every new form. */
    if (!takes_all() && (s.trial->seed >> 20 ^ i ^ s.precision) & 1) continue;
    s.label = instruction_sets[i];
    size_t before = compiles;
    qv_context_options options = {.threads = 2, .jit = QV_JIT_ON, .kernel_source = {supply, NULL}};
    unsigned char *second = run_on_cpu(&s, options, false, 0);
    if (compiles > before) {
      unsigned char *first = run_on_cpu(&s, (qv_context_options){.threads = 1}, false, 0);
      compare_with_reference(&s, second);
      CHECK(memcmp(first, second, s.trial->rows * s.stride * s.element_size) == 0,
            "%s: the tiers differ", s.label);
      free(first);
    }
    free(second);
  }
}

static void run_first_seeds(const test_case *cases) {
  for (; cases->run; cases++)
    for (int i = 0; cases->count == TEST_ANY_COUNT && i < FIRST_SEEDS; i++) cases->run(i);
}

static void run_named(const test_case *cases, const char *name) {
  while (cases->run && strcmp(cases->name, name) != 0) cases++;
  CHECK(cases->run, "there is no case %s", name);
  for (int i = 0; i < cases->count; i++) cases->run(i);
}

static bool has_any_form(bool is_avx512, int kind) {
  return memchr(compiled_forms[is_avx512][kind], true, FORMS) != NULL;
}

START_TEST(every_kind_of_op_agrees_with_the_first_tier) {
  run_first_seeds(conformance_cases);
  run_first_seeds(gradient_cases);
  run_named(conformance_cases, "rotations_by_pi_neither_overflow_nor_lose_precision");
  run_named(conformance_cases, "carried_rotations_agree");
  CHECK(!has_instruction_set("avx2") || compiled_forms[false][QV_OP_ROTATE_Y_HALVES][3],
        "no rotation was tested");
  run_named(gradient_cases, "derivatives_of_rotations_that_share_angles_agree");
  for (int kind = QV_OP_PHASE; kind < KINDS; kind++) {
    if (kind == QV_OP_MIX_OR_ROTATE) continue; /* a sketch has its two parts */
    CHECK(!has_instruction_set("avx2") || has_any_form(false, kind), "AVX2 never met op %d", kind);
    CHECK(!has_instruction_set("avx512") || kind == QV_OP_SAVE || kind == QV_OP_SWITCH ||
              has_any_form(true, kind),
          "AVX-512 never met op %d", kind);
  }
}
END_TEST

static void add_all(TCase *tests, const test_case *cases) {
  enum { MAX_CASES = 128 };
  static TTest wrapped[MAX_CASES];
  static size_t count;
  for (; cases->run && count < MAX_CASES; cases++, count++) {
    wrapped[count] = (TTest){cases->name, cases->run, __FILE__, __LINE__};
    tcase_add_loop_test(tests, &wrapped[count], 0, test_case_count(cases));
  }
}

void test_register(TCase *tests) {
  qv_skip_needless_llvm_passes();
  register_takeover_tests(tests);
  if (!takes_all()) {
    tcase_add_test(tests, every_kind_of_op_agrees_with_the_first_tier);
    return;
  }
  add_all(tests, conformance_cases);
  add_all(tests, gradient_cases);
}
