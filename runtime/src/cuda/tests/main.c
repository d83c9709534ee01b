/* qvmap-conformance: checks the CUDA back end on this machine's GPUs. */
#include "codec/tests/arrays.h"
#include "contract/tests/forest.h"
#include "dynamic/tests/trial.h"
#include "harness.h"
#include "shot_trial.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FAILURES = 20, QUICK_SEEDS = 52, TIGHT_BYTES = 1 << 20 };

static const char usage[] =
    "usage: qvmap-conformance [--quick] [--large] [--all-gpus] [--jit] [--share I/N] "
    "[NAME[:INDEX]]\n"
    "  --quick     leave out the trials that take long under an emulator or a sanitizer\n"
    "  --large     add states of 2^32 amplitudes, which need a GPU of 80 GB\n"
    "  --all-gpus  share the rows among all GPUs\n"
    "  --jit       compile kernels for each plan, and demand the first tier's bits of them\n"
    "  --share     run only trial I of every N, from 0, so that N processes share the work\n"
    "  NAME        run only the cases whose names contain it, or one index of them\n";

harness_options harness = {.jit = QV_JIT_OFF};
static long own_share, shares = 1;
static qv_context *contexts[2];
static jmp_buf case_failed;
static const char *current_name = "start";
static int current_index;

void test_fail(const char *file, int line, const char *format, ...) {
  const char *slash = strrchr(file, '/');
  printf("FAILED %s:%d at %s:%d: ", current_name, current_index, slash ? slash + 1 : file, line);
  va_list arguments;
  va_start(arguments, format);
  vprintf(format, arguments);
  va_end(arguments);
  putchar('\n');
  longjmp(case_failed, 1);
}

qv_context *harness_context(bool is_tight) {
  qv_context_options options = {.device = QV_DEVICE_CUDA,
                                .gpus = harness.gpus,
                                .jit = harness.jit,
                                .memory_limit = is_tight ? TIGHT_BYTES : 0,
                                .gpu_memory_limit = UINT64_MAX};
  if (!contexts[is_tight]) CHECK_OK(qv_context_create(&options, &contexts[is_tight]));
  return contexts[is_tight];
}

qv_context *contraction_context(void) { return harness_context(false); }

static bool passes(void (*run)(int), int index) {
  current_index = index;
  if (setjmp(case_failed)) return false;
  run(index);
  return true;
}

static void describe_gpus(int unused) {
  (void)unused;
  qv_gpu_info info;
  for (size_t i = 0; qv_context_describe_gpu(harness_context(false), i, &info); i++)
    printf("GPU %d: %s, sm_%d, CUDA %d.%d\n", info.number, info.name, info.compute_capability,
           info.driver_version / 1000, info.driver_version % 1000 / 10);
}

typedef struct tally {
  int seen, run, failed;
} tally;

/* A negative `only` stands for all indices. */
static void run_case(const test_case *test, int only, tally *total) {
  bool has_fewer = harness.is_quick && test->count == TEST_ANY_COUNT && only < 0;
  int count = has_fewer ? QUICK_SEEDS : test_case_count(test), failed = total->failed;
  double start = qv_trace_now();
  current_name = test->name;
  int before = total->run - harness.left_out;
  for (int index = 0; index < count && total->failed < MAX_FAILURES; index++) {
    if ((only >= 0 && index != only) || total->seen++ % shares != own_share) continue;
    total->run++;
    total->failed += !passes(test->run, index);
  }
  int done = total->run - harness.left_out - before;
  if (total->failed == failed && done > 0)
    printf("ok     %s (%d of %d, %.1f s)\n", test->name, done, count, qv_trace_now() - start);
}

static bool read_share(const char *text) {
  char *end;
  own_share = strtol(text, &end, 10);
  shares = *end == '/' ? strtol(end + 1, &end, 10) : 0;
  return !*end && own_share >= 0 && own_share < shares;
}

static bool read_arguments(char **arguments, char **out_name) {
  for (; *arguments; arguments++)
    if (strcmp(*arguments, "--quick") == 0)
      harness.is_quick = true;
    else if (strcmp(*arguments, "--large") == 0)
      harness.is_large = true;
    else if (strcmp(*arguments, "--all-gpus") == 0)
      harness.gpus = QV_ALL_GPUS;
    else if (strcmp(*arguments, "--jit") == 0)
      harness.jit = QV_JIT_ON;
    else if (strcmp(*arguments, "--share") == 0 && arguments[1] && read_share(arguments[1]))
      arguments++;
    else if (**arguments == '-' || *out_name)
      return false;
    else
      *out_name = *arguments;
  return true;
}

int main(int argc, char **argv) {
  char *name = NULL;
  if (argc < 1 || !read_arguments(argv + 1, &name)) {
    (void)fputs(usage, stderr);
    return 2;
  }
  char *colon = name ? strchr(name, ':') : NULL;
  int only = colon ? (int)strtol(colon + 1, NULL, 10) : -1;
  if (colon) *colon = '\0';
  (void)setvbuf(stdout, NULL, _IOLBF, 0);
  if (!passes(describe_gpus, 0)) return EXIT_FAILURE;

  tally total = {0};
  const test_case *const lists[] = {
      call_cases,        conformance_cases, gradient_cases,       size_cases,
      kernel_cases,      derivative_cases,  shot_cases,           shot_statistics,
      gpu_shot_cases,    dynamic_cases,     dynamic_random_cases, codec_cases,
      contraction_cases, piece_cases,       tensor_cases,         NULL};
  for (const test_case *const *list = lists; *list; list++)
    for (const test_case *test = *list; test->run; test++)
      if (!name || strstr(test->name, name)) run_case(test, only, &total);
  printf("%d failed, %d passed, %d left out\n", total.failed,
         total.run - total.failed - harness.left_out, harness.left_out);
  /* A failed case leaves its executables, which must go before their contexts. */
  if (total.failed || !total.run) return EXIT_FAILURE;
  qv_context_destroy(contexts[0]);
  qv_context_destroy(contexts[1]);
  return EXIT_SUCCESS;
}
