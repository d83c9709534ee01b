/* The codec on the CPU. */
#include "arrays.h"
#include "circuit.h"
#include "codec/codec.h"
#include "host/tests/heap_watch.h"
#include "support.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static qv_context *context;

static void start(void) { context = test_context(1, 0); }
static void finish(void) { qv_context_destroy(context); }

static int seeds(int usual) {
  const char *wanted = getenv("QVMAP_TEST_SEEDS");
  return wanted ? (int)strtol(wanted, NULL, 10) : usual;
}

static void check_same(qv_context *other, const test_array *array, test_bytes compressed,
                       const char *restored) {
  test_bytes again = test_compress(other, array);
  CHECK(again.size == compressed.size && !memcmp(again.data, compressed.data, again.size),
        "other bytes");
  char *others = test_decompress(other, array, compressed);
  CHECK(!memcmp(others, restored, array->bytes), "other reals");
  free(others);
  free(again.data);
}

START_TEST(every_element_keeps_the_bound_and_every_instruction_set_writes_the_same) {
  qv_context *others[2] = {0};
  for (int i = 0; i < 2; i++)
    qv_status_destroy(qv_context_create(
        &(qv_context_options){.device = QV_DEVICE_CPU, .instruction_set = i ? "avx2" : "portable"},
        &others[i]));
  ck_assert(others[0]);
  for (int seed = 0; seed < seeds(400); seed++) {
    test_array array = test_random_array((uint64_t)seed, 0);
    test_bytes compressed = test_compress(context, &array);
    char *restored = test_decompress(context, &array, compressed);
    test_check_bound(&array, restored);
    for (int i = 0; i < 2 && others[i]; i++) check_same(others[i], &array, compressed, restored);
    if (seed % 5 == 0) {
      test_plain_decompress(compressed, array.data);
      CHECK(!memcmp(array.data, restored, array.bytes), "seed %d is not as documented", seed);
    }
    free(restored), free(compressed.data), free(array.data);
  }
  qv_context_destroy(others[0]);
  qv_context_destroy(others[1]);
}

START_TEST(threads_write_the_same_bytes_and_allocate_nothing_when_warm) {
  qv_context *threaded = test_context(3, 0);
  test_array array = test_random_array((uint64_t)_i + 8, 400001);
  test_bytes compressed = test_compress(context, &array);
  char *restored = test_decompress(context, &array, compressed);
  check_same(threaded, &array, compressed, restored);
  size_t calls = test_heap.calls, size, element = array.bytes / array.elements;
  CHECK_OK(qv_compress(threaded, &array.type, array.data, &array.options, compressed.data,
                       compressed.size, &size));
  CHECK_OK(qv_decompress(threaded, compressed.data, size, array.type.dtype, 777, 399000, array.data,
                         NULL));
  ck_assert_uint_eq(test_heap.calls, calls);
  ck_assert(!memcmp(array.data, restored + 777 * element, 399000 * element));
  qv_context_destroy(threaded);
  free(restored), free(compressed.data), free(array.data);
}

START_TEST(a_part_is_that_of_the_whole_and_an_exact_room_is_enough) {
  for (uint64_t seed = 0; seed < 60; seed++) {
    test_array array = test_random_array(seed, 0);
    test_bytes compressed = test_compress(context, &array);
    char *restored = test_decompress(context, &array, compressed);
    uint64_t dice = seed;
    size_t first = test_random(&dice, array.elements),
           count = 1 + test_random(&dice, array.elements - first);
    size_t element = array.bytes / array.elements, size, less = test_random(&dice, compressed.size);
    char *part = malloc(count * element + 1), *exact = malloc(compressed.size + 1);
    CHECK_FAILS(qv_compress(context, &array.type, array.data, &array.options,
                            exact + compressed.size + 1 - less, less, &size),
                QV_CODE_OUT_OF_MEMORY, "there is room for");
    CHECK(size == compressed.size, "it asks for %zu bytes", size);
    CHECK_OK(qv_compress(context, &array.type, array.data, &array.options, exact + 1, size, &size));
    CHECK(!memcmp(exact + 1, compressed.data, size), "seed %d", (int)seed);
    CHECK_OK(
        qv_decompress(context, exact + 1, size, array.type.dtype, first, count, part + 1, NULL));
    CHECK(!memcmp(part + 1, restored + first * element, count * element), "seed %d", (int)seed);
    free(exact), free(part), free(restored), free(compressed.data), free(array.data);
  }
}

START_TEST(the_squared_error_is_that_which_was_made) {
  enum { COUNT = 5000 };
  qv_precision precision = _i % 2 ? QV_PRECISION_F32 : QV_PRECISION_F64;
  const qv_codec *codec = qv_codec_of(context, precision);
  test_array array = test_array_create(_i % 2 ? QV_DTYPE_FLOAT32 : QV_DTYPE_FLOAT64, COUNT);
  uint64_t seed = 1;
  const double sizes[] = {1e-25, 1e-27, 1e-31, 1e-28, 1e-26};
  for (size_t i = 0; i < COUNT; i++)
    test_set_real(&array, i,
                  sizes[i / QV_CODEC_BLOCK] * test_uniform(&seed, i < 3000 ? -1 : 0.99, 1));
  qv_codec_bound bound =
      _i < 2 ? (qv_codec_bound){.absolute = 1e-29} : (qv_codec_bound){.of_block = 1e-6};
  size_t capacity = qv_codec_capacity(COUNT, precision);
  char *body = malloc(capacity), *restored = malloc(array.bytes);
  qv_codec_outcome outcome = qv_codec_encode(codec, array.data, COUNT, bound, body, capacity);
  CHECK_OK(qv_codec_decode(codec, body, outcome.bytes, COUNT, 0, COUNT, restored));
  double sum = 0;
  for (size_t i = 0; i < COUNT; i++) {
    double error = test_real(&array, array.data, i) - test_real(&array, restored, i);
    CHECK(fabs(error) <= bound.absolute + bound.of_block * sizes[i / QV_CODEC_BLOCK], "real %zu",
          i);
    sum += error * error;
  }
  ck_assert_double_eq_tol(outcome.squared_error / sum, 1, 1e-5);
  free(restored), free(body), free(array.data);
}

START_TEST(sizes_follow_from_the_bound_and_the_profile_has_them) {
  /* For each block: zeros, a constant, noise of 2^9 steps, and the same far from 0. */
  static const struct {
    double centre, reach;
    size_t bytes;
  } cases[] = {
      {0, 0, 8}, {0.1, 0, 8 + 20}, {0, 255, 8 + 4 + 9 * 128}, {1e6, 255, 8 + 20 + 9 * 128}};
  test_array array = test_array_create(QV_DTYPE_FLOAT64, 4096);
  for (size_t i = 0; i < array.reals; i++)
    test_set_real(&array, i, cases[_i].centre + cases[_i].reach * ((double)(i / 2 % 5) / 2 - 1));
  array.options.bound = cases[_i].reach ? 0.5 : 0;
  test_bytes compressed = test_compress(context, &array);
  free(test_decompress(context, &array, compressed));
  ck_assert_uint_eq(compressed.size, 48 + 4 * cases[_i].bytes);
  qv_profile profile = qv_context_profile(context);
  ck_assert(profile.compress.calls == 1 && profile.decompress.calls == 1);
  ck_assert(profile.compress.array_bytes == array.bytes &&
            profile.decompress.array_bytes == array.bytes);
  ck_assert_double_eq(profile.compress.ratio, (double)array.bytes / (double)compressed.size);
  ck_assert_uint_eq(profile.decompress.compressed_bytes, compressed.size - 48);
  free(compressed.data), free(array.data);
}

/* A block of each kind, without libm, so that the samples stand for the same numbers anywhere. */
static test_array sampled_array(bool is_f32) {
  test_array array =
      test_array_create(is_f32 ? QV_DTYPE_FLOAT32 : QV_DTYPE_COMPLEX128, is_f32 ? 4130 : 2065);
  array.type = (qv_dense_type){array.type.dtype, 2, {5, (int64_t)array.elements / 5}};
  array.options.bound = 1e-3;
  for (size_t i = 1024; i < array.reals; i++) {
    double noise = (double)(i * i % 2003) / 1001 - 1,
           tall = i % 700 == 0 ? (is_f32 ? 100 : 1e9) : 0.01;
    test_set_real(&array, i,
                  i < 2048    ? 7.25
                  : i < 3072  ? noise * tall
                  : i < 4096  ? 3 + noise / 256
                  : i == 4100 ? INFINITY
                              : noise);
  }
  return array;
}

static test_bytes read_sample(bool is_f32) {
  enum { ROOM = 4096 };
  FILE *file =
      fopen(is_f32 ? SAMPLES "/version_1_float32.qvz" : SAMPLES "/version_1_complex128.qvz", "rb");
  CHECK(file, "the sample is missing");
  test_bytes sample = {.data = test_allocate(ROOM, 1)};
  sample.size = fread(sample.data, 1, ROOM, file);
  (void)fclose(file);
  return sample;
}

START_TEST(version_1_is_still_read_and_written) {
  test_array array = sampled_array(_i);
  test_bytes sample = read_sample(_i);
  qv_compressed_info info;
  CHECK_OK(qv_compressed_describe(context, sample.data, sample.size, NULL, &info));
  ck_assert(info.format_version == 1 && info.bound == 1e-3 && info.elements == array.elements);
  ck_assert(info.type.dtype == array.type.dtype && info.type.rank == 2 && info.type.shape[0] == 5);
  char *restored = test_decompress(context, &array, sample);
  test_check_bound(&array, restored);
  check_same(context, &array, sample, restored);
  free(restored), free(sample.data), free(array.data);
}

START_TEST(any_changed_byte_and_any_other_length_is_an_error) {
  test_array array = sampled_array(_i);
  test_bytes sample = read_sample(_i);
  for (size_t at = 0; at < sample.size; at++) {
    ((unsigned char *)sample.data)[at] ^= 1U << at % 7;
    qv_status status = qv_decompress(context, sample.data, sample.size, array.type.dtype, 0,
                                     array.elements, array.data, NULL);
    CHECK_FAILS(status, at / 4 == 2 ? QV_CODE_UNSUPPORTED : QV_CODE_INVALID_ARGUMENT,
                "compressed array");
    ((unsigned char *)sample.data)[at] ^= 1U << at % 7;
    CHECK_FAILS(qv_decompress(context, sample.data, at, array.type.dtype, 0, 1, array.data, NULL),
                QV_CODE_INVALID_ARGUMENT, at < 8 ? "not a compressed array" : "cut short");
  }
  CHECK_FAILS(qv_decompress(context, sample.data, sample.size + 1, array.type.dtype, 0, 1,
                            array.data, NULL),
              QV_CODE_INVALID_ARGUMENT, "bytes to spare");
  sample.data[sample.size - 1] ^= 1;
  CHECK_FAILS(qv_decompress(context, sample.data, sample.size, array.type.dtype, 0, array.elements,
                            array.data, NULL),
              QV_CODE_INVALID_ARGUMENT, "damaged in block 4");
  CHECK_OK(qv_decompress(context, sample.data, sample.size, array.type.dtype, 0, 2048, array.data,
                         NULL));
  free(sample.data), free(array.data);
}

START_TEST(bad_arguments_are_named_and_an_empty_array_is_not_one) {
  double x[4] = {0};
  char room[512];
  size_t size;
  qv_dense_type type = {QV_DTYPE_FLOAT64, 1, {4}};
  const qv_code invalid = QV_CODE_INVALID_ARGUMENT;
#define COMPRESS(type, array, ...)                                                                 \
  qv_compress(context, type, array, &(qv_compress_options){__VA_ARGS__}, room, sizeof room, &size)
  CHECK_FAILS(COMPRESS(&type, x, .bound = -1), invalid, "bound is -1");
  CHECK_FAILS(COMPRESS(&type, x, .bound = NAN), invalid, "must be finite");
  CHECK_FAILS(COMPRESS(&type, x, .reserved = {1}), QV_CODE_UNSUPPORTED, "a later library");
  CHECK_FAILS(COMPRESS(&type, NULL, 0), invalid, "the array is NULL");
  CHECK_FAILS(COMPRESS(&type, room + 8, 0), invalid, "overlap");
  CHECK_FAILS(COMPRESS((&(qv_dense_type){QV_DTYPE_INT32, 1, {4}}), x, 0), invalid, "not int32");
  CHECK_FAILS(COMPRESS((&(qv_dense_type){QV_DTYPE_FLOAT32, 2, {4, -1}}), x, 0), invalid, "axis 1");
  qv_dense_type huge = {QV_DTYPE_FLOAT32, 2, {INT64_MAX, 4}};
  CHECK_FAILS(COMPRESS(&huge, x, 0), QV_CODE_UNSUPPORTED, "too large");
  ck_assert_uint_eq(qv_compress_capacity(&huge), 0);
  CHECK_OK(COMPRESS(&type, x, 0));
  CHECK_FAILS(qv_decompress(context, room, size, QV_DTYPE_FLOAT32, 0, 4, x, NULL), invalid,
              "of float64, not of float32");
  CHECK_FAILS(qv_decompress(context, room, size, type.dtype, 2, 3, x, NULL), invalid,
              "pass the end");
  type.shape[0] = 0;
  CHECK_OK(COMPRESS(&type, NULL, .bound = 1, .bound_kind = QV_BOUND_RELATIVE));
  CHECK_OK(qv_decompress(context, room, size, type.dtype, 0, 0, NULL, NULL));
}

void test_register(TCase *tests) {
  tcase_add_checked_fixture(tests, start, finish);
  tcase_add_test(tests, every_element_keeps_the_bound_and_every_instruction_set_writes_the_same);
  tcase_add_loop_test(tests, threads_write_the_same_bytes_and_allocate_nothing_when_warm, 0, 2);
  tcase_add_test(tests, a_part_is_that_of_the_whole_and_an_exact_room_is_enough);
  tcase_add_loop_test(tests, the_squared_error_is_that_which_was_made, 0, 4);
  tcase_add_loop_test(tests, sizes_follow_from_the_bound_and_the_profile_has_them, 0, 4);
  tcase_add_loop_test(tests, version_1_is_still_read_and_written, 0, 2);
  tcase_add_loop_test(tests, any_changed_byte_and_any_other_length_is_an_error, 0, 2);
  tcase_add_test(tests, bad_arguments_are_named_and_an_empty_array_is_not_one);
}
