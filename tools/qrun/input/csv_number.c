#include "input/csv_number.h"

#include "base/decimal.h"
#include "base/formula.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum { MAX_RESPELLED_BYTES = 400 };

static bool starts_with(const char *text, size_t length, const char *prefix) {
  return length >= strlen(prefix) && strncasecmp(text, prefix, strlen(prefix)) == 0;
}

static bool is_word(const char *text, size_t length, const char *word) {
  return length == strlen(word) && starts_with(text, length, word);
}

static bool contains(const char *text, size_t length, const char *part) {
  return memmem(text, length, part, strlen(part)) != NULL;
}

static bool could_be_thousands(const char *text, size_t length) {
  size_t first = 0;
  while (first < length && !isdigit((unsigned char)text[first])) first++;
  size_t digits = length - first;
  if (digits < 5 || digits > 7 || text[first] == '0' || text[length - 4] != ',') return false;
  for (size_t i = length - 3; i < length; i++)
    if (!isdigit((unsigned char)text[i])) return false;
  return true;
}

/* Writes the number as C does, and returns its length. */
static size_t respell(const char *text, size_t length, char *out) {
  size_t size = 0;
  for (size_t i = 0; i < length; i++) {
    char c = text[i];
    bool after_digit = i > 0 && isdigit((unsigned char)text[i - 1]);
    bool before_digit = i + 1 < length && isdigit((unsigned char)text[i + 1]);
    if (c == '\xe2' &&
        (starts_with(text + i, length - i, "−") || starts_with(text + i, length - i, "–"))) {
      c = '-';
      i += strlen("−") - 1;
    } else if (c == ',' && after_digit && before_digit) {
      c = '.';
    } else if (c == 'D' && after_digit) {
      c = 'e'; /* Fortran's exponent */
    } else if (c == '+' && i == 0 && length > 1 && (before_digit || text[1] == '.')) {
      continue;
    }
    out[size++] = c;
  }
  return size;
}

static bool read_whole(const char *text, size_t length, double *out_value) {
  return qv_decimal_read(text, text + length, out_value) == text + length;
}

static bool read_respelled(const char *text, size_t length, double *out_value) {
  char plain[MAX_RESPELLED_BYTES];
  if (length > sizeof plain) return false;
  size_t size = respell(text, length, plain);
  if (read_whole(plain, size, out_value)) return true;
  /* Arithmetic counts only with pi in it, or the date 2025-01-02 would be the number 2022. */
  qv_formula formula;
  if (!qv_formula_evaluate(plain, size, &formula) || !formula.has_constant) return false;
  *out_value = formula.value;
  return true;
}

qv_csv_number qv_csv_number_read(const char *text, size_t length, double *out_value) {
  if (length == 0) return QV_CSV_NUMBER_NONE;
  if (read_whole(text, length, out_value) || read_respelled(text, length, out_value)) {
    if (memchr(text, ',', length))
      return could_be_thousands(text, length) ? QV_CSV_NUMBER_COMMA_OR_THOUSANDS
                                              : QV_CSV_NUMBER_COMMA;
    return memchr(text, '.', length) ? QV_CSV_NUMBER_POINT : QV_CSV_NUMBER_PLAIN;
  }
  bool is_true = is_word(text, length, "true");
  *out_value = is_true;
  return is_true || is_word(text, length, "false") ? QV_CSV_NUMBER_TRUTH : QV_CSV_NUMBER_NONE;
}

const char *qv_csv_number_advice(const char *text, size_t length) {
  if (length == 0) return NULL;
  if (contains(text, length, "°") || contains(text, length, "deg"))
    return "angles are in radians, with no unit";
  if (text[0] == '=' || text[0] == '#') return "save the value that the spreadsheet should compute";
  if (contains(text, length, "%")) return "write a percentage as a fraction";
  if (contains(text, length, ",") && contains(text, length, "."))
    return "write it without thousands separators";
  return NULL;
}
