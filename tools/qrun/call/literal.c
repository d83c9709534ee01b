#include "call/literal.h"

#include "base/formula.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool read_complex(const char *text, const char *end, qv_number *out_number) {
  double first, second;
  const char *at = qv_decimal_read(text, end, &first);
  if (!at) return false;
  *out_number = (qv_number){.imaginary = first};
  if (strcmp(at, "j") == 0) return true;
  if (*at != '+' && *at != '-') return false;
  at = qv_decimal_read(at + (*at == '+'), end, &second);
  if (!at || strcmp(at, "j") != 0) return false;
  *out_number = (qv_number){first, second};
  return true;
}

bool qv_literal_read(const char *text, qv_number *out_number) {
  const char *end = text + strlen(text), *digits = text + (*text == '-' || *text == '+');
  qv_formula formula;
  double plain;
  *out_number = (qv_number){0};
  if (strcasecmp(text, "true") == 0 || strcasecmp(text, "false") == 0) {
    out_number->real = strcasecmp(text, "true") == 0;
  } else if (*digits && digits + strspn(digits, "0123456789") == end) {
    out_number->real = strtold(text, NULL);
  } else if (qv_decimal_read(text, end, &plain) == end) {
    out_number->real = plain;
  } else if (qv_formula_evaluate(text, strlen(text), &formula) && isfinite(formula.value)) {
    out_number->real = formula.value;
  } else {
    return read_complex(text, end, out_number);
  }
  return true;
}
