/* The codec on the mock driver: where a call runs, what it waits for, and how it fails. */
#include "arrays.h"
#include "cuda/tests/fixture.h"

#include <stdlib.h>
#include <string.h>

enum { COUNT = 1500, BYTES = COUNT * sizeof(double), ROOM = 2 * BYTES };

static const qv_dense_type type = {QV_DTYPE_FLOAT64, 1, {COUNT}};
static const qv_compress_options relative = {.bound = 1e-4, .bound_kind = QV_BOUND_RELATIVE};

/* An array on a GPU with room after it, which a context of their own holds. */
typedef struct resident {
  qv_context *owner;
  test_array array;
  char *data, *room;
} resident;

static resident create_resident(uint64_t gpus) {
  mock_configure()->hides_memory = true;
  resident r = {.owner = fixture_context((qv_context_options){.gpus = gpus}),
                .array = test_array_create(type.dtype, COUNT)};
  r.array.options = relative;
  for (size_t i = 0; i < COUNT; i++) test_set_real(&r.array, i, (double)(i * i % 101));
  CHECK_OK(qv_memory_allocate(r.owner, QV_MEMORY_DEVICE, BYTES + ROOM, (void **)&r.data));
  CHECK_OK(qv_memory_copy(r.owner, r.data, r.array.data, BYTES, NULL));
  r.room = r.data + BYTES;
  return r;
}

static qv_status round_trip(qv_context *context, const resident *r) {
  size_t size;
  qv_status status = qv_compress(context, &type, r->data, &relative, r->room, ROOM, &size);
  return status ? status
                : qv_decompress(context, r->room, size, type.dtype, 0, COUNT, r->data, NULL);
}

static void check_and_free(resident *r) {
  double restored[COUNT];
  CHECK_OK(qv_memory_copy(r->owner, restored, r->data, BYTES, NULL));
  test_check_bound(&r->array, restored);
  ck_assert(restored[1] != test_real(&r->array, r->array.data, 1));
  qv_context_destroy(r->owner);
  free(r->array.data);
}

START_TEST(a_call_runs_on_the_gpu_that_holds_its_buffers) {
  static const qv_context_options options[] = {
      {.device = QV_DEVICE_AUTO},
      {.device = QV_DEVICE_CUDA, .gpus = QV_ALL_GPUS, .starts_in_background = true}};
  mock_configure()->gpus = 2;
  resident r = create_resident(2);
  qv_context *context, *cpu = test_context(1, 0), *first = fixture_context((qv_context_options){0});
  CHECK_OK(qv_context_create(&options[_i], &context));
  CHECK_OK(round_trip(context, &r));
  ck_assert(mock_count().launches[0] == 0 && mock_count().launches[1] > 0);
  CHECK_FAILS(round_trip(cpu, &r), QV_CODE_INVALID_ARGUMENT, "the CPU cannot read it");
  CHECK_FAILS(round_trip(first, &r), QV_CODE_INVALID_ARGUMENT, "GPU 1, which is not");
  size_t size;
  CHECK_FAILS(qv_compress(context, &type, r.data, NULL, r.room, ROOM + 4096, &size),
              QV_CODE_INVALID_ARGUMENT, "passes the end");
  qv_context_destroy(first), qv_context_destroy(cpu), qv_context_destroy(context);
  check_and_free(&r);
}

START_TEST(a_call_follows_the_work_on_its_stream) {
  resident r = create_resident(1);
  qv_compress_options options = relative;
  char *pinned, *copy = r.room + BYTES;
  CHECK_OK(qv_stream_create(r.owner, &options.stream));
  CHECK_OK(qv_memory_allocate(r.owner, QV_MEMORY_PINNED, ROOM, (void **)&pinned));
  char *array = _i ? copy : memset(pinned, 0, BYTES), *room = _i ? r.room : pinned + BYTES;
  size_t size;
  CHECK_OK(qv_memory_copy(r.owner, array, r.data, BYTES, options.stream));
  CHECK_OK(qv_compress(r.owner, &type, array, &options, room, BYTES, &size));
  CHECK_OK(qv_decompress(r.owner, room, size, type.dtype, 0, COUNT, array, options.stream));
  ck_assert((fixture_launches() > 0) == _i);
  CHECK_OK(qv_memory_copy(r.owner, r.data, array, BYTES, NULL));
  qv_stream_destroy(options.stream);
  check_and_free(&r);
}

START_TEST(any_failure_of_the_driver_is_reported_and_the_next_call_works) {
  int failures = 0;
  for (bool has_failed = true; has_failed; failures++) {
    resident r = create_resident(1);
    mock_fail("cu", failures, CUDA_ERROR_UNKNOWN);
    qv_status status = round_trip(r.owner, &r);
    has_failed = mock_has_failed();
    mock_reset();
    ck_assert(has_failed || status == QV_OK);
    if (status) {
      CHECK_FAILS(status, QV_CODE_DEVICE, "GPU 0 could not");
      CHECK_OK(qv_memory_copy(r.owner, r.data, r.array.data, BYTES, NULL));
      CHECK_OK(round_trip(r.owner, &r));
    }
    check_and_free(&r);
  }
  ck_assert_int_gt(failures, 20);
}

void test_register(TCase *tests) {
  fixture_install(tests);
  tcase_add_loop_test(tests, a_call_runs_on_the_gpu_that_holds_its_buffers, 0, 2);
  tcase_add_loop_test(tests, a_call_follows_the_work_on_its_stream, 0, 2);
  tcase_add_test(tests, any_failure_of_the_driver_is_reported_and_the_next_call_works);
}
