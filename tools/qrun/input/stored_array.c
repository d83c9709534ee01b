#include "input/stored_array.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { BLOCK_BYTES = 512 << 10, RUN_BYTES = 32 << 10 };

typedef union element {
  unsigned char bytes[sizeof(long double)];
  int8_t i1;
  int16_t i2;
  int32_t i4;
  int64_t i8;
  uint8_t u1;
  uint16_t u2;
  uint32_t u4;
  uint64_t u8;
  float f4;
  double f8;
  long double longest;
} element;

bool qv_npy_type_is_real(qv_npy_type dtype) {
  bool is_word = dtype.size == 2 || dtype.size == 4 || dtype.size == 8;
  if (dtype.kind == 'f') return is_word || dtype.size == sizeof(long double);
  if (dtype.kind == 'i' || dtype.kind == 'u') return is_word || dtype.size == 1;
  return dtype.kind == 'b' && dtype.size == 1;
}

static double from_half(uint16_t bits) {
  int exponent = (bits >> 10) & 31;
  int fraction = bits & 1023;
  double size = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
  if (exponent == 31) size = fraction ? NAN : INFINITY;
  return bits >> 15 ? -size : size;
}

static inline double to_double(char kind, size_t size, const element *e) {
  switch (size) {
  case 1:
    if (kind == 'b') return e->u1 != 0;
    return kind == 'i' ? (double)e->i1 : (double)e->u1;
  case 2:
    if (kind == 'f') return from_half(e->u2);
    return kind == 'i' ? (double)e->i2 : (double)e->u2;
  case 4:
    if (kind == 'f') return e->f4;
    return kind == 'i' ? (double)e->i4 : (double)e->u4;
  case 8:
    if (kind == 'f') return e->f8;
    return kind == 'i' ? (double)e->i8 : (double)e->u8;
  default:
    return (double)e->longest;
  }
}

static inline element load(bool swapped, size_t size, const unsigned char *raw) {
  element e = {{0}};
  if (swapped) {
    for (size_t byte = 0; byte < size; byte++) e.bytes[byte] = raw[size - 1 - byte];
  } else {
    memcpy(e.bytes, raw, size);
  }
  return e;
}

long double qv_npy_type_read(qv_npy_type dtype, const void *raw) {
  _Static_assert(LDBL_MANT_DIG >= 64, "a long double holds every integer of 64 bits");
  element e = dtype.size == 8 ? load(dtype.swapped, 8, raw) : load(dtype.swapped, dtype.size, raw);
  if (dtype.size > 8) return e.longest;
  if (dtype.size < 8 || dtype.kind == 'f') return to_double(dtype.kind, dtype.size, &e);
  return dtype.kind == 'i' ? (long double)e.i8 : (long double)e.u8;
}

static inline void convert_sized(qv_npy_type dtype, size_t size, const unsigned char *raw,
                                 size_t count, double *out, size_t stride) {
  for (size_t i = 0; i < count; i++, raw += size) {
    element e = load(dtype.swapped, size, raw);
    out[i * stride] = to_double(dtype.kind, size, &e);
  }
}

/* The common sizes are constants here, so that each gets a loop of plain loads. */
static void convert(qv_npy_type dtype, const unsigned char *raw, size_t count, double *out,
                    size_t stride) {
  if (dtype.size == sizeof(double)) {
    convert_sized(dtype, sizeof(double), raw, count, out, stride);
  } else if (dtype.size == sizeof(float)) {
    convert_sized(dtype, sizeof(float), raw, count, out, stride);
  } else {
    convert_sized(dtype, dtype.size, raw, count, out, stride);
  }
}

/* Reads `count` elements that are neighbours in the file. */
static bool read_run(const qv_stored_array *array, uint64_t first, size_t count, double *out,
                     size_t stride) {
  qv_npy_type dtype = array->dtype;
  uint64_t offset = array->offset + first * dtype.size;
  if (stride == 1 && dtype.kind == 'f' && dtype.size == sizeof(double) && !dtype.swapped)
    return qv_spool_read(&array->bytes, offset, out, count * sizeof(double));
  unsigned char raw[RUN_BYTES];
  size_t most = RUN_BYTES / dtype.size;
  for (size_t done = 0; done < count; done += most) {
    size_t now = count - done < most ? count - done : most;
    if (!qv_spool_read(&array->bytes, offset + done * dtype.size, raw, now * dtype.size))
      return false;
    convert(dtype, raw, now, out + done * stride, stride);
  }
  return true;
}

size_t qv_stored_array_block_rows(const qv_stored_array *array) {
  size_t rows = BLOCK_BYTES / sizeof(double) / (array->columns ? array->columns : 1);
  if (rows > array->rows) rows = array->rows;
  return rows ? rows : 1;
}

bool qv_stored_array_read(const qv_stored_array *array, uint64_t first, size_t count,
                          double *out_rows) {
  size_t columns = array->columns;
  if (!array->column_major) return read_run(array, first * columns, count * columns, out_rows, 1);
  for (size_t c = 0; c < columns; c++)
    if (!read_run(array, c * array->rows + first, count, out_rows + c, columns)) return false;
  return true;
}
