#include "call/element.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

qv_npy_type qv_element_type(qv_dtype dtype) {
  /* NumPy's letter for a kind is the first of its name. */
  return (qv_npy_type){.kind = qv_dtype_name(dtype)[0], .size = qv_dtype_size(dtype)};
}

static qv_npy_type part_of(qv_npy_type complex_type) {
  return (qv_npy_type){'f', complex_type.size / 2, complex_type.swapped};
}

bool qv_element_is_number(qv_npy_type type) {
  if (type.kind != 'c') return qv_npy_type_is_real(type);
  return type.size % 8 == 0 && qv_npy_type_is_real(part_of(type));
}

qv_phrase qv_element_type_name(qv_npy_type type) {
  qv_phrase name = {"bool"};
  const char *stem = type.kind == 'c' ? "complex" : "float";
  if (type.kind == 'i' || type.kind == 'u') stem = type.kind == 'i' ? "int" : "uint";
  if (type.kind != 'b') (void)snprintf(name.text, sizeof name.text, "%s%zu", stem, 8 * type.size);
  return name;
}

qv_number qv_element_read(qv_npy_type type, const void *raw) {
  if (type.kind != 'c') return (qv_number){.real = qv_npy_type_read(type, raw)};
  qv_npy_type part = part_of(type);
  return (qv_number){qv_npy_type_read(part, raw),
                     qv_npy_type_read(part, (const char *)raw + part.size)};
}

static bool write_float(size_t size, long double value, void *out) {
  long double kept;
  if (size == sizeof(double)) {
    kept = *(double *)out = (double)value;
  } else if (size == sizeof(float)) {
    kept = *(float *)out = (float)value;
  } else {
    __extension__ _Float16 half = (_Float16)(double)value;
    memcpy(out, &half, sizeof half);
    kept = (float)half;
  }
  return kept == value || isnan(value);
}

static bool write_integer(qv_npy_type type, long double value, void *out) {
  uint64_t most = type.kind == 'b' ? 1 : UINT64_MAX >> (64 - 8 * type.size + (type.kind == 'i'));
  long double least = type.kind == 'i' ? -(long double)most - 1 : 0;
  if (!(value >= least && value <= (long double)most)) return false;
  uint64_t bits = value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
  if (type.size == 1) *(uint8_t *)out = (uint8_t)bits;
  if (type.size == 2) *(uint16_t *)out = (uint16_t)bits;
  if (type.size == 4) *(uint32_t *)out = (uint32_t)bits;
  if (type.size == 8) *(uint64_t *)out = bits;
  return value == (value < 0 ? (long double)(int64_t)bits : (long double)bits);
}

bool qv_element_write(qv_npy_type type, qv_number number, void *out_raw) {
  if (type.kind == 'c') {
    size_t size = type.size / 2;
    bool is_exact = write_float(size, number.real, out_raw);
    return write_float(size, number.imaginary, (char *)out_raw + size) && is_exact;
  }
  bool is_exact = type.kind == 'f' ? write_float(type.size, number.real, out_raw)
                                   : write_integer(type, number.real, out_raw);
  return is_exact && number.imaginary == 0;
}

char *qv_element_write_text(char *out, char kind, long double value) {
  if (isnan(value)) return mempcpy(out, "nan", strlen("nan"));
  if (kind == 'f' || kind == 'c' || fabsl(value) < 0x1p53L)
    return qv_decimal_write(out, (double)value);
  char digits[QV_DECIMAL_MAX];
  int length =
      snprintf(digits, sizeof digits, "%s%" PRIu64, value < 0 ? "-" : "", (uint64_t)fabsl(value));
  return mempcpy(out, digits, (size_t)length);
}

char *qv_element_write_number(char *out, char kind, qv_number number) {
  out = qv_element_write_text(out, kind, number.real);
  if (kind != 'c') return out;
  if (!signbit(number.imaginary) || isnan(number.imaginary)) *out++ = '+';
  out = qv_element_write_text(out, kind, number.imaginary);
  *out++ = 'j';
  return out;
}

size_t qv_element_count(const qv_view *view) {
  size_t count = 1;
  for (size_t i = 0; i < view->rank; i++) count *= (size_t)view->shape[i];
  return count;
}
