/* Seeded arrays that reach every kind of block, and what the codec's tests do with them. */
#ifndef QV_CODEC_TESTS_ARRAYS_H
#define QV_CODEC_TESTS_ARRAYS_H

#include "conformance.h"
#include "helpers.h"

typedef struct test_array {
  qv_dense_type type;
  bool is_f32;
  size_t elements, reals, bytes;
  char *data;
  qv_compress_options options;
} test_array;

/* Of zeros, with one axis. The caller frees its data, as that of the next. */
test_array test_array_create(qv_dtype dtype, size_t elements);

/* Stretches of noise, zeros, constants, ties, denormals, huge ranges, NaN and so on, with a bound
 * anywhere from 0 to beyond their size. `elements` of 0 lets the seed choose. */
test_array test_random_array(uint64_t seed, size_t elements);

double test_real(const test_array *array, const void *data, size_t number);
void test_set_real(test_array *array, size_t number, double value);

/* Exactly as large as its bytes, so that a sanitizer sees any overrun. The caller frees them. */
typedef struct test_bytes {
  char *data;
  size_t size;
} test_bytes;

test_bytes test_compress(qv_context *context, const test_array *array);
char *test_decompress(qv_context *context, const test_array *array, test_bytes compressed);

/* Against a bound that it works out for itself. */
void test_check_bound(const test_array *array, const void *restored);

/* Follows docs/compression.md, a bit at a time, and trusts its input. */
void test_plain_decompress(test_bytes compressed, void *out_reals);

/* For qvmap-conformance. */
extern const test_case codec_cases[];

#endif
