/* The kept packages of each version run, and tables that contradict each other are refused. */
#include "compiled/image.h"
#include "embed/embedded.h"
#include "support.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROOM = 4096 };

typedef struct sample {
  qv_embedded embedded;
  uint8_t bytes[ROOM];
} sample;

static sample *load(const char *path) {
  sample *self = test_allocate(1, sizeof *self);
  FILE *file = fopen(path, "rb");
  CHECK(file, "%s is missing", path);
  self->embedded.bytes = self->bytes;
  self->embedded.size = fread(self->bytes, 1, ROOM, file);
  fclose(file);
  return self;
}

static void unload(sample *self) {
  qv_embedded_release(&self->embedded);
  free(self);
}

/* See sites.mlir. */
static qv_status call_sites(sample *self, double *x, double *out_probs, double *out_z) {
  double angles[2] = {0.1, 0.2};
  const qv_word rows = {.integer = 2};
  const qv_word words[] = {{.pointer = x},         rows, {.pointer = angles}, rows,
                           {.pointer = out_probs}, rows, {.pointer = out_z}};
  return qv_embedded_call(&self->embedded, NULL, words);
}

START_TEST(the_tables_of_version_1_run) {
  sample *self = load(SAMPLES "/sites_1.qve");
  double probs[4] = {0}, z = 0;
  CHECK_OK(call_sites(self, (double[]){1, 2, 3, 4}, probs, &z));
  ck_assert_double_eq_tol(probs[1], pow(sin(1.1 / 2), 2), 1e-14);
  ck_assert_double_eq_tol(probs[2], pow(cos(2.7 / 2), 2), 1e-14);
  ck_assert_double_eq_tol(z, -cos(1), 1e-14);
  unload(self);
}
END_TEST

static qv_site *site_of(const qv_image *image, qv_site_kind kind) {
  for (size_t i = 0; i < image->site_count; i++)
    if (image->sites[i].kind == kind) return (qv_site *)&image->sites[i];
  test_fail(__FILE__, __LINE__, "the sample has no site of kind %d", kind);
}

static qv_step *step_of(const qv_image *image, qv_opcode opcode) {
  for (size_t i = 0; i < image->script.step_count; i++)
    if (image->script.steps[i].opcode == opcode) return (qv_step *)&image->script.steps[i];
  test_fail(__FILE__, __LINE__, "the sample has no step of kind %d", opcode);
}

/* Stores the package with a right checksum, and calls it. */
static qv_status call_changed(qv_package *package) {
  sample *changed = test_allocate(1, sizeof *changed);
  qv_sink sink = {.data = changed->bytes, .capacity = ROOM};
  qv_put_package(&sink, package);
  qv_package_clear(package);
  changed->embedded = (qv_embedded){.bytes = sink.data, .size = sink.size};
  double x[4] = {0}, probs[4], z;
  qv_status status = call_sites(changed, x, probs, &z);
  unload(changed);
  return status;
}

#define SITE(kind) site_of(package.image, QV_SITE_##kind)
#define STEP(opcode) step_of(package.image, QV_STEP_##opcode)
#define CHECK_REFUSED(change, code, words)                                                         \
  CHECK_OK(qv_package_read(self->bytes, self->embedded.size, &package));                           \
  change;                                                                                          \
  CHECK_FAILS(call_changed(&package), code, words)
#define CHECK_DAMAGED(change, words) CHECK_REFUSED(change, QV_CODE_INVALID_ARGUMENT, words)

START_TEST(a_right_checksum_does_not_excuse_wrong_sites) {
  sample *self = load(SAMPLES "/sites_1.qve");
  qv_package package;
  CHECK_DAMAGED(SITE(ARGUMENT)->index = 2, "site 0: there is no argument 2");
  CHECK_DAMAGED(SITE(ARGUMENT)->yields.rank = 3, "with 3 axes, and should be of float64 with 2");
  CHECK_DAMAGED(SITE(CONSTANT)->index = 9, "there is no constant 9");
  CHECK_DAMAGED(SITE(CONSTANT)->yields.dtype = QV_DTYPE_INT8, "is of int8");
  CHECK_DAMAGED(SITE(ALLOCATE)->scalar_count = 1, "1 extents are given for 2 axes");
  CHECK_DAMAGED(SITE(ALLOCATE)->is_result = (SITE(ALLOCATE)->result = 2), "there is no result 2");
  CHECK_DAMAGED(SITE(RESULT)->index = 2, "there is no result 2");
  CHECK_DAMAGED(SITE(RESULT)->index = 1, "should be of float64 with 0");
  CHECK_DAMAGED(SITE(COPY)->array_count = 1, "cannot take 0 numbers and 1 arrays");
  CHECK_DAMAGED(SITE(PRODUCT)->loop_count = 3, "a product has 3 loops");
  CHECK_DAMAGED(((int32_t *)SITE(PRODUCT)->axes)[1] = 2, "array 0 has no axis 2");
  CHECK_DAMAGED(((qv_site_array *)SITE(PRODUCT)->arrays)->dtype = QV_DTYPE_INT64, "of one real");
  CHECK_DAMAGED(SITE(BATCH)->index = 1, "there is no circuit 1");
  CHECK_DAMAGED(SITE(BATCH)->count = 2, "a batch has no result");
  CHECK_DAMAGED(((int32_t *)SITE(BATCH)->axes)[1] = -1, "array 1 has no axis -1");
  CHECK_DAMAGED(SITE(TAPE_TERM)->text = NULL, "its text is missing");
  CHECK_DAMAGED(SITE(TAPE_GATE)->count = 1, "2 numbers are too few for 'rx' with 1 controls");
  CHECK_REFUSED(SITE(TAPE_GATE)->index = 99, QV_CODE_UNSUPPORTED, "has gate 99");
  CHECK_DAMAGED(((qv_shape *)package.image->results)->shape[1] = -2, "an extent is negative");
  unload(self);
}
END_TEST

START_TEST(a_right_checksum_does_not_excuse_wrong_steps) {
  sample *self = load(SAMPLES "/sites_1.qve");
  qv_package package;
  CHECK_DAMAGED(STEP(PERFORM)->a = 99, "step 0: there is no site 99");
  CHECK_DAMAGED(STEP(PERFORM)->b = UINT32_MAX, "its operands are not listed");
  CHECK_DAMAGED(STEP(PERFORM)->to = UINT32_MAX, "there is no register 4294967295");
  CHECK_DAMAGED(((uint32_t *)package.image->script.lists)[0] = 999, "there is no register 999");
  CHECK_DAMAGED(STEP(LOAD)->b = 9, "9 bytes do not fit a register");
  CHECK_DAMAGED(STEP(LOAD)->a = STEP(DIVIDE)->to, "holds no address");
  CHECK_DAMAGED(STEP(LOAD)->to = STEP(DIVIDE)->b, "is already in use");
  CHECK_DAMAGED(STEP(DIVIDE)->b = STEP(DIVIDE)->a, "its divisor is no positive constant");
  CHECK_DAMAGED(((qv_word *)package.image->script.registers)[STEP(DIVIDE)->b].integer = 0,
                "its divisor is no positive constant");
  CHECK_DAMAGED(package.image->script.step_count = 0, "do not go with this object's code");
  unload(self);
}
END_TEST

#ifdef MOCK_PATH
#include "cuda/tests/mock/mock.h"

#include <dlfcn.h>

/* The test loads the driver only after each program's first call, as another library might. */
START_TEST(buffers_on_a_gpu_need_no_context) {
  setenv("QVMAP_CUDA_DRIVER", MOCK_PATH, 1);
  sample *pair = load(SAMPLES "/circuit_1.qve"), *toss = load(SAMPLES "/function_1.qve");
  sample *sites = load(SAMPLES "/sites_1.qve");
  double angles[4] = {0.3, 0.5}, probs[4], z;
  uint64_t shots[2][128], seed = 5;
  qv_embedded_set_seed(&toss->embedded, &seed);
  CHECK_OK(qv_embedded_probs(&pair->embedded, 1, angles, probs));
  CHECK_OK(qv_embedded_call(&toss->embedded, NULL, (void *[]){angles, shots[0]}));
  CHECK_OK(call_sites(sites, angles, probs, &z));
  CHECK(pair->embedded.awaits_driver, "without a driver, each call asks where its buffers lie");

  mock_settings *(*configure)(void) = NULL;
  void *driver = dlopen(MOCK_PATH, RTLD_NOW);
  CHECK(driver, "the mock is missing");
  *(void **)&configure = dlsym(driver, "mock_configure");
  CHECK(configure, "the mock is not whole");
  configure()->hides_memory = true;
  qv_context *owner;
  void *in, *out;
  CHECK_OK(qv_context_create(&(qv_context_options){.device = QV_DEVICE_CUDA}, &owner));
  CHECK_OK(qv_memory_allocate(owner, QV_MEMORY_DEVICE, sizeof angles, &in));
  CHECK_OK(qv_memory_allocate(owner, QV_MEMORY_DEVICE, sizeof shots[1], &out));
  CHECK_OK(qv_memory_copy(owner, in, angles, sizeof angles, NULL));

  CHECK_OK(qv_embedded_probs(&pair->embedded, 1, in, out));
  CHECK_OK(qv_memory_copy(owner, probs, out, sizeof probs, NULL));
  ck_assert_double_eq_tol(probs[0], pow(cos(0.15) * cos(0.25), 2), 1e-14);
  CHECK_OK(qv_embedded_call(&toss->embedded, NULL, (void *[]){in, out}));
  CHECK_OK(qv_memory_copy(owner, shots[1], out, sizeof shots[1], NULL));
  ck_assert_mem_eq(shots[0], shots[1], sizeof shots[0]);
  CHECK_FAILS(call_sites(sites, angles, out, &z), QV_CODE_INVALID_ARGUMENT,
              "result 1 of 'sites' is not in the host's memory");
  qv_embedded_use_context(&sites->embedded, owner);
  CHECK_FAILS(call_sites(sites, in, probs, &z), QV_CODE_INVALID_ARGUMENT,
              "argument 1 of 'sites' is not in the host's memory");
  unload(pair);
  unload(toss);
  unload(sites);
  qv_context_destroy(owner);
}
END_TEST
#endif

void test_register(TCase *tests) {
  tcase_add_test(tests, the_tables_of_version_1_run);
  tcase_add_test(tests, a_right_checksum_does_not_excuse_wrong_sites);
  tcase_add_test(tests, a_right_checksum_does_not_excuse_wrong_steps);
#ifdef MOCK_PATH
  tcase_add_test(tests, buffers_on_a_gpu_need_no_context);
#endif
}
