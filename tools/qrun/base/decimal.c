/* libstdc++, which MLIR loads anyway, exports Ryu and fast_float as std::to_chars and
 * std::from_chars; printf and strtod take several times as long. C can call them by their mangled
 * names: they are versioned (GLIBCXX_3.4.29), so their signatures cannot change and a library
 * without them fails the link; they throw nothing; and the Itanium C++ ABI passes a reference as a
 * pointer, an enum as its int, and a trivial struct as C does. number_test.c checks all of this. */
#include "base/decimal.h"

#include "base/heap.h"

#include <errno.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>

typedef struct chars_result {
  char *end;
  int error;
} chars_result;

enum { CHARS_FORMAT_GENERAL = 3 };

chars_result std_from_chars(const char *begin, const char *end, double *out_value,
                            int format) __asm__("_ZSt10from_charsPKcS0_RdSt12chars_format");
chars_result std_to_chars(char *begin, char *end, double value) __asm__("_ZSt8to_charsPcS_d");

const char *qv_decimal_read(const char *begin, const char *end, double *out_value) {
  chars_result result = std_from_chars(begin, end, out_value, CHARS_FORMAT_GENERAL);
  if (result.error == 0) return result.end;
  if (result.error != ERANGE) return NULL;
  /* from_chars does not say whether the number was too large or too small. */
  char *copy = qv_heap_text(begin, (size_t)(result.end - begin));
  *out_value = strtod(copy, NULL);
  free(copy);
  return result.end;
}

/* to_chars would write 100000 as 1e+05, which no reader of integers takes. */
static char *write_whole(char *out, double value) {
  if (signbit(value)) *out++ = '-';
  char digits[QV_DECIMAL_MAX];
  size_t count = 0;
  uint64_t rest = (uint64_t)fabs(value);
  do {
    digits[count++] = (char)('0' + rest % 10);
    rest /= 10;
  } while (rest);
  while (count) *out++ = digits[--count];
  return out;
}

char *qv_decimal_write(char *out, double value) {
  if (fabs(value) < 0x1p53 && value == (double)(int64_t)value) return write_whole(out, value);
  return std_to_chars(out, out + QV_DECIMAL_MAX, value).end;
}
