/* Numeric literals: four bases, separators, exponents, and the suffixes of time and of i. */
#include "syntax/lexer.h"

#include "support/report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int digit_value(char c) {
  if (qv_qasm_is_digit(c)) return c - '0';
  char lower = (char)(c | 0x20);
  return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : 16;
}

/* The offset after the digits at `offset`. An underscore may stand between two. */
static size_t skip_digits(const qv_qasm_lexer *lexer, size_t offset, int base) {
  while (digit_value(qv_qasm_lexer_peek(lexer, offset)) < base) {
    offset++;
    if (qv_qasm_lexer_peek(lexer, offset) == '_' &&
        digit_value(qv_qasm_lexer_peek(lexer, offset + 1)) < base)
      offset++;
  }
  return offset;
}

static int prefix_base(const qv_qasm_lexer *lexer) {
  if (*lexer->at != '0') return 10;
  int base = 10;
  char letter = (char)(qv_qasm_lexer_peek(lexer, 1) | 0x20);
  if (letter == 'b') base = 2;
  if (letter == 'o') base = 8;
  if (letter == 'x') base = 16;
  return digit_value(qv_qasm_lexer_peek(lexer, 2)) < base ? base : 10;
}

static bool read_integer(const char *text, size_t length, int base, qv_qasm_integer *out_value) {
  *out_value = 0;
  for (size_t i = 0; i < length; i++) {
    if (text[i] == '_') continue;
    if (__builtin_mul_overflow(*out_value, base, out_value) ||
        __builtin_add_overflow(*out_value, digit_value(text[i]), out_value))
      return false;
  }
  return true;
}

static double read_real(const qv_qasm_lexer *lexer, size_t length) {
  qv_qasm_unit *unit = lexer->unit;
  qv_qasm_arena_mark mark = qv_qasm_arena_save(&unit->scratch);
  char *digits = qv_qasm_allocate(unit, &unit->scratch, length + 1, 1);
  for (size_t i = 0, kept = 0; i < length; i++)
    if (lexer->at[i] != '_') digits[kept++] = lexer->at[i];
  /* The host may have set a locale with a decimal comma. */
  double value = strtod_l(digits, NULL, unit->c_locale);
  qv_qasm_arena_restore(&unit->scratch, mark);
  if (isinf(value)) qv_qasm_fail(unit, lexer->place, "this number is too large for a float");
  return value;
}

static size_t skip_fraction_and_exponent(const qv_qasm_lexer *lexer, size_t offset) {
  if (qv_qasm_lexer_peek(lexer, offset) == '.') offset = skip_digits(lexer, offset + 1, 10);
  if ((qv_qasm_lexer_peek(lexer, offset) | 0x20) != 'e') return offset;
  char sign = qv_qasm_lexer_peek(lexer, offset + 1);
  size_t digits = offset + (sign == '+' || sign == '-' ? 2 : 1);
  return qv_qasm_is_digit(qv_qasm_lexer_peek(lexer, digits)) ? skip_digits(lexer, digits, 10)
                                                             : offset;
}

/* 'j' is Python's 'im', which reaches files through Qiskit's exports. */
static void lex_suffix(qv_qasm_lexer *lexer, qv_qasm_token *token) {
  static const struct {
    const char *text;
    qv_qasm_token_kind kind;
    double scale;
  } suffixes[] = {
      {"im", TOKEN_IMAGINARY, 1},        {"j", TOKEN_IMAGINARY, 1},
      {"dt", TOKEN_DURATION, NAN},       {"ns", TOKEN_DURATION, 1e-9},
      {"us", TOKEN_DURATION, 1e-6},      {"\u00B5s", TOKEN_DURATION, 1e-6},
      {"\u03BCs", TOKEN_DURATION, 1e-6}, {"ms", TOKEN_DURATION, 1e-3},
      {"s", TOKEN_DURATION, 1},
  };
  size_t gap = 0;
  while (qv_qasm_lexer_peek(lexer, gap) == ' ' || qv_qasm_lexer_peek(lexer, gap) == '\t') gap++;
  size_t length = qv_qasm_lexer_name_length(lexer, lexer->at + gap);
  if (length == 0) return;
  for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes; i++) {
    if (strlen(suffixes[i].text) != length ||
        memcmp(suffixes[i].text, lexer->at + gap, length) != 0)
      continue;
    token->kind = suffixes[i].kind;
    token->real *= suffixes[i].scale;
    qv_qasm_lexer_advance(lexer, gap + length);
    return;
  }
  if (gap > 0) return;
  int number = (int)(lexer->at - token->text);
  if (qv_qasm_is_digit(*lexer->at) || *lexer->at == '_')
    qv_qasm_fail(lexer->unit, token->place, "'%.*s' is not a number", number + (int)length,
                 token->text);
  qv_qasm_fail(lexer->unit, lexer->place,
               "an operator is missing after the number; did you mean '%.*s*%.*s'?", number,
               token->text, (int)length, lexer->at);
}

void qv_qasm_lexer_number(qv_qasm_lexer *lexer, qv_qasm_token *out_token) {
  int base = prefix_base(lexer);
  size_t start = base == 10 ? 0 : 2;
  size_t whole = skip_digits(lexer, start, base);
  size_t length = base == 10 ? skip_fraction_and_exponent(lexer, whole) : whole;
  if (length == whole &&
      read_integer(lexer->at + start, whole - start, base, &out_token->integer)) {
    out_token->kind = TOKEN_INTEGER;
    out_token->real = (double)out_token->integer;
  } else if (base == 10) {
    out_token->kind = TOKEN_REAL;
    out_token->real = read_real(lexer, length);
  } else {
    qv_qasm_fail(lexer->unit, lexer->place,
                 "this integer needs more than 127 bits; write it as a string of bits");
  }
  qv_qasm_lexer_advance(lexer, length);
  lex_suffix(lexer, out_token);
}
