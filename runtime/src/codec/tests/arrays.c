#include "arrays.h"

#include "base/array.h"
#include "circuit.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

test_array test_array_create(qv_dtype dtype, size_t elements) {
  test_array array = {.type = {dtype, 1, {(int64_t)elements}},
                      .is_f32 = dtype == QV_DTYPE_FLOAT32 || dtype == QV_DTYPE_COMPLEX64,
                      .elements = elements,
                      .bytes = elements * qv_dtype_size(dtype)};
  array.reals = array.bytes / (array.is_f32 ? sizeof(float) : sizeof(double));
  array.data = test_allocate(array.bytes, 1);
  return array;
}

double test_real(const test_array *array, const void *data, size_t number) {
  return array->is_f32 ? ((const float *)data)[number] : ((const double *)data)[number];
}

void test_set_real(test_array *array, size_t number, double value) {
  if (array->is_f32)
    ((float *)array->data)[number] = (float)value;
  else
    ((double *)array->data)[number] = value;
}

typedef enum stretch {
  NOISE,
  ZEROS,
  CONSTANT,
  OFFSET,
  SPARSE,
  FADING,
  TIES,
  DENORMALS,
  EXTREMES,
  STRAYS,
  ANY_SIZE,
  STRETCHES
} stretch;

static double draw(uint64_t *seed, stretch kind, size_t number, double scale, double bound,
                   bool is_f32) {
  static const double strays[] = {NAN, INFINITY, -INFINITY, -0.0};
  double noise = test_uniform(seed, -1, 1);
  switch (kind) {
  case ZEROS:
    return 0;
  case CONSTANT:
    return number % 2 ? scale / 3 : -scale;
  case OFFSET:
    return scale * (number % 2 ? noise / 64 : 0.9 + noise / 1024);
  case SPARSE:
    return test_random(seed, 200) ? 0 : noise * scale;
  case FADING:
    return ldexp(noise * scale, -2 * (int)(number / 32 % 32));
  case TIES:
    return bound * (2 * round(8 * noise) + 1);
  case DENORMALS:
    return noise * (is_f32 ? FLT_MIN : DBL_MIN);
  case EXTREMES:
    return (fabs(noise) > 0.9 ? copysign(1, noise) : noise) * (is_f32 ? FLT_MAX : DBL_MAX);
  case STRAYS:
    return test_random(seed, 300) ? noise * scale : strays[test_random(seed, QV_LENGTH(strays))];
  case ANY_SIZE:
    return ldexp(noise, (int)test_uniform(seed, is_f32 ? -150 : -1075, is_f32 ? 128 : 1024));
  default:
    return noise * scale;
  }
}

/* Most are ordinary, and the others near the ends of the type. */
static double draw_scale(uint64_t *seed, bool is_f32) {
  int most = is_f32 ? FLT_MAX_EXP : DBL_MAX_EXP, way = (int)test_random(seed, 6);
  int exponent = way == 0   ? most - 1 - (int)test_random(seed, 8)
                 : way == 1 ? (int)test_random(seed, 60) - most - 20
                            : (int)test_random(seed, 60) - 40;
  return ldexp(test_uniform(seed, 0.5, 1), exponent);
}

test_array test_random_array(uint64_t seed, size_t elements) {
  static const qv_dtype dtypes[] = {QV_DTYPE_FLOAT64, QV_DTYPE_FLOAT32, QV_DTYPE_COMPLEX128,
                                    QV_DTYPE_COMPLEX64};
  static const size_t edges[] = {1, 2, 31, 33, 512, 1023, 1024, 1025, 4096};
  qv_dtype dtype = dtypes[seed % QV_LENGTH(dtypes)];
  if (!elements)
    elements = test_random(&seed, 3) ? 1 + test_random(&seed, 6000)
                                     : edges[test_random(&seed, QV_LENGTH(edges))];
  test_array array = test_array_create(dtype, elements);
  double scale = draw_scale(&seed, array.is_f32);
  double fraction =
      test_random(&seed, 12) ? exp2(test_uniform(&seed, array.is_f32 ? -24 : -53, 1)) : 0;
  bool is_relative = test_random(&seed, 4) == 0;
  array.options =
      (qv_compress_options){.bound = is_relative ? fraction : fraction * scale,
                            .bound_kind = is_relative ? QV_BOUND_RELATIVE : QV_BOUND_ABSOLUTE};
  for (size_t i = 0; i < array.reals;) {
    stretch kind = test_random(&seed, 4) ? (stretch)test_random(&seed, STRETCHES) : NOISE;
    size_t end = i + 1 + test_random(&seed, 3000);
    if (test_random(&seed, 4)) end = (end + 1023) / 1024 * 1024;
    for (; i < end && i < array.reals; i++)
      test_set_real(&array, i, draw(&seed, kind, i, scale, fraction * scale, array.is_f32));
  }
  return array;
}

test_bytes test_compress(qv_context *context, const test_array *array) {
  size_t capacity = qv_compress_capacity(&array->type), size;
  char *room = malloc(capacity);
  CHECK_OK(qv_compress(context, &array->type, array->data, &array->options, room, capacity, &size));
  test_bytes compressed = {malloc(size), size};
  memcpy(compressed.data, room, size);
  free(room);
  return compressed;
}

char *test_decompress(qv_context *context, const test_array *array, test_bytes compressed) {
  char *restored = test_allocate(array->bytes, 1);
  memset(restored, 0x55, array->bytes);
  CHECK_OK(qv_decompress(context, compressed.data, compressed.size, array->type.dtype, 0,
                         array->elements, restored, NULL));
  return restored;
}

static long double absolute_bound(const test_array *array) {
  if (array->options.bound_kind == QV_BOUND_ABSOLUTE) return array->options.bound;
  size_t parts = array->reals / array->elements;
  long double range = 0;
  for (size_t part = 0; part < parts; part++) {
    long double low = INFINITY, high = -INFINITY;
    for (size_t i = part; i < array->reals; i += parts) {
      double x = test_real(array, array->data, i);
      if (isfinite(x) && x < low) low = x;
      if (isfinite(x) && x > high) high = x;
    }
    if (high - low > range) range = high - low;
  }
  return (double)fminl(range * array->options.bound, DBL_MAX);
}

void test_check_bound(const test_array *array, const void *restored) {
  long double bound = absolute_bound(array);
  size_t parts = array->reals / array->elements, size = array->bytes / array->reals;
  for (size_t element = 0; element < array->elements; element++) {
    long double square = 0;
    for (size_t i = element * parts; i < (element + 1) * parts; i++) {
      long double x = test_real(array, array->data, i), y = test_real(array, restored, i);
      if (isfinite(x))
        square += (x - y) * (x - y);
      else
        CHECK(memcmp(array->data + i * size, (const char *)restored + i * size, size) == 0,
              "real %zu was %Lg, and is %Lg", i, x, y);
    }
    CHECK(square <= bound * bound, "element %zu is off by %Lg, and the bound is %Lg", element,
          sqrtl(square), bound);
  }
}
