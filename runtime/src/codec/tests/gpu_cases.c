/* The GPU's codec against the CPU's, byte for byte. */
#include "arrays.h"
#include "circuit.h"
#include "codec/gpu.h"
#include "cuda/tests/harness.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { GUARD = 0x5a, GUARD_BYTES = 64 };

/* An array and what the CPU makes of it, with room for both on the GPU. */
typedef struct pair {
  qv_context *context;
  test_array array;
  test_bytes compressed;
  char *restored, *gpu_array, *gpu_compressed;
} pair;

static char *allocate(qv_context *context, qv_memory_kind kind, size_t bytes) {
  void *data;
  CHECK_OK(qv_memory_allocate(context, kind, bytes, &data));
  return data;
}

static void copy(const pair *p, void *to, const void *from, size_t bytes) {
  CHECK_OK(qv_memory_copy(p->context, to, from, bytes, NULL));
}

static void spoil(const pair *p, char *on_gpu, size_t bytes) {
  char *guards = test_allocate(bytes + GUARD_BYTES, 1);
  copy(p, on_gpu, memset(guards, GUARD, bytes + GUARD_BYTES), bytes + GUARD_BYTES);
  free(guards);
}

/* With NULL for `expected`, only what follows the bytes is looked at. */
static void check_on_gpu(const pair *p, const char *on_gpu, const char *expected, size_t bytes) {
  char *found = test_allocate(bytes + GUARD_BYTES, 1);
  copy(p, found, on_gpu, bytes + GUARD_BYTES);
  for (size_t i = expected ? 0 : bytes; i < bytes + GUARD_BYTES; i++)
    CHECK(found[i] == (expected && i < bytes ? expected[i] : GUARD), "byte %zu of %zu differs", i,
          bytes);
  free(found);
}

static pair create_pair(test_array array) {
  qv_context *cpu = test_context(0, 0);
  pair p = {
      .context = harness_context(false), .array = array, .compressed = test_compress(cpu, &array)};
  p.restored = test_decompress(cpu, &array, p.compressed);
  qv_context_destroy(cpu);
  p.gpu_array = allocate(p.context, QV_MEMORY_DEVICE, array.bytes + 16 + GUARD_BYTES);
  p.gpu_compressed = allocate(p.context, QV_MEMORY_DEVICE, p.compressed.size + GUARD_BYTES);
  return p;
}

static void destroy_pair(pair *p) {
  qv_memory_free(p->context, p->gpu_array);
  qv_memory_free(p->context, p->gpu_compressed);
  free(p->restored), free(p->compressed.data), free(p->array.data);
}

static qv_status decompress(const pair *p, size_t first, size_t count, char *to) {
  return qv_decompress(p->context, p->gpu_compressed, p->compressed.size, p->array.type.dtype,
                       first, count, to, NULL);
}

static void compare(uint64_t seed, size_t elements) {
  pair p = create_pair(test_random_array(seed, elements));
  const test_array *a = &p.array;
  char *array = p.gpu_array + (test_random(&seed, 4) ? 0 : a->bytes / a->reals);
  copy(&p, array, a->data, a->bytes);
  size_t size, less = test_random(&seed, p.compressed.size);
  spoil(&p, p.gpu_compressed, p.compressed.size);
  if (test_random(&seed, 4) == 0) {
    CHECK_FAILS(qv_compress(p.context, &a->type, array, &a->options, p.gpu_compressed, less, &size),
                QV_CODE_OUT_OF_MEMORY, "there is room for");
    CHECK(size == p.compressed.size, "it asks for %zu bytes, not %zu", size, p.compressed.size);
    check_on_gpu(&p, p.gpu_compressed, NULL, less);
  }
  CHECK_OK(qv_compress(p.context, &a->type, array, &a->options, p.gpu_compressed, p.compressed.size,
                       &size));
  check_on_gpu(&p, p.gpu_compressed, p.compressed.data, p.compressed.size);

  bool is_part = test_random(&seed, 3) == 0;
  size_t first = is_part ? test_random(&seed, a->elements) : 0, element = a->bytes / a->elements;
  size_t count = is_part ? 1 + test_random(&seed, a->elements - first) : a->elements;
  spoil(&p, array, count * element);
  CHECK_OK(decompress(&p, first, count, array));
  check_on_gpu(&p, array, p.restored + first * element, count * element);
  destroy_pair(&p);
}

static void codec_writes_and_reads_the_cpus_bytes(int index) { compare((uint64_t)index, 0); }

static void codec_places_many_tiles_in_order(int index) {
  if (harness.is_quick && index > 0)
    harness.left_out++;
  else
    compare((uint64_t)index + 1, harness.is_quick ? 20000 : 5000011);
}

static void codec_finds_damage_and_goes_on(int index) {
  uint64_t seed = (uint64_t)index;
  pair p = create_pair(test_random_array(seed, 2500));
  enum { HEADER_BYTES = 48 };
  size_t at = HEADER_BYTES + test_random(&seed, index % 2 ? 24 : p.compressed.size - HEADER_BYTES);
  unsigned char wrong = (unsigned char)p.compressed.data[at] ^ 1U << test_random(&seed, 8);
  copy(&p, p.gpu_compressed, p.compressed.data, p.compressed.size);
  copy(&p, p.gpu_compressed + at, &wrong, 1);
  CHECK_FAILS(decompress(&p, 0, p.array.elements, p.gpu_array), QV_CODE_INVALID_ARGUMENT,
              "damaged in block");
  copy(&p, p.gpu_compressed + at, p.compressed.data + at, 1);
  CHECK_OK(decompress(&p, 0, p.array.elements, p.gpu_array));
  CHECK_FAILS(decompress(&p, 0, 1, p.restored), QV_CODE_INVALID_ARGUMENT, "the array on the host");
  CHECK_FAILS(decompress(&p, 0, 1, p.gpu_array + 1), QV_CODE_INVALID_ARGUMENT, "aligned");
  destroy_pair(&p);
}

static void codec_is_one_kernel_each_way_and_allocates_nothing_when_warm(int index) {
  test_array array = test_random_array((uint64_t)index, 3000);
  array.options.bound_kind = QV_BOUND_ABSOLUTE;
  pair p = create_pair(array);
  copy(&p, p.gpu_array, array.data, array.bytes);
  size_t size;
  for (int round = 0; round < 2; round++) {
    qv_context_reset_profile(p.context);
    CHECK_OK(qv_compress(p.context, &array.type, p.gpu_array, &array.options, p.gpu_compressed,
                         p.compressed.size, &size));
  }
  CHECK_OK(decompress(&p, 0, array.elements, p.gpu_array));
  qv_profile profile = qv_context_profile(p.context);
  CHECK(profile.launches == 2 && profile.allocations == 0, "it did more");
  CHECK(profile.upload.bytes == 0 && profile.download.copies == 1 && profile.download.bytes < 1024,
        "more than the header crossed the bus");
  CHECK(profile.compress.array_bytes == array.bytes && profile.compress.compressed_bytes == size &&
            profile.decompress.calls == 1 && profile.decompress.compressed_bytes == size - 48 &&
            profile.decompress.seconds > 0,
        "the profile is wrong");
  destroy_pair(&p);
}

typedef struct arena_notes {
  uint64_t places[4];
  qv_codec_outcome outcomes[3];
} arena_notes;

/* Three bodies of the same reals, of which the last does not fit; then one is read back. */
static qv_status fill_arena(const pair *p, qv_gpu_body body, qv_codec_bound bound,
                            arena_notes *notes, size_t read) {
  qv_cuda_device *device = p->context->gpu;
  qv_route route = {device->gpus, device->gpus->streams[QV_STEP_COMPUTE], &(qv_fault){0}};
  CHECK_OK(qv_cuda_enter(device));
  for (size_t i = 0; i < QV_LENGTH(notes->outcomes); i++) {
    body.places = (uintptr_t)&notes->places[i];
    CHECK_OK(qv_gpu_encode(route, (uintptr_t)p->gpu_array, bound, &body,
                           (uintptr_t)&notes->outcomes[i]));
  }
  body.places = (uintptr_t)&notes->places[read];
  return qv_cuda_leave(device, qv_cuda_finish(route, qv_gpu_decode(route, &body, 0, body.count,
                                                                   (uintptr_t)p->gpu_array)));
}

static void codec_chains_bodies_and_sums_their_errors(int index) {
  uint64_t seed = (uint64_t)index;
  test_array array = test_array_create(index ? QV_DTYPE_FLOAT32 : QV_DTYPE_FLOAT64,
                                       harness.is_quick ? 9000 : 3000001);
  for (size_t i = 0; i < array.reals; i++)
    test_set_real(&array, i, test_uniform(&seed, -1e-20, 1e-20));
  pair p = create_pair(array);
  qv_gpu_body body = {.address = (uintptr_t)p.gpu_compressed,
                      .count = array.reals,
                      .precision = index ? QV_PRECISION_F32 : QV_PRECISION_F64};
  const qv_codec *codec = qv_codec_of(p.context, body.precision);
  qv_codec_bound bound = {.of_block = 0.01};
  qv_codec_outcome expected =
      qv_codec_encode(codec, array.data, array.reals, bound, p.compressed.data, p.compressed.size);
  CHECK_OK(qv_codec_decode(codec, p.compressed.data, expected.bytes, array.reals, 0, array.reals,
                           p.restored));
  body.bytes = expected.bytes * 5 / 2;
  arena_notes *notes = (arena_notes *)allocate(p.context, QV_MEMORY_PINNED, sizeof *notes);
  *notes = (arena_notes){0};
  spoil(&p, p.gpu_compressed, body.bytes);
  spoil(&p, p.gpu_array, array.bytes);
  copy(&p, p.gpu_array, array.data, array.bytes);
  CHECK_FAILS(fill_arena(&p, body, bound, notes, 2), QV_CODE_INVALID_ARGUMENT, "block 0");
  CHECK_OK(fill_arena(&p, body, bound, notes, 1));
  check_on_gpu(&p, p.gpu_array, p.restored, array.bytes);
  check_on_gpu(&p, p.gpu_compressed, NULL, body.bytes);
  for (size_t i = 0; i < QV_LENGTH(notes->outcomes); i++)
    CHECK(notes->outcomes[i].bytes == expected.bytes &&
              notes->places[i + 1] == (i + 1) * ((expected.bytes + 15) / 16 * 16) &&
              fabs(notes->outcomes[i].squared_error / expected.squared_error - 1) < 1e-5,
          "body %zu has another outcome", i);
  qv_memory_free(p.context, notes);
  destroy_pair(&p);
}

const test_case codec_cases[] = {
    TEST_CASE(codec_writes_and_reads_the_cpus_bytes, TEST_ANY_COUNT),
    TEST_CASE(codec_places_many_tiles_in_order, 4),
    TEST_CASE(codec_finds_damage_and_goes_on, 12),
    TEST_CASE(codec_is_one_kernel_each_way_and_allocates_nothing_when_warm, 2),
    TEST_CASE(codec_chains_bodies_and_sums_their_errors, 2),
    {0}};
